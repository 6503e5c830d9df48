// Who gets a call, and why.
#pragma once

namespace tegula::lapack {

enum class Verdict {
  large,
  from_threshold,
  tile_is_set,
  no_other_library,
  answered,
  failed,
  // The others leave it to the program's own library.
  small,
  below_threshold,
  unsuited,
  unavailable,
  refused,
  nested,
};

constexpr bool is_passed_on(Verdict verdict) { return verdict >= Verdict::small; }

constexpr const char* explanation(Verdict verdict) {
  switch (verdict) {
    case Verdict::large:
      return "served: expected to be faster";
    case Verdict::from_threshold:
      return "served: TEGULA_THRESHOLD";
    case Verdict::tile_is_set:
      return "served: a tile size is set";
    case Verdict::no_other_library:
      return "served: there is no other library";
    case Verdict::answered:
      return "answered: a workspace query, no work, or an illegal argument";
    case Verdict::failed:
      return "failed: the results are NaN";
    case Verdict::small:
      return "passed on: too small";
    case Verdict::below_threshold:
      return "passed on: below TEGULA_THRESHOLD";
    case Verdict::unsuited:
      return "passed on: arguments that Tegula does not take";
    case Verdict::unavailable:
      return "passed on: after fork, or during exit";
    case Verdict::refused:
      return "passed on: Tegula could not finish it";
    case Verdict::nested:
      return "passed on: part of a call that was passed on";
  }
  return "";
}

}  // namespace tegula::lapack
