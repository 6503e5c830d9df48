#include "src/drivers/pivots.hpp"

#include <vector>

namespace tegula::drivers {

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
