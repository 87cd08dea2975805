// What all file formats share: finding a table's columns among a file's fields, and reading text
// as values.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/column.h"
#include "storage/column_definition.h"

namespace crosswind {

// Thrown where only the place in a batch is known. The importer makes an Error of it.
struct BadValue {
  size_t row;
  std::string problem;
};

// In quotes, shortened, and with whatever is not printable UTF-8 escaped.
std::string quote_excerpt(std::string_view text);

// Ignores letter case and surrounding spaces.
bool names_match(std::string_view field, std::string_view column);

// Each column's position among the fields. Throws if one is missing, or is there twice.
std::vector<size_t> match_fields(const std::filesystem::path& path,
                                 const std::vector<std::string>& fields,
                                 const std::vector<ColumnDefinition>& columns);

// Appends the texts as CAST from VARCHAR reads them. `valid` may be null. Throws BadValue.
void append_texts(std::span<const StringView> texts, const bool* valid, Column& out);

}  // namespace crosswind
