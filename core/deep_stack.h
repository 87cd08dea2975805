// A stack that is deep enough for any statement within the limits, whatever the calling thread has.
//
// Every stage recurses over syntax trees or plans. The work stays on the calling thread, which only
// changes stacks. Each thread keeps its own deep one, which takes memory only as far as it is used.
#pragma once

#include <functional>
#include <optional>

namespace crosswind {

// Both pass on what `work` throws, and just call it if they are on the right stack already.
void run_on_deep_stack(const std::function<void()>& work);
// For calls back into the program, which may check where its stack is, as Python does.
void run_on_own_stack(const std::function<void()>& work);

template <class Work>
auto on_deep_stack(Work&& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    run_on_deep_stack(work);
  } else {
    std::optional<decltype(work())> result;
    run_on_deep_stack([&] { result.emplace(work()); });
    return std::move(*result);
  }
}

}  // namespace crosswind
