/* A program that knows only LAPACK. Link it with libtegula_lapack.so, or preload that, and Tegula solves its
 * system: TEGULA_VERBOSE=1 shows the call. */
#include <math.h>
#include <stdio.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* ipiv, double* b, const int* ldb,
            int* info);

enum { order = 1200 };

int main(void) {
  /* Each entry of B is the sum of its row, so the solution is all ones. */
  static double a[order * order];
  static double b[order];
  static int pivots[order];
  for (int j = 0; j < order; ++j) {
    for (int i = 0; i < order; ++i) {
      a[i + j * order] = 1 / (i - j + 0.5);
      b[i] += a[i + j * order];
    }
  }

  const int n = order;
  const int one = 1;
  int info = 0;
  dgesv_(&n, &one, a, &n, pivots, b, &n, &info);

  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += !(fabs(b[i] - 1) < 1e-10);
  printf("info is %d, and %d of %d unknowns are wrong\n", info, wrong, n);
  return info != 0 || wrong != 0;
}
