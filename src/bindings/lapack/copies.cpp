// copy. Programs transpose with it: NumPy does so around each call of LAPACK, a column at a time. Each entry
// then misses the cache, and one core takes longer over that than the GPU over the routine itself. So long
// copies with a large stride are shared among threads.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include "src/bindings/lapack/arguments.hpp"
#include "src/bindings/lapack/decision.hpp"
#include "src/bindings/lapack/report.hpp"
#include "src/bindings/lapack/settings.hpp"
#include "src/bindings/lapack/team.hpp"

namespace tegula::lapack {
namespace {

/// A shorter copy is over before threads have agreed on it.
constexpr Index least_length = 2048;
constexpr Index least_part = 512;
constexpr Index cache_line = 64;

template <Scalar T>
struct Copy {
  Index n;
  const T* x;  ///< the lowest address, also if the step is negative
  Index incx;
  T* y;
  Index incy;

  static Index span(Index n, Index step) { return (n - 1) * std::abs(step) + 1; }

  /// Entries may be copied in any order only if the vectors lie apart.
  bool suits_threads() const {
    return n >= least_length && incx != 0 && incy != 0 &&
           std::max(std::abs(incx), std::abs(incy)) >= cache_line / Index{sizeof(T)} &&
           (std::less_equal<>()(x + span(n, incx), y) || std::less_equal<>()(y + span(n, incy), x));
  }

  /// The job is a Copy.
  static void part(const void* job, int part, int parts) {
    const auto [n, x, incx, y, incy] = *static_cast<const Copy*>(job);
    const T* const from = incx < 0 ? x + span(n, incx) - 1 : x;
    T* const to = incy < 0 ? y + span(n, incy) - 1 : y;
    const Index end = n * (part + 1) / parts;
    for (Index i = n * part / parts; i < end; ++i) std::memmove(to + i * incy, from + i * incx, sizeof(T));
  }
};

template <Scalar T>
void pass_on(void* own, Given n, const T* x, Given incx, T* y, Given incy) {
  passing_on_to(own);
  reinterpret_cast<void (*)(Given, const T*, Given, T*, Given)>(own)(n, x, incx, y, incy);
}

template <Scalar T>
[[gnu::noinline]] void serve(Given n, const T* x, Given incx, T* y, Given incy, Symbol& symbol,
                             const void* caller) {
  const OwnRoutine own = symbol.own(caller);
  const Copy<T> copy{*In(n, own.is_wide), x, *In(incx, own.is_wide), y, *In(incy, own.is_wide)};
  if (own.address == nullptr) return Copy<T>::part(&copy, 0, 1);
  const Index threads = copy.suits_threads() ? threads_for_copy(copy.n, own) : 1;
  if (threads == 1) return pass_on(own.address, n, x, incx, y, incy);

  const Team team(static_cast<int>(std::min(threads, copy.n / least_part)));
  if (!team.has_helpers()) return pass_on(own.address, n, x, incx, y, incy);
  const auto start = std::chrono::steady_clock::now();
  team.share(Copy<T>::part, &copy);
  if (settings().reports)
    record(symbol.name(), Verdict::shared, copy.n, std::chrono::steady_clock::now() - start);
}

}  // namespace

// The first half of a wide length is enough here: at worst, a copy is passed on that could have been shared.
#define EXPORT_SPELLING(prefix, suffix, width, name, T)                                                      \
  extern "C" [[gnu::visibility("default")]] void prefix##name##suffix(Given n, const T* x, Given incx, T* y, \
                                                                      Given incy) {                          \
    static constinit Symbol symbol(#name, {#prefix, #suffix, Width::width}, Interface::blas);                \
    const OwnRoutine* const own = symbol.settled(__builtin_return_address(0));                               \
    if (own != nullptr && *In(n, false) < least_length) return pass_on(own->address, n, x, incx, y, incy);   \
    serve(n, x, incx, y, incy, symbol, __builtin_return_address(0));                                         \
  }

#define EXPORT(p, T) FOR_EACH_SPELLING(EXPORT_SPELLING, p##copy_, T)

EXPORT(s, float)
EXPORT(d, double)
EXPORT(c, ComplexFloat)
EXPORT(z, ComplexDouble)

}  // namespace tegula::lapack
