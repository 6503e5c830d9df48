// The allocator of GPU memory that the program has set for the whole process.
#pragma once

#include <memory>

#include "tegula/allocator.hpp"

namespace tegula::runtime {

/// Null if there is none.
std::shared_ptr<const Allocator> process_allocator();
/// No Gpu may exist meanwhile.
void set_process_allocator(std::shared_ptr<const Allocator> allocator);

}  // namespace tegula::runtime
