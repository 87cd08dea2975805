// The catalog's tables as objects in memory, and the leases that keep their files.
//
// A reload keeps every object that is still right: a table that has not changed, the version of one
// that has only had rows deleted, and each partition, with all that they have cached or derived.
// For one thread at a time.
#pragma once

#include "catalog/catalog.h"
#include "catalog/metadata.h"

namespace crosswind {

class OpenTables {
 public:
  OpenTables(std::shared_ptr<const DatabaseFolder> folder, Metadata& metadata)
      : folder_(std::move(folder)), metadata_(metadata) {}

  std::shared_ptr<const Contents> reload();
  // The numbers of each table's partitions, as of then.
  std::map<TableId, std::set<int64_t>> partition_numbers() const;

 private:
  struct OpenPartition {
    std::shared_ptr<PartitionLease> lease;
    std::shared_ptr<const Partition> partition;
    std::shared_ptr<const DeleteVector> deleted;
  };

  struct OpenTable {
    std::shared_ptr<TableLease> lease;
    std::map<int64_t, OpenPartition> partitions;  // By number.
    int64_t revision = -1;
    TablePtr table;
  };

  void load_pins();
  void load_partitions(TableId id, OpenTable& open) const;
  TablePtr load_table(TableId id, OpenTable& open) const;

  std::shared_ptr<const DatabaseFolder> folder_;
  Metadata& metadata_;
  std::map<TableId, OpenTable> tables_;
  std::vector<int64_t> pin_ids_;
  std::shared_ptr<const Pins> pins_ = std::make_shared<Pins>();
};

}  // namespace crosswind
