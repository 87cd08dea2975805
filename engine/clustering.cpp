#include "engine/clustering.h"

#include "exec/execute.h"
#include "optimizer/optimizer.h"
#include "plan/profile.h"
#include "storage/zone_map.h"

namespace crosswind {

// By way of a temporary table, so that the engine's one sort does the work.
std::vector<Chunk> read_in_cluster_order(const ImportFile& file, const TableDefinition& table,
                                         QueryContext& context) {
  Catalog staging({}, available_memory() / 8);
  const std::string name = QualifiedName::of(table.name).name;
  const std::string staged =
      QualifiedName{std::string(kDefaultDatabase), std::string(kDefaultSchema), name}.text();
  staging.create_table({staged, table.columns}, {}, context);
  staging.copy_from(staged, file, context);

  Plan plan;
  Scan scan{staging.snapshot()->at(staged)};
  for (const ColumnDefinition& column : table.columns) {
    scan.columns.push_back({plan.names.add(column.name, column.type), scan.columns.size()});
    plan.result.push_back({column.name, scan.columns.back().column});
  }
  plan.root = make_node(std::move(scan));
  OptimizerProfile planning;
  ExecutionProfile running;
  return execute(optimize(sql::in_cluster_order(std::move(plan), table), context, planning),
                 context, running);
}

sql::SystemTable clustering_table(std::function<std::shared_ptr<const Contents>()> contents) {
  sql::SystemTable system{std::string(kSystemSchema),
                          "clustering",
                          {{"table_schema", kVarchar},
                           {"table_name", kVarchar},
                           {"column_name", kVarchar},
                           {"partitions", kBigInt},
                           {"mean_depth", kDouble},
                           {"max_depth", kBigInt}}};
  system.rows = [contents = std::move(contents)](const std::string& database) {
    std::vector<std::vector<Value>> rows;
    const std::shared_ptr<const Contents> all = contents();
    for (const auto& [text, table] : all->tables) {
      const QualifiedName name = QualifiedName::of(text);
      if (table->definition.view || (name.database != database && !name.is_temporary())) {
        continue;
      }
      for (size_t index = 0; const ColumnDefinition& column : table->definition.columns) {
        const ZoneMap::Depth depth = table->version->zones(index++).depth();
        rows.push_back({Value::text(name.schema), Value::text(name.name), Value::text(column.name),
                        Value::of(kBigInt, table->version->partitions().size()),
                        Value::real(depth.mean), Value::of(kBigInt, depth.most)});
      }
    }
    return rows;
  };
  return system;
}

}  // namespace crosswind
