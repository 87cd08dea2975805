// The small steps from which the parsers of values' text are made. They know only ASCII.
#pragma once

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <string_view>

namespace crosswind::scanning {

inline bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

// The take_ functions consume what they match from the front of the text.
inline bool take(std::string_view& text, char letter) {
  const bool found = text.starts_with(letter);
  text.remove_prefix(found ? 1 : 0);
  return found;
}

inline std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

inline bool take_number(std::string_view& text, size_t min_digits, size_t max_digits, int& number) {
  const std::string_view digits = take_digits(text);
  return digits.size() >= min_digits && digits.size() <= max_digits &&
         std::from_chars(digits.begin(), digits.end(), number).ec == std::errc{};
}

inline int take_sign(std::string_view& text) {
  return !take(text, '+') && take(text, '-') ? -1 : 1;
}

inline bool equal_in_any_case(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || strncasecmp(a.data(), b.data(), a.size()) == 0);
}

inline bool take_in_any_case(std::string_view& text, std::string_view word) {
  const bool found = equal_in_any_case(text.substr(0, word.size()), word);
  text.remove_prefix(found ? word.size() : 0);
  return found;
}

}  // namespace crosswind::scanning
