// The launches of entrywise.cl.
#include "kernels/entrywise/conversion.hpp"
#include "kernels/entrywise/measure.hpp"
#include "kernels/opencl/worker.hpp"
#include "kernels/panels/laswp.hpp"

namespace tegula::kernels {

template <Scalar T>
void copy(OpenCl& worker, Mask mask, T alpha, Tile<T> a, Tile<T> b) {
  worker.launch<T>("copy", b.rows * b.cols, mask, alpha, a, b);
}

template <Scalar T>
void fill(OpenCl& worker, Mask mask, T off_diagonal, T diagonal, Tile<T> a) {
  worker.launch<T>("fill", a.rows * a.cols, mask, off_diagonal, diagonal, a);
}

template <Scalar From, Scalar To>
void convert(OpenCl& worker, Conversion how, const int* exponent, Tile<From> a, Tile<To> b) {
  const Index way = how.reversed ? -1 : 1;
  const From* const first = how.reversed ? a.block(a.rows - 1, a.cols - 1, 1, 1).data : a.data;
  worker.launch<To>("convert", b.rows * b.cols, how.mask, how.scaling, exponent, first, sizeof(Real<From>),
                    is_complex<From> ? 2 : 1, way * a.row_stride(), way * a.col_stride(),
                    a.orientation.conjugated, b);
}

template <Scalar T>
// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes to it
void measure_columns(OpenCl& worker, Measure measure, Mask mask, Tile<T> a, double* totals) {
  static_assert(Measure::max == Measure{1} && Measure::euclidean == Measure{2});
  worker.launch<T>("measure_columns", a.cols * opencl::group_size, measure, mask, a, totals);
}

template <Scalar T>
void laswp(OpenCl& worker, Direction direction, Tile<T> a, const Index* pivots, Index count, Index origin) {
  worker.launch<T>("swap_rows", a.cols, direction == Direction::forward, a, pivots, count, origin);
}

#define INSTANTIATE(T)                                                     \
  template void copy(OpenCl&, Mask, T, Tile<T>, Tile<T>);                  \
  template void fill(OpenCl&, Mask, T, T, Tile<T>);                        \
  template void measure_columns(OpenCl&, Measure, Mask, Tile<T>, double*); \
  template void laswp(OpenCl&, Direction, Tile<T>, const Index*, Index, Index);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

#define INSTANTIATE_CONVERSION(From, To) \
  template void convert<From, To>(OpenCl&, Conversion, const int*, Tile<From>, Tile<To>);
TEGULA_FOR_EACH_CONVERSION(INSTANTIATE_CONVERSION)

}  // namespace tegula::kernels
