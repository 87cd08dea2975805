// Ends a stream in a Sorter: for ORDER BY, and for whatever else needs rows in order.
#pragma once

#include "exec/steps/sorter.h"

namespace crosswind {

class SortInput {
 public:
  // With a limit, it drops rows from the stream that cannot be among the first.
  SortInput(Stream& stream, const std::vector<SortKey>& keys, std::optional<uint64_t> limit = {});

  // Makes the value a field of the rows, unless it is one already.
  Field carry(const Scalar& value);
  const RowLayout& layout() const { return layout_; }

  // Runs the stream. The rows are then all in, but not yet sorted.
  std::shared_ptr<Sorter> run();
  // Runs it, and gives the stream of those columns in order.
  Stream sorted(const std::vector<ColumnRef>& columns);

 private:
  Stream& stream_;
  std::optional<ColumnId> ascending_;  // The first key, unless it descends.
  std::optional<uint64_t> limit_;
  std::shared_ptr<std::vector<Sorter::TopK>> top_;
  RowLayout layout_;
  std::vector<Scalar> values_;  // One for each field.
  std::vector<Sorter::TieBreaker> tie_breakers_;
};

}  // namespace crosswind
