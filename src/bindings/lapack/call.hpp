// What every LAPACK routine does around Tegula's: choose who serves the call, and set `info` as LAPACK would.
#pragma once

#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <new>

#include "src/bindings/lapack/arguments.hpp"
#include "src/bindings/lapack/library.hpp"

namespace tegula::lapack {

// From these sizes on, the work is expected to repay the copies to a GPU.
inline constexpr Int large_system = 1024;
inline constexpr Int large_eigenproblem = 512;
/// With fewer right-hand sides, a solve costs less than a copy of its factors.
inline constexpr Int many_columns = 128;

/// A tall or wide matrix needs as much work as a large square one, and enough of it for each entry copied.
inline bool is_large_qr(Int m, Int n) {
  const Index shorter = std::min({m, n, large_system});
  return shorter >= large_system / 4 &&
         std::max(m, n) * shorter * shorter >= Index{large_system} * large_system * large_system;
}

/// One of the exported symbols, such as dpotrf_.
struct Symbol {
  const char* name;
  /// The same routine in the program's own LAPACK, once it has been found.
  std::atomic<void*> own = nullptr;
};

struct Rule {
  Int position;  ///< of the argument, from 1
  bool is_kept;
};

class Call {
 public:
  Call(Symbol& symbol, const void* caller, Int* info) : symbol_(symbol), caller_(caller), info_(info) {}

  /// Comes first. If it is false, the routine has nothing more to do.
  bool takes(bool is_large);

  /// Tells xerbla of the first rule that is broken.
  bool accepts(std::initializer_list<Rule> rules);

  /// Sets `info` from the status. True if Tegula got to a result, which may be a numerical failure.
  bool finished(tegula_status status);

  Int info() const { return *info_; }
  void set_info(Int info) { *info_ = info; }

  /// For a call that has changed nothing: leaves it to the program's own LAPACK if there is one, or fails.
  void give_up(tegula_status status, const char* reason);

  /// The routine that is to serve the call in our place, or null.
  void* successor() const { return successor_; }

 private:
  void* own_routine();
  void fail(tegula_status status, const char* reason);

  Symbol& symbol_;
  const void* caller_;
  Int* info_;
  void* successor_ = nullptr;
};

template <class Routine, class... Arguments>
void serve(Symbol& symbol, const void* caller, const Routine& routine, Int* info, Arguments*... arguments) {
  Call call(symbol, caller, info);
  try {
    routine(call, arguments...);
  } catch (const std::bad_alloc&) {
    call.give_up(TEGULA_OUT_OF_MEMORY, "out of memory on the host");
  }
  // Fortran expects the lengths of up to three letters, which callers from C may have left out.
  using Own = void(Arguments * ..., Int*, std::size_t, std::size_t, std::size_t);
  if (auto* const own = reinterpret_cast<Own*>(call.successor())) own(arguments..., info, 1, 1, 1);
}

}  // namespace tegula::lapack

#define LAPACK_ROUTINE extern "C" [[gnu::visibility("default")]] void

/// The body of an exported routine whose last parameter is `info`. It calls routine(call, the others...).
#define SERVE_BY(routine, ...)                                                                     \
  {                                                                                                \
    static Symbol symbol{__func__};                                                                \
    const auto call_routine = [](Call& call, auto*... arguments) { routine(call, arguments...); }; \
    serve(symbol, __builtin_return_address(0), call_routine, info, __VA_ARGS__);                   \
  }
