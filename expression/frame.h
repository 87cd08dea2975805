// One thread's vectors and states for a Program, and the vectorized way to run its instructions.
#pragma once

#include <span>
#include <vector>

#include "expression/program.h"
#include "functions/operator_primitives.h"

namespace crosswind {

// Where each slot's vector lies, in bytes per row. Slots that are never live together may share.
struct FrameLayout {
  static constexpr uint32_t kUnused = UINT32_MAX;

  // A vector for every slot.
  static FrameLayout separate(const Program& program);

  std::vector<uint32_t> offsets;
  uint32_t row_bytes = 0;
};

class Frame {
 public:
  // Instructions with their operands resolved to this frame.
  class Routine {
    friend class Frame;
    std::vector<std::pair<Primitive::Loop, size_t>> calls_;
    std::vector<void*> operands_;
  };

  Frame(const Program& program, const FrameLayout& layout, size_t capacity, size_t worker = 0,
        MemoryBudget* budget = nullptr);
  Frame(const Frame&) = delete;

  size_t capacity() const { return capacity_; }
  template <class T = void>
  T* vector(Slot slot) const {
    return static_cast<T*>(vectors_[static_cast<size_t>(slot)]);
  }
  // By slot and by state, for compiled code.
  void* const* vectors() const { return vectors_.data(); }
  void* const* states() const { return states_.data(); }

  // The instructions must outlive the routine.
  Routine bind(std::span<const Instruction> instructions, Simd simd) const;
  // Throws as check() does.
  void run(const Routine& routine, size_t count) const;
  // For a program that raises nothing. False if its scratch text outgrew the budget.
  bool try_run(const Routine& routine, size_t count) const;
  // Throws the failure that an instruction raised, if one did.
  void check() const;
  StringArena& scratch_text() { return scratch_text_; }

 private:
  const Program& program_;
  size_t capacity_;
  Block memory_;
  std::vector<void*> vectors_;
  std::vector<void*> states_;
  StringArena scratch_text_;
  FirstFailure first_failure_;
};

}  // namespace crosswind
