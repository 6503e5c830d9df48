// What the environment and the machine say to the drop-in. It is read once, as small calls must stay fast.
#pragma once

#include <optional>
#include <string_view>

#include "tegula/types.hpp"

namespace tegula::lapack {

struct Settings {
  std::optional<Index> threshold;  ///< TEGULA_THRESHOLD
  bool reports = false;            ///< TEGULA_REPORT
  bool serves_blas = true;         ///< TEGULA_BLAS
  bool is_deterministic = false;   ///< TEGULA_DETERMINISTIC
  bool had_tile_size = false;      ///< TEGULA_TILE
  bool may_have_gpu = false;       ///< as far as one can tell without loading CUDA
  int cores = 1;
};

/// An illegal value counts as none, and is named on standard error.
const Settings& settings();

/// Whether the variable is now set, and not empty.
bool is_set(const char* variable);

/// Whether the variable now has this value.
bool equals(const char* variable, std::string_view text);

}  // namespace tegula::lapack
