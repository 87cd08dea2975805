// A primitive is the unit of work that all executors share: one inline, non-throwing C++ body that
// handles one row. Vectorized executors call a loop over it; the JIT inlines its bitcode.
//
// The body's signature says how each operand arrives:
//
//   int64_t value      one per row, from a slot (any physical type, or an Address)
//   bool& failed       one per row, to a slot: the row's result is an error, and is zero
//   Immediate offset   one number, known when the pipeline is built
//   const Table& t     a state that the body only reads
//   Cursor& cursor     a state that it changes, which therefore belongs to one thread
//
// and its result, if any, is a last operand. Bodies never see NULL: validity is a slot of its own.
#pragma once

#include <array>
#include <span>
#include <typeinfo>

#include "core/simd.h"
#include "core/type.h"

namespace crosswind {

// Of a materialized row. It travels as an Int64.
using Address = std::byte*;

struct Immediate {
  int64_t value;
};

struct Primitive {
  enum class Role : uint8_t { Input, Output, Immediate, State };

  struct Operand {
    Role role;
    Physical physical;     // Of an input or output.
    uint32_t state_bytes;  // Of a state.
    uint32_t state_alignment;
  };

  // operands[i] points to a vector, to an Immediate or to a state. Outputs overlap nothing.
  using Loop = void (*)(void* const* operands, size_t count);

  std::array<Loop, kSimdLevels> loops;
  std::span<const Operand> operands;
  // It must run once per row, even if nothing reads its result.
  bool has_effect;
  // Names the body in the bitcode.
  const std::type_info* identity;
};

}  // namespace crosswind
