// The program's own LAPACK or BLAS: the one that a caller would have reached without the drop-in. Modules
// that were opened locally, as Python and R do, may each have their own, and with integers of different
// widths.
#pragma once

#include <atomic>
#include <cstdint>

#include "src/bindings/lapack/names.hpp"
#include "src/bindings/lapack/objects.hpp"

namespace tegula::lapack {

struct OwnRoutine {
  void* address = nullptr;           ///< null if there is no other LAPACK
  bool is_wide = false;              ///< its integers have 64 bits, and so have the caller's
  bool is_called_within = false;     ///< the caller is itself a BLAS or a LAPACK
  int (*count_threads)() = nullptr;  ///< null if its library does not tell
};

struct Binding {
  Addresses callers;
  OwnRoutine routine;
  std::uint64_t epoch = 0;  ///< unless 0, it is a guess that holds only during this loader_epoch()
  const Binding* next = nullptr;
};

/// One of the exported symbols, such as dpotrf_ or scipy_dpotrf_64_.
class Symbol {
 public:
  constexpr Symbol(const char* name, Spelling spelling, Interface interface)
      : name_(name), spelling_(spelling), interface_(interface) {}

  /// Without the prefix and the suffix.
  const char* name() const { return name_; }
  const Spelling& spelling() const { return spelling_; }
  Interface interface() const { return interface_; }

  /// The routine that the code at this address would have reached. It throws nothing, and does not depend on
  /// getting the dynamic loader's lock.
  OwnRoutine own(const void* caller) {
    const OwnRoutine* const known = settled(caller);
    return known != nullptr ? *known : find_own(caller);
  }

  /// The same in a few instructions, if there is such a routine and it is known for good. Otherwise null.
  [[gnu::always_inline]] const OwnRoutine* settled(const void* caller) const {
    const Binding* const known = binding_of(caller);
    return known != nullptr && known->epoch == 0 && known->routine.address != nullptr ? &known->routine
                                                                                      : nullptr;
  }

 private:
  [[gnu::always_inline]] const Binding* binding_of(const void* caller) const {
    const Binding* known = bindings_;
    while (known != nullptr && !known->callers.has(caller)) known = known->next;
    return known;
  }
  OwnRoutine find_own(const void* caller);

  const char* name_;
  Spelling spelling_;
  Interface interface_;
  std::atomic<const Binding*> bindings_ = nullptr;  ///< the latest first; none is ever freed
};

/// In the other models of thread-local storage, an access is a call of the dynamic loader.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local const void* last_passed_to = nullptr;

/// Notes that this thread is about to call such a routine. If that ends with a jump to another of our
/// symbols, we would seem to be the caller ourselves.
inline void passing_on_to(const void* routine) { last_passed_to = routine; }

}  // namespace tegula::lapack
