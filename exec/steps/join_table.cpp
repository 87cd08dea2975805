#include "exec/steps/join_table.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "exec/steps/unaligned.h"

namespace crosswind {
namespace {

constexpr size_t kMaxRows = INT32_MAX - 1;
constexpr size_t kTaskSlots = 1 << 16;

// Calls `visit(first, end, task)` for pieces of [0, count), in parallel.
template <class Visit>
void for_each_piece(Execution& execution, size_t count, const Visit& visit) {
  execution.context.parallel_for((count + kTaskSlots - 1) / kTaskSlots, [&](size_t task, size_t) {
    visit(task * kTaskSlots, std::min(count, (task + 1) * kTaskSlots), task);
  });
}

// A parallel prefix sum: `weigh(first, end)` totals a piece, and `write(first, end, before)` is
// then told the total of the pieces before it. Gives the sum.
template <class Weigh, class Write>
size_t running_totals(Execution& execution, size_t count, const Weigh& weigh, const Write& write) {
  std::vector<size_t> totals(count / kTaskSlots + 1);
  for_each_piece(execution, count,
                 [&](size_t first, size_t end, size_t task) { totals[task] = weigh(first, end); });
  size_t sum = 0;
  for (size_t& total : totals) {
    sum += std::exchange(total, sum);
  }
  for_each_piece(execution, count,
                 [&](size_t first, size_t end, size_t task) { write(first, end, totals[task]); });
  return sum;
}

}  // namespace

JoinTable::JoinTable(Execution& execution, const Input& input)
    : execution_(execution),
      input_(input.store->spans()),
      input_stride_(input.store->stride()),
      key_offset_(input.key_offset),
      rows_(total_rows(input_)),
      text_(input.store->take_text()) {
  if (rows_ > kMaxRows) {
    throw Error(ErrorKind::Unsupported, "a join may build at most {} rows", kMaxRows);
  }
  if (input.sorter != nullptr) {
    build_sorted(*input.sorter);
  } else if (input.domain && Bitmap::suits(*input.domain, rows_, input.probe_rows)) {
    build_dense(*input.domain, input.keys_only);
  } else {
    build_hashed();
  }
}

size_t JoinTable::bytes() const {
  size_t total = (bitmap_ ? bitmap_->bytes() : 0) + ranks_.size() + entries_.size() + keys_.size() +
                 row_memory_.size();
  for (const StringArena& arena : text_) {
    total += arena.bytes();
  }
  return total;
}

template <class Visit>
void JoinTable::for_each_key(const Visit& visit) const {
  for_each_span(execution_, input_, input_stride_, [&](const RowSpan& span, size_t /*worker*/) {
    const uint32_t key_offset = key_offset_;
    for_each_row(span, input_stride_,
                 [=](Address row) { visit(read_at<int64_t>(row + key_offset), row); });
  });
}

void JoinTable::allocate_rows(uint32_t stride) {
  stride_ = stride;
  row_memory_ = Block((rows_ + 1) * stride, execution_.budget());
  std::memset(row_memory_.data(), 0, stride);
  index_.rows = row_memory_.data() + stride;
}

// A counting sort. Each entry's low 32 bits count its slot's rows, then say where they end, and
// come to rest at where they start as the rows are placed. `slot_of` also gives bits to set.
template <class Entry, class SlotOf>
void JoinTable::place_by_slot(Entry* entries, const SlotOf& slot_of) {
  // Atomics do not overlap their cache misses, so entries are prefetched a group at a time.
  const auto for_each_entry = [&](const auto& visit) {
    for_each_span(execution_, input_, input_stride_, [&](const RowSpan& span, size_t /*worker*/) {
      constexpr size_t kGroup = 64;
      std::array<std::pair<size_t, Entry>, kGroup> slots;
      for (size_t first = 0; first < span.rows; first += kGroup) {
        const size_t count = std::min(kGroup, span.rows - first);
        const Address rows = span.first + first * input_stride_;
        for (size_t i = 0; i < count; ++i) {
          slots[i] = slot_of(read_at<int64_t>(rows + i * input_stride_ + key_offset_));
          __builtin_prefetch(entries + slots[i].first, 1);
        }
        visit(std::span(slots).first(count), rows);
      }
    });
  };
  for_each_entry([&](auto slots, Address /*rows*/) {
    for (const auto& [slot, bits] : slots) {
      const std::atomic_ref entry(entries[slot]);
      if ((entry.fetch_add(1, std::memory_order_relaxed) & bits) != bits) {
        entry.fetch_or(bits, std::memory_order_relaxed);
      }
    }
  });
  std::vector<uint32_t> fullest(slots_ / kTaskSlots + 1, 1);
  running_totals(
      execution_, slots_ + 1,
      [&](size_t first, size_t end) {
        size_t total = 0;
        uint32_t most = 1;
        for (size_t slot = first; slot < end; ++slot) {
          total += static_cast<uint32_t>(entries[slot]);
          most = std::max(most, static_cast<uint32_t>(entries[slot]));
        }
        fullest[first / kTaskSlots] = most;
        return total;
      },
      [&](size_t first, size_t end, size_t before) {
        for (size_t slot = first; slot < end; ++slot) {
          before += static_cast<uint32_t>(std::exchange(entries[slot], entries[slot] + before));
        }
      });
  most_candidates_ = std::ranges::max(fullest);
  for_each_entry([&](auto slots, Address rows) {
    for (auto& [slot, bits] : slots) {
      slot = static_cast<uint32_t>(
                 std::atomic_ref(entries[slot]).fetch_sub(1, std::memory_order_relaxed)) -
             1;
      __builtin_prefetch(index_.rows + slot * stride_, 1);
    }
    for (size_t i = 0; i < slots.size(); ++i) {
      copy_row(index_.rows + slots[i].first * stride_, rows + i * input_stride_, stride_);
    }
  });
}

void JoinTable::build_dense(int64_t domain, bool keys_only) {
  bitmap_ = std::make_shared<Bitmap>(domain, execution_.budget());
  for_each_span(execution_, input_, input_stride_, [&](const RowSpan& span, size_t /*worker*/) {
    Bitmap::Writer writer(*bitmap_);
    for_each_row(span, input_stride_, [&, offset = key_offset_](Address row) {
      writer.insert(read_at<int64_t>(row + offset));
    });
  });
  const uint64_t* words = index_.bitmap = bitmap_->words();
  index_.bits = bitmap_->size();
  const SimdKernels& kernels = execution_.kernels();
  slots_ = kernels.count_bits(words, bitmap_->word_count());
  unique_ = slots_ == rows_;
  allocate_rows(key_offset_);
  if (keys_only || (unique_ && stride_ == 0)) {
    return;
  }
  ranks_ = Block(bitmap_->word_count() * sizeof(uint32_t), execution_.budget());
  index_.ranks = ranks_.as<uint32_t>();
  running_totals(
      execution_, bitmap_->word_count(),
      [&](size_t first, size_t end) { return kernels.count_bits(words + first, end - first); },
      [&](size_t first, size_t end, size_t before) {
        kernels.rank_bits(words + first, end - first, before, ranks_.as<uint32_t>() + first);
      });
  if (unique_) {
    for_each_key([index = index_, stride = stride_](int64_t key, Address row) {
      copy_row(index.rows + size_t{index.rank(key)} * stride, row, stride);
    });
    return;
  }
  entries_ = Block::zeroed((slots_ + 1) * sizeof(uint32_t), execution_.budget());
  index_.starts = entries_.as<uint32_t>();
  place_by_slot(entries_.as<uint32_t>(),
                [&](int64_t key) { return std::pair<size_t, uint32_t>(index_.rank(key), 0); });
}

void JoinTable::build_hashed() {
  const int bits = std::bit_width(rows_ | 1);
  slots_ = size_t{1} << bits;
  index_.shift = 64 - bits;
  entries_ = Block::zeroed((slots_ + 1) * sizeof(uint64_t), execution_.budget());
  index_.directory = entries_.as<uint64_t>();
  allocate_rows(key_offset_ + sizeof(int64_t));
  place_by_slot(entries_.as<uint64_t>(), [&](int64_t key) {
    const uint64_t hash = JoinIndex::mix(key);
    return std::pair<size_t, uint64_t>(hash >> index_.shift, JoinIndex::tag_of(hash));
  });
  unique_ = !has_equal_keys();
}

void JoinTable::build_sorted(Sorter& sorter) {
  allocate_rows(key_offset_);
  keys_ = Block((rows_ + JoinIndex::kKeysPerStep) * sizeof(int64_t), execution_.budget());
  came_in_order_ = copy_while_ascending();
  if (!came_in_order_) {
    const std::span<const Sorter::Entry> sorted = sorter.sort();
    for_each_piece(execution_, rows_, [&](size_t first, size_t end, size_t /*task*/) {
      for (size_t row = first; row < end; ++row) {
        keys_.as<int64_t>()[row] = sorted[row].lead;
        copy_row(index_.rows + row * stride_, sorted[row].row, stride_);
      }
    });
  }
  list_distinct_keys();
  std::fill_n(keys_.as<int64_t>() + slots_, JoinIndex::kKeysPerStep, INT64_MAX);
  index_.keys = keys_.as<int64_t>();
  index_.key_count = slots_;
}

// Copies the rows and their keys in the order of their stream. Gives up if that is not the keys'.
bool JoinTable::copy_while_ascending() {
  const auto tasks = divide(input_, input_stride_, kTaskSlots);
  auto* const keys = keys_.as<int64_t>();
  std::atomic<bool> ascends = true;
  for_each_piece(execution_, rows_, [&](size_t first, size_t end, size_t task) {
    if (!ascends) {
      return;
    }
    int64_t* key = keys + first;
    Address copy = index_.rows + first * stride_;
    for (const RowSpan& span : tasks[task]) {
      // The key follows the payload.
      for_each_row(span, input_stride_, [&, payload = stride_](Address row) {
        *key++ = read_at<int64_t>(row + payload);
        copy_row(std::exchange(copy, copy + payload), row, payload);
      });
    }
    if (!std::is_sorted(keys + first, keys + end)) {
      ascends = false;
    }
  });
  for (size_t row = kTaskSlots; ascends && row < rows_; row += kTaskSlots) {
    ascends = keys[row - 1] <= keys[row];
  }
  return ascends;
}

// Turns the key of each row into that of each slot, and notes where the slots start.
void JoinTable::list_distinct_keys() {
  const int64_t* const keys = keys_.as<int64_t>();
  const auto starts_slot = [keys](size_t row) { return row == 0 || keys[row] != keys[row - 1]; };
  std::vector<size_t> slots_before(rows_ / kTaskSlots + 1);
  slots_ = running_totals(
      execution_, rows_,
      [&](size_t first, size_t end) {
        return std::ranges::count_if(std::views::iota(first, end), starts_slot);
      },
      [&](size_t first, size_t /*end*/, size_t before) {
        slots_before[first / kTaskSlots] = before;
      });
  unique_ = slots_ == rows_;
  if (unique_) {
    return;
  }
  entries_ = Block((slots_ + 1) * sizeof(uint32_t), execution_.budget());
  auto* const starts = entries_.as<uint32_t>();
  index_.starts = starts;
  starts[slots_] = rows_;
  for_each_piece(execution_, rows_, [&](size_t first, size_t end, size_t task) {
    // Each row is written as the next slot's start until one is, which takes no branch.
    const size_t end_slot = end == rows_ ? slots_ : slots_before[task + 1];
    for (size_t row = first, slot = slots_before[task]; slot < end_slot; ++row) {
      starts[slot] = row;
      slot += starts_slot(row) ? 1 : 0;
    }
  });
  Block distinct((slots_ + JoinIndex::kKeysPerStep) * sizeof(int64_t), execution_.budget());
  std::vector<uint32_t> fullest(slots_ / kTaskSlots + 1);
  for_each_piece(execution_, slots_, [&](size_t first, size_t end, size_t task) {
    uint32_t most = 0;
    for (size_t slot = first; slot < end; ++slot) {
      distinct.as<int64_t>()[slot] = keys[starts[slot]];
      most = std::max(most, starts[slot + 1] - starts[slot]);
    }
    fullest[task] = most;
  });
  most_candidates_ = std::ranges::max(fullest);
  keys_ = std::move(distinct);
}

void JoinTable::for_each_repeat(const std::function<void(Address, Address)>& visit) const {
  const auto row_at = [&](size_t row) { return index_.rows + row * stride_; };
  const auto start_of = [&](size_t slot) {
    return is_hashed() ? static_cast<uint32_t>(index_.directory[slot]) : index_.starts[slot];
  };
  const auto same_key = [&](Address a, Address b) {
    return !is_hashed() || read_at<int64_t>(a + key_offset_) == read_at<int64_t>(b + key_offset_);
  };
  for_each_piece(execution_, unique_ ? 0 : slots_,
                 [&](size_t first_slot, size_t end, size_t /*task*/) {
                   std::vector<Address> firsts;
                   for (size_t slot = first_slot; slot < end; ++slot) {
                     firsts.clear();
                     for (size_t row = start_of(slot); row < start_of(slot + 1); ++row) {
                       const auto first = std::ranges::find_if(
                           firsts, [&](Address other) { return same_key(other, row_at(row)); });
                       if (first == firsts.end()) {
                         firsts.push_back(row_at(row));
                       } else {
                         visit(row_at(row), *first);
                       }
                     }
                   }
                 });
}

// Equal keys share a slot, and so lie no further apart than the fullest slot is long.
bool JoinTable::has_equal_keys() const {
  constexpr size_t kTooFullByChance = 24;
  std::atomic<bool> found = most_candidates_ > kTooFullByChance;
  const auto key_at = [&](size_t row) {
    return read_at<int64_t>(index_.rows + row * stride_ + key_offset_);
  };
  for_each_piece(execution_, rows_, [&](size_t first, size_t end, size_t /*task*/) {
    for (size_t distance = 1; distance < most_candidates_ && !found; ++distance) {
      bool equal = false;
      for (size_t row = std::max(first, distance); row < end; ++row) {
        equal |= key_at(row) == key_at(row - distance);
      }
      if (equal) {
        found = true;
      }
    }
  });
  return found;
}

}  // namespace crosswind
