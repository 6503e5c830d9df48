// On a StarPU that was built for SimGrid nothing is computed or copied. The runtime then calls simulate(),
// here and in run/simulation.hpp, to let the time pass that it would take. src/simulator/ defines what the
// two declare, and run/simulation_absent.cpp does for the library.
#pragma once

#include "src/runtime/trace/trace.hpp"

namespace tegula::runtime {

extern const bool is_simulated;

void simulate(const Transfer& transfer);

}  // namespace tegula::runtime
