// Turns chunks back into plain columns, for samples and key checks. Scans do without.
#pragma once

#include "core/column.h"
#include "storage/column_chunk.h"

namespace crosswind {

// Appends the rows [first, first + count) to a column of the chunk's type.
void decode(const ColumnChunk& chunk, size_t first, size_t count, Column& out);

}  // namespace crosswind
