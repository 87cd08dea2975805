// Which partitions a scan has to read, as far as its own predicates and a LIMIT tell. The planner
// and the scan both ask here, so they cannot disagree.
#pragma once

#include <string_view>
#include <vector>

#include "core/query_context.h"
#include "plan/plan.h"

namespace crosswind {

extern const Setting kPruning;
extern const Setting kDisabledPruning;

bool prunes_when_planning(const Settings& settings);
bool prunes_when_running(const Settings& settings);
// Whether a kind of pruning, named as in `disabled_pruning`, is on at either time.
bool prunes_by(std::string_view kind, const Settings& settings);

// What is to become of a partition.
enum class Verdict : uint8_t {
  Tested,    // Its rows may or may not pass the predicates.
  Matching,  // All of them do.
  SkippedByFilter,
  SkippedBySearch,
  SkippedByJoin,
  SkippedByLimit,
  SkippedByTopK,
};

constexpr bool is_skipped(Verdict verdict) { return verdict > Verdict::Matching; }

// One for each partition of a table.
using Verdicts = std::vector<Verdict>;

// What a plan tells a scan.
struct ScanPruning {
  ExprList predicates;  // Those that the verdicts hold for.
  Verdicts verdicts;    // Empty if the planner has not pruned.
  // Any so many of the scan's rows will do.
  std::optional<uint64_t> limit;
};

// By bounds, search filters and the limit, as far as the settings allow each.
Verdicts judge_partitions(const Scan& scan, std::optional<uint64_t> limit, QueryContext& context);

// Calls `visit(first, end)` for runs of kPartitionsPerTask partitions, in parallel.
inline constexpr size_t kPartitionsPerTask = 4096;
void for_each_run(size_t partitions, QueryContext& context,
                  const std::function<void(size_t first, size_t end)>& visit);

// The position in its table of one of the scan's columns, or TableColumn::kRowId.
size_t index_in_table(const Scan& scan, ColumnId column);

}  // namespace crosswind
