/* The three lowest frequencies of a string of beads, from C. */
#include <math.h>
#include <stdio.h>
#include <tegula.h>

enum { beads = 400, wanted = 3 };

static int report_failure(void) {
  fprintf(stderr, "%s\n", tegula_last_error());
  return 1;
}

int main(void) {
  /* Pinned memory reaches a GPU fastest. Any other array would do as well. */
  tegula_matrix stiffness;
  const double zero = 0;
  const double two = 2;
  if (tegula_allocate(TEGULA_DOUBLE, beads, beads, TEGULA_PINNED, -1, &stiffness)) return report_failure();
  if (tegula_fill(&zero, &two, stiffness, TEGULA_LOWER)) return report_failure();
  double* entries = stiffness.data;
  for (int i = 1; i < beads; ++i) entries[i + (i - 1) * stiffness.ld] = -1;

  static double shapes[beads * wanted];
  double squares[wanted];
  const tegula_matrix w = tegula_dmatrix(squares, wanted, 1, wanted);
  const tegula_matrix z = tegula_dmatrix(shapes, beads, wanted, beads);
  const tegula_eigen_options lowest = {.subset = TEGULA_BY_INDEX, .begin = 0, .end = wanted};
  if (tegula_heevd(TEGULA_LOWER, stiffness, w, &z, &lowest, NULL)) return report_failure();

  int wrong = 0;
  for (int k = 0; k < wanted; ++k) {
    const double exact = 2 * sin((k + 1) * acos(-1) / (2 * (beads + 1)));
    printf("frequency %.10f, in theory %.10f; the first bead moves by %.2e\n", sqrt(squares[k]), exact,
           shapes[k * beads]);
    wrong |= !(fabs(sqrt(squares[k]) - exact) < 1e-11);
  }
  return tegula_free(stiffness.data) ? report_failure() : wrong;
}
