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

void remove_partitions_from(const PartitionFolder& folder, int64_t first) {
  for (const int64_t number : numbered_entries(folder.path, ".part")) {
    if (std::error_code ignored; number >= first) {
      fs::remove(folder.file(number), ignored);
    }
  }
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

void DatabaseFolder::sweep(const std::map<TableId, size_t>& partition_counts) const {
  for (const TableId table : numbered_entries(path_ / "tables", "")) {
    if (const auto count = partition_counts.find(table); count != partition_counts.end()) {
      remove_partitions_from(table_folder(table), static_cast<int64_t>(count->second));
    } else {
      remove_unless_leased(table);
    }
  }
}

File DatabaseFolder::open_locks() const { return {path_ / "locks", O_RDWR | O_CREAT}; }

void DatabaseFolder::remove_unless_leased(TableId table) const {
  // Through a file of its own, so that it conflicts with this object's leases too.
  if (const File locks = open_locks(); set_lock(locks, table, F_WRLCK)) {
    const PartitionFolder folder = table_folder(table);
    remove_partitions_from(folder, 0);
    std::error_code ignored;
    fs::remove(folder.path, ignored);
    set_lock(locks, table, F_UNLCK);
  }
}

TableLease::TableLease(std::shared_ptr<const DatabaseFolder> database, TableId table)
    : PartitionFolder(database->table_folder(table)),
      database_(std::move(database)),
      table_(table) {
  if (!set_lock(database_->leases_, table, F_RDLCK)) {
    database_->leases_.fail("lock");
  }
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

// Closing the file would not be enough if the process has forked meanwhile.
WriteLock::~WriteLock() { set_lock(file_, kWriterByte, F_UNLCK); }

bool WriteLock::try_acquire() {
  const bool acquired = set_lock(file_, kWriterByte, F_WRLCK);
  if (!acquired && errno != EAGAIN && errno != EACCES) {
    file_.fail("lock");
  }
  return acquired;
}

void WriteLock::acquire(QueryContext* context) {
  while (!try_acquire()) {
    if (context != nullptr) {
      context->check_cancelled();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace crosswind
