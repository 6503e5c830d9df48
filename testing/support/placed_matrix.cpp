#include "testing/support/placed_matrix.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace tegula::test {
namespace {

constexpr Index junk_pivot = -777;

template <Scalar T>
std::vector<std::byte> junk(Index entries, bool nan) {
  // Arithmetic turns a signalling NaN into a quiet one, so even multiplying it by one changes its bytes.
  const Real<T> value = nan ? std::numeric_limits<Real<T>>::signaling_NaN() : 777;
  std::vector<std::byte> bytes(static_cast<std::size_t>(entries) * sizeof(T));
  for (std::size_t at = 0; at < bytes.size(); at += sizeof value)
    std::memcpy(&bytes[at], &value, sizeof value);
  return bytes;
}

}  // namespace

template <class Visit>
void PlacedMatrix::for_each_stored(const Visit& visit) const {
  const bool by_columns = placement_.layout == Layout::column_major;
  for (Index j = 0; j < cols_; ++j) {
    for (Index i = 0; i < rows_; ++i) {
      if (!contains(part_, i, j) || (i == j && diag_ == Diag::unit)) continue;
      visit(i, j, static_cast<std::size_t>(placement_.offset + (by_columns ? i + j * ld_ : j + i * ld_)));
    }
  }
}

PlacedMatrix::PlacedMatrix(Precision precision, const Dense& values, const Placement& placement, Part part,
                           Diag diag)
    : precision_(precision),
      placement_(placement),
      part_(part),
      diag_(diag),
      rows_(values.rows()),
      cols_(values.cols()) {
  const bool by_columns = placement.layout == Layout::column_major;
  const Index length = by_columns ? rows_ : cols_;
  const Index lines = by_columns ? cols_ : rows_;
  ld_ = std::max<Index>(1, length + placement.padding);
  // As in a block at the end of a larger array, no padding follows the last line.
  const Index entries = placement.offset + (length * lines == 0 ? 0 : ld_ * (lines - 1) + length);
  written_ = with_type(precision, [&]<class T>(T) { return junk<T>(entries, placement.junk_is_nan); });
  buffer_ = Buffer(written_.size(), placement.memory, placement.device);
  write(values);
}

void PlacedMatrix::write(const Dense& values) {
  with_type(precision_, [&]<class T>(T) {
    for_each_stored([&](Index i, Index j, std::size_t at) {
      const T value = Number{values(i, j)};
      std::memcpy(&written_[at * sizeof(T)], &value, sizeof(T));
    });
  });
  buffer_.write(written_.data());
}

Dense PlacedMatrix::read(Index rows, Index cols) const {
  std::vector<std::byte> bytes = buffer_.read();
  Dense values(rows, cols);
  with_type(precision_, [&]<class T>(T) {
    for_each_stored([&](Index i, Index j, std::size_t at) {
      if (i >= rows || j >= cols) return;
      T value;
      std::memcpy(&value, &bytes[at * sizeof(T)], sizeof(T));
      values(i, j) = value;
      std::memcpy(&bytes[at * sizeof(T)], &written_[at * sizeof(T)], sizeof(T));
    });
    if (bytes == written_) return;
    const Index byte = std::mismatch(bytes.begin(), bytes.end(), written_.begin()).first - bytes.begin();
    const Index entry = byte / static_cast<Index>(sizeof(T)) - placement_.offset;
    ADD_FAILURE() << "padding or an unused entry has changed, at " << entry % ld_ << " + " << entry / ld_
                  << " * ld of a " << rows_ << " x " << cols_ << " matrix";
  });
  return values;
}

Pivots::Pivots(std::vector<Index> values, const Placement& placement)
    : placement_(placement), count_(values.size()), written_(std::move(values)) {
  written_.resize(count_ + static_cast<std::size_t>(placement.padding), junk_pivot);
  buffer_ = Buffer(written_.size() * sizeof(Index), placement.memory, placement.device);
  buffer_.write(written_.data());
}

Pivots::Pivots(Index count, const Placement& placement)
    : Pivots(std::vector<Index>(static_cast<std::size_t>(count), junk_pivot), placement) {}

std::vector<Index> Pivots::all() const {
  std::vector<Index> values(written_.size());
  copy_bytes(values.data(), data(), buffer_.size(), placement_.memory);
  return values;
}

std::vector<Index> Pivots::read() const {
  std::vector<Index> values = all();
  for (std::size_t i = count_; i < values.size(); ++i) {
    EXPECT_EQ(values[i], junk_pivot) << "entry " << i << ", after the pivots, has changed";
  }
  values.resize(count_);
  return values;
}

}  // namespace tegula::test
