// Tables as items of a FROM clause, and the names that they go by there.
#pragma once

#include "sql/bind/query_binder.h"

namespace crosswind::sql {

// A Scan of any table, stored or not, which gains its columns as the query names them.
Source scan_source(TablePtr table, std::string alias, PlanBuilder& builder);
Source system_source(const SystemTable& table, const std::string& database, PlanBuilder& builder);

void name_table(Source& source, std::string_view alias);
// For a table with no alias, whose columns may also be named with its schema and its database.
void name_table(Source& source, std::string_view name, const QualifiedName& table,
                PlanBuilder& builder);

}  // namespace crosswind::sql
