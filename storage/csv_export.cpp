// Writes CSV that reads back as it was. Values are spelled as CAST spells them, which Arrow's
// writer does not do, and quotes tell text from NULL.
#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "storage/csv_spelling.h"
#include "storage/file.h"
#include "storage/file_export.h"

namespace crosswind {
namespace {

class CsvFormatter {
 public:
  explicit CsvFormatter(const ExportFile& options)
      : delimiter_(options.delimiter.value_or(',')),
        null_text_(options.null_text.value_or("")),
        escape_formulas_(options.escape_formulas) {
    // Every separator that a reader might guess at is quoted, so that its guess is right.
    for (const char letter : std::string("\"\r\n,;\t|") + delimiter_) {
      special_[static_cast<uint8_t>(letter)] = true;
    }
    if (null_text_.find_first_of(std::string("\"\r\n") + delimiter_) != std::string::npos) {
      throw Error(ErrorKind::Binding,
                  "option null cannot hold the delimiter, a quote or a line's end");
    }
  }

  // Always in quotes, by which our reader knows that a row of empty fields is a row of NULLs.
  std::string header(const std::vector<std::string>& names) const {
    std::string out;
    for (const std::string& name : names) {
      append_quoted(name, escape_formulas_ && looks_like_formula(name), out);
      out += &name == &names.back() ? '\n' : delimiter_;
    }
    return out;
  }

  std::string lines(const Chunk& chunk) const {
    std::string out;
    for (size_t row = 0; row < chunk.rows; ++row) {
      for (const Column& column : chunk.columns) {
        append_field(column, row, out);
        out += &column == &chunk.columns.back() ? '\n' : delimiter_;
      }
    }
    return out;
  }

 private:
  void append_field(const Column& column, size_t row, std::string& out) const {
    if (column.is_null(row)) {
      out += null_text_;
      return;
    }
    TextBuffer buffer;
    const Type type = column.type();
    const std::string_view text = with_physical(type.physical(), [&]<class T>(T) {
      const T& value = column.values<T>()[row];
      if constexpr (std::is_same_v<T, StringView>) {
        return value.view();
      } else if constexpr (std::is_same_v<T, double>) {
        return format_double(value, buffer, type);
      } else {
        return format_stored(type, value, buffer);
      }
    });
    if (type != kVarchar && text == null_text_) {
      throw Error(ErrorKind::Data, "the value {} would be read back as NULL", text);
    }
    const bool escaped = escape_formulas_ && type == kVarchar && looks_like_formula(text);
    if (escaped || needs_quotes(text)) {
      append_quoted(text, escaped, out);
    } else {
      out += text;
    }
  }

  bool needs_quotes(std::string_view text) const {
    return text.empty() || text == null_text_ || text.front() == ' ' || text.back() == ' ' ||
           std::ranges::any_of(text, [&](uint8_t letter) { return special_[letter]; });
  }

  static void append_quoted(std::string_view text, bool escaped, std::string& out) {
    out += escaped ? "\"'" : "\"";
    for (const char letter : text) {
      out.append(letter == '"' ? 2 : 1, letter);
    }
    out += '"';
  }

  char delimiter_;
  std::string null_text_;
  bool escape_formulas_;
  std::array<bool, 256> special_{};
};

}  // namespace

void write_csv(const ExportFile& options, const std::vector<std::string>& names,
               const std::vector<Chunk>& rows, File& out, QueryContext& context) {
  const CsvFormatter formatter(options);
  const auto write = [&](const std::string& text) { out.append(std::as_bytes(std::span(text))); };
  if (options.header != false) {
    write(formatter.header(names));
  }
  for (std::span rest(rows); !rest.empty();) {
    context.check_cancelled();
    std::vector<std::string> texts(std::min(rest.size(), 4 * context.threads()));
    context.parallel_for(texts.size(),
                         [&](size_t task, size_t) { texts[task] = formatter.lines(rest[task]); });
    std::ranges::for_each(texts, write);
    rest = rest.subspan(texts.size());
  }
}

}  // namespace crosswind
