#include "tegula/blas.hpp"

#include "src/algorithms/algorithms.hpp"
#include "src/drivers/tier.hpp"

namespace tegula {
namespace {

/// A product with the matrix on the right is the transpose of one with its transpose on the left.
template <Scalar T>
Block<T> on_left(Side side, Block<T> a) {
  return side == Side::left ? a : transposed(a);
}

template <Scalar T>
void require_fits(const Call& call, Side side, Block<T> a, Block<T> b) {
  call.require_legal("side", side);
  call.require_square("a", a);
  call.require_size("b", b, side == Side::left ? a.rows() : b.rows(),
                    side == Side::left ? b.cols() : a.rows());
}

template <Scalar T>
void require_hermitian_update(const Call& call, Uplo uplo, Op op, Block<T> a, Block<T> c) {
  call.require_legal("uplo", uplo);
  call.require_legal("op", op);
  if (is_complex<T> && op == Op::transpose)
    call.refuse("op", "must be Op::none or Op::adjoint for complex matrices");
  call.require_square("c", c);
  call.require_size("c", c, a.rows(), a.rows());
}

/// trsm and trmm, which differ only in their algorithm and its schedule.
template <Scalar T>
void triangular(const char* routine, decltype(algorithms::trsm<T>) algorithm, Side side, Uplo uplo, Op op,
                Diag diag, T alpha, In<T> a, Out<T> b) {
  drive<T>(routine, [&](Call& call) {
    call.require_legal("uplo", uplo);
    call.require_legal("op", op);
    call.require_legal("diag", diag);
    const Block<T> triangle = call.input("a", a);
    const Block<T> x = call.output("b", b);
    require_fits(call, side, triangle, x);
    const bool mirrored = (op != Op::none) != (side == Side::right);
    const runtime::Schedule schedule =
        algorithm == algorithms::trsm<T> ? schedule_solve(call.facts(), x, triangle, on_left(side, x).cols())
                                         : schedule_tiles(call.facts(), {x});
    algorithm(call.begin(schedule), mirrored ? opposite(uplo) : uplo, diag, alpha,
              on_left(side, with_op(op, triangle)), on_left(side, x));
    call.end();
  });
}

}  // namespace

#pragma GCC visibility push(default)

template <Scalar T>
void gemm(Op op_a, Op op_b, Value<T> alpha, In<T> a, In<T> b, Value<T> beta, Out<T> c) {
  drive<T>("gemm", [&](Call& call) {
    call.require_legal("op_a", op_a);
    call.require_legal("op_b", op_b);
    const Block<T> left = with_op(op_a, call.input("a", a));
    const Block<T> right = with_op(op_b, call.input("b", b));
    const Block<T> product = call.output("c", c);
    call.require_size("b", right, left.cols(), right.cols(), op_b);
    call.require_size("c", product, left.rows(), right.cols());
    algorithms::gemm(call.begin(schedule_product(call.facts(), product)), alpha, left, right, beta, product);
    call.end();
  });
}

template <Scalar T>
void hemm(Side side, Uplo uplo, Value<T> alpha, In<T> a, In<T> b, Value<T> beta, Out<T> c) {
  drive<T>("hemm", [&](Call& call) {
    call.require_legal("uplo", uplo);
    const Block<T> hermitian = call.input("a", a);
    const Block<T> other = call.input("b", b);
    const Block<T> product = call.output("c", c);
    require_fits(call, side, hermitian, other);
    call.require_size("c", product, other.rows(), other.cols());
    algorithms::hemm(call.begin(schedule_product(call.facts(), product)), alpha,
                     as_lower(side == Side::left ? uplo : opposite(uplo), on_left(side, hermitian)),
                     on_left(side, other), beta, on_left(side, product));
    call.end();
  });
}

template <Scalar T>
void herk(Uplo uplo, Op op, Real<T> alpha, In<T> a, Real<T> beta, Out<T> c) {
  drive<T>("herk", [&](Call& call) {
    const Block<T> factor = with_op(op, call.input("a", a));
    const Block<T> sum = call.output("c", c);
    require_hermitian_update(call, uplo, op, factor, sum);
    algorithms::herk(call.begin(sum), alpha, factor, beta, as_lower(uplo, sum));
    call.end();
  });
}

template <Scalar T>
void her2k(Uplo uplo, Op op, Value<T> alpha, In<T> a, In<T> b, Real<T> beta, Out<T> c) {
  drive<T>("her2k", [&](Call& call) {
    const Block<T> one = with_op(op, call.input("a", a));
    const Block<T> other = with_op(op, call.input("b", b));
    const Block<T> sum = call.output("c", c);
    require_hermitian_update(call, uplo, op, one, sum);
    call.require_size("b", other, one.rows(), one.cols(), op);
    algorithms::her2k(call.begin(sum), alpha, one, other, beta, as_lower(uplo, sum));
    call.end();
  });
}

template <Scalar T>
void trsm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, In<T> a, Out<T> b) {
  triangular<T>("trsm", algorithms::trsm<T>, side, uplo, op, diag, alpha, a, b);
}

template <Scalar T>
void trmm(Side side, Uplo uplo, Op op, Diag diag, Value<T> alpha, In<T> a, Out<T> b) {
  triangular<T>("trmm", algorithms::trmm<T>, side, uplo, op, diag, alpha, a, b);
}

#define INSTANTIATE(T)                                             \
  template void gemm(Op, Op, T, In<T>, In<T>, T, Out<T>);          \
  template void hemm(Side, Uplo, T, In<T>, In<T>, T, Out<T>);      \
  template void herk(Uplo, Op, Real<T>, In<T>, Real<T>, Out<T>);   \
  template void her2k(Uplo, Op, T, In<T>, In<T>, Real<T>, Out<T>); \
  template void trsm(Side, Uplo, Op, Diag, T, In<T>, Out<T>);      \
  template void trmm(Side, Uplo, Op, Diag, T, In<T>, Out<T>);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#pragma GCC visibility pop

}  // namespace tegula
