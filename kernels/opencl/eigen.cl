// What prepares the operands of the eigensolvers' products.

// The reflectors of `width` neighbouring sweeps, from `first` on. Those of one step form a block I - U Vᴴ of
// 2 width rows, and the blocks from `first_step` on lie below each other in V and U. An item has one column
// of one of them.
kernel void expand_sweeps(long width, long first, long first_step, long rows, MATRIX(reflectors), MATRIX(v),
                          MATRIX(u)) {
  OPEN(reflectors);
  OPEN(v);
  OPEN(u);
  const long block = get_global_id(0) / width;
  const long j = get_global_id(0) % width;
  const long top = 2 * width * block;
  if (top >= v.rows) return;
  const long start = (first_step + block) * width;
  const long height = rows - first - start;  // of what is left of Z
  const bool exists = first + j < reflectors.cols && j < height;
  const long column = reflectors.cols - 1 - first;

  const Scalar tau = exists ? get(&reflectors, start, column - j) : from_real(0);
  for (long i = 0; i < 2 * width; ++i) {
    const bool is_stored = exists && i > j && i < j + width && i < height;
    const Scalar x = is_stored ? get(&reflectors, start + i - j, column - j) : from_real(i == j);
    set(&v, top + i, j, x);
    set(&u, top + i, j, times(tau, x));
  }

  // A column of U is tau v, after the reflectors before it.
  for (long k = width - 2; k >= 0; --k) {
    if (!exists || k >= j) continue;
    const long length = min(width, height - k);
    Scalar product = get(&u, top + k, j);
    for (long i = 1; i < length; ++i)
      product += times(conjugate(get(&reflectors, start + i, column - k)), get(&u, top + k + i, j));
    product = times(get(&reflectors, start, column - k), product);
    for (long i = 0; i < length; ++i) {
      const Scalar x = i == 0 ? from_real(1) : get(&reflectors, start + i, column - k);
      set(&u, top + k + i, j, get(&u, top + k + i, j) - times(x, product));
    }
  }
}

#if defined(cl_khr_fp64) && !IS_COMPLEX
// As in kernels/spectral/tree.hpp, which explains them.
enum { kind_copy, kind_rotated, kind_root };

typedef struct {
  double pole;
  double numerator;
  double z;
  int group;
  int place;
} Row;

typedef struct {
  double origin;
  double offset;
  double factor;
  double own;
  int kind;
  int group;
  int place;
  int padding;
} Column;

double entry(global const Row* row, global const Column* column) {
  if (column->kind == kind_root)
    return row->numerator / ((row->pole - column->origin) - column->offset) * column->factor;
  if (column->kind == kind_copy || row->group != column->group || row->place > column->place) return 0;
  return row->place == column->place ? column->own : row->z * column->factor;
}

kernel void form_u(POINTER(rows), POINTER(columns), MATRIX(u)) {
  FOLLOW(Row, rows);
  FOLLOW(Column, columns);
  OPEN(u);
  long i, j;
  if (own_entry(&u, &i, &j)) set(&u, i, j, entry(rows + i, columns + j));
}

kernel void copy_deflated(POINTER(columns), long child_place, long clears, MATRIX(child), MATRIX(vectors)) {
  FOLLOW(Column, columns);
  OPEN(child);
  OPEN(vectors);
  long i, j;
  if (!own_entry(&vectors, &i, &j) || columns[j].kind != kind_copy) return;
  const long from = columns[j].place - child_place;
  const bool is_here = from >= 0 && from < child.cols;
  if (is_here || clears) set(&vectors, i, j, is_here ? get(&child, i, from) : 0);
}
#endif
