// For code that is compiled both for cores and for GPUs.
#pragma once

/// Marks a function that both call.
#ifdef __CUDACC__
#define TEGULA_ANYWHERE __host__ __device__
#else
#define TEGULA_ANYWHERE
#endif

/// Unrolls the next loop on a GPU, so that the loads of several iterations overlap.
#ifdef __CUDA_ARCH__
#define TEGULA_PRAGMA(text) _Pragma(#text)
#define TEGULA_UNROLL(count) TEGULA_PRAGMA(unroll count)
#else
#define TEGULA_UNROLL(count)
#endif
