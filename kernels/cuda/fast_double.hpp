#pragma once

namespace tegula::kernels {

/// Whether a CUDA device has fast tensor cores for double precision. Without them, potrf needs cuSOLVER.
bool has_fast_double(int device);

}  // namespace tegula::kernels
