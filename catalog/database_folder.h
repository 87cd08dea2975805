// The files of a database, and the locks that say who may delete them.
//
//   catalog.db            the metadata; absent in a temporary database, which keeps it in memory
//   tables/ID/N.part      partition N of the table with that id; ids are never used again
//   locks                 empty; byte 0 is locked by the one writer, byte ID by a table's readers
//
// The locks are the kernel's, so those of a process that dies go with it.
#pragma once

#include <atomic>
#include <map>
#include <memory>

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
  // Deletes each file beyond the given number of partitions of its table, and other tables whole
  // unless they are leased. Needs the WriteLock. What cannot be deleted is left for the next time.
  void sweep(const std::map<TableId, size_t>& partition_counts) const;

 private:
  friend class TableLease;
  friend class WriteLock;

  File open_locks() const;
  void remove_unless_leased(TableId table) const;

  bool temporary_;
  std::filesystem::path path_;
  File leases_;
  std::shared_ptr<ChunkCache> cache_;
};

// Keeps a table's files from deletion by any process. A DatabaseFolder has one per table at most.
class TableLease : public PartitionFolder {
 public:
  TableLease(std::shared_ptr<const DatabaseFolder> database, TableId table);
  // The last lease on a dropped table deletes its files.
  ~TableLease();

  void mark_dropped() { dropped_ = true; }

 private:
  std::shared_ptr<const DatabaseFolder> database_;
  TableId table_;
  std::atomic<bool> dropped_ = false;
};

// The right to write to a database, which one thread of one process has at a time.
class WriteLock {
 public:
  explicit WriteLock(const DatabaseFolder& database) : file_(database.open_locks()) {}
  ~WriteLock();

  bool try_acquire();
  // The context, if there is one, can cancel the wait.
  void acquire(QueryContext* context);

 private:
  File file_;
};

}  // namespace crosswind
