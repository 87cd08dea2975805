#include "functions/number_format.h"

#include <string>
#include <vector>

#include "core/scanning.h"

namespace crosswind::number_format {
namespace {

using namespace scanning;

enum class Part : uint8_t {
  Nine,
  Zero,
  Point,
  Comma,
  Sign,
  Minus,
  EitherSign,
  Brackets,
  Fill,
  Text
};

// Each before those that it starts with.
constexpr std::pair<std::string_view, Part> kPatterns[] = {
    {"9", Part::Nine},   {"0", Part::Zero},      {".", Part::Point},       {"D", Part::Point},
    {",", Part::Comma},  {"G", Part::Comma},     {"SG", Part::EitherSign}, {"S", Part::Sign},
    {"MI", Part::Minus}, {"PR", Part::Brackets}, {"FM", Part::Fill},
};

struct Token {
  Part part = Part::Text;
  std::string_view text;
};

struct Format {
  std::vector<Token> tokens;
  size_t whole = 0;     // The digits before the point...
  size_t fraction = 0;  // ...and after it.
  // Counting all digits: those from the first 0 to the last are written even if they are zero.
  size_t zeros_begin = SIZE_MAX;
  size_t zeros_end = 0;
  bool has_point = false;
  bool padded = true;
  std::optional<Part> sign;
  bool sign_leads = true;
};

// Takes it off the front of the format.
std::optional<Token> next_token(std::string_view& format) {
  for (const auto& [spelling, part] : kPatterns) {
    if (take_in_any_case(format, spelling)) {
      return Token{part};
    }
  }
  const bool quoted = take(format, '"');
  const std::string_view text = format.substr(0, quoted ? format.find('"') : 1);
  format.remove_prefix(std::min(text.size() + (quoted ? 1 : 0), format.size()));
  return quoted || !is_letter(text[0]) ? std::optional(Token{Part::Text, text}) : std::nullopt;
}

std::optional<Format> parse(std::string_view text) {
  Format format;
  while (!text.empty()) {
    const std::optional<Token> token = next_token(text);
    const Part part = token ? token->part : Part::Text;
    const bool is_sign = part >= Part::Sign && part <= Part::Brackets;
    if (!token || (part == Part::Point && format.has_point) || (is_sign && format.sign)) {
      return std::nullopt;
    }
    const size_t digits = format.whole + format.fraction;
    if (part == Part::Zero) {
      format.zeros_begin = std::min(format.zeros_begin, digits);
      format.zeros_end = digits + 1;
    }
    if (part <= Part::Zero) {
      ++(format.has_point ? format.fraction : format.whole);
    } else if (is_sign) {
      format.sign = part;
      format.sign_leads = digits == 0 && !format.has_point;
    }
    format.has_point = format.has_point || part == Part::Point;
    format.padded = format.padded && part != Part::Fill;
    format.tokens.push_back(*token);
  }
  return format;
}

// A digit for each of the format's, rounded half away from zero; or else as many #.
std::string digits_of(std::string_view magnitude, const Format& format) {
  const size_t count = format.whole + format.fraction;
  std::string digits(take_digits(magnitude));
  auto kept = static_cast<int64_t>(digits.size() + format.fraction);
  digits += take(magnitude, '.') ? take_digits(magnitude) : "";
  if (take(magnitude, 'e')) {
    const int sign = take_sign(magnitude);
    int exponent = 0;
    take_number(magnitude, 1, 3, exponent);
    kept += int64_t{sign} * exponent;
  }
  // The zeros in front take a carry, and fill the format.
  digits.insert(0, count + 1, '0');
  kept += static_cast<int64_t>(count) + 1;
  if (kept <= static_cast<int64_t>(count)) {
    return std::string(count, '0');
  }
  digits.resize(kept + 1, '0');
  if (digits.back() >= '5') {
    const size_t last = digits.find_last_not_of('9', kept - 1);
    ++digits[last];
    std::fill(digits.begin() + static_cast<ptrdiff_t>(last) + 1, digits.end(), '0');
  }
  const bool fits = magnitude.empty() && digits.find_first_not_of('0') >= kept - count;
  return fits ? digits.substr(kept - count, count) : std::string(count, '#');
}

class Writer {
 public:
  Writer(std::string_view number, const Format& format)
      : format_(format), negative_(take(number, '-')), digits_(digits_of(number, format)) {
    const size_t first = digits_.find_first_not_of('0');
    negative_ = negative_ && first != std::string::npos;
    end_ = format.padded
               ? digits_.size()
               : std::max({digits_.find_last_not_of('0') + 1, format.zeros_end, format.whole});
    // Zero keeps its last whole digit if nothing else would show.
    const size_t latest =
        end_ > format.whole || format.whole == 0 ? format.whole : format.whole - 1;
    begin_ = std::min({first, format.zeros_begin, latest});
  }

  std::string write() {
    for (const Token& token : format_.tokens) {
      if (token.part <= Part::Point) {
        write_place(token.part == Part::Point);
      } else if (token.part == Part::Comma) {
        out_ += started_ ? "," : blank();
      } else if (token.part == Part::Minus || token.part == Part::EitherSign) {
        out_ += negative_ ? "-" : (token.part == Part::Minus ? blank() : "+");
      } else {
        out_ += token.text;
      }
    }
    return out_;
  }

 private:
  std::string_view blank() const { return format_.padded ? " " : ""; }

  // The signs that cling to the number, wherever it starts and ends.
  std::string_view sign(bool leading) const {
    if (format_.sign == Part::Brackets) {
      return negative_ ? (leading ? "<" : ">") : blank();
    }
    if (format_.sign_leads != leading || format_.sign.value_or(Part::Sign) != Part::Sign) {
      return "";
    }
    return negative_ ? "-" : (format_.sign ? "+" : blank());
  }

  void write_place(bool is_point) {
    if (!started_ && (is_point || next_ >= begin_)) {
      started_ = true;
      out_ += sign(true);
    }
    if (is_point) {
      out_ += format_.fraction > 0 ? "." : "";
    } else if (const size_t place = next_++; place < end_) {
      out_ += started_ ? std::string_view(digits_).substr(place, 1) : blank();
    }
    if (++places_ == digits_.size() + (format_.has_point ? 1 : 0)) {
      out_ += sign(false);
    }
  }

  const Format& format_;
  bool negative_;
  std::string digits_;
  size_t begin_ = 0;  // Of the digits that show.
  size_t end_ = 0;
  size_t next_ = 0;
  size_t places_ = 0;
  bool started_ = false;
  std::string out_;
};

}  // namespace

std::optional<int> scale_of(std::string_view format) noexcept {
  const std::optional<Format> parsed = parse(format);
  return parsed ? std::optional(static_cast<int>(parsed->fraction)) : std::nullopt;
}

StringView write(StringArena& arena, std::string_view number, std::string_view format,
                 bool& failed) noexcept {
  const std::optional<Format> parsed = parse(format);
  failed = !parsed;
  return parsed ? arena.keep(StringView(Writer(number, *parsed).write())) : StringView();
}

StringView read(StringArena& arena, std::string_view text, std::string_view format,
                bool& failed) noexcept {
  const Format parsed = parse(format).value_or(Format{});
  std::string whole;
  std::string fraction;
  bool after_point = false;
  for (const char letter : text) {
    after_point = after_point || letter == '.';
    if (is_digit(letter)) {
      (after_point ? fraction : whole) += letter;
    }
  }
  failed = whole.size() > parsed.whole || (whole.empty() && fraction.empty());
  const bool negative =
      text.find_first_of(parsed.sign == Part::Brackets ? "-<" : "-") < text.size();
  const std::string number =
      (negative ? "-0" : "0") + whole + "." + fraction.substr(0, parsed.fraction);
  return failed ? StringView() : arena.keep(StringView(number));
}

}  // namespace crosswind::number_format
