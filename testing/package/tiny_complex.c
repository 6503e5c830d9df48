/* Complex routines on tiny matrices, for a C compiler other than the library's. It need not have complex
 * numbers. */
#include <stdio.h>
#include <tegula.h>

static int differs(const double* found, const double* expected, int count) {
  for (int i = 0; i < count; ++i) {
    if (!((found[i] - expected[i]) * (found[i] - expected[i]) < 1e-28)) return 1;
  }
  return 0;
}

static int fail(const char* routine) {
  fprintf(stderr, "%s is wrong. %s\n", routine, tegula_last_error());
  return 1;
}

int main(void) {
  /* 4 and -2i, over 2i and 5. */
  double h[8] = {4, 0, 0, 2, 0, -2, 5, 0};
  double g[8] = {4, 0, 0, 2, 0, -2, 4, 0};
  double s[8] = {4, 0, 0, 0, 0, 0, 4, 0};
  double vectors[8];
  double values[2];
  const tegula_matrix a = tegula_zmatrix(g, 2, 2, 2);
  const tegula_matrix w = tegula_dmatrix(values, 2, 1, 2);
  const tegula_matrix z = tegula_zmatrix(vectors, 2, 2, 2);

  if (tegula_heevd(TEGULA_LOWER, a, w, &z, NULL, NULL) || differs(values, (double[]){2, 6}, 2))
    return fail("heevd");
  if (tegula_hegvd(TEGULA_AX_BX, TEGULA_UPPER, a, tegula_zmatrix(s, 2, 2, 2), w, &z, NULL, NULL) ||
      differs(values, (double[]){0.5, 1.5}, 2)) {
    return fail("hegvd");
  }
  if (tegula_potrf(TEGULA_LOWER, tegula_zmatrix(h, 2, 2, 2)) ||
      differs(h, (double[]){2, 0, 0, 1, 0, -2, 2, 0}, 8))
    return fail("potrf");
  const double scalars[4] = {1, 2, 3, 4};
  if (tegula_fill(scalars, scalars + 2, z, TEGULA_ALL) ||
      differs(vectors, (double[]){3, 4, 1, 2, 1, 2, 3, 4}, 8))
    return fail("fill");
  return 0;
}
