/* A program that links Tegula before a LAPACK with 64-bit integers, and solves one system with each. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tegula.h>

typedef const int64_t* In;
/* NOLINTNEXTLINE(readability-identifier-naming) */
void dgesv_(In n, In nrhs, double* a, In lda, int64_t* ipiv, double* b, In ldb, int64_t* info);

enum { n = 400 };
static double a[n * n];
static double b[n];
static int64_t pivots[n];

/* The solution is all ones, and the large entries lie below the diagonal. */
static void set_up(void) {
  for (int i = 0; i < n; ++i) {
    b[i] = 0;
    for (int j = 0; j < n; ++j) b[i] += a[i + j * n] = sin(i + j * j) + (i == (j + 1) % n ? n : 0);
  }
}

static int check(const char* what, int is_true) {
  if (!is_true) printf("Wrong: %s\n", what);
  return is_true;
}

static int is_solved(void) {
  int right = 0;
  for (int i = 0; i < n; ++i) right += fabs(b[i] - 1) < 1e-12;
  return right == n && pivots[0] == 2;
}

int main(void) {
  set_up();
  const tegula_status status = tegula_gesv(tegula_dmatrix(a, n, n, n), pivots, tegula_dmatrix(b, n, 1, n));
  int is_right = check("Tegula's solution", status == TEGULA_SUCCESS && is_solved());

  set_up();
  const int64_t order = n;
  const int64_t one = 1;
  int64_t info = -1;
  dgesv_(&order, &one, a, &order, pivots, b, &order, &info);
  is_right &= check("LAPACK's solution", info == 0 && is_solved());

  Dl_info blas;
  is_right &= check("the program's BLAS",
                    dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &blas) && strstr(blas.dli_fname, "blas64") != NULL);
  return !is_right;
}
