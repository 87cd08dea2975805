// Takes one array from any Arrow producer, through the Arrow C data interface.
#pragma once

#include "core/column.h"

struct ArrowArray;
struct ArrowSchema;

namespace crosswind {

// Consumes both. Numbers convert to numbers, and dates and timestamps to each other, where no digit
// is lost. Throws Error(Data) for anything else, such as text where a number is wanted.
Column import_column(ArrowArray* array, ArrowSchema* schema, Type type);

}  // namespace crosswind
