// Reading Parquet and CSV files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace crosswind {

class PartitionWriter;

// What COPY says about a file. What it leaves out comes from the file's name and contents.
struct ImportFile {
  enum class Format { Parquet, Csv };

  std::filesystem::path path;
  std::optional<Format> format;
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<std::string> null_text;
};

// Streams the file's rows into the writer, in parallel and in bounded memory. A value that its
// column cannot hold is an Error(Data) naming the file, the row and the column.
void import_file(const ImportFile& file, PartitionWriter& writer);

}  // namespace crosswind
