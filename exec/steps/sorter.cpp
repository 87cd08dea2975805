#include "exec/steps/sorter.h"

#include <algorithm>
#include <numeric>

#include "core/hash.h"
#include "exec/steps/unaligned.h"
#include "functions/order.h"

namespace crosswind {
namespace {

using Entry = Sorter::Entry;

constexpr size_t kTaskEntries = 1 << 18;

std::span<Entry> entries_in(const Block& block) {
  return {block.as<Entry>(), block.size() / sizeof(Entry)};
}

}  // namespace

Sorter::Sorter(Execution& execution, RowLayout layout, uint32_t lead_offset,
               std::vector<TieBreaker> tie_breakers, std::optional<uint64_t> limit,
               std::shared_ptr<std::vector<TopK>> top)
    : RowStore(execution, layout.stride()),
      execution_(execution),
      layout_(std::move(layout)),
      lead_offset_(lead_offset),
      tie_breakers_(std::move(tie_breakers)),
      limit_(limit),
      top_(std::move(top)) {}

// The address decides last. That makes the order total, so equal keys still spread over buckets.
bool Sorter::wins_tie(Address a, Address b) const {
  for (const TieBreaker& field : tie_breakers_) {
    const int order = with_physical(field.physical, [&]<class T>(T) {
      const auto left = read_at<T>(a + field.offset);
      const auto right = read_at<T>(b + field.offset);
      return is_equal(left, right) ? 0 : is_less(left, right) ? -1 : 1;
    });
    if (order != 0) {
      return field.descending ? order > 0 : order < 0;
    }
  }
  return std::less()(a, b);
}

void Sorter::list_entries(const std::vector<RowSpan>& spans, Entry* entries) const {
  for (const RowSpan& span : spans) {
    for_each_row(span, stride(), [&, offset = lead_offset_](Address row) {
      *entries++ = {read_at<int64_t>(row + offset), row};
    });
  }
}

bool Sorter::consume(size_t worker, const Frame& frame, size_t rows) {
  // A larger selection would not stop for cancellation, and would save little over sorting.
  constexpr uint64_t kLargestTopK = 1 << 20;
  constexpr uint64_t kSlack = 512;
  pages_of(worker).text.check();
  if (limit_ && *limit_ <= kLargestTopK && ((*top_)[worker].rows += rows) > 2 * *limit_ + kSlack) {
    drop_losers(worker);
  }
  return RowStore::consume(worker, frame, rows);
}

// Copies the thread's first k rows to fresh pages.
void Sorter::drop_losers(size_t worker) {
  const std::vector<RowSpan> spans = pages_of(worker).spans();
  const Block block(total_rows(spans) * sizeof(Entry), execution_.budget());
  list_entries(spans, block.as<Entry>());
  const std::span<Entry> entries = entries_in(block);
  const auto first_loser = entries.begin() + static_cast<ptrdiff_t>(*limit_);
  std::nth_element(entries.begin(), first_loser, entries.end(), order());
  RowPages kept(stride(), execution_.budget());
  for (const Entry& entry : entries.first(*limit_)) {
    const Address row = kept.append();
    copy_row(row, entry.row, stride());
    for (const Field& field : layout_.fields()) {
      if (field.shape.physical() == Physical::String) {
        write_at(row + field.offset, kept.text.keep(read_at<StringView>(row + field.offset)));
      }
    }
  }
  (*top_)[worker] = {{first_loser->lead}, *limit_};
  pages_of(worker) = std::move(kept);
}

// Sample sort's first half: moves the entries into buckets that follow one another in order, and
// gives where each starts, and lastly the end.
std::vector<size_t> Sorter::partition(size_t buckets) {
  constexpr size_t kOversampling = 16;
  const std::span<Entry> entries = entries_in(entries_);
  std::vector<Entry> sample(buckets * kOversampling);
  for (size_t i = 0; i < sample.size(); ++i) {
    sample[i] = entries[hash_combine(0, i) % entries.size()];
  }
  std::ranges::sort(sample, order());
  std::vector<Entry> splitters(buckets);
  for (size_t bucket = 1; bucket < buckets; ++bucket) {
    splitters[bucket] = sample[bucket * kOversampling];
  }

  const size_t tasks = (entries.size() + kTaskEntries - 1) / kTaskEntries;
  const auto for_each_entry = [&](auto visit) {
    execution_.context.parallel_for(tasks, [&](size_t task, size_t /*worker*/) {
      for (size_t i = task * kTaskEntries; i < std::min(entries.size(), (task + 1) * kTaskEntries);
           ++i) {
        visit(task, i);
      }
    });
  };
  const Block bucket_of(entries.size() * sizeof(uint16_t), execution_.budget());
  std::vector<size_t> places(tasks * buckets);
  for_each_entry([&](size_t task, size_t i) {
    // By the leads alone, without a branch. Only a tie with a splitter needs the rows.
    size_t bucket = 0;
    for (size_t step = buckets / 2; step > 0; step /= 2) {
      bucket += step & -static_cast<size_t>(splitters[bucket + step].lead <= entries[i].lead);
    }
    if (splitters[bucket].lead == entries[i].lead) {
      bucket = std::upper_bound(&splitters[1], &splitters[bucket] + 1, entries[i], order()) -
               &splitters[1];
    }
    bucket_of.as<uint16_t>()[i] = bucket;
    ++places[task * buckets + bucket];
  });
  std::vector<size_t> starts{0};
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    size_t next = starts.back();
    for (size_t task = 0; task < tasks; ++task) {
      next += std::exchange(places[task * buckets + bucket], next);
    }
    starts.push_back(next);
  }
  Block moved(entries_.size(), execution_.budget());
  for_each_entry([&](size_t task, size_t i) {
    moved.as<Entry>()[places[task * buckets + bucket_of.as<uint16_t>()[i]]++] = entries[i];
  });
  entries_ = std::move(moved);
  return starts;
}

// Deals the entries into as many bins by their leads' top bits, which leaves little to compare.
void Sorter::sort_bucket(std::span<Entry> entries) const {
  if (entries.empty()) {
    return;
  }
  const auto [least, greatest] = std::ranges::minmax(entries, {}, &Entry::lead);
  const auto distance = [origin = static_cast<uint64_t>(least.lead)](const Entry& entry) {
    return static_cast<uint64_t>(entry.lead) - origin;
  };
  const int shift =
      std::max<int>(0, std::bit_width(distance(greatest)) - std::bit_width(entries.size()));
  std::vector<size_t> ends((distance(greatest) >> shift) + 1);
  for (const Entry& entry : entries) {
    ++ends[distance(entry) >> shift];
  }
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  for (const Entry& entry : std::vector(entries.begin(), entries.end())) {
    entries[ends[distance(entry) >> shift]++] = entry;
  }
  for (size_t start = 0; const size_t end : ends) {
    if (end - start > 1) {
      std::sort(entries.data() + start, entries.data() + end, order());
    }
    start = end;
  }
}

std::span<const Entry> Sorter::unsorted() {
  const size_t rows = total_rows(spans());
  entries_ = Block(rows * sizeof(Entry), execution_.budget());
  const auto tasks = divide(spans(), stride(), kTaskEntries);
  execution_.context.parallel_for(tasks.size(), [&](size_t task, size_t /*worker*/) {
    list_entries(tasks[task], entries_.as<Entry>() + task * kTaskEntries);
  });
  return {entries_.as<Entry>(), rows};
}

std::span<const Entry> Sorter::sort() {
  constexpr size_t kBucketEntries = 4096;
  constexpr size_t kMaxBuckets = 1024;
  const size_t rows = unsorted().size();
  const size_t wanted = std::min<size_t>(rows, limit_.value_or(rows));
  const size_t buckets = std::min(std::bit_ceil(rows / kBucketEntries), kMaxBuckets);
  const std::vector<size_t> starts =
      buckets > 1 ? partition(buckets) : std::vector<size_t>{0, rows};
  auto* entries = entries_.as<Entry>();
  execution_.context.parallel_for(buckets, [&](size_t bucket, size_t /*worker*/) {
    if (starts[bucket] < wanted) {
      sort_bucket({entries + starts[bucket], entries + starts[bucket + 1]});
    }
  });
  return {entries, wanted};
}

}  // namespace crosswind
