// What rests on a table: the views that read it, and the foreign keys that refer to it.
#pragma once

#include "catalog/names.h"
#include "catalog/table.h"

namespace crosswind {

// What a DROP statement names.
struct Drop {
  std::set<std::string> tables;
  std::set<std::pair<std::string, std::string>> schemas;  // Each after its database.
  std::optional<std::string> database;
  bool cascade = false;
};

// The tables and views that go. Throws Error(Constraint) if, without CASCADE, a schema is not empty
// or anything that stays rests on what goes. With it such views go too, and such foreign keys.
std::set<std::string> tables_dropped_by(const Drop& drop, const Snapshot& tables);

// These and, with CASCADE, all that refer to them. Without it, throws if there is any such.
std::set<std::string> tables_truncated_with(const std::vector<std::string>& named, bool cascade,
                                            const Snapshot& tables);

// Makes the definition, its keys and its references use a table's new name. False if none did.
bool follow_rename(TableDefinition& definition, const std::string& from, const std::string& to);

// Throws Error(Binding) unless `view` can take the place of `old` under the views that read it.
void validate_replacement(const TableDefinition& view, const TableDefinition& old,
                          const Snapshot& tables);

}  // namespace crosswind
