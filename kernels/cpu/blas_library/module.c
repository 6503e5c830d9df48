/* All that libtegula_blas has of its own: a reference to each routine that blas.cpp looks for. So the linker
 * takes these out of a static BLAS, and the module does not load if one is missing. */

typedef void Routine(void);

/* NOLINTBEGIN(readability-identifier-naming): BLAS's names */
#define ROUTINES                                                                                        \
  sgemm_, dgemm_, cgemm_, zgemm_, sgemv_, dgemv_, cgemv_, zgemv_, sger_, dger_, cgerc_, zgerc_, ssymv_, \
      dsymv_, chemv_, zhemv_, ssyr2_, dsyr2_, cher2_, zher2_, ssyrk_, dsyrk_, cherk_, zherk_, ssyr2k_,  \
      dsyr2k_, cher2k_, zher2k_, strsm_, dtrsm_, ctrsm_, ztrsm_, strmm_, dtrmm_, ctrmm_, ztrmm_

Routine ROUTINES;
/* NOLINTEND(readability-identifier-naming) */

__attribute__((visibility("default"))) Routine* const tegula_blas_routines[] = {ROUTINES};
