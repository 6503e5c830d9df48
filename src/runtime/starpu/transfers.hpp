// The copies of tiles that StarPU asks for: which part of a tile travels, and by which way.
#pragma once

#include <starpu.h>

namespace tegula::runtime {

/// Their interfaces are replicas.
const starpu_data_copy_methods& copy_methods();

}  // namespace tegula::runtime
