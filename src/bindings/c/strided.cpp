#include "src/bindings/c/strided.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>

namespace tegula::c {

std::optional<tegula_matrix> as_view(tegula_matrix a, Index entry_size) {
  const auto with = [&](int layout, Index ld) {
    a.layout = layout;
    a.ld = ld;
    return a;
  };
  // The routine refuses what is illegal here.
  if (a.rows <= 0 || a.cols <= 0 || a.data == nullptr)
    return with(TEGULA_COLUMN_MAJOR, std::max<Index>(1, a.rows));
  if (a.strides[0] % entry_size != 0 || a.strides[1] % entry_size != 0) return std::nullopt;
  // The stride along a dimension of one entry means nothing.
  const Index down = a.rows == 1 ? 1 : a.strides[0] / entry_size;
  const Index across = a.cols == 1 ? 1 : a.strides[1] / entry_size;
  if (down == 1 && (a.cols == 1 || across >= a.rows))
    return with(TEGULA_COLUMN_MAJOR, std::max(across, a.rows));
  if (across == 1 && down >= a.cols) return with(TEGULA_ROW_MAJOR, down);
  return std::nullopt;
}

template <class Visit>
void Copies::Copy::for_each(const Visit& visit) {
  auto* const first = static_cast<std::byte*>(original.data);
  for (Index j = 0; j < original.cols; ++j) {
    for (Index i = 0; i < original.rows; ++i) {
      visit(first + i * original.strides[0] + j * original.strides[1],
            &entries[(i + j * original.rows) * entry_size]);
    }
  }
}

tegula_matrix Copies::add(const tegula_matrix& a, Index entry_size) {
  if (a.rows > PTRDIFF_MAX / entry_size / a.cols) throw std::bad_alloc();
  Copy& copy =
      copies_.emplace_back(Copy{a, entry_size, std::vector<std::byte>(a.rows * a.cols * entry_size)});
  copy.for_each([&](const std::byte* there, std::byte* here) { std::memcpy(here, there, entry_size); });
  return {copy.entries.data(), a.rows, a.cols, a.rows, a.type, TEGULA_COLUMN_MAJOR, nullptr, {}};
}

void Copies::write_back() {
  // All are compared first, since eigenvectors may replace their matrix.
  std::erase_if(copies_, [](Copy& copy) {
    bool is_same = true;
    copy.for_each([&](const std::byte* there, const std::byte* here) {
      is_same = is_same && std::memcmp(there, here, copy.entry_size) == 0;
    });
    return is_same;
  });
  for (Copy& copy : copies_)
    copy.for_each(
        [&](std::byte* there, const std::byte* here) { std::memcpy(there, here, copy.entry_size); });
}

}  // namespace tegula::c
