#include "storage/field_import.h"

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace crosswind {
namespace {

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool is_utf8(const StringView& text) {
  [[maybe_unused]] static const bool kReady = (arrow::util::InitializeUTF8(), true);
  constexpr uint64_t kHighBits = 0x8080808080808080;
  const bool short_ascii = text.is_inline() && ((text.head() | text.tail()) & kHighBits) == 0;
  return short_ascii || arrow::util::ValidateUTF8(text.view());
}

bool parse(Type type, std::string_view text, double& value) {
  return parse_double(text, value, type);
}

template <class T>
bool parse(Type type, std::string_view text, T& value) {
  Int128 stored = 0;
  const bool parsed = parse_stored(type, text, stored);
  value = static_cast<T>(stored);
  return parsed;
}

}  // namespace

std::string quote_excerpt(std::string_view text) {
  constexpr size_t kShown = 80;
  return fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

bool names_match(std::string_view field, std::string_view column) {
  const auto lower = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  };
  return std::ranges::equal(trim(field), trim(column), {}, lower, lower);
}

std::vector<size_t> match_fields(const std::filesystem::path& path,
                                 const std::vector<std::string>& fields,
                                 const std::vector<ColumnDefinition>& columns) {
  std::vector<size_t> positions;
  for (const ColumnDefinition& column : columns) {
    const bool exact = std::ranges::count(fields, column.name) > 0;
    const auto matches = [&](const std::string& field) {
      return exact ? field == column.name : names_match(field, column.name);
    };
    const auto count = std::ranges::count_if(fields, matches);
    if (count == 0) {
      std::vector<std::string> names(fields.size());
      std::ranges::transform(fields, names.begin(), quote_excerpt);
      throw Error(ErrorKind::Data, "'{}' has no column \"{}\"; its header has {}", path.string(),
                  column.name, fmt::join(names, ", "));
    }
    if (count > 1) {
      throw Error(ErrorKind::Data, "'{}' has {} columns named \"{}\"", path.string(), count,
                  column.name);
    }
    positions.push_back(std::ranges::find_if(fields, matches) - fields.begin());
  }
  return positions;
}

void append_texts(std::span<const StringView> texts, const bool* valid, Column& out) {
  const Type type = out.type();
  with_physical(type.physical(), [&]<class T>(T) {
    if constexpr (std::is_same_v<T, StringView>) {
      for (size_t row = 0; row < texts.size(); ++row) {
        if ((valid == nullptr || valid[row]) && !is_utf8(texts[row])) {
          throw BadValue{row, quote_excerpt(texts[row].view()) + " is not valid UTF-8"};
        }
      }
      out.append(texts.data(), valid, texts.size());
    } else {
      const Block values(texts.size() * sizeof(T));
      for (size_t row = 0; row < texts.size(); ++row) {
        if ((valid == nullptr || valid[row]) &&
            !parse(type, texts[row].view(), values.as<T>()[row])) {
          throw BadValue{row, fmt::format("{} is not a valid {}", quote_excerpt(texts[row].view()),
                                          type.to_string())};
        }
      }
      out.append(values.data(), valid, texts.size());
    }
  });
}

}  // namespace crosswind
