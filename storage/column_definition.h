// A column as its table declares it.
#pragma once

#include <string>

#include "core/type.h"

namespace crosswind {

struct ColumnDefinition {
  std::string name;
  Type type;
  bool not_null = false;

  bool operator==(const ColumnDefinition&) const = default;
};

}  // namespace crosswind
