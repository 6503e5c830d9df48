#include "src/runtime/device/allocator.hpp"

namespace tegula::runtime {
namespace {

/// The runtime's lock guards it. It outlives the program's static destructors, which may make calls.
std::shared_ptr<const Allocator>& current() {
  static auto& allocator = *new std::shared_ptr<const Allocator>;
  return allocator;
}

}  // namespace

std::shared_ptr<const Allocator> process_allocator() { return current(); }
void set_process_allocator(std::shared_ptr<const Allocator> allocator) { current() = std::move(allocator); }

}  // namespace tegula::runtime
