#include "storage/csv_import.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "core/error.h"
#include "core/scanning.h"
#include "core/text.h"
#include "storage/csv_reader.h"
#include "storage/csv_spelling.h"
#include "storage/field_import.h"
#include "storage/partition_writer.h"

namespace crosswind {
namespace {

using DateOrder = ImportFile::DateOrder;
using Batch = std::vector<CsvFields>;

// The time in UTC of a timestamp that ends in an offset: +02, +0200 or +02:00.
std::optional<std::string> in_utc(std::string_view text) {
  const size_t sign = text.find_first_of("+-", text.find(':'));
  if (sign == std::string_view::npos) {
    return std::nullopt;
  }
  std::string offset(scanning::trim(text.substr(sign + 1)));
  if (offset.size() == 2) {
    offset += ":00";
  } else if (offset.size() == 4 && offset.find(':') == std::string::npos) {
    offset.insert(2, ":");
  }
  Int128 moment = 0;
  Int128 ahead = 0;
  if (!parse_stored(kTimestamp, text.substr(0, sign), moment) ||
      !parse_stored(kTime, offset, ahead)) {
    return std::nullopt;
  }
  moment += text[sign] == '+' ? -ahead : ahead;
  if (!kTimestamp.range().contains(moment)) {
    return std::nullopt;
  }
  TextBuffer buffer;
  return std::string(format_stored(kTimestamp, moment, buffer));
}

class CsvImport {
 public:
  CsvImport(const ImportFile& options, const CsvLayout& layout, PartitionWriter& writer)
      : options_(options),
        layout_(layout),
        writer_(writer),
        columns_(writer.columns()),
        null_text_(options.null_text.value_or("")),
        decimal_separator_(find_decimal_separator(options, layout, columns_)) {}

  // A block's position among the rows is known only once those before it are parsed, so the work
  // goes in rounds: cut some blocks, parse them, write them.
  uint64_t run(uint64_t position) {
    CsvReader reader(options_, layout_, columns_, writer_.context());
    for (auto blocks = reader.next_blocks(); !blocks.empty(); blocks = reader.next_blocks()) {
      std::vector<Chunk> chunks(blocks.size());
      writer_.context().parallel_for(blocks.size(), [&](size_t task, size_t) {
        const CsvBlock block = std::exchange(blocks[task], {});
        chunks[task] = writer_.make_chunk(block.lines);
        reader.parse(block, [&](const Batch& batch) { append(batch, chunks[task]); });
      });
      writer_.add(position, chunks);
      for (const Chunk& chunk : chunks) {
        position += chunk.rows;
      }
    }
    return position;
  }

 private:
  void append(const Batch& batch, Chunk& chunk) {
    const size_t rows = batch[0].texts.size();
    size_t first = 0;
    for (size_t row = 0; row <= rows; ++row) {
      if (row == rows || is_skipped(batch, row)) {
        append(batch, first, row - first, chunk);
        first = row + 1;
      }
    }
  }

  bool is_skipped(const Batch& batch, size_t row) const {
    for (const size_t field : layout_.unnamed_fields) {
      if (const StringView& text = batch[field].texts[row]; !is_blank(text.view())) {
        throw BadValue{row, quote_excerpt(text.view()) + " stands beyond the last column"};
      }
    }
    const auto is_empty = [&](const CsvFields& field) {
      return field.texts[row].size() == 0 && !field.quoted[row];
    };
    const auto takes_empty = [&](const ColumnDefinition& column) {
      return null_text_.empty() ? !column.not_null : column.type == kVarchar;
    };
    return std::ranges::all_of(batch, is_empty) &&
           !(layout_.empty_rows_are_null && std::ranges::all_of(columns_, takes_empty));
  }

  void append(const Batch& batch, size_t first, size_t count, Chunk& chunk) {
    const StringView null_text(null_text_);
    const Block valid(count);
    for (size_t i = 0; i < chunk.columns.size(); ++i) {
      const auto& [texts, quoted] = batch[layout_.column_fields[i]];
      // Quotes tell the empty string from NULL. Other types have no such need.
      const bool is_text = columns_[i].type == kVarchar;
      for (size_t row = first; row < first + count; ++row) {
        valid.as<bool>()[row - first] = texts[row] != null_text || (is_text && quoted[row]);
      }
      try {
        append_values(std::span(texts).subspan(first, count), valid.as<bool>(), chunk.columns[i]);
      } catch (const BadValue& bad) {
        throw BadValue{first + bad.row,
                       fmt::format("in column \"{}\", {}", columns_[i].name, bad.problem)};
      }
    }
    chunk.rows += count;
  }

  // Most files need no respelling, and pay for none. But where the point groups thousands, CAST
  // would misread 1.234.
  void append_values(std::span<const StringView> texts, bool* valid, Column& out) {
    const Type type = out.type();
    if (type == kVarchar ? !options_.escape_formulas
                         : !(type.is_number() && decimal_separator_ == ',')) {
      try {
        append_texts(texts, valid, out);
        return;
      } catch (const BadValue&) {
        if (type == kVarchar) {
          throw;
        }
      }
    }
    std::vector<std::string> spelled(texts.size());
    std::vector<StringView> views(texts.size());
    for (size_t row = 0; row < texts.size(); ++row) {
      valid[row] &= type == kVarchar || !null_text_.empty() || !is_blank(texts[row].view());
      spelled[row] = valid[row] ? respell(texts[row].view(), type, row) : "";
      views[row] = StringView(spelled[row]);
    }
    append_texts(views, valid, out);
  }

  // What cannot be respelled stays, for CAST to read or refuse.
  std::string respell(std::string_view text, Type type, size_t row) {
    if (type == kVarchar) {
      return std::string(text.substr(text.starts_with('\'') && looks_like_formula(text) ? 1 : 0));
    }
    if (type.is_number()) {
      return as_number(text, type, row);
    }
    if (const auto instant = type == kTimestamp ? in_utc(text) : std::nullopt) {
      return *instant;
    }
    return type.is_temporal() ? as_date(text, row) : std::string(text);
  }

  std::string as_number(std::string_view text, Type type, size_t row) const {
    std::optional<std::string> number = respell_number(text, decimal_separator_);
    if (!number && could_be_value(text, kDouble)) {
      throw BadValue{
          row, fmt::format("{} is not plainly a number with a decimal {}; say which "
                           "the file has with the option DECIMAL_SEPARATOR",
                           quote_excerpt(text), decimal_separator_ == ',' ? "comma" : "point")};
    }
    // A program that keeps NULL as NaN writes 12 as 12.0.
    if (number && type.is_integer()) {
      if (const size_t last = number->find_last_not_of('0');
          last != std::string::npos && (*number)[last] == '.') {
        number->resize(last);
      }
    }
    return number.value_or(std::string(text));
  }

  std::string as_date(std::string_view text, size_t row) {
    const std::optional<std::string> day_first = respell_date(text, DateOrder::DayFirst);
    const std::optional<std::string> month_first = respell_date(text, DateOrder::MonthFirst);
    if (day_first == month_first) {
      return day_first.value_or(std::string(text));
    }
    const std::optional<DateOrder> order = date_order();
    if (!order) {
      throw BadValue{row, quote_excerpt(text) +
                              " could have the day or the month first; set the "
                              "option DATE_ORDER to 'dmy' or 'mdy'"};
    }
    const bool is_day_first = order == DateOrder::DayFirst;
    if (const std::optional<std::string>& date = is_day_first ? day_first : month_first) {
      return *date;
    }
    throw BadValue{row, fmt::format("{} is not a date with the {} first, as the file's are",
                                    quote_excerpt(text), is_day_first ? "day" : "month")};
  }

  std::optional<DateOrder> date_order() {
    const std::lock_guard lock(mutex_);
    if (!date_order_sought_ && !date_order_) {
      seek_date_order();
    }
    date_order_sought_ = true;
    return date_order_;
  }

  // Reads ahead to the first date that can be read in one order only.
  void seek_date_order() {
    CsvReader reader(options_, layout_, {}, writer_.context());
    const auto search = [&](const Batch& batch) {
      for (size_t row = 0; row < batch[0].texts.size(); ++row) {
        for (size_t i = 0; !date_order_ && i < columns_.size(); ++i) {
          if (columns_[i].type.is_temporal()) {
            date_order_ = date_order_shown(batch[layout_.column_fields[i]].texts[row].view());
          }
        }
      }
    };
    for (auto blocks = reader.next_blocks(); !blocks.empty(); blocks = reader.next_blocks()) {
      for (const CsvBlock& block : blocks) {
        if (reader.parse(block, search); date_order_) {
          return;
        }
      }
    }
  }

  const ImportFile& options_;
  const CsvLayout& layout_;
  PartitionWriter& writer_;
  const std::vector<ColumnDefinition>& columns_;
  std::string null_text_;
  std::optional<char> decimal_separator_;

  std::mutex mutex_;
  std::optional<DateOrder> date_order_ = options_.date_order;
  bool date_order_sought_ = false;
};

}  // namespace

uint64_t import_csv(const ImportFile& file, const CsvLayout& layout, uint64_t position,
                    PartitionWriter& writer) {
  return CsvImport(file, layout, writer).run(position);
}

std::optional<char> find_decimal_separator(const ImportFile& file, const CsvLayout& layout,
                                           const std::vector<ColumnDefinition>& columns) {
  if (file.decimal_separator) {
    return file.decimal_separator;
  }
  std::set<char> shown;
  for (const CsvRecord& record : CsvStart(file).records(layout.delimiter)) {
    const bool is_row =
        record.end > layout.data_start && record.fields.size() == layout.field_count;
    for (size_t i = 0; is_row && i < layout.column_fields.size(); ++i) {
      const auto separator = decimal_separator_shown(record.fields[layout.column_fields[i]]);
      if (separator && (columns.empty() || columns[i].type.is_number())) {
        shown.insert(*separator);
      }
    }
  }
  if (shown.size() != 1 || (shown.contains(',') && layout.delimiter != ';')) {
    return std::nullopt;
  }
  return *shown.begin();
}

}  // namespace crosswind
