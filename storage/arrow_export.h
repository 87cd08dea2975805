// Hands rows to any Arrow consumer through the Arrow C stream interface.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/column.h"

struct ArrowArrayStream;

namespace crosswind {

// The stream shares ownership of the chunks, and so may borrow their memory.
void export_stream(const std::vector<std::string>& names, const std::vector<Type>& types,
                   std::shared_ptr<const std::vector<Chunk>> chunks, ArrowArrayStream* out);

}  // namespace crosswind
