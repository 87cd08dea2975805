#include "storage/arrow_column.h"

#include <arrow/array/array_base.h>
#include <arrow/c/bridge.h>
#include <arrow/type.h>

#include "core/error.h"
#include "storage/arrow_import.h"
#include "storage/field_import.h"

namespace crosswind {

Column import_column(ArrowArray* array, ArrowSchema* schema, Type type) {
  const auto imported = arrow::ImportArray(array, schema);
  if (!imported.ok()) {
    throw Error(ErrorKind::Data, "the array cannot be read: {}", imported.status().message());
  }
  const arrow::Array& values = **imported;
  // Only text converts to both, and a file's text may stand for anything.
  const bool is_textual =
      is_convertible(*values.type(), kVarchar) && is_convertible(*values.type(), kBoolean);
  if (values.null_count() < values.length() &&
      (!is_convertible(*values.type(), type) || (is_textual && type != kVarchar))) {
    throw Error(ErrorKind::Data, "it gave {} where {} was declared", values.type()->ToString(),
                type.to_string());
  }
  Column column(type);
  try {
    append_array(values, column, Nanoseconds::Refused);
  } catch (const BadValue& bad) {
    throw Error(ErrorKind::Data, "{}", bad.problem);
  }
  return column;
}

}  // namespace crosswind
