// Each panel is split once, into the next of a few arrays, and then serves all its products.
#include "src/algorithms/conversion.hpp"

namespace tegula::algorithms {

template <Scalar T>
PanelProducts<T> split_products(Graph& graph, Block<T> a) {
  const auto array = [&] { return workspace<T>(graph, 3 * std::min(a.step(), a.cols()), a.rows()); };
  return [&graph, arrays = std::vector{array(), array(), array()}, step = Index{0}](Block<T> panel) mutable {
    const Block<T> pieces = arrays[step++ % std::ssize(arrays)]({0, 3 * panel.cols()}, panel.all_rows());
    const Graph::Placement with_panel(graph, panel);
    task::split(graph, panel, pieces);
    return [&graph, pieces](Block<T> right, Block<T> c) { task::split_gemm(graph, pieces, right, c); };
  };
}

template decltype(split_products<float>) split_products<float>;
template decltype(split_products<std::complex<float>>) split_products<std::complex<float>>;

}  // namespace tegula::algorithms
