// Reading Parquet and CSV files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace crosswind {

class PartitionWriter;

// What a statement says about a file. What it leaves out comes from the file's name and contents.
struct ImportFile {
  enum class Format { Parquet, Csv };
  enum class DateOrder { DayFirst, MonthFirst };

  std::filesystem::path path;
  std::optional<Format> format;
  // The rest is for CSV.
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<std::string> null_text;
  std::optional<bool> quoting;  // Whether a double quote can open a quoted field.
  std::optional<DateOrder> date_order;
  std::optional<char> decimal_separator;
  bool escape_formulas = false;
};

// Throws Error(Binding) if there is no such option, or it cannot have that value.
void set_option(ImportFile& file, std::string_view name, const std::optional<std::string>& value);
// The value of an option that is true or false. With none, it is true.
bool flag_option(std::string_view name, const std::optional<std::string>& value);
// For a Parquet file: throws if any option for CSV is set.
void refuse_csv_options(const ImportFile& file);

// Streams the file's rows into the writer, in parallel and in bounded memory. A value that its
// column cannot hold is an Error(Data) naming the file, the row and the column.
void import_file(const ImportFile& file, PartitionWriter& writer);

}  // namespace crosswind
