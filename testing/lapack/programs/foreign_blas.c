/* Stands for another build of OpenBLAS in the program, which Tegula must leave alone: it has BLAS's routines,
 * and some of those through which OpenBLAS works within. */
#include <stdio.h>
#include <stdlib.h>

#define FORBID(name)                                             \
  void name(void) {                                              \
    (void)fputs("the program's " #name " was called\n", stderr); \
    abort();                                                     \
  }
#define FORBID_ALL(name) FORBID(s##name) FORBID(d##name) FORBID(c##name) FORBID(z##name)

FORBID_ALL(gemm_)
FORBID_ALL(gemv_)
FORBID_ALL(trsm_)
FORBID_ALL(trmm_)
FORBID(dsyrk_) /* NOLINT(readability-identifier-naming) */
FORBID(blas_memory_alloc)
FORBID(blas_memory_free)
FORBID(openblas_get_config)
FORBID(openblas_get_parallel)
FORBID(openblas_set_num_threads)
