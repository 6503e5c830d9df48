// Tegula: dense linear algebra for one node with any number of GPUs and CPU cores.
#pragma once

#include "tegula/auxiliary.hpp"
#include "tegula/blas.hpp"
#include "tegula/cholesky.hpp"
#include "tegula/eigen.hpp"
#include "tegula/errors.hpp"
#include "tegula/interruption.hpp"
#include "tegula/lu.hpp"
#include "tegula/matrix.hpp"
#include "tegula/mixed.hpp"
#include "tegula/qr.hpp"
#include "tegula/runtime.hpp"
#include "tegula/svd.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/tridiagonal.hpp"
#include "tegula/tuning.hpp"
#include "tegula/types.hpp"
