// Sorts materialized rows, or finds the first k of them.
//
// Each row has a lead: an Int64 that orders as the first keys do, as far as it can tell them apart.
// Sorting moves (lead, address) pairs, and reads a row only to break a tie.
#pragma once

#include <optional>
#include <vector>

#include "exec/steps/row_layout.h"
#include "exec/steps/row_store.h"

namespace crosswind {

class Sorter : public RowStore {
 public:
  struct TieBreaker {
    uint32_t offset;
    Physical physical;
    bool descending;
  };

  struct Entry {
    int64_t lead;
    Address row;
  };

  // With a limit, each thread's boundary tightens as it sees rows.
  struct alignas(kThreadAlignment) TopK {
    SortBoundary boundary;
    size_t rows = 0;
  };

  Sorter(Execution& execution, RowLayout layout, uint32_t lead_offset,
         std::vector<TieBreaker> tie_breakers = {}, std::optional<uint64_t> limit = {},
         std::shared_ptr<std::vector<TopK>> top = {});

  bool consume(size_t worker, const Frame& frame, size_t rows) override;

  // Once all rows are in: those within the limit, in order.
  std::span<const Entry> sort();
  // Or else all of them, in the order of their stream.
  std::span<const Entry> unsorted();

 private:
  bool precedes(const Entry& a, const Entry& b) const {
    return a.lead != b.lead ? a.lead < b.lead : wins_tie(a.row, b.row);
  }
  auto order() const {
    return [this](const Entry& a, const Entry& b) { return precedes(a, b); };
  }
  bool wins_tie(Address a, Address b) const;
  void list_entries(const std::vector<RowSpan>& spans, Entry* entries) const;
  void sort_bucket(std::span<Entry> entries) const;
  void drop_losers(size_t worker);
  std::vector<size_t> partition(size_t buckets);

  Execution& execution_;
  RowLayout layout_;
  uint32_t lead_offset_;
  std::vector<TieBreaker> tie_breakers_;
  std::optional<uint64_t> limit_;
  std::shared_ptr<std::vector<TopK>> top_;
  Block entries_;
};

}  // namespace crosswind
