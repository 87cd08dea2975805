#include "engine/plugin_functions.h"

#include <algorithm>
#include <optional>

#include "functions/plugin_function.h"
#include "sql/bind/macros.h"
#include "sql/bind/query_binder.h"
#include "sql/parser.h"
#include "sql/statements.h"

namespace crosswind {
namespace {

namespace ast = sql::ast;

// Nothing unless the text is one expression of that kind.
std::optional<ast::Expression> parsed_as(ast::Kind kind, const std::string& text) {
  std::vector<ast::Statement> statements;
  try {
    statements = sql::parse("select " + text);
  } catch (const Error&) {
    return std::nullopt;
  }
  auto* select = std::get_if<ast::Select>(&std::get<ast::QueryPtr>(statements.front())->body);
  if (statements.size() != 1 || select == nullptr || select->items.size() != 1 ||
      select->items.front().expression.kind != kind) {
    return std::nullopt;
  }
  return std::move(select->items.front().expression);
}

// A function that no query could reach must not seem to have been added.
void check_name(const std::string& name) {
  if (std::ranges::count(sql::function_names(), name) > 0 || sql::is_window_function(name) ||
      std::ranges::count(sql::macros(), name, &sql::Macro::name) > 0 || name == "grouping") {
    throw Error(ErrorKind::Plugin, "a function cannot be called \"{}\", which is built in", name);
  }
  const auto call = parsed_as(ast::Kind::Call, name + "(x)");
  if (!call || call->text != name) {
    throw Error(ErrorKind::Plugin,
                "a function cannot be called \"{}\": use a name in lower case that is no keyword",
                name);
  }
}

}  // namespace

void Registry::add_function(FunctionDefinition function) {
  const std::string name = function.name;
  check_name(name);
  auto overloads = std::make_shared<PluginOverloads>();
  if (std::ranges::count(added_, std::pair(&kPluginFunctions, name)) > 0) {
    *overloads = overloads_in(
        *std::ranges::find(settings_.plugins(kPluginFunctions), name, &Settings::Plugin::name));
  }
  for (const auto& earlier : *overloads) {
    if (earlier->parameters == function.parameters) {
      throw Error(ErrorKind::Plugin, "function {} is added twice",
                  signature(name, function.parameters));
    }
  }
  overloads->push_back(std::make_shared<PluginFunction>(std::move(function)));
  settings_.add_plugin(kPluginFunctions, {.name = name, .strategy = std::move(overloads)});
  added_.emplace_back(&kPluginFunctions, name);
}

Type type_named(std::string_view name) {
  const auto cast = parsed_as(ast::Kind::Cast, fmt::format("cast(null as {})", name));
  if (!cast) {
    throw Error(ErrorKind::Plugin, "\"{}\" is not a type of SQL", name);
  }
  const auto& written = std::get<ast::TypeName>(cast->detail);
  if (written.any_scale || written.length > 0) {
    throw Error(ErrorKind::Plugin,
                "a function cannot have the type {}: a DECIMAL needs its precision and scale, and "
                "a VARCHAR takes no length",
                name);
  }
  return written.type;
}

void list_plugin_functions(const Settings& settings, const PluginOrigins& origins,
                           std::vector<std::vector<Value>>& rows) {
  for (const Settings::Plugin& plugin : settings.plugins(kPluginFunctions)) {
    for (const auto& function : overloads_in(plugin)) {
      const std::string description =
          fmt::format("{} gives {}, at {} ns a row", signature(plugin.name, function->parameters),
                      function->result.to_string(), function->cost());
      rows.push_back({Value::text("function"), Value::text(plugin.name), Value::null(kVarchar),
                      Value::boolean(true), Value::text(description),
                      Value::text(origins.at({&kPluginFunctions, plugin.name}))});
    }
  }
}

}  // namespace crosswind
