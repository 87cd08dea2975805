#include "optimizer/estimate/true_counts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/error.h"
#include "optimizer/estimate/evidence.h"
#include "optimizer/estimate/memory.h"
#include "optimizer/estimate/sub_plan.h"
#include "plan/operator_name.h"

namespace crosswind {
namespace {

constexpr double kShareOfOne = 0.05;  // Of the budget, so that a few huge joins do not use it up.
constexpr double kMostRowsPerMillisecond = 1e6;
constexpr uint64_t kMostNamed = 50;

void add_aliases(const Node& node, std::vector<std::string>& aliases) {
  if (const auto* scan = node.as<Scan>()) {
    aliases.push_back(scan->alias);
  } else if (node.inputs.empty()) {
    aliases.emplace_back(operator_name(node.op));
  }
  for (const NodePtr& input : node.inputs) {
    add_aliases(*input, aliases);
  }
}

std::string describe(const Node& node) {
  std::vector<std::string> aliases;
  add_aliases(node, aliases);
  return fmt::format("{} of {}", operator_name(node.op), fmt::join(aliases, ", "));
}

// Whether its rows follow from those of its inputs.
bool needs_no_count(const Node& node) {
  if (const auto* scan = node.as<Scan>()) {
    return scan->predicates.empty();
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    return aggregate->keys.empty();
  }
  if (const auto* join = node.as<Join>()) {
    return join->kind == JoinKind::Inner && join->predicates.empty();
  }
  return node.as<Filter>() == nullptr && node.as<Repeat>() == nullptr &&
         node.as<RecursiveUnion>() == nullptr;
}

// What came of running a sub-plan.
struct Attempt {
  std::optional<double> rows;
  std::string failure;
  double time_ms = 0;
  // That it had.
  double limit_ms = 0;
  int64_t limit_bytes = 0;
};

class TrueCounts {
 public:
  explicit TrueCounts(const EstimationContext& context)
      : context_(context),
        left_ms_(settings().number(kTrueBudget) > 0
                     ? static_cast<double>(settings().number(kTrueBudget)) / 1000
                     : HUGE_VAL),
        limit_ms_(left_ms_ * kShareOfOne) {}

  double rows(const SetQuestion& question) {
    const std::vector<NodePtr> trees = join_trees_of(question.set, question.graph);
    double product = 1;
    for (const NodePtr& tree : trees) {
      const auto* scan = tree->as<Scan>();
      const std::optional<double> rows =
          scan != nullptr && needs_no_count(*tree)
              ? static_cast<double>(scan->table->live_rows())
              : count(tree, question.plan, trees.size() == 1 ? question.guess : 0);
      if (!rows) {
        return question.guess;
      }
      product = std::min(product * *rows, kMostRows);
    }
    return trees.empty() ? question.guess : product;
  }

  double rows(const OperatorQuestion& question) {
    return needs_no_count(*question.node)
               ? question.guess
               : count(question.node, question.plan, question.guess).value_or(question.guess);
  }

 private:
  const Settings& settings() const { return context_.query.settings(); }

  std::optional<double> count(const NodePtr& node, const Plan& plan, double guess) {
    context_.query.check_cancelled();
    const std::optional<SubPlan> part = cut_out(node, plan);
    if (!part) {
      skip(*node, "it cannot run alone");
      return std::nullopt;
    }
    const auto [entry, is_new] = counts_.try_emplace(part->digest);
    if (!is_new) {
      return entry->second;
    }
    const std::string inquiry = fmt::format("rows {:016x}", part->digest);
    std::string failure = "its count was not recorded";
    const auto look = [&]() -> std::optional<Finding> {
      const Attempt made = attempt(inquiry, *part, plan.names, guess);
      failure = made.failure;
      return made.rows ? std::optional(Finding{.rows = made.rows}) : std::nullopt;
    };
    Evidence* evidence = context_.aids.evidence;
    const std::optional<Finding> found =
        evidence != nullptr ? evidence->find(inquiry, look) : look();
    entry->second = found ? found->rows : std::nullopt;
    if (!entry->second) {
      skip(*node, failure);
    }
    return entry->second;
  }

  Attempt attempt(const std::string& key, const SubPlan& part, const ColumnNames& names,
                  double guess) {
    const auto is_readable = [](const TablePtr& table) { return table->version->is_readable(); };
    if (!context_.aids.run || !std::ranges::all_of(part.tables, is_readable)) {
      return {.failure = "there are no rows to run it on"};
    }
    if (left_ms_ <= 0) {
      return {.failure = "true_budget is used up"};
    }
    if (guess > limit_ms_ * kMostRowsPerMillisecond) {
      return {.failure = fmt::format("it may have {:.2g} rows, too many for true_budget", guess)};
    }
    EstimationMemory* memory = context_.aids.memory;
    const auto untried = [] { return Attempt{}; };
    const std::shared_ptr<Attempt> kept =
        memory != nullptr ? memory->recall(key, part.tables, untried) : std::make_shared<Attempt>();
    const bool has_more_room =
        limit_ms_ > kept->limit_ms || settings().number(kMemoryLimit) > kept->limit_bytes;
    const bool runs = !kept->rows && has_more_room;
    if (runs) {
      *kept = run(part.counting(names));
    }
    context_.profile.counters[runs ? "true_counts_run" : "true_counts_cached"] += 1;
    left_ms_ -= kept->time_ms;
    return *kept;
  }

  // With the default strategies, whatever is being tried out on the statement itself.
  Attempt run(Plan plan) {
    Settings plain;
    for (const Setting* setting : {&kThreads, &kMemoryLimit}) {
      plain.set(*setting, settings().text(*setting));
    }
    const Stopwatch clock;
    std::exception_ptr stopped;
    QueryContext query(plain, [&] {
      try {
        context_.query.check_cancelled();
      } catch (...) {
        stopped = std::current_exception();
      }
      return stopped || clock.milliseconds() > limit_ms_;
    });
    Attempt made{.limit_ms = limit_ms_, .limit_bytes = settings().number(kMemoryLimit)};
    try {
      for (const Chunk& chunk : context_.aids.run(std::move(plan), query)) {
        if (chunk.rows > 0) {
          made.rows = static_cast<double>(chunk.columns[0].at(0).as_integer());
        }
      }
    } catch (const std::exception& failure) {
      if (stopped) {
        std::rethrow_exception(stopped);
      }
      made.failure = clock.milliseconds() > limit_ms_
                         ? "it ran past its share of true_budget"
                         : fmt::format("it failed: {}", failure.what());
    }
    made.time_ms = clock.milliseconds();
    return made;
  }

  void skip(const Node& node, std::string_view reason) {
    std::vector<std::string>& notes = context_.profile.fallbacks;
    context_.profile.counters["true_counts_skipped"] += 1;
    if (named_ > kMostNamed) {
      return;
    }
    std::string note = fmt::format("the {} was estimated, not counted: {}", describe(node), reason);
    if (std::ranges::count(notes, note) == 0) {
      notes.push_back(++named_ <= kMostNamed
                          ? std::move(note)
                          : "more sub-plans were not counted: see true_counts_skipped");
    }
  }

  EstimationContext context_;
  double left_ms_;
  double limit_ms_;  // For one sub-plan.
  std::unordered_map<Digest, std::optional<double>> counts_;
  uint64_t named_ = 0;
};

}  // namespace

const Setting kTrueBudget = Setting::seconds(
    "true_budget", "60s",
    "How long estimator = 'true' may run sub-plans for one statement, and a twentieth of it for "
    "any "
    "one. Those that it skips are estimated as by hybrid, and named in the profile.");

EstimationMethod count_true_rows(const EstimationContext& context) {
  const auto ask = [counts = std::make_shared<TrueCounts>(context)](const auto& question) {
    return counts->rows(question);
  };
  return {.rows = ask, .operator_rows = ask};
}

}  // namespace crosswind
