#include "optimizer/estimate/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "expression/evaluate.h"
#include "plan/column_set.h"

namespace crosswind {
namespace {

size_t index_of(const TablePredicate& filter, ColumnId id) {
  return std::ranges::find(filter.columns, id, [](const auto& one) { return one.column.id; })
      ->index;
}

std::string describe(const Table& table, const TablePredicates& filters) {
  std::set<std::string> texts;
  for (const TablePredicate* filter : filters) {
    texts.insert(to_string(filter->predicate, [&](ColumnId id) {
      return table.definition.columns[index_of(*filter, id)].name;
    }));
  }
  return fmt::format("{}: {}", table.definition.name, fmt::join(texts, "; "));
}

size_t sample_size(const Table& table) {
  const TableVersion& version = *table.version;
  return version.is_external() || !version.is_readable()
             ? version.sample(0).size()
             : std::min<size_t>(version.rows(), SampleRows().size());
}

SampleRows run_on_sample(const TablePredicate& filter) {
  const auto sample_of = [&](ColumnId id) -> const Column& {
    return filter.table->version->sample(index_of(filter, id));
  };
  SampleRows hits;
  size_t row = 0;
  for (const bool hit :
       evaluate_predicate(filter.predicate, sample_size(*filter.table), sample_of)) {
    hits[row++] = hit;
  }
  return hits;
}

SampleRows passing(const Table& table, const TablePredicates& filters) {
  SampleRows rows = ~SampleRows() >> (SampleRows().size() - sample_size(table));
  for (const TablePredicate* filter : filters) {
    if (!filter->hits) {
      filter->hits = run_on_sample(*filter);
    }
    rows &= *filter->hits;
  }
  return rows;
}

}  // namespace

Statistics::Statistics(Basis basis, const EstimationAids& aids)
    : basis_(basis), evidence_(aids.evidence) {}

template <class Inquiry, class LookAtSample>
std::optional<Finding> Statistics::find(const Table& table, const Inquiry& inquiry,
                                        const LookAtSample& look) const {
  if (basis_ == Basis::Metadata) {
    return std::nullopt;
  }
  const auto look_if_sampled = [&]() -> std::optional<Finding> {
    const bool has_sample = table.version->is_readable() || sample_size(table) > 0;
    return has_sample ? std::optional(look()) : std::nullopt;
  };
  return evidence_ != nullptr ? evidence_->find(inquiry(), look_if_sampled) : look_if_sampled();
}

const TablePredicate* Statistics::predicate(const ExprPtr& predicate, const TablePtr& table,
                                            const RelationEstimate& columns) {
  for (auto [entry, end] = predicates_.equal_range(predicate->hash); entry != end; ++entry) {
    if (entry->second.table == table && same(entry->second.predicate, predicate)) {
      return &entry->second;
    }
  }
  TablePredicate added{predicate, table};
  for (const ColumnId id : columns_of(predicate).ids()) {
    added.columns.push_back({columns.find(id)->column, columns.find(id)->index});
  }
  return &predicates_.emplace(predicate->hash, std::move(added))->second;
}

std::optional<double> Statistics::count(const Table& table, const TablePredicates& filters) const {
  const std::optional<Finding> found = find(
      table, [&] { return "count " + describe(table, filters); },
      [&] { return Finding{{static_cast<double>(passing(table, filters).count())}}; });
  return found ? std::optional(found->counts.at(0)) : std::nullopt;
}

std::vector<Statistics::Repeated> Statistics::repeated_values(
    const Table& table, size_t column, const TablePredicates& filters) const {
  const auto inquiry = [&] {
    return fmt::format("repeated {} of {}", table.definition.columns[column].name,
                       describe(table, filters));
  };
  const auto look = [&] {
    const Column& sample = table.version->sample(column);
    const SampleRows rows = passing(table, filters);
    std::unordered_map<Value, double, decltype([](const Value& value) { return value.hash(); })>
        counts;
    Finding found;
    for (size_t row = 0; row < sample.size(); ++row) {
      if (rows[row] && ++counts[sample.at(row)] == 3) {
        found.values.push_back(sample.at(row));
      }
    }
    for (const Value& value : found.values) {
      found.counts.push_back(counts[value]);
    }
    return found;
  };
  const Finding found = find(table, inquiry, look).value_or(Finding());
  std::vector<Repeated> repeated;
  for (size_t i = 0; i < found.values.size(); ++i) {
    repeated.push_back({found.values[i], found.counts.at(i)});
  }
  return repeated;
}

}  // namespace crosswind
