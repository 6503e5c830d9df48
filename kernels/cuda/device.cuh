// What our CUDA kernels share: scalars and matrices as device code sees them, and launching.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <type_traits>

#include "kernels/cuda/worker.hpp"

namespace tegula::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

/// T in device code.
template <Scalar T>
using Number = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;

template <Scalar T>
Number<T> number(T x) {
  return std::bit_cast<Number<T>>(x);
}

template <std::floating_point R>
__device__ R real_part(R x) {
  return x;
}
template <std::floating_point R>
__device__ R abs1(R x) {
  return fabs(x);
}
template <std::floating_point R>
__device__ R conjugate_if(bool /*flip*/, R x) {
  return x;
}
/// c - a b
template <std::floating_point R>
__device__ R subtract_product(R c, R a, R b) {
  return fma(-a, b, c);
}

template <class R>
__device__ R real_part(Complex<R> x) {
  return x.re;
}
template <class R>
__device__ R abs1(Complex<R> x) {
  return fabs(x.re) + fabs(x.im);
}
template <class R>
__device__ Complex<R> conjugate_if(bool flip, Complex<R> x) {
  return {x.re, flip ? -x.im : x.im};
}
template <class R>
__device__ Complex<R> subtract_product(Complex<R> c, Complex<R> a, Complex<R> b) {
  return {fma(a.im, b.im, fma(-a.re, b.re, c.re)), fma(-a.im, b.re, fma(-a.re, b.im, c.im))};
}
template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Both are scaled by the divisor's larger part first, so that its square stays in range.
template <class R>
__device__ Complex<R> operator/(Complex<R> a, Complex<R> b) {
  const R scale = fmax(fabs(b.re), fabs(b.im));
  const Complex<R> unit{b.re / scale, -b.im / scale};
  const R inverse = 1 / (unit.re * unit.re + unit.im * unit.im);
  return Complex<R>{a.re / scale, a.im / scale} * Complex<R>{unit.re * inverse, unit.im * inverse};
}

/// Both parts are spelled out: nvcc 13.0 leaves an omitted one unset in a conditional expression.
template <class N>
__device__ N from_real(decltype(real_part(N{})) x) {
  if constexpr (std::floating_point<N>) {
    return x;
  } else {
    return {x, 0};
  }
}

/// For the rare paths, whose code should stay short.
template <class N>
__device__ __noinline__ N quotient(N a, N b) {
  return a / b;
}

/// Applies an operation on real numbers to each part.
template <class N, class Operation>
__device__ N by_parts(N x, Operation operation) {
  if constexpr (std::floating_point<N>) {
    return operation(x);
  } else {
    return {operation(x.re), operation(x.im)};
  }
}

template <class N>
__device__ N from_lane(N x, int lane) {
  return by_parts(x, [&](auto part) { return __shfl_sync(all_lanes, part, lane); });
}

/// Starts a copy to shared memory, of zeros unless the source `exists`.
template <int bytes>
__device__ void start_copy(void* target, const void* source, bool exists = true) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(address), "l"(source) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                 :
                 : "r"(address), "l"(source), "n"(bytes), "r"(exists ? bytes : 0)
                 : "memory");
  }
}

/// The shared memory that the launch asks for.
template <class Contents>
__device__ Contents& dynamic_shared() {
  extern __shared__ uint4 dynamic_memory[];
  return *reinterpret_cast<Contents*>(dynamic_memory);
}

/// A tile in device code. Strides may be negative; conjugation is up to the kernel.
template <class N>
struct Strided {
  N* data;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;

  constexpr N& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }
};

template <Scalar T>
Strided<Number<T>> strided(Tile<T> a) {
  return {reinterpret_cast<Number<T>*>(a.data), a.rows, a.cols, a.row_stride(), a.col_stride()};
}

/// A number of blocks for `count` items, within what any dimension of a grid allows. Kernels that use
/// it stride over the rest.
inline unsigned blocks_for(Index count, Index per_block) {
  return static_cast<unsigned>(std::min<Index>(ceil_div(count, per_block), 65535));
}

template <class... Parameters>
void launch(Cuda& worker, Grid grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
  worker.launch(grid, reinterpret_cast<const void*>(kernel), addresses.data());
}

/// A grid of 32 × 8 threads a block for for_each_entry.
inline Grid entry_grid(Index rows, Index cols) {
  return {{blocks_for(rows, 4 * warp_size), blocks_for(cols, 8)}, {warp_size, 8}};
}

template <class Visit>
__device__ void for_each_entry(Index rows, Index cols, Visit visit) {
  for (Index j = Index{blockIdx.y} * blockDim.y + threadIdx.y; j < cols; j += Index{gridDim.y} * blockDim.y) {
    for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < rows;
         i += Index{gridDim.x} * blockDim.x) {
      visit(i, j);
    }
  }
}

/// The first index below `count` that passes the test, or `count`. The whole block calls it, once.
template <class Test>
__device__ Index first_where(Index count, Test test) {
  __shared__ long long first;
  if (threadIdx.x == 0) first = count;
  __syncthreads();
  for (Index i = threadIdx.x; i < count; i += blockDim.x) {
    if (test(i)) atomicMin(&first, static_cast<long long>(i));
  }
  __syncthreads();
  return first;
}

}  // namespace tegula::kernels
