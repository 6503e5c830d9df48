// It links no BLAS, and multiplies in one thread while another forks.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
            const int*, const double*, const int*, const double*, double*, const int*);

static void multiply(void) {
  const int n = 1;
  const double one = 1;
  double c = 0;
  dgemm_("N", "N", &n, &n, &n, &one, &one, &n, &one, &n, &one, &c, &n);
}

static void* keep_multiplying(void* unused) {
  for (;;) multiply();
  return unused;
}

void fork_among_products(void) {
  multiply();
  pthread_t thread = 0;
  pthread_create(&thread, NULL, keep_multiplying, NULL);
  int status = 0;
  for (int i = 0; i < 100 && status == 0; ++i) {
    if (fork() == 0) {
      alarm(30);
      multiply();
      _exit(0);
    }
    wait(&status);
  }
  _exit(status != 0);
}
