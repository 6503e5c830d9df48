#include "src/runtime/run/changes.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace tegula::runtime {
namespace {

thread_local Changes* watched_changes = nullptr;

}  // namespace

Changes::Watch::Watch(Changes& changes) : before_(std::exchange(watched_changes, &changes)) {
  changes.count_ = 0;
  changes.has_lost_count_ = false;
}

Changes::Watch::~Watch() { watched_changes = before_; }

Changes* Changes::watched() { return watched_changes; }

void Changes::add_output(const void* data) {
  has_lost_count_ = count_ == outputs_.size();
  if (has_lost_count_) return;
  outputs_[count_].data = data;
  outputs_[count_].is_changed = false;
  ++count_;
}

void Changes::note(const void* data) {
  for (Output& output : std::span(outputs_.data(), count_)) {
    if (output.data == data) output.is_changed = true;
  }
}

bool Changes::has(const void* data) const {
  return has_lost_count_ ||
         std::ranges::any_of(std::span(outputs_.data(), count_),
                             [&](const Output& output) { return output.data == data && output.is_changed; });
}

}  // namespace tegula::runtime
