// The files of a database, and the locks that say who may delete them.
//
//   catalog.db            the metadata; absent in a temporary database, which keeps it in memory
//   tables/ID/N.part      partition N of the table with that id; neither is ever used again
//   locks                 empty; byte 0 is locked by the one writer, byte ID by a table's readers,
//                         and byte ID * 2^32 + N by a partition's
//
// The locks are the kernel's, so those of a process that dies go with it.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>

#include "core/query_context.h"
#include "storage/file.h"
#include "storage/partition.h"

namespace crosswind {

using TableId = int64_t;

class DatabaseFolder {
 public:
  // An empty path makes a temporary folder, which is deleted with this object.
  DatabaseFolder(const std::filesystem::path& path, size_t cache_bytes);
  ~DatabaseFolder();

  const std::filesystem::path& path() const { return path_; }
  bool is_temporary() const { return temporary_; }
  bool is_writable() const;
  bool has_table_files() const;

  PartitionFolder table_folder(TableId table) const;
  void create_table_folder(TableId table) const;
  // Deletes the partitions and tables that are neither listed nor leased. Needs the WriteLock. What
  // cannot be deleted is left for the next time.
  void sweep(const std::map<TableId, std::set<int64_t>>& partition_numbers) const;

 private:
  friend class PartitionLease;
  friend class TableLease;
  friend class WriteLock;

  File open_locks() const;
  void lease(int64_t byte) const;
  void remove_unless_leased(TableId table) const;
  void remove_unless_leased(TableId table, int64_t partition) const;

  bool temporary_;
  std::filesystem::path path_;
  File leases_;
  std::shared_ptr<ChunkCache> cache_;
};

// Keeps a table's files from deletion by any process. A DatabaseFolder has one per table at most.
class TableLease {
 public:
  TableLease(std::shared_ptr<const DatabaseFolder> database, TableId table);
  // The last lease on a dropped table deletes its files.
  ~TableLease();

  void mark_dropped() { dropped_ = true; }

 private:
  friend class PartitionLease;

  std::shared_ptr<const DatabaseFolder> database_;
  TableId table_;
  std::atomic<bool> dropped_ = false;
};

// The same for one partition, which is dropped when its last row is deleted.
class PartitionLease : public PartitionFolder {
 public:
  PartitionLease(std::shared_ptr<const TableLease> table, int64_t number);
  ~PartitionLease();

  void mark_dropped() { dropped_ = true; }

 private:
  std::shared_ptr<const TableLease> table_;
  int64_t number_;
  std::atomic<bool> dropped_ = false;
};

// The right to write to a database, which one thread of one process has at a time.
class WriteLock {
 public:
  explicit WriteLock(const DatabaseFolder& database) : file_(database.open_locks()) {}
  ~WriteLock();

  bool try_acquire();
  void acquire(QueryContext& context);

 private:
  File file_;
};

}  // namespace crosswind
