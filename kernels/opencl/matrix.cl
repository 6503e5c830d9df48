// What all kernels share. The files of this folder are one program in OpenCL C 1.2, which is built for each
// precision with IS_DOUBLE and IS_COMPLEX. Grids have one dimension, and may have more items than there is
// work.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#if IS_DOUBLE
typedef double Real;
typedef double2 Pair;
#else
typedef float Real;
typedef float2 Pair;
#endif

#if IS_COMPLEX
typedef Pair Scalar;

Scalar from_real(Real x) { return (Scalar)(x, 0); }
Real real_part(Scalar x) { return x.x; }
Real imaginary_part(Scalar x) { return x.y; }
Scalar conjugate(Scalar x) { return (Scalar)(x.x, -x.y); }
Scalar times(Scalar a, Scalar b) { return (Scalar)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Both are scaled by the divisor's larger part first, so that its square stays in range.
Scalar quotient(Scalar a, Scalar b) {
  const Real scale = fmax(fabs(b.x), fabs(b.y));
  const Scalar unit = conjugate(b) / scale;
  return times(a / scale, unit) / (unit.x * unit.x + unit.y * unit.y);
}
#else
typedef Real Scalar;

Scalar from_real(Real x) { return x; }
Real real_part(Scalar x) { return x; }
Real imaginary_part(Scalar x) { return 0; }
Scalar conjugate(Scalar x) { return x; }
Scalar times(Scalar a, Scalar b) { return a * b; }
Scalar quotient(Scalar a, Scalar b) { return a / b; }
#endif

bool is_equal(Scalar a, Real b) { return real_part(a) == b && imaginary_part(a) == 0; }

// A tile comes as two arguments: its buffer, and the numbers that OpenCl::Call::add gives it.
typedef struct {
  global Scalar* data;
  long rows;
  long cols;
  long down;
  long across;
  long conjugated;
} Matrix;

#define MATRIX(name) global Scalar *name##_buffer, long8 name##_shape
#define OPEN(name)                                      \
  const Matrix name = {name##_buffer + name##_shape.s0, \
                       name##_shape.s1,                 \
                       name##_shape.s2,                 \
                       name##_shape.s3,                 \
                       name##_shape.s4,                 \
                       name##_shape.s5}

// And so does a pointer, with its offset in bytes.
#define POINTER(name) global char *name##_buffer, long name##_offset
#define FOLLOW(Type, name) global Type* const name = (global Type*)(name##_buffer + name##_offset)

Scalar get(const Matrix* a, long i, long j) {
  const Scalar x = a->data[i * a->down + j * a->across];
  return a->conjugated ? conjugate(x) : x;
}

void set(const Matrix* a, long i, long j, Scalar x) {
  a->data[i * a->down + j * a->across] = a->conjugated ? conjugate(x) : x;
}

// Gives the item an entry, so that neighbours have neighbours in memory. False if there is none left.
bool own_entry(const Matrix* a, long* i, long* j) {
  const long item = get_global_id(0);
  const bool by_columns = a->down == 1;
  const long length = by_columns ? a->rows : a->cols;
  const long line = item / length;
  *i = by_columns ? item - line * length : line;
  *j = by_columns ? line : item - line * length;
  return item < a->rows * a->cols;
}

// Mask of kernels/core/tile.hpp: 1 for the lower part or -1 for the upper, then strict, real_diagonal and
// shift.
typedef long4 Mask;

bool on_diagonal(Mask mask, long i, long j) { return i - j + mask.s3 == 0; }
bool contains(Mask mask, long i, long j) { return mask.s0 == 0 || mask.s0 * (i - j + mask.s3) >= mask.s1; }

Scalar masked(Mask mask, long i, long j, Scalar x) {
  return mask.s2 && on_diagonal(mask, i, j) ? from_real(real_part(x)) : x;
}
