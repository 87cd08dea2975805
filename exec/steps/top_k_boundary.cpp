#include "exec/steps/top_k_boundary.h"

#include <algorithm>

#include "plan/pruning.h"

namespace crosswind {
namespace {

// The ranks are kept outside the memory budget.
constexpr uint64_t kLargestLimit = 1 << 17;

// The input that streams through the node, if dropping a row of it only takes away output rows that
// carry its values. A built input has been read before the sort sees any row.
const Node* streaming_input(const Node& node) {
  if (const auto* join = node.as<PhysicalJoin>()) {
    if (join->build == Side::Right) {
      return join->kind != JoinKind::Full ? node.inputs[0].get() : nullptr;
    }
    return join->kind == JoinKind::Inner ? node.inputs[1].get() : nullptr;
  }
  return node.as<Map>() || node.as<Filter>() || node.as<Fetch>() ? node.inputs[0].get() : nullptr;
}

// The scan that streams into the node, and the column of its table that `key` is a copy of.
std::optional<std::pair<const Node*, size_t>> origin_of(ColumnId key, const Node* node) {
  const auto is_key = [&](const auto& output) { return output.column.id == key; };
  std::optional<size_t> fetched;  // The column, once `key` has become its row id.
  for (; node != nullptr; node = streaming_input(*node)) {
    if (const auto* map = node->as<Map>()) {
      const auto output = std::ranges::find_if(map->columns, is_key);
      if (output != map->columns.end() && output->expression->kind == ExprKind::Column) {
        key = output->expression->column;
      }
    } else if (const auto* fetch = node->as<Fetch>()) {
      if (const auto output = std::ranges::find_if(fetch->columns, is_key);
          output != fetch->columns.end()) {
        fetched = output->index;
        key = fetch->row_id.id;
      }
    } else if (const auto* scan = node->as<Scan>();
               scan != nullptr && std::ranges::any_of(scan->columns, is_key)) {
      const size_t index = fetched.value_or(index_in_table(*scan, key));
      return index != TableColumn::kRowId ? std::optional(std::pair(node, index)) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

TopKBoundary::TopKBoundary(const Sort& sort, const ZoneMap& zones)
    : key_(sort.keys[0]), limit_(*sort.limit), breaks_ties_(sort.keys.size() > 1), zones_(zones) {}

std::shared_ptr<TopKBoundary> TopKBoundary::offer(Execution& execution, const Node& node) {
  const Sort& sort = *node.as<Sort>();
  const Settings& settings = execution.context.settings();
  if (sort.limit.value_or(0) == 0 || *sort.limit > kLargestLimit || sort.keys.empty() ||
      sort.keys[0].column.type == kInterval || !execution.makes_join_filters ||
      !prunes_when_running(settings) || !prunes_by("top_k", settings)) {
    return nullptr;
  }
  const auto origin = origin_of(sort.keys[0].column.id, node.inputs[0].get());
  if (!origin) {
    return nullptr;
  }
  const auto [scan, column] = *origin;
  return execution.boundaries[scan] =
             std::make_shared<TopKBoundary>(sort, scan->as<Scan>()->table->version->zones(column));
}

void TopKBoundary::follow(std::shared_ptr<TopKBoundary> boundary, Stream& stream) {
  const Scalar key = stream.emitter().decode(stream.column(boundary->key_.column.id));
  stream.add({{key.value, key.valid},
              {},
              [boundary = std::move(boundary), key](const Frame& frame, size_t, size_t rows) {
                with_physical(key.shape.physical(), [&]<class T>(T) {
                  boundary->note(frame.vector<T>(key.value),
                                 key.valid == kTrue ? nullptr : frame.vector<bool>(key.valid),
                                 rows);
                });
              }});
}

template <class T>
void TopKBoundary::note(const T* values, const bool* valid, size_t rows) {
  std::vector<Int128> ranks(rows);
  for (size_t row = 0; row < rows; ++row) {
    if (valid != nullptr && !valid[row]) {
      ranks[row] = rank_of_null();
    } else if constexpr (std::is_same_v<T, StringView>) {
      ranks[row] = rank_of(zones_.key_of(values[row].view()));
    } else if constexpr (std::is_same_v<T, double>) {
      ranks[row] = rank_of(ZoneMap::key_of(values[row]));
    } else {
      ranks[row] = rank_of(values[row]);
    }
  }
  if (rows > limit_) {
    std::ranges::nth_element(ranks, ranks.begin() + static_cast<ptrdiff_t>(limit_));
    ranks.resize(limit_);
  }
  const std::lock_guard lock(mutex_);
  std::ranges::copy_if(ranks, std::back_inserter(best_),
                       [&](Int128 rank) { return !boundary_ || rank < *boundary_; });
  // Waiting for a share of new rows keeps the work per row constant.
  if (best_.size() > (boundary_ ? limit_ + limit_ / 16 : limit_ - 1)) {
    tighten();
  }
}

void TopKBoundary::tighten() {
  std::ranges::nth_element(best_, best_.begin() + static_cast<ptrdiff_t>(limit_ - 1));
  best_.resize(limit_);
  boundary_ = best_.back();
}

Int128 TopKBoundary::best_in(size_t partition) const {
  const auto& [keys, has_null] = zones_[partition];
  return std::min(has_null ? rank_of_null() : kAnyInt128.max,
                  keys.empty() ? kAnyInt128.max : rank_of(key_.descending ? keys.max : keys.min));
}

bool TopKBoundary::excludes(size_t partition) const {
  const Int128 best = best_in(partition);
  const std::lock_guard lock(mutex_);
  return boundary_ && (best > *boundary_ || (!breaks_ties_ && best == *boundary_));
}

Int128 TopKBoundary::last_rank() {
  const std::lock_guard lock(mutex_);
  if (boundary_) {
    tighten();
  }
  return boundary_.value_or(kAnyInt128.max);
}

}  // namespace crosswind
