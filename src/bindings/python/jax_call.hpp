// One call of a handler by XLA: its arrays, its attributes, and on a GPU its stream and its memory.
//
// Only XLA's C interface is used, and of that only what version 0.1 has. So the extension may be built with
// any jaxlib's header, and serves any other.
#pragma once

#include <xla/ffi/api/c_api.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <unordered_map>

#include "tegula/stack.hpp"
#include "tegula/stream.hpp"

namespace tegula::python {

/// An array of XLA's. Its last dimensions are those of a column-major member, and the others count members.
/// JAX may have no 64-bit integers, so a vector of Index has one more dimension, for its two halves.
class XlaArray {
 public:
  explicit XlaArray(const XLA_FFI_Buffer& buffer) : buffer_(&buffer) {}

  XLA_FFI_DataType type() const { return buffer_->dtype; }
  const void* data() const { return buffer_->data; }
  bool is_empty() const;

  template <class T>
  StackView<T> matrices() const {
    return {MatrixView<T>(static_cast<T*>(buffer_->data), size_from_end(2), size_from_end(1)), count(2)};
  }

  template <class T>
  StackView<T> vectors() const {
    constexpr Index rank = std::same_as<std::remove_const_t<T>, Index> ? 2 : 1;
    return StackView<T>::vectors(static_cast<T*>(buffer_->data), size_from_end(rank), count(rank));
  }

  /// One Index for each member.
  std::span<Index> statuses() const;

 private:
  Index size_from_end(Index position) const;
  Index count(Index member_rank) const;

  const XLA_FFI_Buffer* buffer_;
};

class XlaCall {
 public:
  explicit XlaCall(const XLA_FFI_CallFrame& frame) : frame_(frame) {}
  XlaCall(const XlaCall&) = delete;
  XlaCall& operator=(const XlaCall&) = delete;
  ~XlaCall() = default;

  XlaArray argument(Index number) const;
  XlaArray result(Index number) const;
  Index result_count() const { return frame_.rets.size; }

  /// The result that XLA has placed over this argument, after a copy if it needs that again.
  XlaArray in_place(Index argument_number, Index result_number) const;

  Index integer(std::string_view name) const;

  /// These two are for a GPU. The allocator must not outlive the call.
  Stream stream() const;
  Allocator allocator();

 private:
  void* allocate(std::size_t bytes);
  void release(void* block, std::size_t bytes) noexcept;
  /// Frees the error, if there is one.
  bool succeeded(XLA_FFI_Error* error) const noexcept;

  const XLA_FFI_CallFrame& frame_;
  std::unordered_map<void*, void*> unaligned_;  ///< for each block that is out, what XLA gave
};

/// Runs body(call) if XLA asks for that, and turns what it throws into XLA's error.
XLA_FFI_Error* answer(XLA_FFI_CallFrame* frame, void (*body)(XlaCall&)) noexcept;

}  // namespace tegula::python
