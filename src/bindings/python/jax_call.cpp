#include "src/bindings/python/jax_call.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdio>
#include <functional>
#include <memory>
#include <new>
#include <numeric>
#include <string>

#include "tegula/errors.hpp"

namespace tegula::python {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t alignment_of_xla = 16;  // it refuses a request for more

void require(bool condition, std::string_view problem) {
  if (!condition) throw InvalidArgument("the handler for JAX", "frame", std::string(problem));
}

/// XLA's threads flush subnormal numbers to zero. The routines count on those, and the workers that a first
/// call starts would inherit the mode for good.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

/// XLA asks this when a handler is registered. Without traits, it keeps the handler out of command buffers.
bool describe(const XLA_FFI_CallFrame& frame) {
  if (frame.extension_start == nullptr || frame.extension_start->type != XLA_FFI_Extension_Metadata)
    return false;
  XLA_FFI_Metadata& metadata =
      *reinterpret_cast<XLA_FFI_Metadata_Extension*>(frame.extension_start)->metadata;
  metadata.api_version = {XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, 0, 1};
  metadata.traits = 0;
  return true;
}

/// The message names the class that a call outside a trace then raises.
XLA_FFI_Error* error_of(const XLA_FFI_CallFrame& frame, XLA_FFI_Error_Code code, const char* python_class,
                        const char* what) {
  std::array<char, 2048> message{};  // the heap may be full
  static_cast<void>(std::snprintf(message.data(), message.size(), "%s in Tegula: %s", python_class, what));
  XLA_FFI_Error_Create_Args request{XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, message.data(), code};
  return frame.api->XLA_FFI_Error_Create(&request);
}

}  // namespace

std::span<Index> XlaArray::statuses() const {
  return {static_cast<Index*>(buffer_->data), static_cast<std::size_t>(count(1))};
}

bool XlaArray::is_empty() const { return count(0) == 0; }

Index XlaArray::size_from_end(Index position) const {
  require(position <= buffer_->rank, "has an array with too few dimensions");
  return buffer_->dims[buffer_->rank - position];
}

Index XlaArray::count(Index member_rank) const {
  const Index leading = std::max<Index>(buffer_->rank - member_rank, 0);
  return std::accumulate(buffer_->dims, buffer_->dims + leading, Index{1}, std::multiplies<>());
}

XlaArray XlaCall::argument(Index number) const {
  require(number < frame_.args.size, "has too few arguments");
  return XlaArray(*static_cast<const XLA_FFI_Buffer*>(frame_.args.args[number]));
}

XlaArray XlaCall::result(Index number) const {
  require(number < frame_.rets.size, "has too few results");
  return XlaArray(*static_cast<const XLA_FFI_Buffer*>(frame_.rets.rets[number]));
}

XlaArray XlaCall::in_place(Index argument_number, Index result_number) const {
  const XlaArray both = result(result_number);
  require(both.data() == argument(argument_number).data(),
          "has a result that is not in its argument's place");
  return both;
}

Index XlaCall::integer(std::string_view name) const {
  const XLA_FFI_Attrs& attributes = frame_.attrs;
  for (Index i = 0; i < attributes.size; ++i) {
    if (name != std::string_view(attributes.names[i]->ptr, attributes.names[i]->len)) continue;
    const auto* const scalar = static_cast<const XLA_FFI_Scalar*>(attributes.attrs[i]);
    if (attributes.types[i] == XLA_FFI_AttrType_SCALAR && scalar->dtype == XLA_FFI_DataType_S64)
      return *static_cast<const Index*>(scalar->value);
  }
  throw InvalidArgument("the handler for JAX", std::string(name), "is missing, or no 64-bit integer");
}

Stream XlaCall::stream() const {
  XLA_FFI_Stream_Get_Args request{XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr, frame_.ctx, nullptr};
  if (!succeeded(frame_.api->XLA_FFI_Stream_Get(&request)))
    throw DeviceError("XLA has no stream for the call");
  return static_cast<Stream>(request.stream);
}

// XLA takes from the pool of the call's device, which it uses in the order of the call's stream.
Allocator XlaCall::allocator() {
  return {[this](std::size_t bytes, int, Stream) { return allocate(bytes); },
          [this](void* block, std::size_t bytes, int, Stream) { release(block, bytes); }};
}

void* XlaCall::allocate(std::size_t bytes) {
  std::size_t room = bytes + alignment;
  XLA_FFI_DeviceMemory_Allocate_Args request{
      XLA_FFI_DeviceMemory_Allocate_Args_STRUCT_SIZE, nullptr, frame_.ctx, room, alignment_of_xla, nullptr};
  if (!succeeded(frame_.api->XLA_FFI_DeviceMemory_Allocate(&request))) return nullptr;
  void* block = request.data;
  std::align(alignment, bytes, block, room);
  unaligned_[block] = request.data;
  return block;
}

void XlaCall::release(void* block, std::size_t bytes) noexcept {
  const auto found = unaligned_.extract(block);
  if (found.empty()) return;
  XLA_FFI_DeviceMemory_Free_Args request{XLA_FFI_DeviceMemory_Free_Args_STRUCT_SIZE, nullptr, frame_.ctx,
                                         bytes + alignment, found.mapped()};
  succeeded(frame_.api->XLA_FFI_DeviceMemory_Free(&request));
}

bool XlaCall::succeeded(XLA_FFI_Error* error) const noexcept {
  if (error == nullptr) return true;
  XLA_FFI_Error_Destroy_Args request{XLA_FFI_Error_Destroy_Args_STRUCT_SIZE, nullptr, error};
  frame_.api->XLA_FFI_Error_Destroy(&request);
  return false;
}

XLA_FFI_Error* answer(XLA_FFI_CallFrame* frame, void (*body)(XlaCall&)) noexcept {
  if (describe(*frame)) return nullptr;
  try {
    const DefaultArithmetic arithmetic;
    XlaCall call(*frame);
    body(call);
    return nullptr;
  } catch (const InvalidArgument& error) {
    return error_of(*frame, XLA_FFI_Error_Code_INVALID_ARGUMENT, "ValueError", error.what());
  } catch (const OutOfMemory& error) {
    return error_of(*frame, XLA_FFI_Error_Code_RESOURCE_EXHAUSTED, "OutOfMemory", error.what());
  } catch (const std::bad_alloc&) {
    return error_of(*frame, XLA_FFI_Error_Code_RESOURCE_EXHAUSTED, "OutOfMemory",
                    "out of memory on the host");
  } catch (const DeviceError& error) {
    return error_of(*frame, XLA_FFI_Error_Code_INTERNAL, "DeviceError", error.what());
  } catch (const std::exception& error) {
    return error_of(*frame, XLA_FFI_Error_Code_INTERNAL, "RuntimeError", error.what());
  } catch (...) {
    return error_of(*frame, XLA_FFI_Error_Code_UNKNOWN, "RuntimeError", "an unknown exception");
  }
}

}  // namespace tegula::python
