// Each conjunct descends the zone maps on its own. Take `x >= 25`, and these eight partitions:
//
//   0..9  10..19  20..29  30..39  40..49  50..59  60..69  70..79
//
// The hull of all, 0..79, settles nothing. That of the last four matches fully, and that of the
// first two not at all, so only two partitions are looked at singly. Had they all been about 0..79,
// their core would have been too, and the descent would have ended at once: what is open in the
// core is open in each partition.
#include "plan/pruning.h"

#include <algorithm>
#include <bit>

#include "plan/zone_predicate.h"
#include "storage/search_filter.h"

namespace crosswind {

const Setting kPruning = Setting::choice(
    "pruning", {"both", "off", "plan", "run"},
    "Who skips the partitions that a query need not read: the planner, which then names the others "
    "and sharpens its estimates, or the scan, which can also use join filters and a top-k.");
const Setting kDisabledPruning = Setting::names_of(
    "disabled_pruning", {"filter", "matching", "search", "join", "limit", "top_k", "metadata"},
    "Kinds of pruning to leave out, to measure what each is worth.");

namespace {

// Bounding an expression costs as much as testing thousands of rows, so a conjunct that has one is
// given up where it leaves more runs of one level open than this.
constexpr size_t kMostAnalysedRuns = 64;
// More values than this pass most search filters.
constexpr size_t kMostSearchedValues = 128;

// Lowers the verdicts of the partitions from `first`, where a run starts, up to `end`.
void apply(const ZonePredicate& conjunct, size_t first, size_t end, bool skips,
           Verdicts& verdicts) {
  size_t level = std::bit_width(end - first - 1);
  std::vector<size_t> runs{first >> level};
  for (std::vector<size_t> halves; !runs.empty(); --level, runs.swap(halves), halves.clear()) {
    const bool is_last = level == 0 || (conjunct.is_costly() && runs.size() > kMostAnalysedRuns);
    for (const size_t run : runs) {
      const Verdict verdict = conjunct.on_hull(level, run);
      if (verdict == Verdict::Tested && !is_last && !conjunct.is_open_in_core(level, run)) {
        halves.push_back(2 * run);
        if ((2 * run + 1) << (level - 1) < end) {
          halves.push_back(2 * run + 1);
        }
      } else if (verdict != Verdict::Matching) {
        const std::span<Verdict> settled(verdicts.data() + (run << level),
                                         verdicts.data() + std::min((run + 1) << level, end));
        if (skips && is_skipped(verdict)) {
          std::ranges::fill(settled, verdict);
        } else {
          std::ranges::replace(settled, Verdict::Matching, Verdict::Tested);
        }
      }
    }
  }
}

// `column = constant` or `column IN (constants)`, where the column has search filters.
struct LookUp {
  size_t column;
  std::vector<uint64_t> hashes;
};

std::optional<LookUp> as_look_up(const Expr& predicate, const Scan& scan) {
  if (predicate.kind != ExprKind::In &&
      (predicate.kind != ExprKind::Compare || predicate.comparison != Comparison::Equal)) {
    return std::nullopt;
  }
  ExprList operands = predicate.children;
  if (predicate.kind == ExprKind::Compare && operands[0]->kind == ExprKind::Constant) {
    std::swap(operands[0], operands[1]);
  }
  const Expr& column = *operands[0];
  LookUp look_up{column.kind == ExprKind::Column ? index_in_table(scan, column.column)
                                                 : TableColumn::kRowId};
  if (look_up.column == TableColumn::kRowId || operands.size() > kMostSearchedValues + 1 ||
      !scan.table->definition.columns[look_up.column].searched) {
    return std::nullopt;
  }
  for (const ExprPtr& operand : std::span(operands).subspan(1)) {
    if (operand->kind != ExprKind::Constant) {
      return std::nullopt;
    }
    const Value& value = operand->constant;
    if (value.is_null()) {
      continue;
    }
    if (!column.type.is_exact_number()) {
      look_up.hashes.push_back(search_hash(value));
    } else if (const auto stored = value.at_scale(column.type.scale); stored && !stored->empty()) {
      look_up.hashes.push_back(search_hash(Value::of(column.type, stored->min)));
    }
  }
  return look_up;
}

void search(const LookUp& look_up, const Partitions& partitions, Verdicts& verdicts,
            QueryContext& context) {
  context.parallel_for(partitions.size(), [&](size_t partition, size_t /*worker*/) {
    if (verdicts[partition] == Verdict::Tested &&
        !partitions[partition]->may_hold_any(look_up.column, look_up.hashes)) {
      verdicts[partition] = Verdict::SkippedBySearch;
    }
  });
}

// Keeps only the first fully matching partitions, if those have enough rows.
void keep_enough(const Table& table, uint64_t limit, Verdicts& verdicts) {
  uint64_t rows = 0;
  size_t end = 0;
  for (; end < verdicts.size() && rows < limit; ++end) {
    rows += verdicts[end] == Verdict::Matching ? table.live_rows_in(end) : 0;
  }
  for (size_t partition = 0; rows >= limit && partition < verdicts.size(); ++partition) {
    if (verdicts[partition] == Verdict::Tested ||
        (verdicts[partition] == Verdict::Matching && partition >= end)) {
      verdicts[partition] = Verdict::SkippedByLimit;
    }
  }
}

}  // namespace

bool prunes_when_planning(const Settings& settings) {
  return settings.text(kPruning) == "both" || settings.text(kPruning) == "plan";
}

bool prunes_when_running(const Settings& settings) {
  return settings.text(kPruning) == "both" || settings.text(kPruning) == "run";
}

bool prunes_by(std::string_view kind, const Settings& settings) {
  return settings.text(kPruning) != "off" && !settings.lists(kDisabledPruning, kind);
}

Verdicts judge_partitions(const Scan& scan, std::optional<uint64_t> limit, QueryContext& context) {
  const Settings& settings = context.settings();
  const Partitions& partitions = scan.table->version->partitions();
  const bool may_match = scan.predicates.empty() || prunes_by("matching", settings);
  Verdicts verdicts(partitions.size(), may_match ? Verdict::Matching : Verdict::Tested);
  std::vector<ZonePredicate> conjuncts;
  for (const ExprPtr& predicate : scan.predicates) {
    conjuncts.emplace_back(predicate, scan);
  }
  const bool skips = prunes_by("filter", settings);
  for_each_run(partitions.size(), context, [&](size_t first, size_t end) {
    for (const ZonePredicate& conjunct : conjuncts) {
      apply(conjunct, first, end, skips, verdicts);
    }
  });
  for (const ExprPtr& predicate : scan.predicates) {
    if (const auto look_up = as_look_up(*predicate, scan);
        look_up && prunes_by("search", settings)) {
      search(*look_up, partitions, verdicts, context);
    }
  }
  if (limit && prunes_by("limit", settings)) {
    keep_enough(*scan.table, *limit, verdicts);
  }
  return verdicts;
}

void for_each_run(size_t partitions, QueryContext& context,
                  const std::function<void(size_t first, size_t end)>& visit) {
  context.parallel_for((partitions + kPartitionsPerTask - 1) / kPartitionsPerTask,
                       [&](size_t task, size_t /*worker*/) {
                         const size_t first = task * kPartitionsPerTask;
                         visit(first, std::min(first + kPartitionsPerTask, partitions));
                       });
}

size_t index_in_table(const Scan& scan, ColumnId column) {
  return std::ranges::find(scan.columns, column,
                           [](const TableColumn& one) { return one.column.id; })
      ->index;
}

}  // namespace crosswind
