// A scalar function: one body and one row, with a cost that puts it after cheaper predicates.
//
//   load 'libedit_distance.so';
//   select n_name from nation where edit_distance(n_name, 'IRAK') <= 1;
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/plugin.h"
#include "functions/define_primitive.h"
#include "functions/plugin_function.h"

namespace {

using namespace crosswind;

// Levenshtein's, in bytes.
int32_t edit_distance(StringView left, StringView right, bool& failed) {
  constexpr size_t kLongest = 1000;
  failed = std::max(left.size(), right.size()) > kLongest;
  if (failed) {
    return 0;
  }
  std::vector<int32_t> distances(right.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : left.view()) {
    int32_t diagonal = distances[0]++;
    for (size_t i = 1; i < distances.size(); ++i) {
      const int32_t replaced = diagonal + (letter == right.view()[i - 1] ? 0 : 1);
      diagonal =
          std::exchange(distances[i], std::min({replaced, distances[i] + 1, distances[i - 1] + 1}));
    }
  }
  return distances.back();
}

}  // namespace

CROSSWIND_PLUGIN(registry) {
  registry.add_function({.name = "edit_distance",
                         .parameters = {kVarchar, kVarchar},
                         .result = kInteger,
                         .body = &primitive<edit_distance>(),
                         .cost = 300,
                         .failure = "a text is longer than 1000 bytes"});
}
