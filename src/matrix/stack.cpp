#include "src/matrix/stack.hpp"

#include <algorithm>
#include <cstdint>

#include "src/runtime/base/text.hpp"
#include "src/runtime/run/stream_scope.hpp"

namespace tegula::matrix {

void AnyStack::take(const AnyView& view, Index k) {
  if (view.layout == Layout::block_cyclic) refuse(k, "is block-cyclic");
  const std::vector<LocatedPart> parts = examine(view, {routine_, name_, k});
  Placed own{{reinterpret_cast<std::intptr_t>(view.data), view.rows, view.cols, view.ld,
              view.layout == Layout::row_major},
             {}};
  for (const LocatedPart& part : parts) {
    const runtime::cuda::Location& location = part.location;
    if (location.memory == Memory::device) own.device = location.device;
    const auto is_same = [&](const Wait& wait) {
      return wait.stream == view.stream && wait.location.memory == location.memory &&
             wait.location.device == location.device;
    };
    if (std::ranges::none_of(waits_, is_same)) waits_.push_back({view.stream, location});
  }
  listed_.push_back(own);
}

void AnyStack::take_strided(AnyView first, Index stride) {
  if (count_ < 0) throw InvalidArgument(routine_, name_, text("has the negative count ", count_));
  if (count_ == 0) return;
  take(first, 0);
  if (count_ == 1 || first.rows == 0 || first.cols == 0) return;
  const Index longest = INT64_MAX / 4 / entry_bytes_ / count_;
  if (stride > longest || stride < -longest)
    throw InvalidArgument(routine_, name_, "is larger than any memory");
  stride_ = stride * entry_bytes_;
  first.data = bytes(count_ - 1).data;
  take(first, count_ - 1);
  if (listed_.back().device != listed_.front().device)
    refuse(count_ - 1, "leaves the memory in which it begins");
  listed_.pop_back();
}

Tile<std::byte> AnyStack::bytes(Index k) const {
  const Member own = (*this)[k];
  const auto [rows, cols] = own.is_row_major ? std::pair(own.cols, own.rows) : std::pair(own.rows, own.cols);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<std::byte*>(own.address), rows * entry_bytes_, cols, own.ld * entry_bytes_};
}

void AnyStack::settle() {
  if (is_strided_ && kept_.size() > 1) {
    for (Index k = 1; k < count_; ++k) listed_.push_back({(*this)[k], device(k)});
    is_strided_ = false;
    stride_ = 0;
  }
  for (std::size_t k = 0; k < kept_.size(); ++k) {
    const auto [rows, cols] = kept_[k];
    Member& own = listed_[k].member;
    const bool is_column = cols == 1 && (!own.is_row_major || own.ld == 1 || rows <= 1);
    own = {own.address, rows, cols, is_column ? std::max<Index>(rows, 1) : own.ld,
           own.is_row_major && !is_column};
    if (rows == 0 || cols == 0) listed_[k].device.reset();
  }
}

void AnyStack::refuse(Index k, const std::string& problem) const {
  Argument{routine_, name_, k}.refuse(problem);
}

void AnyStack::await_caller(bool is_queued) const {
  const runtime::Engagement engagement(runtime::Engagement::Need::drivers);
  if (runtime::is_forked() || !engagement) return;
  for (const Wait& wait : waits_) runtime::await_memory(wait.stream, wait.location, is_queued);
}

}  // namespace tegula::matrix
