// A scan's predicate, evaluated on zones in place of rows. It gives the set of truth values that
// the rows may give, which is never too small: what it cannot see into may give any.
//
// Its leaves ask whether an operand lies in some intervals. The zone of a column is at hand, that
// of a monotone expression follows from it, and any other comes from the engine's range analysis.
#pragma once

#include "plan/pruning.h"
#include "storage/zone_map.h"

namespace crosswind {

class ZonePredicate {
 public:
  ZonePredicate(const ExprPtr& predicate, const Scan& scan);

  // Tested, Matching or SkippedByFilter, for all partitions of a run: see ZoneMap.
  Verdict on_hull(size_t level, size_t run) const;
  // Whether each partition of the run would come out as Tested.
  bool is_open_in_core(size_t level, size_t run) const;
  // Whether it has to work out the zone of an expression.
  bool is_costly() const { return is_costly_; }

 private:
  // A set of these.
  using Truths = unsigned;
  static constexpr Truths kYes = 1;
  static constexpr Truths kNo = 2;
  static constexpr Truths kNull = 4;
  static constexpr Truths kAny = kYes | kNo | kNull;

  struct Term {
    enum class Kind : uint8_t { Unknown, And, Or, Not, Test };

    Kind kind = Kind::Unknown;
    std::vector<Term> children;
    // The rest is of a Test.
    const ZoneMap* column = nullptr;  // The operand, or what that is monotone in.
    ExprPtr computed;                 // The operand, if it is not a column.
    std::vector<Range> intervals;     // Of keys, ascending.
    Truths inside = kYes;
    Truths outside = kNo;
    Truths on_null = kNull;
  };

  struct Place {
    const Zone& in(const ZoneMap& map) const {
      return core ? map.core(level, run) : map.hull(level, run);
    }

    size_t level;
    size_t run;
    bool core;
  };

  Term compile(const ExprPtr& predicate);
  Term compile_comparison(const ExprPtr& predicate);
  Term compile_list(const Expr& list);
  Term compile_prefix(const Expr& call);
  // With no intervals yet. Unknown if nothing can bound the operand.
  Term test_of(ExprPtr operand);
  const ZoneMap* use_column(ColumnId column);

  Truths truths_of(const Term& term, const Place& place) const;
  Truths truths_of_test(const Term& test, const Place& place) const;
  // Nothing if the operand may fail.
  std::optional<Zone> analyse(const ExprPtr& operand, const Place& place) const;

  const Scan& scan_;
  std::vector<std::pair<ColumnId, const ZoneMap*>> columns_;
  bool is_costly_ = false;
  Term root_;
};

}  // namespace crosswind
