#include "storage/chunk_cache.h"

namespace crosswind {

std::shared_ptr<const CachedSection> ChunkCache::pin(Slot& slot,
                                                     const std::function<CachedSection()>& load) {
  const std::lock_guard slot_lock(slot.mutex_);
  if (slot.section_ != nullptr) {
    slot.used_lately_ = true;
    return slot.section_;
  }
  auto section = std::make_shared<const CachedSection>(load());
  const std::lock_guard lock(mutex_);
  bytes_ += section->bytes.size();
  evict_surplus();
  slot.place_ = filled_.insert(filled_.end(), &slot);
  slot.section_ = section;
  return section;
}

void ChunkCache::forget(std::span<Slot> slots) {
  const std::lock_guard lock(mutex_);
  for (Slot& slot : slots) {
    if (slot.section_ != nullptr) {
      clear(slot);
    }
  }
}

// Two turns of the hand reach everything that can go.
void ChunkCache::evict_surplus() {
  for (size_t steps = 2 * filled_.size(); steps > 0 && bytes_ > capacity_ && !filled_.empty();
       --steps) {
    Slot& slot = *filled_.front();
    const std::unique_lock slot_lock(slot.mutex_, std::try_to_lock);
    if (slot_lock && slot.section_.use_count() == 1 && !std::exchange(slot.used_lately_, false)) {
      clear(slot);
    } else {
      filled_.splice(filled_.end(), filled_, slot.place_);
    }
  }
}

void ChunkCache::clear(Slot& slot) {
  bytes_ -= slot.section_->bytes.size();
  filled_.erase(slot.place_);
  slot.section_.reset();
}

}  // namespace crosswind
