// Functions that stand in FROM.
#include "sql/bind/query_binder.h"

namespace crosswind::sql {

Source QueryBinder::bind_table_function(const ast::TableReference& table, Scope* /*lateral*/) {
  fail_unsupported(table.position, "table functions");
}

}  // namespace crosswind::sql
