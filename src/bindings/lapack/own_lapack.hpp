// The program's own LAPACK or BLAS: the one that a caller would have reached without the drop-in. Modules
// that were opened locally, as Python and R do, may each have their own, and with integers of different
// widths.
#pragma once

#include <atomic>

#include "src/bindings/lapack/names.hpp"

namespace tegula::lapack {

struct OwnRoutine {
  void* address = nullptr;           ///< null if there is no other LAPACK
  bool is_wide = false;              ///< its integers have 64 bits, and so have the caller's
  bool is_called_within = false;     ///< the caller is itself a BLAS or a LAPACK
  int (*count_threads)() = nullptr;  ///< null if its library does not tell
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

  /// The routine that the code at this address would have reached. It throws nothing, and takes no lock for a
  /// caller that has been bound to a LAPACK before.
  OwnRoutine own(const void* caller);

 private:
  struct Binding;

  const char* name_;
  Spelling spelling_;
  Interface interface_;
  std::atomic<const Binding*> bindings_ = nullptr;  ///< the latest first; none is ever freed
};

/// Notes that this thread is about to call such a routine. If that ends with a jump to another of our
/// symbols, we would seem to be the caller ourselves.
void passing_on_to(const void* routine);

/// Searches the object at this address and those that it needs. Null if none has the symbol.
void* find_beside(const void* address, const char* name);

}  // namespace tegula::lapack
