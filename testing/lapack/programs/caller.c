/* A module that calls LAPACK for Python, so that the drop-in sees a caller with whatever LAPACK this is
 * linked to. No routine has more arguments than these, and it ignores those that it lacks. */

#define EIGHT(x) x, x, x, x, x, x, x, x
#define FROM(i) a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3], a[(i) + 4], a[(i) + 5], a[(i) + 6], a[(i) + 7]

typedef void Routine(EIGHT(void*), EIGHT(void*), EIGHT(void*), EIGHT(void*));

void call(Routine* routine, void** a) {
  routine(FROM(0), FROM(8), FROM(16), FROM(24));
  a[0] = a[1]; /* so that the call is no jump */
}
