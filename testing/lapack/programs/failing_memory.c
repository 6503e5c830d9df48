/* Preloaded, it makes one allocation of C++ or of Tegula's fail. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_long countdown;
static _Thread_local int is_caller;

/* Counted from 1; 0 is none. Returns what was left of the last count. Of C++'s allocations only this thread's
 * are counted. */
long fail_allocation(long number) {
  is_caller = 1;
  return atomic_exchange(&countdown, number);
}

static int fails(void) { return atomic_fetch_sub(&countdown, 1) == 1; }

int posix_memalign(void** block, size_t alignment, size_t bytes) {
  if (fails()) return ENOMEM;
  *block = aligned_alloc(alignment, bytes);
  return *block == NULL ? ENOMEM : 0;
}

void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
void* operator_new(size_t bytes) __asm__("_Znwm");

void* operator_new(size_t bytes) {
  void* const block = is_caller && fails() ? NULL : malloc(bytes);
  if (block == NULL) throw_bad_alloc();
  return block;
}
