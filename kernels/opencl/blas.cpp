// Level 3 BLAS from CLBlast's gemm. The rest halves its triangle, down to the kernels of triangles.cl:
// CLBlast's trsm would invert the diagonal blocks, and each of its routines takes seconds to compile.
#include "kernels/core/blas.hpp"

#include <clblast.h>

#include <algorithm>

#include "kernels/opencl/worker.hpp"

namespace tegula::kernels {
namespace {

using opencl::leaf_size;

clblast::Transpose operation_of(Orientation a) {
  if (a.conjugated) return clblast::Transpose::kConjugate;
  return a.transposed ? clblast::Transpose::kYes : clblast::Transpose::kNo;
}

/// The halves of a triangle. The rectangle between them has the rows `inner` and the columns `outer`.
struct Halves {
  Halves(Uplo uplo, Index n) : outer{0, round_up(n / 2, leaf_size)}, inner{outer.end, n} {
    if (uplo == Uplo::upper) std::swap(outer, inner);
  }

  Range outer;
  Range inner;
};

template <Scalar T>
Tile<T> part(Tile<T> a, Range rows, Range cols) {
  return a.block(rows.begin, cols.begin, rows.size(), cols.size());
}

template <Scalar T>
Tile<T> part(Tile<T> a, Range rows) {
  return part(a, rows, {0, a.cols});
}

template <Scalar T>
void solve(OpenCl& worker, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  if (a.rows <= leaf_size)
    return worker.launch<T>("apply_triangle", b.cols, true, uplo == Uplo::lower, diag == Diag::unit, T{1}, a,
                            b);
  const auto [outer, inner] = Halves(uplo, a.rows);
  solve(worker, uplo, diag, part(a, outer, outer), part(b, outer));
  gemm(worker, T{-1}, part(a, inner, outer), part(b, outer), T{1}, part(b, inner));
  solve(worker, uplo, diag, part(a, inner, inner), part(b, inner));
}

template <Scalar T>
void multiply(OpenCl& worker, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b) {
  if (a.rows <= leaf_size)
    return worker.launch<T>("apply_triangle", b.cols, false, uplo == Uplo::lower, diag == Diag::unit, alpha,
                            a, b);
  const auto [outer, inner] = Halves(uplo, a.rows);
  multiply(worker, uplo, diag, alpha, part(a, inner, inner), part(b, inner));
  gemm(worker, alpha, part(a, inner, outer), part(b, outer), T{1}, part(b, inner));
  multiply(worker, uplo, diag, alpha, part(a, outer, outer), part(b, outer));
}

/// C = alpha A Bᴴ + beta C in a triangle, whose diagonal keeps only its real part.
template <Scalar T>
void update(OpenCl& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c) {
  if (c.rows <= 2 * leaf_size) {
    const Mask triangle{.part = part_of(uplo), .real_diagonal = true};
    return worker.launch<T>("masked_product", c.rows * c.cols, triangle, alpha, a, adjoint(b), beta, c);
  }
  const auto [outer, inner] = Halves(uplo, c.rows);
  gemm(worker, alpha, part(a, inner), adjoint(part(b, outer)), T{beta}, part(c, inner, outer));
  for (const Range half : {outer, inner})
    update(worker, uplo, alpha, part(a, half), part(b, half), beta, part(c, half, half));
}

/// False, with nothing done, if there is no room for CLBlast's workspace.
template <Scalar T>
bool try_gemm(OpenCl& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  const auto buffer = [](Tile<T> x) { return opencl::locate(x.data).buffer; };
  const auto offset = [](Tile<T> x) { return opencl::locate(x.data).offset / sizeof(T); };
  const auto check = [](clblast::StatusCode status) {
    opencl::check(static_cast<cl_int>(status), "running CLBlast's gemm");
  };
  constexpr clblast::Layout layout = clblast::Layout::kColMajor;
  const clblast::Transpose op_a = operation_of(a.orientation);
  const clblast::Transpose op_b = operation_of(b.orientation);
  cl_command_queue queue = worker.queue();
  std::size_t bytes = 0;
  check(clblast::GemmTempBufferSize<T>(layout, op_a, op_b, c.rows, c.cols, a.cols, offset(a), a.ld, offset(b),
                                       b.ld, offset(c), c.ld, &queue, bytes));
  cl_mem workspace = bytes == 0 ? nullptr : worker.blas_workspace(static_cast<Index>(bytes));
  if (bytes > 0 && workspace == nullptr) return false;
  check(clblast::Gemm<T>(layout, op_a, op_b, c.rows, c.cols, a.cols, alpha, buffer(a), offset(a), a.ld,
                         buffer(b), offset(b), b.ld, beta, buffer(c), offset(c), c.ld, &queue, nullptr,
                         workspace));
  return true;
}

}  // namespace

template <Scalar T>
void blas_gemm(OpenCl& worker, T alpha, Tile<T> a, Tile<T> b, T beta, Tile<T> c) {
  if (c.rows == 0 || c.cols == 0) return;
  if (a.cols == 0) return beta == T{0} ? fill(worker, {}, beta, beta, c) : copy(worker, {}, beta, c, c);
  if (try_gemm(worker, alpha, a, b, beta, c)) return;

  // Halves the longest side. Small products need no workspace.
  const Index longest = std::max({c.rows, c.cols, a.cols});
  if (longest == 1) opencl::check(CL_MEM_OBJECT_ALLOCATION_FAILURE, "running CLBlast's gemm");
  for (const Range half : {Range{0, longest / 2}, Range{longest / 2, longest}}) {
    const Range i = longest == c.rows ? half : Range{0, c.rows};
    const Range j = longest != c.rows && longest == c.cols ? half : Range{0, c.cols};
    const Range k = longest != c.rows && longest != c.cols ? half : Range{0, a.cols};
    blas_gemm(worker, alpha, part(a, i, k), part(b, k, j), k.begin == 0 ? beta : T{1}, part(c, i, j));
  }
}

template <Scalar T>
void blas_herk(OpenCl& worker, Uplo uplo, Real<T> alpha, Tile<T> a, Real<T> beta, Tile<T> c) {
  update(worker, uplo, T{alpha}, a, a, beta, c);
}

template <Scalar T>
void blas_her2k(OpenCl& worker, Uplo uplo, T alpha, Tile<T> a, Tile<T> b, Real<T> beta, Tile<T> c) {
  update(worker, uplo, alpha, a, b, beta, c);
  update(worker, uplo, conjugate(alpha), b, a, Real<T>{1}, c);
}

template <Scalar T>
void blas_trsm(OpenCl& worker, Side side, Uplo uplo, Diag diag, Tile<T> a, Tile<T> b) {
  side == Side::left ? solve(worker, uplo, diag, a, b)
                     : solve(worker, opposite(uplo), diag, transposed(a), transposed(b));
}

template <Scalar T>
void blas_trmm(OpenCl& worker, Side side, Uplo uplo, Diag diag, T alpha, Tile<T> a, Tile<T> b) {
  side == Side::left ? multiply(worker, uplo, diag, alpha, a, b)
                     : multiply(worker, opposite(uplo), diag, alpha, transposed(a), transposed(b));
}

void release_blas_programs() { clblast::ClearCache(); }

#define INSTANTIATE(T)                                                            \
  template void blas_gemm(OpenCl&, T, Tile<T>, Tile<T>, T, Tile<T>);              \
  template void blas_herk(OpenCl&, Uplo, Real<T>, Tile<T>, Real<T>, Tile<T>);     \
  template void blas_her2k(OpenCl&, Uplo, T, Tile<T>, Tile<T>, Real<T>, Tile<T>); \
  template void blas_trsm(OpenCl&, Side, Uplo, Diag, Tile<T>, Tile<T>);           \
  template void blas_trmm(OpenCl&, Side, Uplo, Diag, T, Tile<T>, Tile<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
