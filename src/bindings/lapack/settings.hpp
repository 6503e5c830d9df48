// The drop-in's own variables in the environment. They are read once, as small calls must stay fast.
#pragma once

#include <optional>

#include "tegula/types.hpp"

namespace tegula::lapack {

struct Settings {
  std::optional<Index> threshold;  ///< TEGULA_THRESHOLD
  bool reports = false;            ///< TEGULA_REPORT
};

/// An illegal value counts as none, and is named on standard error.
const Settings& settings();

}  // namespace tegula::lapack
