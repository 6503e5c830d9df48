// The calls that can be simulated, on matrices that have no entries.
#pragma once

#include <string>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::simulator {

struct Problem {
  std::string routine;
  Index n = 0;
  std::string where = "cyclic";
  Index block = 0;
  bool values_only = false;
};

std::vector<std::string> routine_names();

/// The simulated seconds of one call in double precision.
double time_call(const Problem& problem);

}  // namespace tegula::simulator
