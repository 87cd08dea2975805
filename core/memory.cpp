#include "core/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include "core/error.h"

namespace crosswind {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSlab = 16 * kHugePage;
constexpr size_t kSmallest = size_t{16} << 10;  // Anything smaller is malloc's.
constexpr std::align_val_t kAlignment{64};

// The pool would hide overruns and stale pointers from the sanitizer.
constexpr bool kPooled = !__has_feature(address_sanitizer);

// Sixteen sizes per doubling, so that at most 6% is wasted.
size_t size_class(size_t bytes) {
  const size_t step = std::bit_floor(bytes) / 16;
  return (bytes + step - 1) / step * step;
}

size_t whole_pages(size_t bytes) { return (bytes + kHugePage - 1) / kHugePage * kHugePage; }

std::byte* map_huge_pages(size_t bytes) {
  void* mapping =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) {
    throw Error(ErrorKind::OutOfMemory, "the system refused {} bytes of memory", bytes);
  }
  const auto address = reinterpret_cast<uintptr_t>(mapping);
  const size_t lead = whole_pages(address) - address;
  std::byte* aligned = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) {
    munmap(mapping, lead);
  }
  munmap(aligned + bytes, kHugePage - lead);
  madvise(aligned, bytes, MADV_HUGEPAGE);
  return aligned;
}

// Blocks below a huge page are cut from slabs, which are kept for good. Larger ones are mappings
// of their own, and go back to the system once too many lie idle.
class Pool {
 public:
  std::byte* take(size_t size) {
    const std::lock_guard lock(mutex_);
    if (std::vector<std::byte*>& idle = idle_[size]; !idle.empty()) {
      std::byte* block = idle.back();
      idle.pop_back();
      idle_mapped_bytes_ -= size >= kHugePage ? size : 0;
      return block;
    }
    if (size >= kHugePage) {
      return map_huge_pages(whole_pages(size));
    }
    if (slab_left_ < size) {
      slab_ = map_huge_pages(kSlab);
      slab_left_ = kSlab;
    }
    slab_left_ -= size;
    return std::exchange(slab_, slab_ + size);
  }

  void give(std::byte* block, size_t size) {
    const std::lock_guard lock(mutex_);
    if (size >= kHugePage) {
      if (idle_mapped_bytes_ + size > idle_limit_) {
        unmap_idle();
      }
      if (size > idle_limit_) {
        munmap(block, whole_pages(size));
        return;
      }
      idle_mapped_bytes_ += size;
    }
    idle_[size].push_back(block);
  }

 private:
  void unmap_idle() {
    for (auto entry = idle_.lower_bound(kHugePage); entry != idle_.end();
         entry = idle_.erase(entry)) {
      for (std::byte* block : entry->second) {
        munmap(block, whole_pages(entry->first));
      }
    }
    idle_mapped_bytes_ = 0;
  }

  std::mutex mutex_;
  std::map<size_t, std::vector<std::byte*>> idle_;
  size_t idle_mapped_bytes_ = 0;
  const size_t idle_limit_ = available_memory() / 10;
  std::byte* slab_ = nullptr;
  size_t slab_left_ = 0;
};

// Never destroyed, since blocks in other statics may outlive it.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

std::string size_text(size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1 ? fmt::format("{} bytes", bytes) : fmt::format("{:.1f} MiB", mebibytes);
}

bool is_pooled(size_t bytes) { return kPooled && bytes >= kSmallest; }

}  // namespace

void MemoryBudget::reserve(size_t bytes) {
  const size_t before = used_.fetch_add(bytes);
  if (bytes > limit_ || before > limit_ - bytes) {
    used_ -= bytes;
    throw Error(ErrorKind::OutOfMemory,
                "the query needs more than memory_limit ({}): it holds {} and asked for {} more",
                size_text(limit_), size_text(before), size_text(bytes));
  }
  size_t peak = peak_;
  while (peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes)) {
  }
}

Block::Block(size_t bytes, MemoryBudget* budget) : Block() {
  // Delegating makes the destructor run, and return the reservation, if allocation throws.
  if (budget != nullptr) {
    budget->reserve(bytes);
  }
  budget_ = budget;
  size_ = bytes;
  data_ = is_pooled(bytes) ? pool().take(size_class(bytes + kPadding))
                           : static_cast<std::byte*>(::operator new(bytes + kPadding, kAlignment));
}

Block::~Block() {
  if (budget_ != nullptr) {
    budget_->release(size_);
  }
  if (data_ != nullptr && is_pooled(size_)) {
    pool().give(data_, size_class(size_ + kPadding));
  } else {
    ::operator delete(data_, kAlignment);
  }
}

Block Block::zeroed(size_t bytes, MemoryBudget* budget) {
  Block block(bytes, budget);
  std::memset(block.data_, 0, bytes + kPadding);
  return block;
}

size_t available_memory() {
  const auto machine = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  size_t group = 0;
  // The file holds "max" when there is no limit.
  return std::ifstream("/sys/fs/cgroup/memory.max") >> group ? std::min(machine, group) : machine;
}

}  // namespace crosswind
