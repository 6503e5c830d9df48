#include "src/bindings/c/strided.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>

#include "tegula/errors.hpp"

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
  const auto& strides = a.details.strides;
  if (strides[0] % entry_size != 0 || strides[1] % entry_size != 0) return std::nullopt;
  // The stride along a dimension of one entry means nothing.
  const Index down = a.rows == 1 ? 1 : strides[0] / entry_size;
  const Index across = a.cols == 1 ? 1 : strides[1] / entry_size;
  if (down == 1 && (a.cols == 1 || across >= a.rows))
    return with(TEGULA_COLUMN_MAJOR, std::max(across, a.rows));
  if (across == 1 && down >= a.cols) return with(TEGULA_ROW_MAJOR, down);
  return std::nullopt;
}

namespace {

/// Calls visit(address of an entry, its offset in a column-major copy).
template <class Visit>
void for_each_entry(const tegula_matrix& a, Index entry_size, Repeats repeats, const Visit& visit) {
  Index offset = 0;
  for (Index k = 0; k < repeats.count; ++k) {
    auto* const first = static_cast<std::byte*>(a.data) + k * repeats.bytes_apart;
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i, offset += entry_size)
        visit(first + i * a.details.strides[0] + j * a.details.strides[1], offset);
    }
  }
}

}  // namespace

tegula_matrix Copies::add(const tegula_matrix& a, Index entry_size, Repeats repeats) {
  if (a.rows > PTRDIFF_MAX / entry_size / a.cols / repeats.count) throw std::bad_alloc();
  std::vector<std::byte> entries(a.rows * a.cols * repeats.count * entry_size);
  for_each_entry(a, entry_size, repeats, [&](const std::byte* entry, Index offset) {
    std::memcpy(&entries[offset], entry, entry_size);
  });
  Copy& copy = copies_.emplace_back(Copy{a, entry_size, repeats, entries, std::move(entries)});
  return {copy.entries.data(), a.rows, a.cols, a.rows, a.type, TEGULA_COLUMN_MAJOR, nullptr, {}};
}

void Copies::write_back(const char* routine) {
  for (const Copy& copy : copies_) {
    if (copy.entries == copy.before) continue;
    for_each_entry(copy.original, copy.entry_size, copy.repeats, [&](std::byte* entry, Index offset) {
      if (std::memcmp(entry, &copy.before[offset], copy.entry_size) != 0)
        throw Error(std::string(routine) + ": entries of its outputs overlap, so the results are lost");
      std::memcpy(entry, &copy.entries[offset], copy.entry_size);
    });
  }
}

}  // namespace tegula::c
