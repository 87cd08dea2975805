// Writing Parquet and CSV files. The rows go to a temporary name beside the file, which is renamed
// once they are on disk, so a failure leaves whatever was there before.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/column.h"
#include "core/query_context.h"
#include "storage/file_import.h"

namespace crosswind {

class File;

// Files are written with the options that they are read with.
using ExportFile = ImportFile;

// Keeps the order of the rows.
void export_file(const ExportFile& file, const std::vector<std::string>& names,
                 const std::vector<Type>& types, const std::vector<Chunk>& rows,
                 QueryContext& context);

// The same for a file of any other kind.
void replace_file(const std::filesystem::path& path, const std::function<void(File&)>& write);

// csv_export.cpp
void write_csv(const ExportFile& options, const std::vector<std::string>& names,
               const std::vector<Chunk>& rows, File& out, QueryContext& context);
// parquet_export.cpp
void write_parquet(const std::vector<std::string>& names, const std::vector<Type>& types,
                   const std::vector<Chunk>& rows, File& out, QueryContext& context);

}  // namespace crosswind
