#include "sql/bind/scans.h"

namespace crosswind::sql {

Source scan_source(TablePtr table, std::string alias, PlanBuilder& builder) {
  const std::shared_ptr<Node> node = builder.node(Scan{std::move(table), std::move(alias)});
  Scan& scan = std::get<Scan>(node->op);
  Source source{node};
  source.columns.reserve(scan.table->definition.columns.size());
  for (const ColumnDefinition& column : scan.table->definition.columns) {
    source.columns.push_back({.name = column.name, .scan = &scan, .index = source.columns.size()});
  }
  return source;
}

}  // namespace crosswind::sql
