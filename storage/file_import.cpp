#include "storage/file_import.h"

#include <fcntl.h>

#include "core/error.h"
#include "storage/csv_import.h"
#include "storage/file.h"
#include "storage/parquet_import.h"

namespace crosswind {
namespace {

ImportFile::Format format_of(const std::filesystem::path& path) {
  std::string magic(4, '\0');
  File(path, O_RDONLY | O_NONBLOCK).read(0, std::as_writable_bytes(std::span(magic)));
  return magic == "PAR1" || path.extension() == ".parquet" ? ImportFile::Format::Parquet
                                                           : ImportFile::Format::Csv;
}

}  // namespace

void import_file(const ImportFile& file, PartitionWriter& writer) {
  if (file.format.value_or(format_of(file.path)) == ImportFile::Format::Csv) {
    import_csv(file, writer);
  } else if (file.delimiter || file.header || file.null_text) {
    throw Error(ErrorKind::Data, "'{}' is a Parquet file; DELIMITER, HEADER and NULL are for CSV",
                file.path.string());
  } else {
    import_parquet(file.path, writer);
  }
}

}  // namespace crosswind
