// The program's own LAPACK: the one that a caller would have reached without the drop-in. Modules that were
// opened locally, as Python and R do, may each have their own, and with integers of different widths.
#pragma once

#include <atomic>

#include "src/bindings/lapack/names.hpp"

namespace tegula::lapack {

struct OwnRoutine {
  void* address = nullptr;  ///< null if there is no other LAPACK
  bool is_wide = false;     ///< its integers have 64 bits, and so have the caller's
};

/// One of the exported symbols, such as dpotrf_ or scipy_dpotrf_64_.
class Symbol {
 public:
  constexpr Symbol(const char* name, Spelling spelling) : name_(name), spelling_(spelling) {}

  /// Without the prefix and the suffix.
  const char* name() const { return name_; }
  const Spelling& spelling() const { return spelling_; }

  /// The routine that the code at this address would have reached. It throws nothing, and takes no lock for a
  /// caller that has been bound to a LAPACK before.
  OwnRoutine own(const void* caller);

 private:
  struct Binding;

  const char* name_;
  Spelling spelling_;
  std::atomic<const Binding*> bindings_ = nullptr;  ///< the latest first; none is ever freed
};

/// Searches the object at this address and those that it needs. Null if none has the symbol.
void* find_beside(const void* address, const char* name);

}  // namespace tegula::lapack
