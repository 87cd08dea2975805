// Dates and numbers as people and spreadsheets write them, respelled as CAST reads them:
//
//   31.01.2024, 31 Jan 2024, 1/31/2024 1:30 PM    2024-01-31, 2024-01-31 13:30:00
//   1,234.5 or 1.234,5                            1234.5
//
// Nothing is guessed from one value. What 01/02/2024 or 1,234 means is settled for the whole file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/type.h"
#include "storage/file_import.h"

namespace crosswind {

// Nothing if it is no date in that order.
std::optional<std::string> respell_date(std::string_view text, ImportFile::DateOrder order);
// The one order in which the text is a date; nothing if it is in both or neither.
std::optional<ImportFile::DateOrder> date_order_shown(std::string_view text);

// Nothing if it is no number. With no separator known it is a point, and 1,234 is not read.
std::optional<std::string> respell_number(std::string_view text, std::optional<char> separator);
// The one decimal separator with which the text is a number; nothing if it is with both or neither.
std::optional<char> decimal_separator_shown(std::string_view text);

// Whether the text is a value of the type, as it stands or in any spelling.
bool could_be_value(std::string_view text, Type type);

// Whether a spreadsheet would take the text for a formula, but for any apostrophes before it.
bool looks_like_formula(std::string_view text);

std::string_view without_spaces(std::string_view text);

}  // namespace crosswind
