// Reading Parquet and CSV files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace crosswind {

// What COPY says about a file. What it leaves out comes from the file's name and contents.
struct ImportFile {
  enum class Format { Parquet, Csv };

  std::filesystem::path path;
  std::optional<Format> format;
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<std::string> null_text;
};

}  // namespace crosswind
