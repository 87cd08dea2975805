#include "catalog/external_tables.h"

#include <algorithm>

namespace crosswind {

TablePtr external_table(std::string name, ExternalRows rows) {
  std::vector<Type> types(rows.columns.size());
  std::ranges::transform(rows.columns, types.begin(), &ColumnDefinition::type);
  return std::make_shared<const Table>(
      Table{.definition = {.name = std::move(name), .columns = std::move(rows.columns)},
            .version = std::make_shared<const TableVersion>(types, std::move(rows.partitions))});
}

TablePtr table_from_arrow(std::string name, ArrowArrayStream* stream, QueryContext& context) {
  ExternalRows rows = read_arrow(name, stream, context);
  return external_table(std::move(name), std::move(rows));
}

}  // namespace crosswind
