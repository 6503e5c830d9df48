// What can be asked of a BLAS or a LAPACK about itself.
#pragma once

#include <array>
#include <cstdint>

#include "src/bindings/lapack/names.hpp"

namespace tegula::lapack {

/// Each returns the number of threads on which a call would run.
inline constexpr std::array thread_counters{"flexiblas_get_num_threads", "openblas_get_num_threads",
                                            "MKL_Get_Max_Threads", "bli_thread_get_num_threads"};

/// A routine that every such library has and the drop-in lacks, and that shows the width of integers.
constexpr const char* landmark(Interface interface) {
  return interface == Interface::lapack ? "ilaver_"
         : interface == Interface::blas ? "isamax_"
                                        : "cblas_isamax";
}

/// ilaver only writes three integers, so it can be given room for either width and shows which it has used.
inline bool writes_wide_integers(void* ilaver) {
  using Halves = std::array<std::int32_t, 2>;
  alignas(std::int64_t) std::array<Halves, 3> numbers{{{-1, -1}}};
  reinterpret_cast<void (*)(void*, void*, void*)>(ilaver)(numbers.data(), &numbers[1], &numbers[2]);
  return numbers[0][1] != -1;
}

/// isamax gets a length that is 3 if narrow, and negative if wide. For the latter it returns 0.
inline bool reads_wide_integers(Interface interface, void* isamax) {
  const std::int64_t length = 3 - (std::int64_t{1} << 32);
  const std::int64_t step = 1;
  const std::array<float, 3> x{1, 2, 1};
  if (interface == Interface::cblas)
    return reinterpret_cast<int (*)(std::int64_t, const float*, std::int64_t)>(isamax)(length, x.data(),
                                                                                       step) == 0;
  return reinterpret_cast<int (*)(const void*, const float*, const void*)>(isamax)(&length, x.data(),
                                                                                   &step) == 0;
}

/// `routine` is the library's landmark, or null if it has none.
inline bool has_wide_integers(Interface interface, void* routine) {
  // BLAS has no arrays of integers, so to read wide ones as narrow is right up to 2³¹.
  if (interface != Interface::lapack) return routine != nullptr && reads_wide_integers(interface, routine);
  return routine != nullptr && writes_wide_integers(routine);
}

}  // namespace tegula::lapack
