// Options from the environment, and which values are legal.
#pragma once

#include <string_view>

#include "tegula/runtime.hpp"

namespace tegula::runtime {

class StarPuVariables;

inline constexpr int max_streams = 8;

bool is_known_scheduler(std::string_view name);

/// Fills what is unset from the environment. Throws InvalidArgument for an illegal value from either.
Options complete(Options options);

/// For starting StarPU ourselves: its own variables stand in for options that are still unset.
Options with_starpu_variables(Options options, bool on_opencl);
bool asks_starpu_for_opencl();

/// Hides those variables from StarPU, which would put them before the options. Checks the usual numbers among
/// the others, since StarPU aborts on one that it cannot read.
void prepare_starpu_variables(StarPuVariables& variables);

/// Whether a runtime that was started with the one also serves the other.
bool same_start(const Options& a, const Options& b);

}  // namespace tegula::runtime
