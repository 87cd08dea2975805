// The rows of files and frames, as partitions that no database holds. They last as long as anything
// points to them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/query_context.h"
#include "storage/column_definition.h"
#include "storage/file_import.h"
#include "storage/partition.h"

struct ArrowArrayStream;

namespace crosswind {

struct ExternalRows {
  std::vector<ColumnDefinition> columns;
  Partitions partitions;
};

// Reads footers only. Without `use_statistics` nothing in them is taken as proof.
ExternalRows read_parquet(const std::string& pattern, bool use_statistics, QueryContext& context);
// The path may be a pattern. With `all_varchar` no type is inferred.
ExternalRows read_csv(const ImportFile& files, bool all_varchar, QueryContext& context);
// Copies the stream's rows and releases it. `name` is for messages.
ExternalRows read_arrow(const std::string& name, ArrowArrayStream* stream, QueryContext& context);

// What those three share:

// The file of that name, or else the files that match it as a glob, sorted. Throws if there is
// none.
std::vector<std::filesystem::path> find_files(const std::string& pattern);

// VARCHAR columns with names that SQL can tell apart: `a, a_2, column3` for "a", "a" and "".
std::vector<ColumnDefinition> columns_named(const std::vector<std::string>& names,
                                            const std::string& origin);

// Where each of the first file's columns is in another. Throws unless both have the same.
std::vector<size_t> match_files(const std::filesystem::path& first,
                                const std::vector<ColumnDefinition>& columns,
                                const std::filesystem::path& other,
                                const std::vector<ColumnDefinition>& other_columns);

// Keeps what `fill` writes in a temporary folder.
ExternalRows spool(std::vector<ColumnDefinition> columns, QueryContext& context,
                   const std::function<void(PartitionWriter&)>& fill);

}  // namespace crosswind
