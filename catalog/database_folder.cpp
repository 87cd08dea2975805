#include "catalog/database_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <thread>

#include "core/error.h"

namespace crosswind {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kWriterByte = 0;

int64_t partition_byte(TableId table, int64_t number) { return (table << 32) + number; }

// These locks belong to an open file and not to a process, so they work between threads too.
bool set_lock(const File& file, int64_t byte, short kind) {
  struct flock lock = {.l_type = kind, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(file.descriptor(), F_OFD_SETLK, &lock) == 0;
}

void create_folder(const fs::path& path, bool durable) {
  std::error_code error;
  const bool created = fs::create_directories(path, error);
  if (error) {
    throw Error(ErrorKind::Storage, "cannot create the folder '{}': {}", path.string(),
                error.message());
  }
  if (created && durable) {
    File(path / "..", O_RDONLY).sync();
  }
}

fs::path make_temporary_folder() {
  std::error_code error;
  std::string path = fs::temp_directory_path(error) / "crosswind-XXXXXX";
  if (error || mkdtemp(path.data()) == nullptr) {
    throw Error(ErrorKind::Storage, "cannot create a temporary database (see TMPDIR): {}",
                error ? error.message() : std::generic_category().message(errno));
  }
  return path;
}

// Gives an absolute path, since the process may change its working folder later.
fs::path prepare_folder(const fs::path& given) {
  const fs::path path = fs::absolute(given.empty() ? make_temporary_folder() : given);
  create_folder(path, !given.empty());
  create_folder(path / "tables", !given.empty());
  return path;
}

// The N of each entry named N followed by the extension. Nothing else is ours to touch.
std::vector<int64_t> numbered_entries(const fs::path& folder, std::string_view extension) {
  std::vector<int64_t> numbers;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    int64_t number = 0;
    std::from_chars(name.data(), name.data() + name.size(), number);
    if (name == fmt::format("{}{}", number, extension)) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace

DatabaseFolder::DatabaseFolder(const fs::path& path, size_t cache_bytes)
    : temporary_(path.empty()),
      path_(prepare_folder(path)),
      leases_(path_ / "locks", O_RDONLY | O_CREAT),
      cache_(std::make_shared<ChunkCache>(cache_bytes)) {}

DatabaseFolder::~DatabaseFolder() {
  if (std::error_code ignored; temporary_) {
    fs::remove_all(path_, ignored);
  }
}

bool DatabaseFolder::is_writable() const { return access(leases_.path().c_str(), W_OK) == 0; }

bool DatabaseFolder::has_table_files() const {
  return !numbered_entries(path_ / "tables", "").empty();
}

PartitionFolder DatabaseFolder::table_folder(TableId table) const {
  return {path_ / "tables" / std::to_string(table), cache_, !temporary_};
}

void DatabaseFolder::create_table_folder(TableId table) const {
  create_folder(table_folder(table).path, !temporary_);
}

void DatabaseFolder::sweep(const std::map<TableId, std::set<int64_t>>& partition_numbers) const {
  for (const TableId table : numbered_entries(path_ / "tables", "")) {
    const auto listed = partition_numbers.find(table);
    if (listed == partition_numbers.end()) {
      remove_unless_leased(table);
      continue;
    }
    for (const int64_t number : numbered_entries(table_folder(table).path, ".part")) {
      if (!listed->second.contains(number)) {
        remove_unless_leased(table, number);
      }
    }
  }
}

void DatabaseFolder::lease(int64_t byte) const {
  if (!set_lock(leases_, byte, F_RDLCK)) {
    leases_.fail("lock");
  }
}

File DatabaseFolder::open_locks() const { return {path_ / "locks", O_RDWR | O_CREAT}; }

void DatabaseFolder::remove_unless_leased(TableId table) const {
  // Through a file of its own, so that it conflicts with this object's leases too.
  if (const File locks = open_locks(); set_lock(locks, table, F_WRLCK)) {
    const PartitionFolder folder = table_folder(table);
    std::error_code ignored;
    for (const int64_t number : numbered_entries(folder.path, ".part")) {
      fs::remove(folder.file(number), ignored);
    }
    fs::remove(folder.path, ignored);
    set_lock(locks, table, F_UNLCK);
  }
}

void DatabaseFolder::remove_unless_leased(TableId table, int64_t partition) const {
  const int64_t byte = partition_byte(table, partition);
  if (const File locks = open_locks(); set_lock(locks, byte, F_WRLCK)) {
    std::error_code ignored;
    fs::remove(table_folder(table).file(partition), ignored);
    set_lock(locks, byte, F_UNLCK);
  }
}

TableLease::TableLease(std::shared_ptr<const DatabaseFolder> database, TableId table)
    : database_(std::move(database)), table_(table) {
  database_->lease(table_);
}

TableLease::~TableLease() {
  set_lock(database_->leases_, table_, F_UNLCK);
  try {
    if (dropped_) {
      database_->remove_unless_leased(table_);
    }
  } catch (const Error&) {
    // The next sweep deletes the files.
  }
}

PartitionLease::PartitionLease(std::shared_ptr<const TableLease> table, int64_t number)
    : PartitionFolder(table->database_->table_folder(table->table_)),
      table_(std::move(table)),
      number_(number) {
  table_->database_->lease(partition_byte(table_->table_, number_));
}

PartitionLease::~PartitionLease() {
  const DatabaseFolder& database = *table_->database_;
  set_lock(database.leases_, partition_byte(table_->table_, number_), F_UNLCK);
  try {
    if (dropped_) {
      database.remove_unless_leased(table_->table_, number_);
    }
  } catch (const Error&) {
    // The next sweep deletes the file.
  }
}

// Closing the file would not be enough if the process has forked meanwhile.
WriteLock::~WriteLock() { set_lock(file_, kWriterByte, F_UNLCK); }

bool WriteLock::try_acquire() {
  const bool acquired = set_lock(file_, kWriterByte, F_WRLCK);
  if (!acquired && errno != EAGAIN && errno != EACCES) {
    file_.fail("lock");
  }
  return acquired;
}

void WriteLock::acquire(QueryContext& context) {
  while (!try_acquire()) {
    context.check_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace crosswind
