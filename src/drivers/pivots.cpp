#include "src/drivers/pivots.hpp"

#include <vector>

namespace tegula::drivers {
namespace {

void require_enough(const Call& call, Index given, Index count) {
  if (given < count) call.refuse("pivots", "has ", given, " entries, but needs ", count);
}

Block<Index> first(const Call& call, Block<Index> pivots, Index count) {
  if (pivots.cols() != 1 || pivots.orientation().transposed)
    call.refuse("pivots", "must be one column, column-major");
  require_enough(call, pivots.rows(), count);
  return pivots({0, count});
}

}  // namespace

Block<Index> output_pivots(Call& call, std::span<Index> pivots, Index count) {
  require_enough(call, std::ssize(pivots), count);
  return call.output("pivots", MatrixView<Index>(pivots.data(), count, 1));
}

Block<Index> output_pivots(Call& call, TilePivots& pivots, Index count) {
  return first(call, call.output("pivots", pivots), count);
}

Block<Index> input_pivots(Call& call, std::span<const Index> pivots, Index n) {
  require_enough(call, std::ssize(pivots), n);
  return call.input("pivots", MatrixView<const Index>(pivots.data(), n, 1));
}

Block<Index> input_pivots(Call& call, const TilePivots& pivots, Index n) {
  return first(call, call.input("pivots", pivots), n);
}

void require_in_range(const Call& call, Block<Index> pivots) {
  const Index n = pivots.rows();
  if (n == 0 || pivots.storage().is_attached()) return;
  const runtime::Array& array = pivots.storage().array();
  const auto* values = reinterpret_cast<const Index*>(array.data);
  std::vector<Index> on_host;
  if (array.device) {
    on_host.resize(n);
    const Index bytes = n * array.entry_bytes;
    runtime::cuda::copy_now(*array.device, {array.data, bytes, 1, bytes},
                            {reinterpret_cast<std::byte*>(on_host.data()), bytes, 1, bytes});
    values = on_host.data();
  }
  for (Index i = 0; i < n; ++i) {
    if (values[i] >= 1 && values[i] <= n) continue;
    call.refuse("pivots", "has ", values[i], " at index ", i, ", but rows count from 1 to ", n);
  }
}

}  // namespace tegula::drivers
