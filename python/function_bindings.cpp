#include "python/function_bindings.h"

#include <arrow/c/abi.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine/plugin_functions.h"
#include "functions/plugin_function.h"
#include "python/arrow_capsule.h"
#include "python/callback.h"
#include "storage/arrow_column.h"
#include "storage/arrow_export.h"

namespace crosswind {
namespace {

// The arrays that Python makes of them share their memory, and may be kept.
struct Arguments {
  nb::capsule stream(nb::handle /*requested_schema*/) const {
    std::vector<std::string> names;
    std::vector<Type> types;
    for (const Column& column : chunks->front().columns) {
      names.push_back(fmt::format("argument {}", names.size() + 1));
      types.push_back(column.type());
    }
    return stream_capsule([&](ArrowArrayStream* out) { export_stream(names, types, chunks, out); });
  }

  std::shared_ptr<std::vector<Chunk>> chunks = std::make_shared<std::vector<Chunk>>();
};

BatchBody body_of(const Callback& callback, Type result) {
  return [callback, result](Chunk chunk) {
    Arguments arguments;
    arguments.chunks->push_back(std::move(chunk));
    return callback([&](nb::handle plugin) {
      const auto [schema, array] =
          nb::cast<std::pair<nb::capsule, nb::capsule>>(plugin.attr("_call")(std::move(arguments)));
      return import_column(static_cast<ArrowArray*>(array.data("arrow_array")),
                           static_cast<ArrowSchema*>(schema.data("arrow_schema")), result);
    });
  };
}

Addition function(const std::string& name, const std::vector<std::string>& parameters,
                  const std::string& result, double cost, bool never_fails,
                  const nb::object& plugin) {
  return {[=](Registry& registry, const Connection& owner) {
    FunctionDefinition definition{
        .name = name, .result = type_named(result), .cost = cost, .never_fails = never_fails};
    for (const std::string& parameter : parameters) {
      definition.parameters.push_back(type_named(parameter));
    }
    definition.body =
        body_of(Callback(plugin, owner, fmt::format("function \"{}\"", name)), definition.result);
    registry.add_function(std::move(definition));
  }};
}

}  // namespace

void bind_functions(nb::module_& module) {
  nb::class_<Arguments>(module, "Arguments")
      .def("__arrow_c_stream__", &Arguments::stream,
           nb::arg("requested_schema").none() = nb::none());
  module.def("function", &function);
}

}  // namespace crosswind
