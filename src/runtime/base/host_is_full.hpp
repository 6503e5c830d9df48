// What the public routines throw in place of std::bad_alloc.
#pragma once

#include <new>

#include "tegula/errors.hpp"

namespace tegula::runtime {

/// The standard library does not tell how many bytes it wanted.
inline OutOfMemory host_is_full() { return {0, {}, "the call's bookkeeping"}; }

}  // namespace tegula::runtime
