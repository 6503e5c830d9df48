// Ending a long call early, as on Ctrl-C.
#pragma once

#include <functional>
#include <memory>

#include "tegula/errors.hpp"

namespace tegula::runtime {
class Interruption;
}

#pragma GCC visibility push(default)
namespace tegula {

/// The call's outputs are undefined, but later calls work.
class Interrupted : public Error {
 public:
  Interrupted() : Error("the call was interrupted") {}
};

/// While it lives, the calls of this thread that take longer than a tenth of a second ask `should_stop` about
/// that often, in this thread. Once it has said yes, their tasks that have not begun are dropped, and they
/// throw Interrupted when the others are done. `should_stop` must not throw.
class Interruptible {
 public:
  explicit Interruptible(std::function<bool()> should_stop);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  friend class runtime::Interruption;

  std::shared_ptr<runtime::Interruption> state_;
  const Interruptible* outer_;
};

}  // namespace tegula
#pragma GCC visibility pop
