#include "sql/bind/windowing.h"

#include <algorithm>

namespace crosswind::sql {
namespace {

bool same_keys(const WindowKeys& a, const WindowKeys& b) {
  return std::ranges::is_permutation(a.partition, b.partition, same) &&
         std::ranges::equal(a.order, b.order, [](const auto& left, const auto& right) {
           return same(left.expression, right.expression) && left.descending == right.descending &&
                  left.nulls_first == right.nulls_first;
         });
}

bool same_bound(const FrameBound& a, const FrameBound& b) {
  return a.kind == b.kind && a.offset == b.offset &&
         (a.limit && b.limit ? same(a.limit, b.limit) : a.limit == b.limit);
}

bool same_call(const Window::Output& a, const Window::Output& b) {
  return a.function == b.function && a.accumulator == b.accumulator && a.exclusion == b.exclusion &&
         a.ignore_nulls == b.ignore_nulls && std::ranges::equal(a.arguments, b.arguments, same) &&
         a.frame.unit == b.frame.unit && same_bound(a.frame.start, b.frame.start) &&
         same_bound(a.frame.end, b.frame.end);
}

void add_expressions(Window::Output& output, std::vector<ExprPtr*>& all) {
  for (ExprPtr& argument : output.arguments) {
    all.push_back(&argument);
  }
  for (FrameBound* bound : {&output.frame.start, &output.frame.end}) {
    if (bound->limit) {
      all.insert(all.end(), {&bound->key, &bound->limit});
    }
  }
}

}  // namespace

Windowing::Windowing(PlanBuilder& builder, std::span<const ast::NamedWindow> named)
    : builder_(builder) {
  for (const auto& [name, window] : named) {
    if (!named_.emplace(name.text, parts_of(window)).second) {
      fail_binding(name.position, "WINDOW defines \"{}\" twice", name.text);
    }
  }
}

Windowing::Parts Windowing::parts_of(const ast::Window& written) const {
  Parts own{written.partition_by,
            written.order_by,
            written.frame ? &*written.frame : nullptr,
            {written.partition_text, written.order_text}};
  const auto& [name, position] = written.base;
  if (name.empty()) {
    return own;
  }
  const auto found = named_.find(name);
  if (found == named_.end()) {
    fail_binding(position, "window \"{}\" does not exist", name);
  }
  const Parts& base = found->second;
  if (written.only_name) {
    return base;
  }
  if (base.frame) {
    fail_binding(position, "window \"{}\" has a frame, so nothing can be added to it", name);
  }
  if (!own.partition_by.empty() || (!own.order_by.empty() && !base.order_by.empty())) {
    fail_binding(position, "the {} of window \"{}\" cannot be replaced",
                 own.partition_by.empty() ? "ORDER BY" : "PARTITION BY", name);
  }
  const Parts& ordered = own.order_by.empty() ? base : own;
  return {base.partition_by, ordered.order_by, own.frame, {base.text.first, ordered.text.second}};
}

ExprPtr Windowing::add(const WindowKeys& keys, Window::Output output) {
  return add_to(windows_, keys, std::move(output));
}

ExprPtr Windowing::is_first(const WindowKeys& keys) {
  const ExprPtr number = add_to(numberings_, keys, {{.type = kBigInt}, WindowFunction::RowNumber});
  return make_compare(Comparison::Equal, number, make_constant(Value::of(kBigInt, 1)));
}

ExprPtr Windowing::add_to(std::vector<Calls>& windows, const WindowKeys& keys,
                          Window::Output output) {
  const auto window =
      std::ranges::find_if(windows, [&](const Calls& one) { return same_keys(one.keys, keys); });
  auto& outputs = (window == windows.end() ? windows.emplace_back(keys) : *window).outputs;
  for (const Window::Output& earlier : outputs) {
    if (same_call(earlier, output)) {
      return make_column(earlier.column);
    }
  }
  const bool accumulates = output.function == WindowFunction::Accumulate;
  output.column = builder_.column(
      accumulates ? to_string(output.accumulator) : name_of(output.function), output.column.type);
  return make_column(outputs.emplace_back(std::move(output)).column);
}

std::vector<ExprPtr*> Windowing::expressions() {
  std::vector<ExprPtr*> all;
  for (std::vector<Calls>* windows : {&numberings_, &windows_}) {
    for (auto& [keys, outputs] : *windows) {
      for (ExprPtr& key : keys.partition) {
        all.push_back(&key);
      }
      for (WindowKeys::Order& key : keys.order) {
        all.push_back(&key.expression);
      }
      for (Window::Output& output : outputs) {
        add_expressions(output, all);
      }
    }
  }
  return all;
}

NodePtr Windowing::apply(NodePtr input, const std::vector<ColumnRef>& common_keys) {
  for (std::vector<Calls>* windows : {&numberings_, &windows_}) {
    for (auto& [keys, outputs] : std::exchange(*windows, {})) {
      Projection projection(builder_, input);
      Window window{.partition = common_keys, .outputs = std::move(outputs)};
      for (const ExprPtr& key : keys.partition) {
        window.partition.push_back(projection.add(key, "partition"));
      }
      for (const auto& [key, descending, nulls_first] : keys.order) {
        window.order.push_back({projection.add(key, "order"), descending, nulls_first});
      }
      input = builder_.node(std::move(window), {projection.finish()});
    }
  }
  return input;
}

}  // namespace crosswind::sql
