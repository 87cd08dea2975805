#include "core/deep_stack.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace crosswind {
namespace {

size_t count_down(size_t levels) {
  volatile char frame[1024] = {1};
  return levels == 0 ? 0 : count_down(levels - 1) + frame[0];
}

TEST(DeepStack, HoldsMoreThanAThreadsOwn) {
  EXPECT_EQ(on_deep_stack([] { return count_down(30'000); }), 30'000);
}

TEST(DeepStack, CallsAndErrorsCrossInBothDirections) {
  const auto there_and_back = [] {
    run_on_own_stack([] { run_on_deep_stack([] { throw std::range_error("inner"); }); });
  };
  EXPECT_THROW(run_on_deep_stack(there_and_back), std::range_error);
  EXPECT_EQ(on_deep_stack([] { return on_deep_stack([] { return 7; }); }), 7);
}

}  // namespace
}  // namespace crosswind
