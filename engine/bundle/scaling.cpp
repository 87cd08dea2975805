#include "engine/bundle/scaling.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace crosswind {
namespace {

// Past these, partitions grow instead of their number, which bounds time and memory.
constexpr double kMostPartitions = 4096;
constexpr double kMostChunks = 65'536;
// Shares of a column's values that are different. The second counts only above kFewValues.
constexpr double kNearlyUnique = 0.9;
constexpr double kManyValued = 0.1;
constexpr double kFewValues = 1000;
// Smaller ranges coincide by chance.
constexpr double kLeastImpliedKey = 100;

// How a column's values multiply.
struct Growth {
  double factor = 1;
  std::optional<Range> keys;  // If its range grows too: that of the key which it is, or refers to.
};

std::optional<Range> integer_range(const TableSummary& table, size_t column) {
  const Type type = table.definition.columns[column].type;
  const std::optional<ValueBounds> bounds = bounds_of(table.columns.at(column));
  if (!bounds || !type.is_exact_number() || type.scale > 0) {
    return std::nullopt;
  }
  return Range{bounds->least.as_integer(), bounds->greatest.as_integer()};
}

double share_distinct(const TableSummary& table, const ColumnSummary& column) {
  auto values = static_cast<double>(table.rows());
  for (const ChunkSummary& chunk : column.chunks) {
    values -= chunk.nulls;
  }
  return column.distinct / std::max(values, 1.0);
}

// Of a key with several columns, the one with most values is what makes room for more rows.
bool leads_a_key(const TableSummary& table, size_t column) {
  const auto leads = [&](const std::vector<size_t>& key) {
    const auto values = [&](size_t one) {
      return table.columns.contains(one) ? table.columns.at(one).distinct : 0;
    };
    return !key.empty() && std::ranges::max(key, {}, values) == column;
  };
  return leads(table.definition.primary_key) ||
         std::ranges::any_of(table.definition.unique_keys, leads) ||
         (table.rows() > 1 && share_distinct(table, table.columns.at(column)) >= kNearlyUnique);
}

class Growths {
 public:
  Growths(const std::vector<TableSummary>& tables, const BundleScale& scale)
      : tables_(tables), scale_(scale) {}

  double factor_of(const std::string& table) const {
    const auto own = scale_.tables.find(table);
    return own != scale_.tables.end() ? own->second : scale_.factor;
  }

  // Foreign keys may form a cycle, so only so many are followed.
  Growth of(const TableSummary& table, size_t column, size_t references_left = 8) const {
    const TypeId type = table.definition.columns[column].type.id;
    if (type == TypeId::Date || type == TypeId::Boolean) {
      return {};
    }
    if (references_left > 0) {
      if (const std::optional<Growth> inherited = declared(table, column, references_left - 1)) {
        return *inherited;
      }
    }
    const double factor = factor_of(table.definition.name);
    if (leads_a_key(table, column)) {
      return {factor, integer_range(table, column)};
    }
    if (const std::optional<Growth> inherited = implied(table, column)) {
      return *inherited;
    }
    const ColumnSummary& values = table.columns.at(column);
    const bool grows = values.distinct > kFewValues && share_distinct(table, values) >= kManyValued;
    return {grows ? factor : 1};
  }

 private:
  std::optional<Growth> declared(const TableSummary& table, size_t column,
                                 size_t references_left) const {
    for (const ForeignKey& key : table.definition.foreign_keys) {
      const auto place = std::ranges::find(key.columns, column);
      if (place == key.columns.end()) {
        continue;
      }
      const size_t referred = key.referenced_columns[place - key.columns.begin()];
      const auto parent = std::ranges::find(
          tables_, key.table, [](const TableSummary& one) { return one.definition.name; });
      if (parent != tables_.end() && parent->columns.contains(referred)) {
        Growth growth = of(*parent, referred, references_left);
        if (!growth.keys && !bounds_of(parent->columns.at(referred))) {
          growth.keys = integer_range(table, column);
        }
        return growth;
      }
      if (key.columns.size() == 1) {
        return Growth{factor_of(key.table), integer_range(table, column)};
      }
    }
    return std::nullopt;
  }

  // Where no foreign key is declared, a column that spans most of another table's key is one.
  std::optional<Growth> implied(const TableSummary& table, size_t column) const {
    const std::optional<Range> own = integer_range(table, column);
    if (!own || !table.definition.foreign_keys.empty() ||
        table.columns.at(column).distinct < kLeastImpliedKey) {
      return std::nullopt;
    }
    std::optional<Growth> closest;
    for (const TableSummary& other : tables_) {
      for (const auto& [position, values] : other.columns) {
        const std::optional<Range> keys = integer_range(other, position);
        if (&other != &table && keys && keys->contains(*own) && own->span() >= keys->span() / 2 &&
            (!closest || keys->span() < closest->keys->span()) &&
            share_distinct(other, values) >= kNearlyUnique) {
          closest = {factor_of(other.definition.name), keys};
        }
      }
    }
    return closest;
  }

  const std::vector<TableSummary>& tables_;
  const BundleScale& scale_;
};

Int128 between(Int128 from, double offset, const Range& allowed) {
  const double room = 1e38;
  const double moved = std::clamp(static_cast<double>(from) + offset, -room, room);
  const Int128 exact = std::abs(moved) < room && std::abs(offset) < room
                           ? from + static_cast<Int128>(offset)
                           : static_cast<Int128>(moved);
  return std::clamp(exact, allowed.min, allowed.max);
}

// Each key becomes as many neighbouring ones as the factor says, or as the type has room for.
Range stretched(const Range& range, const Growth& growth, Type type) {
  if (!growth.keys || growth.factor == 1) {
    return range;
  }
  const auto origin = static_cast<double>(growth.keys->min);
  const double room = static_cast<double>(type.range().max) - origin + 1;
  const double factor =
      std::min(growth.factor, room / (static_cast<double>(growth.keys->span()) + 1));
  const auto start_of = [&](Int128 key, double later) {
    return std::floor((static_cast<double>(key) - origin + later) * factor);
  };
  const Int128 least = between(growth.keys->min, start_of(range.min, 0), type.range());
  return {least,
          std::max(between(growth.keys->min, start_of(range.max, 1) - 1, type.range()), least)};
}

ValueBounds bounds_of_piece(const ChunkSummary& chunk, const Growth& growth, size_t piece,
                            size_t pieces) {
  const Type type = chunk.bounds->least.type();
  if (!type.stored_as_integer()) {
    return *chunk.bounds;
  }
  Range range = stretched({chunk.bounds->least.as_integer(), chunk.bounds->greatest.as_integer()},
                          growth, type);
  if (chunk.sorted && pieces > 1) {
    const double step = (static_cast<double>(range.span()) + 1) / static_cast<double>(pieces);
    const Int128 least = between(range.min, std::floor(step * static_cast<double>(piece)), range);
    const double end = std::floor(step * static_cast<double>(piece + 1));
    range = {least, std::max(between(range.min, end - 1, range), least)};
  }
  return {Value::of(type, range.min), Value::of(type, range.max)};
}

// Of each partition, the rows in each of the pieces that it becomes. Deleted rows are left out.
std::vector<std::vector<uint32_t>> pieces_of(const TableSummary& table, double factor) {
  const double most = std::clamp(kMostChunks / static_cast<double>(table.definition.columns.size()),
                                 1.0, kMostPartitions);
  const double size =
      std::max<double>(table.definition.partition_rows,
                       std::ceil(static_cast<double>(table.rows()) * factor / most));
  if (size > UINT32_MAX) {
    throw Error(ErrorKind::Setting, "table \"{}\" can be scaled to at most {:.3g} rows, not {:.3g}",
                table.definition.name, most * UINT32_MAX,
                static_cast<double>(table.rows()) * factor);
  }
  std::vector<std::vector<uint32_t>> pieces;
  double wanted = 0;
  uint64_t given = 0;
  for (const PartitionSummary& partition : table.partitions) {
    wanted += (partition.rows - partition.deleted) * factor;
    const uint64_t rows = std::max<uint64_t>(std::llround(wanted), 1) - given;
    const auto count = static_cast<uint64_t>(std::ceil(static_cast<double>(rows) / size));
    std::vector<uint32_t>& own = pieces.emplace_back();
    for (uint64_t piece = 0; piece < count; ++piece) {
      own.push_back(rows / count + (piece < rows % count ? 1 : 0));
    }
    given += rows;
  }
  return pieces;
}

ColumnSummary scaled_column(const TableSummary& table, const ColumnSummary& column,
                            const Growth& growth,
                            const std::vector<std::vector<uint32_t>>& pieces) {
  ColumnSummary grown = column;
  grown.chunks.clear();
  double values = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const ChunkSummary& chunk = column.chunks[i];
    for (size_t piece = 0; const uint32_t rows : pieces[i]) {
      const auto nulls =
          static_cast<uint32_t>(uint64_t{rows} * chunk.nulls / table.partitions[i].rows);
      grown.chunks.push_back({nulls, chunk.sorted});
      if (chunk.bounds) {
        grown.chunks.back().bounds = bounds_of_piece(chunk, growth, piece++, pieces[i].size());
      }
      values += rows - nulls;
    }
  }
  grown.distinct = std::min(std::max(column.distinct * growth.factor, 1.0), values);
  for (Value& value : grown.sample) {
    if (growth.keys && !value.is_null()) {
      const Range key{value.as_integer(), value.as_integer()};
      value = Value::of(value.type(), stretched(key, growth, value.type()).min);
    }
  }
  return grown;
}

void check(const BundleScale& scale, const std::vector<TableSummary>& tables) {
  const auto check_factor = [](double factor) {
    if (!(factor > 0) || std::isinf(factor)) {
      throw Error(ErrorKind::Setting, "a scale must be a number above 0, not {}", factor);
    }
  };
  check_factor(scale.factor);
  std::vector<std::string> names;
  for (const TableSummary& table : tables) {
    names.push_back(table.definition.name);
    for (const ForeignKey& key : table.definition.foreign_keys) {
      names.push_back(key.table);
    }
  }
  for (const auto& [name, factor] : scale.tables) {
    check_factor(factor);
    if (std::ranges::count(names, name) == 0) {
      throw Error(ErrorKind::Setting, "the bundle has no table \"{}\" to scale{}", name,
                  suggestion(name, names));
    }
  }
}

}  // namespace

bool changes_sizes(const BundleScale& scale) {
  return scale.factor != 1 ||
         std::ranges::any_of(scale.tables, [](const auto& own) { return own.second != 1; });
}

std::vector<TableSummary> scaled(const std::vector<TableSummary>& tables,
                                 const BundleScale& scale) {
  check(scale, tables);
  if (!changes_sizes(scale)) {
    return tables;
  }
  const Growths growths(tables, scale);
  std::vector<TableSummary> all;
  for (const TableSummary& table : tables) {
    const auto pieces = pieces_of(table, growths.factor_of(table.definition.name));
    TableSummary& grown =
        all.emplace_back(TableSummary{table.definition, table.identity, table.is_external});
    for (size_t i = 0; i < pieces.size(); ++i) {
      for (const uint32_t rows : pieces[i]) {
        grown.partitions.push_back({.rows = rows, .shard = table.partitions[i].shard});
      }
    }
    for (const auto& [position, column] : table.columns) {
      grown.columns[position] = scaled_column(table, column, growths.of(table, position), pieces);
    }
  }
  return all;
}

}  // namespace crosswind
