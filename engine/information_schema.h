// The standard's description of a database: information_schema.schemata, .tables, .columns and
// .views, with the most used of PostgreSQL's columns. They leave out the built-in tables.
#pragma once

#include "sql/binder.h"

namespace crosswind {

// `contents` is called when a query names one of them.
std::vector<sql::SystemTable> information_schema(
    const std::function<std::shared_ptr<const Contents>()>& contents);

}  // namespace crosswind
