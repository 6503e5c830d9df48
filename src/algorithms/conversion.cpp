// Scaling, and changes of type, with one task for each piece of a matrix.
#include "src/algorithms/conversion.hpp"

namespace tegula::algorithms {

template <Scalar From, Scalar To>
void convert(Graph& graph, Conversion how, Block<int> exponent, Block<From> a, Block<To> b) {
  const auto source = [&](Range range, Index size) {
    return how.reversed ? Range{size - range.end, size - range.begin} : range;
  };
  const auto cuts = [&](Cuts own, Index size) {
    return how.reversed ? Cuts{round_up(own.origin + size, own.spacing) - own.origin - size, own.spacing}
                        : own;
  };
  for (const Range j : pieces(b.all_cols(), b.across(), cuts(a.across(), a.cols()))) {
    for (const Range i : pieces(b.all_rows(), b.down(), cuts(a.down(), a.rows()))) {
      const Conversion own{how.mask.from(i.begin, j.begin), how.reversed, how.scaling};
      if (own.mask.misses(i.size(), j.size())) continue;
      task::convert(graph, own, exponent, a(source(i, a.rows()), source(j, a.cols())), b(i, j));
    }
  }
}

template <Scalar T>
Block<double> column_sizes(Graph& graph, Measure measure, Mask mask, Block<T> a,
                           std::optional<Index> height) {
  const Index count = a.rows() > 0 ? a.cols() : 0;  // an empty matrix may be of any width
  const Block<double> sizes = workspace_by_rows<double>(graph, count, 1, height.value_or(count));
  fill(graph, {}, 0.0, 0.0, sizes);
  measure_columns(graph, measure, mask, a, sizes);
  return sizes;
}

template <Scalar T>
void find_exponent(Graph& graph, Mask mask, Block<T> a, Block<int> exponent, Block<Index> info) {
  task::find_exponent(graph, column_sizes(graph, Measure::max, mask, a), exponent, info);
}

template <Scalar T>
void scale_down(Graph& graph, Block<int> exponent, Block<T> a) {
  for (const Range j : pieces(a.all_cols(), a.across())) {
    task::rescale(graph, {.mask = {Part::lower}, .scaling = -1}, exponent, a({j.begin, a.rows()}, j));
  }
}

#define INSTANTIATE(From, To) template decltype(convert<From, To>) convert<From, To>;
TEGULA_FOR_EACH_CONVERSION(INSTANTIATE)
TEGULA_INSTANTIATE(column_sizes)
TEGULA_INSTANTIATE(find_exponent)
TEGULA_INSTANTIATE(scale_down)

}  // namespace tegula::algorithms
