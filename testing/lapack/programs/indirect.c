/* A library whose dpotrf_64_ is hard to find without the dynamic loader: a function chooses it at run time,
 * an older version lies beside it, and the hash table is of the old kind. It only tells which one was called.
 */
#include <stdint.h>

typedef void Routine(const char*, const int64_t*, double*, const int64_t*, int64_t*);

#define ANSWER(name, number)                                                                    \
  void name(const char* uplo, const int64_t* n, double* a, const int64_t* lda, int64_t* info) { \
    *a = *uplo;                                                                                 \
    *info = (number) * *n * *lda;                                                               \
  }
ANSWER(older, 1)
ANSWER(newer, 2)

static Routine* choose(void) { return newer; }
__attribute__((ifunc("choose"))) Routine chosen;

__asm__(".symver older, dpotrf_64_@OLDER");
__asm__(".symver chosen, dpotrf_64_@@NEWER");
