#include "optimizer/estimate/join_synopsis.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "catalog/delete_vector.h"
#include "storage/decode.h"

namespace crosswind {
namespace {

// Their keys are read in some ten milliseconds, once for each version of the two tables.
constexpr uint64_t kMostReferredRows = 4'000'000;

bool is_word(Type type) {
  return type.physical() == Physical::Int32 || type.physical() == Physical::Int64;
}

void for_each_key(const Column& column, const auto& visit) {
  const auto visit_all = [&](const auto keys) {
    for (size_t row = 0; row < keys.size(); ++row) {
      visit(row, keys[row]);
    }
  };
  if (column.type().physical() == Physical::Int32) {
    visit_all(column.values<int32_t>());
  } else {
    visit_all(column.values<int64_t>());
  }
}

}  // namespace

bool JoinSynopsis::is_possible(Type referring, const Table& referred, size_t key) {
  const std::vector<size_t>& primary_key = referred.definition.primary_key;
  const Type type = referred.definition.columns[key].type;
  return primary_key.size() == 1 && primary_key[0] == key && is_word(referring) && is_word(type) &&
         referring.scale == type.scale && referred.version->rows() <= kMostReferredRows;
}

JoinSynopsis::JoinSynopsis(const Column& sample, const Table& referred, size_t key)
    : places_(sample.size()) {
  boost::unordered_flat_map<int64_t, std::optional<Place>> found;
  std::vector<int64_t> wanted;
  for_each_key(sample, [&](size_t row, int64_t value) {
    if (!sample.is_null(row) && found.try_emplace(value).second) {
      wanted.push_back(value);
    }
  });
  std::ranges::sort(wanted);
  const Partitions& partitions = referred.version->partitions();
  for (size_t partition = 0; partition < partitions.size(); ++partition) {
    const Range& zone = partitions[partition]->statistics(key).range;
    const auto first = std::ranges::lower_bound(wanted, static_cast<int64_t>(zone.min));
    if (first == wanted.end() || *first > zone.max) {
      continue;
    }
    Column keys(referred.definition.columns[key].type);
    decode(*partitions[partition]->pin(key), 0, partitions[partition]->rows(), keys);
    const DeleteVector* deleted = referred.deleted_in(partition);
    for_each_key(keys, [&](size_t row, int64_t value) {
      const auto entry = found.find(value);
      if (entry != found.end() && (deleted == nullptr || !deleted->contains(row))) {
        entry->second = {partition, row};
      }
    });
  }
  for_each_key(sample, [&](size_t row, int64_t value) {
    places_[row] = sample.is_null(row) ? std::nullopt : found.at(value);
    matched_[row] = places_[row].has_value();
  });
}

const Column& JoinSynopsis::column(const Table& referred, size_t index) {
  if (const auto known = columns_.find(index); known != columns_.end()) {
    return known->second;
  }
  Column values(referred.definition.columns[index].type);
  std::map<size_t, std::shared_ptr<const ColumnChunk>> chunks;  // Each is read only once.
  for (const std::optional<Place>& place : places_) {
    if (!place) {
      values.append(Value::null(values.type()));
      continue;
    }
    auto& chunk = chunks[place->partition];
    chunk = chunk ? chunk : referred.version->partitions()[place->partition]->pin(index);
    decode(*chunk, place->row, 1, values);
  }
  return columns_.emplace(index, std::move(values)).first->second;
}

}  // namespace crosswind
