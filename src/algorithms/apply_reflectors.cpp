// The product with the Q of a reduction, in wide blocks of reflectors, on independent strips of columns.
#include <array>

#include "src/algorithms/eigen.hpp"

namespace tegula::algorithms {

template <Scalar T>
void apply_reflectors(Graph& graph, const EigenTiling& tiling, Uplo uplo, Index width, bool adjoint,
                      Block<T> a, Block<T> tau, Block<T> c) {
  constexpr Index widest_strip = 8192;  // which bounds the scratch
  const Index n = a.rows();
  if (n <= width || c.cols() == 0) return;
  // Forming a block costs as much as applying it to half as many columns as it has.
  const Index block =
      std::min(n - width, c.cols() < 8 * tiling.reflector_block ? ceil_div(tiling.reflector_block, 2)
                                                                : tiling.reflector_block);
  const auto like_c = [&](Index rows) {
    const bool by_rows = c.orientation().transposed;
    return workspace<T>(graph, by_rows ? block : rows, by_rows ? rows : block).turned(c.orientation());
  };
  // Two of each, so that a block is formed while the one before is applied.
  const std::array vs{like_c(n), like_c(n)};
  const std::array ts{like_c(block), like_c(block)};

  // The upper triangle's Q = … H₁ H₀ is the adjoint of H₀ᴴ H₁ᴴ ….
  const bool is_lower = uplo == Uplo::lower;
  if (!is_lower) adjoint = !adjoint;
  const std::vector<Range> blocks = pieces({0, n - width}, Cuts{0, block});
  for (const Range k : adjoint ? blocks : reversed(blocks)) {
    const Range own{0, k.size()};
    const Range rows = is_lower ? Range{k.begin + width, n} : Range{0, k.end};
    const Index turn = tiling.is_whole ? 0 : k.begin / block % 2;
    const Block<T> v = vs[turn]({0, rows.size()}, own);
    const Block<T> t = ts[turn](own, own);
    {
      const Graph::Placement with_reflectors(graph, a(k, k));
      const Mask stored{.part = part_of(uplo), .strict = true, .shift = is_lower ? 0 : -k.begin};
      task::larft(graph, stored, a(rows, is_lower ? k : Range{k.begin + width, k.end + width}),
                  tau(k).turned({.conjugated = !is_lower}), v, t);
    }
    for (const Range strip : pieces(c.all_cols(), c.across(), Cuts{0, widest_strip})) {
      task::larfb(graph, v, adjoint ? tegula::adjoint(t) : t, c(rows, strip));
    }
  }
}

TEGULA_INSTANTIATE(apply_reflectors)

}  // namespace tegula::algorithms
