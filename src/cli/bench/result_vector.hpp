// A vector that a benchmarked call writes, such as its pivots or its eigenvalues.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/problem.hpp"

namespace tegula::cli {

/// That of one matrix lies on the host. A stack has one for each member, in the memory of its matrices.
template <class Entry>
class ResultVector {
 public:
  ResultVector(Index length, const ProblemSpec& spec)
      : length_(length), count_(spec.count.value_or(1)), on_host_(length * count_) {
    if (spec.count && spec.memory != Memory::pageable) placed_ = Matrix<Entry>(length, count_, spec.memory);
  }

  Index size() const { return length_; }
  /// The vector, or that of a stack's first member.
  std::span<Entry> view() { return {data(), static_cast<std::size_t>(length_)}; }
  StackView<Entry> stack() { return stack(length_); }
  StackView<Entry> stack(Index first_entries) { return {{data(), first_entries, 1}, count_, length_}; }

  void fill(Entry value) {
    std::fill(on_host_.begin(), on_host_.end(), value);
    if (is_placed()) copy(placed_.data(), on_host_.data());
  }

  void download() {
    if (is_placed()) copy(on_host_.data(), placed_.data());
  }

  /// The entries, as download() found them.
  std::span<const Entry> current(Index member) const {
    return std::span(on_host_).subspan(member * length_, length_);
  }

  /// Entries `begin` to `end` of every member, over `scale`.
  std::vector<double> scaled(Index begin, Index end, double scale) {
    download();
    std::vector<double> values;
    for (Index k = 0; k < count_; ++k) {
      for (Index i = begin; i < end; ++i) values.push_back(current(k)[i] / scale);
    }
    return values;
  }

 private:
  bool is_placed() const { return placed_.cols() > 0; }
  Entry* data() { return is_placed() ? placed_.data() : on_host_.data(); }

  void copy(Entry* to, const Entry* from) const {
    if (placed_.memory() == Memory::device) return gpu::copy(to, from, sizeof(Entry) * on_host_.size());
    std::copy_n(from, on_host_.size(), to);
  }

  Index length_;
  Index count_;
  std::vector<Entry> on_host_;
  Matrix<Entry> placed_;
};

}  // namespace tegula::cli
