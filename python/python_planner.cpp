#include "python/python_planner.h"

#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <thread>

#include "core/deep_stack.h"
#include "optimizer/graph/relation_names.h"
#include "python/plugin_views.h"

namespace crosswind {
namespace {

using Positions = std::vector<size_t>;
// A join tree: relations, and nothing for a join of the two trees before it. Empty if there is
// none.
using Postfix = std::vector<std::optional<size_t>>;

std::string text_of(const RelationSet& set, const JoinGraph& graph) {
  const std::vector<std::string> names = relation_names(graph);
  std::string text;
  for (const size_t relation : set) {
    text += (text.empty() ? "" : " ") + names[relation];
  }
  return set.size() == 1 ? text : '(' + text + ')';
}

struct Built {
  BestPlans plans;  // They lack the set if a hint or join_trees rules the tree out.
  RelationSet set;
  std::string fault;  // Why the tree is illegal under any settings.
};

Built build(const Postfix& tree, SearchSpace& space) {
  Built built;
  std::vector<RelationSet> inputs;
  for (const std::optional<size_t> relation : tree) {
    if (relation) {
      const RelationSet leaf = inputs.emplace_back(RelationSet::of(*relation));
      if (built.set.intersects(leaf)) {
        return {.fault = fmt::format("it has {} twice", text_of(leaf, space.graph))};
      }
      built.set |= leaf;
      continue;
    }
    const RelationSet right = inputs.back();
    inputs.pop_back();
    RelationSet& left = inputs.back();
    if (!space.join(left, right, built.plans) && !space.graph.pair(left, right)) {
      return {.fault = fmt::format("it joins {} with {}, which no predicate links, or which would "
                                   "change the answer at this point",
                                   text_of(left, space.graph), text_of(right, space.graph))};
    }
    left |= right;
  }
  return built;
}

// The search space as Python holds it, perhaps for longer than it lasts.
class LentSpace {
 public:
  explicit LentSpace(SearchSpace& space) : space_(&space) {}

  double rows(const Positions& set) {
    return ask([&](SearchSpace& space) { return space.sizes.rows(set_of(set)); });
  }

  bool can_join(const Positions& left, const Positions& right) {
    return ask([&](SearchSpace& space) {
      const RelationSet a = set_of(left);
      const RelationSet b = set_of(right);
      return !a.intersects(b) && space.try_pair(a, b).has_value();
    });
  }

  double cost(const Postfix& tree) {
    return ask([&](SearchSpace& space) {
      const Built built = build(tree, space);
      return built.fault.empty() ? cost_in(built.plans, built.set) : kInfiniteCost;
    });
  }

  // Throws what the engine threw in answer to a question, whatever Python has made of that.
  void take_back() {
    space_ = nullptr;
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  static RelationSet set_of(const Positions& positions) {
    RelationSet set;
    for (const size_t relation : positions) {
      set |= RelationSet::of(relation);
    }
    return set;
  }

  // An answer may take an estimator or a cost model, which may be Python or run queries.
  template <class Question>
  std::invoke_result_t<Question, SearchSpace&> ask(const Question& question) {
    SearchSpace* space = std::this_thread::get_id() == thread_ ? space_.exchange(nullptr) : nullptr;
    if (space == nullptr) {
      throw Error(ErrorKind::Plugin,
                  "a Search answers only the plan() that was given it, on that call's thread");
    }
    std::invoke_result_t<Question, SearchSpace&> answer{};
    try {
      const nb::gil_scoped_release no_gil;
      if (!failure_) {
        space->context.check_cancelled();
        space->spend();
        answer = on_deep_stack([&] { return question(*space); });
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    space_ = space;
    if (PyErr_Occurred() != nullptr) {  // A signal handler's, which takes Python's own way out.
      failure_ = nullptr;
      throw nb::python_error();
    }
    if (failure_) {
      PyErr_SetNone(nb::module_::import_("crosswind.errors").attr("Abandoned").ptr());
      throw nb::python_error();
    }
    return answer;
  }

  std::atomic<SearchSpace*> space_;  // Null during a question, and once it is taken back.
  std::thread::id thread_ = std::this_thread::get_id();
  std::exception_ptr failure_;
};

}  // namespace

BestPlans search_in_python(const Callback& planner, SearchSpace& space) {
  const RelationSet all = space.graph.all();
  std::vector<RelationEstimate> relations;
  for (const size_t relation : all) {
    relations.push_back(space.sizes.estimates.relation(relation));
  }
  const SetQuestion question{space.sizes.estimates.plan(), space.graph, relations, all};
  const auto lent = std::make_shared<LentSpace>(space);
  Postfix tree;
  try {
    tree = planner([&](nb::handle plugin) {
      return nb::cast<Postfix>(plugin.attr("_plan")(lent, view_of(question)));
    });
  } catch (...) {
    lent->take_back();
    throw;
  }
  lent->take_back();
  Built built = build(tree, space);
  if (built.fault.empty() && !tree.empty() && built.set != all) {
    built.fault = fmt::format("it leaves out {}", text_of(all - built.set, space.graph));
  }
  if (!built.fault.empty()) {
    throw Error(ErrorKind::Plugin, "{} gave an illegal plan: {}", planner.culprit(), built.fault);
  }
  return std::move(built.plans);
}

void bind_search_space(nb::module_& module) {
  nb::class_<LentSpace>(module, "SearchSpace")
      .def("rows", &LentSpace::rows)
      .def("can_join", &LentSpace::can_join)
      .def("cost", &LentSpace::cost);
}

}  // namespace crosswind
