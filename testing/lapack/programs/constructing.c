// While dlopen constructs this library, it waits for threads that call BLAS and LAPACK.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-identifier-naming)
void dposv_(const char*, const int*, const int*, double*, const int*, double*, const int*, int*, size_t);
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
            const int*, const double*, const int*, const double*, double*, const int*);
void dcopy_(const int*, const double*, const int*, double*, const int*);
// NOLINTEND(readability-identifier-naming)

enum { n = 40, threads = 3 };

static atomic_int right_results;

static void* solve(void* unused) {
  const int order = n;
  const int one = 1;
  const int diagonal_step = n + 1;
  const double unit = 1;
  double a[n * n] = {0};
  double b[n];
  double x[n] = {0};
  for (int i = 0; i < n; ++i) b[i] = 4;
  dcopy_(&order, b, &one, a, &diagonal_step);
  dgemm_("N", "N", &order, &one, &order, &unit, a, &order, b, &order, &unit, x, &order);
  int info = -1;
  dposv_("L", &order, &one, a, &order, x, &order, &info, 1);
  right_results += info == 0 && x[0] == 4 && x[n - 1] == 4;
  return unused;
}

/// Returns how many results have been right so far.
int solve_in_threads(void) {
  pthread_t started[threads];
  for (int i = 0; i < threads; ++i) pthread_create(&started[i], NULL, solve, NULL);
  for (int i = 0; i < threads; ++i) pthread_join(started[i], NULL);
  return right_results;
}

__attribute__((constructor)) static void begin(void) { solve_in_threads(); }
