#include "testing/stacks/placed_stack.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>

namespace tegula::test {
namespace {

template <class T>
T pick_from(Random& random, const std::vector<T>& choices) {
  return choices[random.below(std::ssize(choices))];
}

/// A line is a column, or a row of a row-major matrix.
Index line_length(const Outline::Matrix& a) { return a.layout == Layout::row_major ? a.cols : a.rows; }
Index line_count(const Outline::Matrix& a) { return a.layout == Layout::row_major ? a.rows : a.cols; }

/// As in a block at the end of a larger array, no padding follows the last line.
Index extent(const Outline::Matrix& a) {
  return a.rows * a.cols == 0 ? 0 : a.ld * (line_count(a) - 1) + line_length(a);
}

Layout any_layout(Random& random, bool is_vector) {
  if (is_vector) return Layout::column_major;
  return random.pick({Layout::column_major, Layout::row_major});
}

bool same_bytes(const std::vector<std::byte>& a, const std::vector<std::byte>& b) {
  return a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

template <class Function>
void PlacedStack::with_entry(const Function& function) const {
  precision_ ? with_type(*precision_, function) : function(Index{0});
}

template <class Visit>
void PlacedStack::for_each(Index member, Shape shape, Part part, const Visit& visit) const {
  const Outline::Matrix& a = outline_.members[member];
  const Index down = (a.layout == Layout::row_major ? a.ld : 1) * entry_bytes_;
  const Index across = (a.layout == Layout::row_major ? 1 : a.ld) * entry_bytes_;
  const Index first = places_[member].offset * entry_bytes_;
  for (Index j = 0; j < shape.cols; ++j) {
    const Index end = part == Part::upper ? std::min(j + 1, shape.rows) : shape.rows;
    for (Index i = part == Part::lower ? j : 0; i < end; ++i) visit(i, j, first + i * down + j * across);
  }
}

PlacedStack::PlacedStack(Random& random, std::optional<Precision> precision, const std::vector<Shape>& shapes,
                         bool is_vector, const Storage& storage)
    : precision_(precision), places_(shapes.size()) {
  using enum Arrangement;
  with_entry([&]<class T>(T) { entry_bytes_ = sizeof(T); });
  outline_.count = std::ssize(shapes);
  for (const Shape& shape : shapes) outline_.members.push_back({.rows = shape.rows, .cols = shape.cols});

  Arrangement arrangement = storage.arrangement.value_or(
      random.pick({packed, packed, packed_rows, gaps, gaps, reversed, interleaved, even_list, list}));
  if (std::ranges::any_of(shapes, [&](Shape shape) { return shape != shapes.front(); })) arrangement = list;
  if (storage.broadcast && arrangement == list) arrangement = even_list;
  constexpr std::array names{"packed",      "packed by rows", "with gaps", "reversed",
                             "interleaved", "an even list",   "a list"};
  description_ = names[static_cast<std::size_t>(arrangement)];
  if (storage.broadcast) description_ += ", broadcast";

  std::vector<Index> lengths(arrangement == list ? random.pick({1, 3}) : 1);
  if (arrangement == list) {
    lay_out_list(random, is_vector, lengths);
  } else {
    lengths.front() = lay_out_strided(random, arrangement, is_vector, storage);
  }
  for (const Index length : lengths) allocate(random, length, storage);
  for (Index k = 0; k < outline_.count; ++k) {
    Outline::Matrix& a = outline_.members[k];
    if (extent(a) > 0) a.data = arrays_[places_[k].array].buffer.data() + places_[k].offset * entry_bytes_;
  }
}

Index PlacedStack::lay_out_strided(Random& random, Arrangement arrangement, bool is_vector,
                                   const Storage& storage) {
  using enum Arrangement;
  if (arrangement != even_list) outline_.stride = 0;
  if (outline_.count == 0) return 0;
  const bool is_packed = arrangement == packed || arrangement == packed_rows;
  Outline::Matrix a = outline_.members.front();
  a.layout = arrangement == packed_rows ? Layout::row_major : Layout::column_major;
  if (!is_packed) a.layout = any_layout(random, is_vector);
  const Index padding = is_packed ? 0 : random.pick({arrangement == gaps ? 2 : 0, 1, 3});
  const Index offset = is_packed ? 0 : random.pick({0, 1});
  a.ld = std::max<Index>(1, line_length(a) + padding);
  Index stride = a.ld * line_count(a);
  if (arrangement == interleaved) {
    stride = a.ld;
    a.ld *= outline_.count;
  } else if (!is_packed) {
    stride = random.pick({extent(a), stride + 1, stride + 6});
  }
  if (storage.broadcast) stride = 0;
  const Index span = stride * (outline_.count - 1);
  for (Index k = 0; k < outline_.count; ++k) {
    outline_.members[k] = a;
    places_[k].offset = offset + (arrangement == reversed ? span - k * stride : k * stride);
  }
  if (outline_.stride) outline_.stride = arrangement == reversed ? -stride : stride;
  description_ += std::string(a.layout == Layout::row_major ? ", row-major" : ", column-major") + ", ld " +
                  std::to_string(a.ld) + ", stride " + std::to_string(stride) + ", offset " +
                  std::to_string(offset);
  return offset + span + extent(a);
}

void PlacedStack::lay_out_list(Random& random, bool is_vector, std::vector<Index>& lengths) {
  std::vector<Index> order(places_.size());
  std::iota(order.begin(), order.end(), 0);
  for (Index i = 1; i < outline_.count; ++i) std::swap(order[i], order[random.below(i + 1)]);
  for (const Index k : order) {
    Outline::Matrix& a = outline_.members[k];
    a.layout = any_layout(random, is_vector);
    a.ld = std::max<Index>(1, line_length(a) + random.pick({0, 0, 1, 3}));
    const auto array = static_cast<std::size_t>(random.below(std::ssize(lengths)));
    places_[k] = {array, lengths[array] + random.pick({0, 0, 1, 5})};
    lengths[array] = places_[k].offset + extent(a);
  }
}

void PlacedStack::allocate(Random& random, Index entries, const Storage& storage) {
  // NaN shows a use of the junk. A finite value also shows one that a comparison would hide.
  const bool junk_is_nan = random.below(3) != 0;
  const Memory memory = storage.memory.value_or(pick_from(random, memory_kinds()));
  const int device = storage.device.value_or(pick_from(random, gpus().empty() ? std::vector{0} : gpus()));
  std::vector<std::byte> bytes(entries * entry_bytes_);
  with_entry([&]<class T>(T) {
    const Real<T> junk = precision_ && junk_is_nan ? std::numeric_limits<Real<T>>::signaling_NaN() : -777;
    std::byte* const end = bytes.data() + bytes.size();
    for (std::byte* at = bytes.data(); at != end; at += sizeof junk) std::memcpy(at, &junk, sizeof junk);
  });
  const Buffer buffer(bytes.size(), memory, device);
  arrays_.push_back({std::move(bytes), {}, buffer});
  description_ += std::string(", ") + name_of(memory);
}

void PlacedStack::write(Index member, const Dense& values, Part part, Diag diag) {
  std::byte* const bytes = arrays_[places_[member].array].written.data();
  with_entry([&]<class T>(T) {
    for_each(member, {values.rows(), values.cols()}, part, [&](Index i, Index j, Index at) {
      if (i == j && diag == Diag::unit) return;
      T value;
      if constexpr (is_complex<T>) {
        value = static_cast<T>(values(i, j));
      } else {
        value = static_cast<T>(values(i, j).real());
      }
      std::memcpy(bytes + at, &value, sizeof value);
    });
  });
}

void PlacedStack::upload() const {
  for (const Array& array : arrays_) array.buffer.write(array.written.data());
}

void PlacedStack::download() {
  for (Array& array : arrays_) array.found = array.buffer.read();
}

Dense PlacedStack::take(Index member, Shape shape, Part part) {
  Array& array = arrays_[places_[member].array];
  std::byte* const found = array.found.data();
  const std::byte* const written = array.written.data();
  Dense values(shape.rows, shape.cols);
  with_entry([&]<class T>(T) {
    for_each(member, shape, part, [&](Index i, Index j, Index at) {
      T value;
      std::memcpy(&value, found + at, sizeof value);
      values(i, j) = static_cast<std::conditional_t<is_complex<T>, Complex, double>>(value);
      std::memcpy(found + at, written + at, sizeof value);
    });
  });
  return values;
}

std::string PlacedStack::stray_change() const {
  for (std::size_t index = 0; index < arrays_.size(); ++index) {
    const Array& array = arrays_[index];
    if (same_bytes(array.found, array.written)) continue;
    const Index entry =
        (std::ranges::mismatch(array.found, array.written).in1 - array.found.begin()) / entry_bytes_;
    std::string where = "entry " + std::to_string(entry) + " of the array, which is in no member";
    for (Index k = 0; k < outline_.count; ++k) {
      if (places_[k].array != index) continue;
      const Outline::Matrix& a = outline_.members[k];
      for_each(k, {a.rows, a.cols}, Part::all, [&](Index i, Index j, Index at) {
        if (at != entry * entry_bytes_) return;
        where = "(" + std::to_string(i) + ", " + std::to_string(j) + ") of member " + std::to_string(k);
      });
    }
    return where;
  }
  return "";
}

}  // namespace tegula::test
