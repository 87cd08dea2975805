// Tables over files and frames. They are ordinary tables without keys, but are in no snapshot.
#pragma once

#include "catalog/table.h"
#include "storage/external_rows.h"

namespace crosswind {

TablePtr external_table(std::string name, ExternalRows rows);

// Copies the stream's rows and releases it.
TablePtr table_from_arrow(std::string name, ArrowArrayStream* stream, QueryContext& context);

}  // namespace crosswind
