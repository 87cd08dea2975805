// Tables as items of a FROM clause.
#pragma once

#include "sql/bind/query_binder.h"

namespace crosswind::sql {

// A Scan of any table, stored or not, which gains its columns as the query names them.
Source scan_source(TablePtr table, std::string alias, PlanBuilder& builder);

}  // namespace crosswind::sql
