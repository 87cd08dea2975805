#include "storage/file_export.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "core/error.h"
#include "storage/field_import.h"
#include "storage/file.h"

namespace crosswind {
namespace {

namespace fs = std::filesystem;

// The options, with what the extension says filled in.
ExportFile complete(ExportFile file) {
  const auto ends_in = [&](const char* extension) {
    return names_match(file.path.extension().string(), extension);
  };
  if (!file.format && ends_in(".parquet")) {
    file.format = ExportFile::Format::Parquet;
  }
  if (file.format == ExportFile::Format::Parquet) {
    refuse_csv_options(file);
    return file;
  }
  if (!file.format && !ends_in(".csv") && !ends_in(".tsv")) {
    throw Error(ErrorKind::Binding,
                "'{}' does not end in .parquet, .csv or .tsv; give the option FORMAT",
                file.path.string());
  }
  if (file.quoting == false || file.date_order || file.decimal_separator) {
    throw Error(ErrorKind::Binding, "QUOTE '', DATE_ORDER and DECIMAL_SEPARATOR are for reading");
  }
  file.delimiter = file.delimiter.value_or(ends_in(".tsv") ? '\t' : ',');
  return file;
}

// Where a link leads. A rename must not replace a folder, a device or a pipe.
fs::path target_of(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  const char* problem = error ? "it cannot be reached"
                        : !fs::is_directory(target.parent_path(), error)
                            ? "its folder does not exist"
                        : !fs::exists(target, error)          ? nullptr
                        : !fs::is_regular_file(target, error) ? "it is not a regular file"
                        : access(target.c_str(), W_OK) != 0   ? "it is read-only"
                                                              : nullptr;
  if (problem != nullptr) {
    throw Error(ErrorKind::Storage, "cannot write '{}': {}", path.string(), problem);
  }
  return target;
}

// A file that is replaced keeps its permissions.
void copy_permissions(const fs::path& from, const File& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) == 0 &&
      fchmod(to.descriptor(), status.st_mode & ACCESSPERMS) != 0) {
    to.fail("write");
  }
}

}  // namespace

void export_file(const ExportFile& file, const std::vector<std::string>& names,
                 const std::vector<Type>& types, const std::vector<Chunk>& rows,
                 QueryContext& context) {
  const ExportFile options = complete(file);
  replace_file(file.path, [&](File& out) {
    if (options.format == ExportFile::Format::Parquet) {
      write_parquet(names, types, rows, out, context);
    } else {
      write_csv(options, names, rows, out, context);
    }
  });
}

void replace_file(const fs::path& path, const std::function<void(File&)>& write) {
  const fs::path target = target_of(path);
  File out(target.parent_path() / fmt::format(".crosswind-{:08x}.tmp", std::random_device()()),
           O_WRONLY | O_CREAT | O_EXCL);
  try {
    copy_permissions(target, out);
    write(out);
    out.sync();
    if (rename(out.path().c_str(), target.c_str()) != 0) {
      out.fail("rename");
    }
  } catch (...) {
    unlink(out.path().c_str());
    throw;
  }
}

}  // namespace crosswind
