#include "core/simd.h"

#include <hwy/targets.h>

namespace crosswind {
namespace {

std::vector<std::string> supported_levels() {
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) {
    return {"avx512", "avx2", "portable"};
  }
  if ((targets & HWY_AVX2) != 0) {
    return {"avx2", "portable"};
  }
  return {"portable"};
}

}  // namespace

const Setting kSimd = Setting::choice(
    "simd", supported_levels(),
    "The instruction set of the kernels and of compiled code: avx512, avx2 or portable, as far as "
    "the CPU has them.");

Simd simd_of(const Settings& settings) {
  return static_cast<Simd>(std::ssize(kSimd.choices) - 1 - settings.number(kSimd));
}

}  // namespace crosswind
