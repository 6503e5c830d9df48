/* Stands for a LAPACK whose names end in 64_, as Julia's. Its `info` shows that it has been reached. */
#include <stdint.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
void dpotrf_64_(const char* uplo, const int64_t* n, const double* a, const int64_t* lda, int64_t* info) {
  *info = *uplo + *n + *lda + (int64_t)*a;
}
