// While dlopen constructs this library, it waits for a thread that calls dpotrf_64_.
#include <pthread.h>
#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming)
void dpotrf_64_(const char*, const int64_t*, double*, const int64_t*, int64_t*);

int64_t info;

static void* factor(void* unused) {
  const int64_t one = 1;
  double a = 9;
  dpotrf_64_("L", &one, &a, &one, &info);
  return unused;
}

__attribute__((constructor)) static void begin(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, factor, NULL);
  pthread_join(thread, NULL);
}
