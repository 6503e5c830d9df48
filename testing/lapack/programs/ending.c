// A library of a program that ends while it calls LAPACK. It is loaded with the program.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
void dposv_(const char*, const int*, const int*, double*, const int*, double*, const int*, int*, size_t);

enum { large = 1100, own_status = 3 };

static int is_in_use;

static void solve(int n) {
  double* const a = calloc((size_t)n * (n + 1), sizeof(double));
  double* const b = a + (size_t)n * n;
  for (int i = 0; i < n; ++i) a[(size_t)i * n + i] = b[i] = 4;
  const int one = 1;
  int info = 0;
  dposv_("L", &n, &one, a, &n, b, &n, &info, 1);
  if (info != 0 || b[n - 1] != 1) (void)fputs("wrong solution\n", stderr);
  free(a);
}

__attribute__((constructor)) static void begin(void) { (void)fputs("constructed\n", stderr); }

__attribute__((destructor)) static void end(void) {
  if (is_in_use) solve(1);
}

static void* keep_solving(void* unused) {
  for (;;) solve(large);
  return unused;
}

static void start_solving(int microseconds) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, keep_solving, NULL);
  usleep(microseconds);
}

void solve_in_the_destructor(int microseconds) {
  usleep(microseconds);
  is_in_use = 1;
  exit(own_status);
}

void exit_during_the_first_call(int microseconds) {
  start_solving(microseconds);
  exit(own_status);
}

void fork_during_the_first_call(int microseconds) {
  start_solving(microseconds);
  if (fork() == 0) {
    alarm(30);
    solve(large);
    _exit(own_status);
  }
  int status = 0;
  wait(&status);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}
