#include "storage/file_import.h"

#include <fcntl.h>

#include "core/error.h"
#include "core/text.h"
#include "storage/csv_import.h"
#include "storage/field_import.h"
#include "storage/file.h"
#include "storage/parquet_import.h"
#include "storage/partition_writer.h"

namespace crosswind {
namespace {

ImportFile::Format format_of(const std::filesystem::path& path) {
  std::string magic(4, '\0');
  File(path, O_RDONLY | O_NONBLOCK).read(0, std::as_writable_bytes(std::span(magic)));
  return magic == "PAR1" || path.extension() == ".parquet" ? ImportFile::Format::Parquet
                                                           : ImportFile::Format::Csv;
}

[[noreturn]] void fail_option(std::string_view name, std::string_view expected) {
  throw Error(ErrorKind::Binding, "option {} must be {}", name, expected);
}

char delimiter_of(std::string_view text) {
  if (text != "\\t" && (text.size() != 1 || text.find_first_of("\"\r\n") == 0)) {
    fail_option("delimiter", "one character, or '\\t' for a tab");
  }
  return text.size() == 1 ? text[0] : '\t';
}

}  // namespace

void set_option(ImportFile& file, std::string_view name, const std::optional<std::string>& value) {
  const auto is_first_of = [&](std::string_view first, std::string_view second) {
    if (!value || (!names_match(*value, first) && !names_match(*value, second))) {
      fail_option(name, fmt::format("'{}' or '{}'", first, second));
    }
    return names_match(*value, first);
  };
  using enum ImportFile::Format;
  using enum ImportFile::DateOrder;
  if (name == "format") {
    file.format = is_first_of("csv", "parquet") ? Csv : Parquet;
  } else if (name == "delimiter" || name == "delim" || name == "sep") {
    file.delimiter = delimiter_of(value.value_or(""));
  } else if (name == "header") {
    file.header = flag_option(name, value);
  } else if (name == "null" || name == "nullstr") {
    if (!value) {
      fail_option(name, "a string");
    }
    file.null_text = value;
  } else if (name == "quote") {
    file.quoting = is_first_of("\"", "");
  } else if (name == "date_order") {
    file.date_order = is_first_of("dmy", "mdy") ? DayFirst : MonthFirst;
  } else if (name == "decimal_separator") {
    file.decimal_separator = is_first_of(".", ",") ? '.' : ',';
  } else if (name == "escape_formulas") {
    file.escape_formulas = flag_option(name, value);
  } else {
    throw Error(ErrorKind::Binding, "there is no option \"{}\"{}", name,
                suggestion(name, {"format", "delimiter", "header", "null", "quote", "date_order",
                                  "decimal_separator", "escape_formulas"}));
  }
}

bool flag_option(std::string_view name, const std::optional<std::string>& value) {
  Int128 flag = 1;
  if (value && !parse_stored(kBoolean, *value, flag)) {
    fail_option(name, "true or false");
  }
  return flag != 0;
}

void refuse_csv_options(const ImportFile& file) {
  if (file.delimiter || file.header || file.null_text || file.quoting || file.date_order ||
      file.decimal_separator || file.escape_formulas) {
    throw Error(ErrorKind::Data, "'{}' is a Parquet file; every option but FORMAT is for CSV",
                file.path.string());
  }
}

void import_file(const ImportFile& file, PartitionWriter& writer) {
  if (file.format.value_or(format_of(file.path)) == ImportFile::Format::Csv) {
    import_csv(file, find_csv_layout(file, writer.columns()), 0, writer);
  } else {
    refuse_csv_options(file);
    import_parquet(file.path, writer);
  }
}

}  // namespace crosswind
