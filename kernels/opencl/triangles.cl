// The small triangles at which kernels/opencl/blas.cpp stops halving.

// B = A⁻¹ B by substitution, or else B = alpha A B. An item has a column, in its own memory.
kernel void apply_triangle(long solves, long is_lower, long is_unit, Scalar alpha, MATRIX(a), MATRIX(b)) {
  OPEN(a);
  OPEN(b);
  const long j = get_global_id(0);
  if (j >= b.cols) return;
  // Read from its last row, an upper triangle is a lower one.
  const int first = is_lower ? 0 : a.rows - 1;
  const int way = is_lower ? 1 : -1;
  Scalar x[LEAF_SIZE];
  for (int step = 0; step < a.rows; ++step) {
    const int i = first + way * step;
    Scalar sum = from_real(0);
    for (int k = 0; k < step; ++k) sum += times(get(&a, i, first + way * k), x[k]);
    const Scalar given = get(&b, i, j);
    if (solves) {
      x[step] = is_unit ? given - sum : quotient(given - sum, get(&a, i, i));
      set(&b, i, j, x[step]);
    } else {
      x[step] = given;
      set(&b, i, j, times(alpha, sum + (is_unit ? given : times(get(&a, i, i), given))));
    }
  }
}

// C = alpha A B + beta C under the mask.
kernel void masked_product(Mask mask, Scalar alpha, MATRIX(a), MATRIX(b), Real beta, MATRIX(c)) {
  OPEN(a);
  OPEN(b);
  OPEN(c);
  long i, j;
  if (!own_entry(&c, &i, &j) || !contains(mask, i, j)) return;
  Scalar sum = from_real(0);
  for (long k = 0; k < a.cols; ++k) sum += times(get(&a, i, k), get(&b, k, j));
  sum = times(alpha, sum);
  set(&c, i, j, masked(mask, i, j, beta == 0 ? sum : sum + beta * get(&c, i, j)));
}
