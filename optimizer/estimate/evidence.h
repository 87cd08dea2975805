// The one way by which the optimizer learns anything from the rows of a table, as opposed to its
// definition and its partitions' metadata. Whoever stands here can record what planning found, and
// later give the same findings for tables that have no rows.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/value.h"

namespace crosswind {

// Each kind of inquiry fills some of these.
struct Finding {
  std::vector<double> counts;  // Of rows of a sample, which hold at any scale.
  std::vector<Value> values;   // From the rows. Nothing else here tells of any one row.
  std::optional<double> rows;  // What a sub-plan gave when it was run.
};

// Gives nothing if the rows cannot be had. Estimates then rest on metadata.
using Look = std::function<std::optional<Finding>()>;

class Evidence {
 public:
  virtual ~Evidence() = default;

  // `inquiry` says in full what is asked, by the names of tables and columns, so that equal texts
  // have equal findings while the tables stand: "count orders: o_totalprice > 100". It holds no
  // value but the query's constants and metadata.
  virtual std::optional<Finding> find(const std::string& inquiry, const Look& look) = 0;
};

}  // namespace crosswind
