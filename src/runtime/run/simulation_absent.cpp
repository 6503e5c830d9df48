// The library simulates nothing, so these functions are never reached.
#include "src/runtime/run/simulation.hpp"

namespace tegula::runtime {

const bool is_simulated = false;

void simulate(const Task& /*task*/, unsigned /*memory_node*/, const Gpu* /*gpu*/, bool /*overtakes*/) {}
void simulate(const Transfer& /*transfer*/) {}
void simulate_planning(Index /*tasks*/) {}

}  // namespace tegula::runtime
