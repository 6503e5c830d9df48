// Kernels that visit each entry of a tile once.

kernel void copy(Mask mask, Scalar alpha, MATRIX(a), MATRIX(b)) {
  OPEN(a);
  OPEN(b);
  long i, j;
  if (!own_entry(&b, &i, &j) || !contains(mask, i, j)) return;
  const Scalar x = masked(mask, i, j, get(&a, i, j));
  set(&b, i, j, is_equal(alpha, 1) ? x : times(alpha, x));
}

kernel void fill(Mask mask, Scalar off_diagonal, Scalar diagonal, MATRIX(a)) {
  OPEN(a);
  long i, j;
  if (!own_entry(&a, &i, &j) || !contains(mask, i, j)) return;
  set(&a, i, j, on_diagonal(mask, i, j) ? diagonal : off_diagonal);
}

// One real number of a matrix in either precision, times a power of two. It is rounded once.
Real scaled(global char* array, long bytes, long place, int power) {
#ifdef cl_khr_fp64
  if (bytes == 8) return ldexp(((global double*)array)[place], power);
#endif
  return ldexp((Real)((global float*)array)[place], power);
}

// The source is any type, with `parts` real numbers of `bytes` each. Its steps down and across may be
// negative.
kernel void convert(Mask mask, long scaling, POINTER(exponent), POINTER(a), long bytes, long parts, long down,
                    long across, long conjugated, MATRIX(b)) {
  FOLLOW(int, exponent);
  FOLLOW(char, a);
  OPEN(b);
  long i, j;
  if (!own_entry(&b, &i, &j) || !contains(mask, i, j)) return;
  const int power = scaling == 0 ? 0 : scaling * *exponent;
  const long place = parts * (i * down + j * across);
  Scalar x = from_real(scaled(a, bytes, place, power));
#if IS_COMPLEX
  if (parts == 2) x.y = scaled(a, bytes, place + 1, power);
#endif
  set(&b, i, j, masked(mask, i, j, conjugated ? conjugate(x) : x));
}

// An item for each column.
kernel void swap_rows(long is_forward, MATRIX(a), POINTER(pivots), long count, long origin) {
  OPEN(a);
  FOLLOW(long, pivots);
  const long j = get_global_id(0);
  if (j >= a.cols) return;
  for (long step = 0; step < count; ++step) {
    const long i = is_forward ? step : count - 1 - step;
    const long other = pivots[i] - 1 - origin;
    if (other == i || other < 0 || other >= a.rows) continue;
    const Scalar x = get(&a, i, j);
    set(&a, i, j, get(&a, other, j));
    set(&a, other, j, x);
  }
}

#ifdef cl_khr_fp64
enum { measure_sum, measure_max, measure_euclidean };

// OpenCL's hypot may be four ulps too large, which at the top of the range is infinity. The slower formula
// gives the larger number itself where the smaller is negligible.
double length_of(double a, double b) {
  const double quick = hypot(a, b);
  if (!isinf(quick) || isinf(a) || isinf(b)) return quick;
  const double larger = fmax(fabs(a), fabs(b));
  const double ratio = fmin(fabs(a), fabs(b)) / larger;
  return larger * sqrt(1 + ratio * ratio);
}

double combine(long measure, double a, double b) {
  if (measure == measure_sum || isnan(a) || isnan(b)) return a + b;
  return measure == measure_max ? fmax(a, b) : length_of(a, b);
}

// A group for each column.
kernel void measure_columns(long measure, Mask mask, MATRIX(a), POINTER(totals)) {
  OPEN(a);
  FOLLOW(double, totals);
  local double shares[GROUP_SIZE];
  const long j = get_group_id(0);
  double total = 0;
  for (long i = get_local_id(0); i < a.rows; i += GROUP_SIZE) {
    if (!contains(mask, i, j)) continue;
    const Scalar x = masked(mask, i, j, get(&a, i, j));
    const double size =
        IS_COMPLEX ? combine(measure_euclidean, real_part(x), imaginary_part(x)) : fabs(real_part(x));
    total = combine(measure, total, size);
  }
  shares[get_local_id(0)] = total;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) > 0) return;
  for (int other = 1; other < GROUP_SIZE; ++other) total = combine(measure, total, shares[other]);
  totals[j] = combine(measure, totals[j], total);
}
#endif
