// nvcc's code registers each file's kernels with the CUDA runtime in a static constructor, which would load
// the runtime into every process. So those calls are only noted, and made once it is loaded.
#pragma once

namespace tegula::imports {

/// Makes the noted calls, once. False if there was no memory to note them.
bool register_kernels(void* cudart);

}  // namespace tegula::imports
