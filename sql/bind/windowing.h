// The window calls of one SELECT. Those with the same partition and order share a Window operator,
// and so a sort. Like the select list, they are bound over the ungrouped rows and lifted later.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sql/ast.h"
#include "sql/bind/plan_builder.h"

namespace crosswind::sql {

struct WindowKeys {
  struct Order {
    ExprPtr expression;
    bool descending = false;
    bool nulls_first = false;
  };

  using Ordering = std::vector<Order>;

  ExprList partition;
  Ordering order;
};

class Windowing {
 public:
  explicit Windowing(PlanBuilder& builder, std::span<const ast::NamedWindow> named = {});

  // The window that takes each part from `written` or from a named one that it builds on.
  struct Parts {
    std::span<const ast::Expression> partition_by;
    std::span<const ast::OrderItem> order_by;
    const ast::Frame* frame = nullptr;
    std::pair<std::string_view, std::string_view> text;  // Of the first two.
  };
  Parts parts_of(const ast::Window& written) const;
  // Keys that are written alike are bound once. Two copies of a subquery would make two sorts,
  // which could break ties differently.
  std::optional<WindowKeys>& keys_of(const Parts& parts) { return bound_keys_[parts.text]; }

  // Gives the output a column, of the type that it has. Identical calls are merged.
  ExprPtr add(const WindowKeys& keys, Window::Output output);
  // True in the first row of each partition. The arguments and keys of other calls may read it.
  ExprPtr is_first(const WindowKeys& keys);
  bool empty() const { return windows_.empty() && numberings_.empty(); }
  // All that the calls read.
  std::vector<ExprPtr*> expressions();
  // All windows are also partitioned by `common_keys`.
  NodePtr apply(NodePtr input, const std::vector<ColumnRef>& common_keys = {});

 private:
  struct Calls {
    WindowKeys keys;
    std::vector<Window::Output> outputs;
  };

  ExprPtr add_to(std::vector<Calls>& windows, const WindowKeys& keys, Window::Output output);

  PlanBuilder& builder_;
  std::unordered_map<std::string_view, Parts> named_;
  std::map<decltype(Parts::text), std::optional<WindowKeys>> bound_keys_;
  std::vector<Calls> numberings_;  // For is_first(). They run before the others.
  std::vector<Calls> windows_;
};

}  // namespace crosswind::sql
