// Which of the caller's arrays a call may have changed. After a failure, the others still hold what they did.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace tegula::runtime {

/// Plain, so that noting cannot fail, and exit handlers can still use it.
class Changes {
 public:
  /// Collects those of the graphs that this thread submits while it lives. They must all have finished by its
  /// end.
  class Watch {
   public:
    explicit Watch(Changes& changes);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Changes* before_;
  };

  /// Those that this thread is collecting, or null.
  static Changes* watched();

  // An array is known by the address of its first entry.

  /// Before any task is submitted.
  void add_output(const void* data);
  /// Any thread may call it. Arrays that are not outputs are ignored.
  void note(const void* data);
  bool has(const void* data) const;

 private:
  struct Output {
    const void* data = nullptr;
    std::atomic<bool> is_changed = false;
  };

  std::array<Output, 16> outputs_{};
  std::atomic<std::size_t> count_ = 0;
  bool has_lost_count_ = false;  ///< there were more outputs than that, so all count as changed
};

}  // namespace tegula::runtime
