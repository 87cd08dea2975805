// Hands a stream to Python by the Arrow PyCapsule protocol.
#pragma once

#include <arrow/c/abi.h>
#include <nanobind/nanobind.h>

#include <memory>

namespace crosswind {

// `fill` is given the stream to export into.
template <class Fill>
nanobind::capsule stream_capsule(const Fill& fill) {
  auto stream = std::make_unique<ArrowArrayStream>();
  fill(stream.get());
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
            if (owned->release != nullptr) {  // Null if a consumer has taken the stream over.
              owned->release(owned.get());
            }
          }};
}

}  // namespace crosswind
