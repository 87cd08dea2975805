// The constants of the physical cost model, in nanoseconds of one thread. Every cost is a sum of
// terms that each have one of them as a factor, which is what lets `crosswind calibrate` fit them.
#pragma once

#include "core/settings.h"

namespace crosswind {

extern const Setting kCostConstants;

struct CostConstants {
  // The calibrated ones, but for those that `cost_constants` names. Throws Error(Setting).
  static CostConstants of(const Settings& settings);

  double scan_cell;
  // For each built row.
  double build;
  double build_key_only;  // Instead, where that is only setting a bit.
  double build_word;
  double build_unsorted;  // An atomic write that neighbouring keys do not share.
  double build_slot;      // The counting sort that hashed or repeated keys need.
  double build_miss;
  double build_slot_miss;
  double bitmap_word;  // Clearing, counting and ranking it.
  double merge_build;
  // For each probe row.
  double exact_filter;
  double bloom_filter;
  double filter_miss;
  double probe;
  double probe_hashed;
  double probe_duplicates;
  double probe_miss;
  double merge_probe;
  // For each pair that agrees on the keys, and each row of the output.
  double match;
  double residual;
  double gather_word;
  double output;
  double materialize;
  double materialize_word;
  // For each sorted row.
  double sort;
  double sort_word;
  // For each grouped row.
  double group;
  double group_cell;   // A key or an accumulator.
  double reduce_cell;  // An accumulator that stays in a register.
  double group_string;
  double group_direct;  // A direct table counts each key's rows.
  double group_direct_miss;
  double group_hashed;
  double group_hashed_miss;
  double group_join;
  double group_join_cell;  // Clearing, merging and reading it, for each built row.
};

}  // namespace crosswind
