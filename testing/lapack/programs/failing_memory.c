/* Preloaded, it makes one of Tegula's allocations fail. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_long countdown;
static _Thread_local int is_caller;

/* Counted from 1; 0 is none. Returns what was left of the last count. Of C++'s allocations only this thread's
 * are counted. */
long fail_allocation(long number) {
  is_caller = 1;
  return atomic_exchange(&countdown, number);
}

/* If the turn comes to another library, such as a GPU's driver, it passes to the next allocation. */
static int fails(const void* caller) {
  if (atomic_fetch_sub(&countdown, 1) != 1) return 0;
  Dl_info library;
  if (dladdr(caller, &library) && strstr(library.dli_fname, "/libtegula") != NULL) return 1;
  countdown = 1;
  return 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int posix_memalign(void** block, size_t alignment, size_t bytes) {
  if (fails(__builtin_return_address(0))) return ENOMEM;
  *block = aligned_alloc(alignment, bytes);
  return *block == NULL ? ENOMEM : 0;
}

void* libc_malloc(size_t bytes) __asm__("__libc_malloc");

/* The drop-in may have an operator new of its own, which comes here. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void* malloc(size_t bytes) {
  const void* const caller = __builtin_return_address(0);
  Dl_info library;
  const int counts = countdown > 0 && is_caller && dladdr(caller, &library) &&
                     strstr(library.dli_fname, "/libtegula_lapack") != NULL;
  return counts && fails(caller) ? NULL : libc_malloc(bytes);
}

void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
void* operator_new(size_t bytes) __asm__("_Znwm");

void* operator_new(size_t bytes) {
  void* const block = is_caller && fails(__builtin_return_address(0)) ? NULL : libc_malloc(bytes);
  if (block == NULL) throw_bad_alloc();
  return block;
}
