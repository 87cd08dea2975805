#include "expression/frame.h"

#include <algorithm>

#include "core/error.h"
#include "functions/strings.h"

namespace crosswind {
namespace {

// Rows per vector. The surplus takes what SIMD stores write past the end, and keeps vectors from
// lying a multiple of 4 KiB apart, where they would compete for the same cache sets.
size_t padded(size_t capacity) { return (capacity + 63) / 64 * 64 + 64; }

}  // namespace

FrameLayout FrameLayout::separate(const Program& program) {
  FrameLayout layout;
  for (size_t slot = 0; slot < program.slot_count(); ++slot) {
    layout.offsets.push_back(layout.row_bytes);
    layout.row_bytes += width_of(program.physical(static_cast<Slot>(slot)));
  }
  return layout;
}

Frame::Frame(const Program& program, const FrameLayout& layout, size_t capacity, size_t worker,
             MemoryBudget* budget)
    : program_(program),
      capacity_(capacity),
      memory_(padded(capacity) * layout.row_bytes, budget),
      vectors_(program.slot_count()),
      states_{&scratch_text_, &first_failure_},
      scratch_text_(budget) {
  for (size_t index = 0; index < vectors_.size(); ++index) {
    if (layout.offsets[index] == FrameLayout::kUnused) {
      continue;
    }
    vectors_[index] = memory_.data() + layout.offsets[index] * padded(capacity);
    const auto slot = static_cast<Slot>(index);
    if (const void* constant = program.constant_bytes(slot)) {
      with_physical(program.physical(slot), [&]<class T>(T) {
        std::fill_n(vector<T>(slot), capacity, *static_cast<const T*>(constant));
      });
    }
  }
  for (size_t state = states_.size(); state < program.states().size(); ++state) {
    states_.push_back(program.states()[state](worker));
  }
}

Frame::Routine Frame::bind(std::span<const Instruction> instructions, Simd simd) const {
  Routine routine;
  for (const auto& [primitive, operands] : instructions) {
    routine.calls_.emplace_back(primitive->loops[static_cast<size_t>(simd)],
                                routine.operands_.size());
    for (size_t i = 0; i < operands.size(); ++i) {
      const Primitive::Role role = primitive->operands[i].role;
      if (role == Primitive::Role::Immediate) {
        routine.operands_.push_back(const_cast<int64_t*>(&operands[i]));
      } else {
        routine.operands_.push_back(
            (role == Primitive::Role::State ? states_ : vectors_)[operands[i]]);
      }
    }
  }
  return routine;
}

bool Frame::try_run(const Routine& routine, size_t count) const {
  for (const auto& [loop, first_operand] : routine.calls_) {
    loop(&routine.operands_[first_operand], count);
  }
  return !scratch_text_.refused();
}

void Frame::run(const Routine& routine, size_t count) const {
  try_run(routine, count);
  check();
}

void Frame::check() const {
  scratch_text_.check();
  if (first_failure_.message == FirstFailure::kNone) [[likely]] {
    return;
  }
  std::string text(first_failure_.text.data(), first_failure_.text_size);
  if (text.size() == first_failure_.text.size()) {
    text = text.substr(0, strings::bytes_of(text, strings::length(text) - 1)) + "...";
  }
  throw Error(ErrorKind::Data, fmt::runtime(program_.message(first_failure_.message)), text);
}

}  // namespace crosswind
