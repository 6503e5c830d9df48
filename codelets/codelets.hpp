// Every kind of task on tiles. A codelet adds one task to a graph: it names the operands with their access,
// the cost, and the kernel. It is declared in one of these headers, and written in the .cpp file of the same
// name.
#pragma once

#include "codelets/blas.hpp"
#include "codelets/entrywise.hpp"
#include "codelets/estimate.hpp"
#include "codelets/factors.hpp"
#include "codelets/qr.hpp"
#include "codelets/reduction.hpp"
#include "codelets/scaling.hpp"
#include "codelets/sweeps.hpp"
#include "codelets/tridiagonal.hpp"

namespace tegula {

using runtime::Graph;

}  // namespace tegula
