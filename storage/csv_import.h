// Reads a CSV file. Arrow cuts it into blocks of whole records and parses them.
#pragma once

#include "storage/file_import.h"

namespace crosswind {

void import_csv(const ImportFile& file, PartitionWriter& writer);

}  // namespace crosswind
