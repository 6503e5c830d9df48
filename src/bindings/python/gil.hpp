// Running without the GIL, in a way that survives Ctrl-C and the interpreter's end.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>

#include <optional>

#include "tegula/interruption.hpp"

namespace tegula::python {

[[noreturn]] void sleep_for_ever();

/// Returns call(), which takes the GIL or runs Python code. While the interpreter ends, up to version 3.13, a
/// daemon thread that takes the GIL gets pthread_exit, which aborts the process at the first noexcept
/// function on its way. Here the thread sleeps instead, as it does in later versions.
template <class Call>
auto even_in_a_daemon(const Call& call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    sleep_for_ever();
  }
}

/// Calls a function or a class of one of the package's modules.
nanobind::object call_python(const char* module, const char* name, const nanobind::tuple& arguments);

/// Other threads run while it lives.
class GilReleased {
 public:
  GilReleased() : thread_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();

  /// Runs Python's handlers of the signals that have come, and returns what one of them raises.
  std::optional<nanobind::python_error> handle_signals();

 private:
  PyThreadState* thread_;
};

/// Returns call(), which runs without the GIL. If a signal's handler raises meanwhile, as that of Ctrl-C
/// does, the routines stop early, and that exception takes the place of their result.
template <class Call>
auto interruptibly(const Call& call) {
  std::optional<nanobind::python_error> raised;
  const auto run = [&] {
    GilReleased released;
    const Interruptible scope([&] {
      if (auto error = released.handle_signals()) raised.emplace(std::move(*error));
      return raised.has_value();
    });
    return call();
  };
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      run();
      if (!raised) return;
    } else {
      auto result = run();
      if (!raised) return result;
    }
  } catch (const std::exception&) {
    if (!raised) throw;
  }
  throw nanobind::python_error(std::move(*raised));
}

}  // namespace tegula::python
