#include "catalog/constraints.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/key_set.h"
#include "core/error.h"
#include "storage/decode.h"

namespace crosswind {
namespace {

// Up to this many new rows are held against each partition one by one, and not as a range.
constexpr size_t kFewRows = 256;

KeyColumns key_of(const TableDefinition& table, const std::vector<size_t>& positions) {
  KeyColumns key{positions};
  for (const size_t position : positions) {
    key.types.push_back(table.columns[position].type);
  }
  return key;
}

std::string names_of(const TableDefinition& table, const KeyColumns& key) {
  std::vector<std::string_view> names;
  for (const size_t position : key.positions) {
    names.push_back(table.columns[position].name);
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

Column read_rows(const Partition& partition, size_t column, Type type, size_t first, size_t count) {
  Column values(type);
  decode(*partition.pin(column), first, count, values);
  return values;
}

std::string values_of(const Partition& partition, const KeyColumns& key, size_t row) {
  std::vector<std::string> values;
  for (size_t i = 0; i < key.positions.size(); ++i) {
    values.push_back(read_rows(partition, key.positions[i], key.types[i], row, 1).at(0).to_sql());
  }
  return fmt::format("({})", fmt::join(values, ", "));
}

class Checker {
 public:
  Checker(const TableDefinition& table, const Partitions& added, std::string_view source,
          const Snapshot& tables, QueryContext& context)
      : table_(table), added_(added), source_(source), tables_(tables), context_(context) {}

  void check_not_null(size_t column) const {
    for (const auto& partition : added_) {
      if (partition->statistics(column).nulls > 0) {
        const std::string& name = table_.columns[column].name;
        const Type type = table_.columns[column].type;
        const Column values = read_rows(*partition, column, type, 0, partition->rows());
        const bool* valid = values.validity();
        throw Error(ErrorKind::Constraint,
                    "NOT NULL of column \"{}\" of table \"{}\" is violated: {} has a NULL", name,
                    table_.name,
                    place_of(*partition, std::find(valid, valid + values.size(), false) - valid));
      }
    }
  }

  // The set holds the new keys, so that its size is that of the write.
  void check_primary_key() const {
    const KeyColumns key = key_of(table_, table_.primary_key);
    const Partitions existing = possible_matches(table_.name, key, key);
    const auto refuse = [&](const Partition& partition, uint32_t row, std::string_view problem) {
      throw Error(ErrorKind::Constraint, "primary key {} of table \"{}\" is violated: {} {}",
                  names_of(table_, key), table_.name, values_of(partition, key, row), problem);
    };
    KeySet set(added_, key, context_);
    for (size_t pass = 0; pass < set.passes(); ++pass) {
      set.begin_pass(pass);
      context_.parallel_for(added_.size(), [&](size_t i, size_t worker) {
        if (const auto row = set.insert(*added_[i], key, worker)) {
          refuse(*added_[i], *row, "in " + place_of(*added_[i], *row) + " is a duplicate");
        }
      });
      context_.parallel_for(existing.size(), [&](size_t i, size_t) {
        if (const auto row = set.find(*existing[i], key, KeySet::Present)) {
          refuse(*existing[i], *row,
                 fmt::format("in {} is a duplicate of a key already in the table", source_));
        }
      });
    }
  }

  // Comes after the primary key, since rows of the same write may be the ones referred to.
  void check_foreign_key(const ForeignKey& foreign) const {
    const bool to_self = foreign.table == table_.name;
    const TableDefinition& parent =
        to_self ? table_ : find_table(tables_, foreign.table).definition;
    const KeyColumns key = key_of(table_, foreign.columns);
    const KeyColumns parent_key = key_of(parent, foreign.referenced_columns);
    Partitions parents = possible_matches(parent.name, parent_key, key);
    if (to_self) {
      parents.insert(parents.end(), added_.begin(), added_.end());
    }
    KeySet set(parents, parent_key, context_);
    for (size_t pass = 0; pass < set.passes(); ++pass) {
      set.begin_pass(pass);
      context_.parallel_for(parents.size(), [&](size_t i, size_t worker) {
        ensure(!set.insert(*parents[i], parent_key, worker), "a primary key has a duplicate");
      });
      context_.parallel_for(added_.size(), [&](size_t i, size_t) {
        if (const auto row = set.find(*added_[i], key, KeySet::Absent)) {
          throw Error(ErrorKind::Constraint,
                      "foreign key {} of table \"{}\" is violated: {} in {} is not in \"{}\" {}",
                      names_of(table_, key), table_.name, values_of(*added_[i], key, *row),
                      place_of(*added_[i], *row), parent.name, names_of(parent, parent_key));
        }
      });
    }
  }

 private:
  // All but the last of the new partitions are full.
  std::string place_of(const Partition& partition, size_t row) const {
    const uint64_t before = (partition.number() - added_[0]->number()) * table_.partition_rows;
    return fmt::format("row {} of {}", before + row + 1, source_);
  }

  // Bounds that between them hold every new value of the column.
  std::vector<ChunkStatistics> new_bounds(size_t column, Type type) const {
    std::vector<ChunkStatistics> bounds;
    for (const auto& partition : added_) {
      if (added_.size() > 1 || partition->rows() > kFewRows) {
        bounds.push_back(partition->statistics(column));
        continue;
      }
      const Column values = read_rows(*partition, column, type, 0, partition->rows());
      with_physical(type.physical(), [&]<class T>(T) {
        for (size_t row = 0; row < values.size(); ++row) {
          if (!values.is_null(row)) {
            bounds.push_back(statistics_of(values.values<T>().subspan(row, 1), nullptr));
          }
        }
      });
    }
    return bounds;
  }

  // The partitions of a table whose `key` may equal the `new_key` of some new row.
  Partitions possible_matches(const std::string& table, const KeyColumns& key,
                              const KeyColumns& new_key) const {
    if (!tables_.contains(table)) {
      return {};
    }
    Partitions matches = find_table(tables_, table).version->partitions();
    for (size_t i = 0; i < key.positions.size() && !matches.empty(); ++i) {
      const auto bounds = new_bounds(new_key.positions[i], new_key.types[i]);
      std::erase_if(matches, [&](const auto& partition) {
        context_.check_cancelled();
        return std::ranges::none_of(bounds, [&](const ChunkStatistics& bound) {
          return may_share_values(key.types[i], bound, partition->statistics(key.positions[i]));
        });
      });
    }
    return matches;
  }

  const TableDefinition& table_;
  const Partitions& added_;
  std::string_view source_;
  const Snapshot& tables_;
  QueryContext& context_;
};

}  // namespace

void check_constraints(const TableDefinition& table, const Partitions& added,
                       std::string_view source, const Snapshot& tables, QueryContext& context) {
  if (added.empty()) {
    return;
  }
  const Checker checker(table, added, source, tables, context);
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (table.columns[column].not_null) {
      checker.check_not_null(column);
    }
  }
  if (!table.primary_key.empty()) {
    checker.check_primary_key();
  }
  for (const ForeignKey& key : table.foreign_keys) {
    checker.check_foreign_key(key);
  }
}

}  // namespace crosswind
