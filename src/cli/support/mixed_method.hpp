#pragma once

#include "tegula/mixed.hpp"

namespace tegula::cli {

constexpr const char* name_of(MixedMethod method) {
  if (method == MixedMethod::refinement) return "refinement";
  return method == MixedMethod::gmres ? "gmres" : "double_precision";
}

}  // namespace tegula::cli
