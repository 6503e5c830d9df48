// Lets clang-tidy read a .cu file as host C++, since it cannot parse the toolkit's headers as CUDA. Only
// scripts/lint includes this. A kernel that uses another built-in needs its declaration here.
#pragma once
#pragma clang system_header

#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <math.h>

#undef __noinline__
#define __noinline__
#undef __shared__
#define __shared__
#undef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__

namespace cooperative_groups {
struct grid_group {
  void sync() const;
};
grid_group this_grid();
}  // namespace cooperative_groups

void __syncthreads();
int __syncthreads_and(int predicate);
void __syncwarp(unsigned mask = ~0U);
void __threadfence();
int __all_sync(unsigned mask, int predicate);
int __any_sync(unsigned mask, int predicate);
unsigned __ballot_sync(unsigned mask, int predicate);
int __popc(unsigned bits);
unsigned __float_as_uint(float value);
float __uint_as_float(unsigned bits);
float __fdividef(float a, float b);
unsigned __isShared(const void* address);
int __double2hiint(double value);
int __ffs(int bits);
int __clz(int bits);
float rsqrtf(float x);
long long __double_as_longlong(double value);
size_t __cvta_generic_to_shared(const void* address);

template <class T>
T min(T a, T b);
template <class T>
T max(T a, T b);
template <class T>
T __ldcg(const T* address);
template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = 32);
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32);
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = 32);
template <class T>
T __reduce_min_sync(unsigned mask, T value);
template <class T>
T __reduce_max_sync(unsigned mask, T value);
template <class T>
T atomicAdd(T* address, T value);
template <class T>
T atomicMin(T* address, T value);
template <class T>
T atomicMax(T* address, T value);
