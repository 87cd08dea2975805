// A Bloom filter of one chunk's values. It answers a point look-up where the minimum and maximum
// cannot: on a column with many values, in no order. Its bytes are part of the storage format.
#pragma once

#include "core/column.h"

namespace crosswind {

// Takes two bytes a row, and passes about one in 200 of the values that the column lacks.
Block make_search_filter(const Column& column, MemoryBudget* budget);

// Of a value of the column's type that is not NULL.
uint64_t search_hash(const Value& value);
bool may_hold(const Block& filter, uint64_t hash);

}  // namespace crosswind
