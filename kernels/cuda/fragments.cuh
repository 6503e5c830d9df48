// A warp's product of a 16 × 8 piece of a transposed matrix with an 8 × 8 operand in shared memory. Lane 4g +
// t has the entries t and t + 4 of the piece's rows g and g + 8. Doubles go through the tensor cores, and
// floats through plain multiply-adds, since the tensor cores would round them.
#pragma once

#include "kernels/cuda/reflector.cuh"

namespace tegula::kernels {

template <class R>
using Piece = R[2][2];

template <class R>
struct Multiplier;

template <>
struct Multiplier<double> {
  /// The 16 × 8 product.
  using Sums = double[2][2];

  /// Where the operand of project() keeps its entry (row, reflector).
  static constexpr int projecting_slot(int row, int reflector) { return slot(row, reflector); }
  /// The same for expand().
  static constexpr int expanding_slot(int row, int reflector) { return slot(reflector, row); }

  /// sums += piece operand
  __device__ static void project(Sums& sums, const Piece<double>& piece, const double* operand) {
    multiply(sums, piece, operand);
  }
  __device__ static void finish(Sums& /*sums*/) {}
  /// piece += sums operandᵀ
  __device__ static void expand(Piece<double>& piece, const Sums& sums, const double* operand) {
    multiply(piece, sums, operand);
  }

 private:
  /// The instruction gives a lane the columns 2t and 2t + 1. They are taken to stand for t and t + 4, so that
  /// a result serves as the next input as it is.
  static constexpr int slot(int inner, int outer) {
    return 2 * (4 * (2 * (outer % 4) + outer / 4) + inner % 4) + inner / 4;
  }

  __device__ static void multiply(Piece<double>& c, const Piece<double>& a, const double* operand) {
    const double2 b = reinterpret_cast<const double2*>(operand)[threadIdx.x % warp_size];
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, "
        "%1, %2, %3};"
        : "+d"(c[0][0]), "+d"(c[0][1]), "+d"(c[1][0]), "+d"(c[1][1])
        : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b.x), "d"(b.y));
#else
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(c[i % 2][0]), "+d"(c[i % 2][1])
          : "d"(a[i % 2][i / 2]), "d"(i < 2 ? b.x : b.y));
    }
#endif
  }
};

template <>
struct Multiplier<float> {
  /// A lane's share of both rows, and after finish() both rows whole.
  using Sums = float[2][8];

  static constexpr int projecting_slot(int row, int reflector) {
    return 4 * (4 * (2 * (row / 4) + reflector / 4) + row % 4) + reflector % 4;
  }
  static constexpr int expanding_slot(int row, int reflector) { return projecting_slot(row, reflector); }

  __device__ static void project(Sums& sums, const Piece<float>& piece, const float* operand) {
    for_each_product(operand, [&](int half, int row, int reflector, float x) {
      sums[half][reflector] += piece[half][row] * x;
    });
  }

  __device__ static void finish(Sums& sums) {
#pragma unroll
    for (int i = 0; i < 16; ++i) sums[i / 8][i % 8] = warp_sum<4>(sums[i / 8][i % 8]);
  }

  __device__ static void expand(Piece<float>& piece, const Sums& sums, const float* operand) {
    for_each_product(operand, [&](int half, int row, int reflector, float x) {
      piece[half][row] += sums[half][reflector] * x;
    });
  }

 private:
  template <class Visit>
  __device__ static void for_each_product(const float* operand, Visit visit) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float4 four = reinterpret_cast<const float4*>(operand)[4 * i + threadIdx.x % 4];
      const float x[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int j = 0; j < 8; ++j) visit(j % 2, i / 2, 4 * (i % 2) + j / 2, x[j / 2]);
    }
  }
};

}  // namespace tegula::kernels
