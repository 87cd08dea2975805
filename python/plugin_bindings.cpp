#include "python/plugin_bindings.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <map>

#include "optimizer/graph/relation_names.h"
#include "optimizer/search.h"
#include "python/plugin_views.h"
#include "python/python_planner.h"

namespace crosswind {
namespace {

class PythonCostModel : public CostModel {
 public:
  explicit PythonCostModel(Callback model) : model_(std::move(model)) {}

  void price(const SizedJoin& join, std::span<LocalJoin> ways) const override {
    const std::vector<std::string> names = relation_names(join.sizes.graph);
    model_([&](nb::handle plugin) {
      for (LocalJoin& way : ways) {
        way.cost = nb::cast<double>(plugin.attr("_cost")(view_of(join, way.technique, names)));
      }
    });
  }

  double grouping(const Aggregate& /*aggregate*/, const RelationEstimate& input,
                  double groups) const override {
    return model_([&](nb::handle plugin) {
      return nb::cast<double>(plugin.attr("_grouping")(input.rows, groups)) / input.rows;
    });
  }

 private:
  Callback model_;
};

// `implement` makes the strategy of a callback. The caller keeps the plug-in alive.
template <class Interface>
Addition addition(const StrategySetting<Interface>& kind, const std::string& name,
                  const std::string& description, nb::handle plugin, auto implement) {
  return {[=, &kind](Registry& registry, const Connection& owner) {
    const Callback callback(plugin, owner, fmt::format("{} \"{}\"", kind.name, name));
    registry.add(kind, name, description, implement(callback));
  }};
}

Addition planner(const std::string& name, const std::string& description, nb::handle plugin) {
  return addition(kPlanner, name, description, plugin, [](const Callback& callback) {
    return [callback](SearchSpace& space) { return search_in_python(callback, space); };
  });
}

Addition cost_model(const std::string& name, const std::string& description, nb::handle plugin) {
  return addition(kCostModel, name, description, plugin, [](const Callback& callback) {
    return [callback](const Settings&) { return std::make_unique<PythonCostModel>(callback); };
  });
}

Basis basis_of(const std::string& base) {
  const std::map<std::string, Basis> bases = {
      {"hybrid", Basis::Both}, {"metadata", Basis::Metadata}, {"sample", Basis::Sample}};
  if (!bases.contains(base)) {
    throw Error(ErrorKind::Plugin, "an estimator's base is hybrid, metadata or sample, not \"{}\"",
                base);
  }
  return bases.at(base);
}

Addition estimator(const std::string& name, const std::string& description, const std::string& base,
                   nb::handle plugin) {
  return addition(kEstimator, name, description, plugin, [base](const Callback& callback) {
    const auto rows = [callback](const SetQuestion& question) {
      return callback([&](nb::handle object) {
        return nb::cast<double>(object.attr("_rows")(view_of(question)));
      });
    };
    return [method = EstimationMethod{.basis = basis_of(base), .rows = rows}](
               const EstimationContext&) { return method; };
  });
}

}  // namespace

void bind_plugins(nb::module_& module) {
  nb::class_<Addition>(module, "Addition");  // NOLINT(bugprone-unused-raii)
  bind_search_space(module);
  module.def("planner", &planner);
  module.def("estimator", &estimator);
  module.def("cost_model", &cost_model);
}

}  // namespace crosswind
