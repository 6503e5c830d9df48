/* Tegula for C99. Each routine is the C++ one of the same name on views, which tegula/tegula.hpp documents,
 * and serves all four precisions. Any thread may call. */
#ifndef TEGULA_H
#define TEGULA_H

#include <stddef.h>
#include <stdint.h>

struct starpu_sched_policy;

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* What the numbers made of a call is positive. Misuse and lack of resources are negative. */
typedef int tegula_status;
enum {
  TEGULA_SUCCESS = 0,
  TEGULA_NOT_POSITIVE_DEFINITE = 1,
  TEGULA_SINGULAR = 2,
  TEGULA_NOT_FINITE = 3,
  TEGULA_B_NOT_POSITIVE_DEFINITE = 4,
  TEGULA_TOO_MANY_EIGENVALUES = 5,
  TEGULA_RANK_DEFICIENT = 6,
  TEGULA_INVALID_ARGUMENT = -1,
  TEGULA_OUT_OF_MEMORY = -2,
  TEGULA_DEVICE_ERROR = -3,
  TEGULA_RUNTIME_ERROR = -4
};

/* Both speak of this thread's last call that returned a status. The text is empty after a success, and lasts
 * until the next such call. The number is LAPACK's `info` after a positive status, and else 0. */
const char* tegula_last_error(void);
int64_t tegula_last_info(void);
/* After a negative status: 0 if that call has left every entry of an operand as it was, so that it may be
 * tried again or elsewhere, and 1 if it may not have. `data` is the operand's, or that of its first part. */
int tegula_last_call_changed(const void* data);
/* For a binding that checks an argument itself: sets the text, and returns TEGULA_INVALID_ARGUMENT. */
tegula_status tegula_refuse(const char* routine, const char* argument, const char* problem);

/* Each kind of flag has numbers of its own, so one in the wrong place is refused. */
enum { TEGULA_FLOAT = 101, TEGULA_DOUBLE, TEGULA_COMPLEX_FLOAT, TEGULA_COMPLEX_DOUBLE };
enum { TEGULA_COLUMN_MAJOR = 111, TEGULA_ROW_MAJOR, TEGULA_STRIDED, TEGULA_BLOCK_CYCLIC };
enum { TEGULA_NONE = 121, TEGULA_TRANSPOSE, TEGULA_ADJOINT };
/* `uplo` is lower or upper; a `part` may be any of these. */
enum { TEGULA_ALL = 131, TEGULA_LOWER, TEGULA_UPPER };
enum { TEGULA_LEFT = 141, TEGULA_RIGHT };
enum { TEGULA_NON_UNIT = 151, TEGULA_UNIT };
enum { TEGULA_NORM_ONE = 161, TEGULA_NORM_INFINITY, TEGULA_NORM_MAX, TEGULA_NORM_FROBENIUS };
enum { TEGULA_PAGEABLE = 171, TEGULA_PINNED, TEGULA_DEVICE };
enum { TEGULA_BY_INDEX = 181, TEGULA_BY_VALUE };
enum { TEGULA_REFINEMENT = 191, TEGULA_GMRES, TEGULA_DOUBLE_PRECISION };
/* The pencils are LAPACK's `itype`. */
enum { TEGULA_AX_BX = 1, TEGULA_ABX, TEGULA_BAX };

/* What the other layouts need. A column-major or row-major matrix ignores it. */
typedef struct tegula_layout_details {
  /* For TEGULA_STRIDED, in place of `ld`: the bytes to the next row, and to the next column. If they amount
   * to neither column-major nor row-major, the array must be on the host, and the call works on a copy. */
  int64_t strides[2];
  /* For TEGULA_BLOCK_CYCLIC, in place of `data`: see tegula_block_cyclic_matrix. */
  void* const* parts;
  int64_t part_count;
  int64_t block_width;
} tegula_layout_details;

/* A view of an array in pageable, pinned or device memory. A vector is a matrix of one column. */
typedef struct tegula_matrix {
  void* data;
  int64_t rows;
  int64_t cols;
  int64_t ld; /* the entries from one column to the next, or from one row if it is row-major */
  int type;
  int layout;
  void* stream; /* a cudaStream_t whose work comes first, or NULL */
  tegula_layout_details details;
} tegula_matrix;

/* Column-major views. A complex entry is two real numbers, as in C99, C++ and Fortran. An array that a
 * routine only reads may be const. */
tegula_matrix tegula_smatrix(const float* data, int64_t rows, int64_t cols, int64_t ld);
tegula_matrix tegula_dmatrix(const double* data, int64_t rows, int64_t cols, int64_t ld);
tegula_matrix tegula_cmatrix(const void* data, int64_t rows, int64_t cols, int64_t ld);
tegula_matrix tegula_zmatrix(const void* data, int64_t rows, int64_t cols, int64_t ld);

/* A matrix whose columns are dealt out in blocks of `width`, as for MAGMA's and cuSOLVER's routines on
 * several GPUs: block j lies in parts[j % part_count], after that part's earlier blocks. Each part is
 * column-major with the leading dimension `ld`. Either each lies on some GPU, or all lie on the host. The
 * list itself lies on the host, and must outlive the view. */
tegula_matrix tegula_block_cyclic_matrix(int type, void* const* parts, int64_t part_count, int64_t rows,
                                         int64_t cols, int64_t width, int64_t ld);
/* How many of its columns lie in one part, counted from 0, or -1 if an argument is illegal. */
int64_t tegula_columns_of_part(int64_t cols, int64_t width, int64_t part_count, int64_t part);

/* Sets `matrix` to a new one without padding. `device` is CUDA's number, or -1 for the first GPU in use. */
tegula_status tegula_allocate(int type, int64_t rows, int64_t cols, int memory, int device,
                              tegula_matrix* matrix);
/* Takes the `data` of such a matrix, or NULL. */
tegula_status tegula_free(void* data);

/* Linear systems. There are min(m, n) pivots. */

tegula_status tegula_potrf(int uplo, tegula_matrix a);
tegula_status tegula_potrs(int uplo, tegula_matrix a, tegula_matrix b);
tegula_status tegula_posv(int uplo, tegula_matrix a, tegula_matrix b);
tegula_status tegula_potri(int uplo, tegula_matrix a);
tegula_status tegula_pocon(int uplo, tegula_matrix a, double a_norm, double* rcond);

tegula_status tegula_getrf(tegula_matrix a, int64_t* pivots);
tegula_status tegula_getrs(int op, tegula_matrix a, const int64_t* pivots, tegula_matrix b);
tegula_status tegula_gesv(tegula_matrix a, int64_t* pivots, tegula_matrix b);
tegula_status tegula_getri(tegula_matrix a, const int64_t* pivots);
tegula_status tegula_gecon(int kind, tegula_matrix a, double a_norm, double* rcond);

typedef struct tegula_refinement {
  int method;
  int64_t iterations;
} tegula_refinement;

/* `how` may be NULL. */
tegula_status tegula_posv_mixed(int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix x,
                                tegula_refinement* how);
tegula_status tegula_gesv_mixed(tegula_matrix a, int64_t* pivots, tegula_matrix b, tegula_matrix x,
                                tegula_refinement* how);

/* QR and least squares. `tau` is a vector. */

tegula_status tegula_geqrf(tegula_matrix a, tegula_matrix tau);
tegula_status tegula_unmqr(int side, int op, tegula_matrix a, tegula_matrix tau, tegula_matrix c);
tegula_status tegula_ungqr(int64_t k, tegula_matrix a, tegula_matrix tau);
/* `b` has max(m, n) rows. For the default `tolerance` of the test of A's rank, pass NULL. */
tegula_status tegula_gels(int op, tegula_matrix a, tegula_matrix b, const double* tolerance);

/* Singular values, in the real vector `s`. The columns of `u` and the rows of `vh` say how many vectors are
 * wanted. Either or both may be NULL. */
tegula_status tegula_gesvd(tegula_matrix a, tegula_matrix s, const tegula_matrix* u, const tegula_matrix* vh);

/* Eigenproblems. `w`, `d` and `e` are real vectors. */

/* All zeros mean all eigenvalues, by the faster method. */
typedef struct tegula_eigen_options {
  int subset;    /* 0, TEGULA_BY_INDEX or TEGULA_BY_VALUE */
  int stages;    /* 0, 1 or 2 */
  int64_t begin; /* from this number, counted from 0, to before `end` */
  int64_t end;
  double lower; /* above this, and up to `upper` */
  double upper;
} tegula_eigen_options;

/* Without `z` there are no vectors. `options` and `count`, which gets the number of eigenvalues, may be NULL
 * too. */
tegula_status tegula_heevd(int uplo, tegula_matrix a, tegula_matrix w, const tegula_matrix* z,
                           const tegula_eigen_options* options, int64_t* count);
tegula_status tegula_hegvd(int pencil, int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix w,
                           const tegula_matrix* z, const tegula_eigen_options* options, int64_t* count);
tegula_status tegula_hegvd_factored(int pencil, int uplo, tegula_matrix a, tegula_matrix b, tegula_matrix w,
                                    const tegula_matrix* z, const tegula_eigen_options* options,
                                    int64_t* count);
tegula_status tegula_hegst(int pencil, int uplo, tegula_matrix a, tegula_matrix b);

tegula_status tegula_hetrd(int uplo, tegula_matrix a, tegula_matrix d, tegula_matrix e, tegula_matrix tau);
tegula_status tegula_unmtr(int side, int uplo, int op, tegula_matrix a, tegula_matrix tau, tegula_matrix c);
tegula_status tegula_ungtr(int uplo, tegula_matrix a, tegula_matrix tau);
/* For T alone, `q` and `tau` are both NULL. */
tegula_status tegula_hetrd_2stage(int uplo, tegula_matrix a, tegula_matrix d, tegula_matrix e,
                                  const tegula_matrix* q, const tegula_matrix* tau);
tegula_status tegula_unmtr_2stage(int side, int op, tegula_matrix q, tegula_matrix tau, tegula_matrix c);

/* Level 3 BLAS and entrywise routines. A scalar that may be complex lies in host memory, and has the type of
 * the matrices. */

tegula_status tegula_gemm(int op_a, int op_b, const void* alpha, tegula_matrix a, tegula_matrix b,
                          const void* beta, tegula_matrix c);
tegula_status tegula_hemm(int side, int uplo, const void* alpha, tegula_matrix a, tegula_matrix b,
                          const void* beta, tegula_matrix c);
tegula_status tegula_herk(int uplo, int op, double alpha, tegula_matrix a, double beta, tegula_matrix c);
tegula_status tegula_her2k(int uplo, int op, const void* alpha, tegula_matrix a, tegula_matrix b, double beta,
                           tegula_matrix c);
tegula_status tegula_trsm(int side, int uplo, int op, int diag, const void* alpha, tegula_matrix a,
                          tegula_matrix b);
tegula_status tegula_trmm(int side, int uplo, int op, int diag, const void* alpha, tegula_matrix a,
                          tegula_matrix b);

tegula_status tegula_copy(tegula_matrix a, tegula_matrix b, int part);
tegula_status tegula_fill(const void* off_diagonal, const void* diagonal, tegula_matrix a, int part);
tegula_status tegula_norm(int kind, tegula_matrix a, int part, double* norm);
tegula_status tegula_hermitian_norm(int kind, int uplo, tegula_matrix a, double* norm);
tegula_status tegula_lag2s(tegula_matrix a, tegula_matrix b);
tegula_status tegula_lag2d(tegula_matrix a, tegula_matrix b);

/* The runtime. */

/* -1 and NULL leave a field to the environment or the library. */
typedef struct tegula_options {
  int64_t tile;
  const char* backend; /* "cuda" or "opencl" */
  int cpus;
  int gpus;
  const int* devices; /* `gpus` of them, by their back end's numbers */
  int64_t gpu_memory_mib;
  int streams;
  const char* scheduler;
  const char* trace;
  int verbose;
  int deterministic;
  const char* profile;
  /* Switches for experiments with schedulers. */
  int placement;
  int priorities;
  int shortcuts;
  int history_models;
} tegula_options;

/* Options in which no field is set. */
tegula_options tegula_default_options(void);
tegula_status tegula_configure(const tegula_options* options);
/* The options in force. What they point to lasts as long as the process. */
tegula_status tegula_get_options(tegula_options* options);
/* Makes the program's own StarPU policy known by its `policy_name`, for the option `scheduler`. It must last
 * as long as the process. */
tegula_status tegula_register_scheduler(struct starpu_sched_policy* policy);
tegula_status tegula_start(void);
tegula_status tegula_release_memory(void);
tegula_status tegula_shutdown(void);

enum { TEGULA_MAX_GPUS = 16 };

/* The texts are never NULL, and last as long as the process. */
typedef struct tegula_machine {
  int cpus;
  int gpus;
  int devices[TEGULA_MAX_GPUS]; /* their back end's numbers for the first of them */
  int streams[TEGULA_MAX_GPUS]; /* how many tasks each of these runs at once */
  const char* backend;          /* theirs; empty if there are none */
  const char* why_no_gpu;
  const char* scheduler;
  const char* profile;        /* the file of the tuning profile in use; empty if there is none */
  const char* why_no_profile; /* the reason, if there is a file and it is ignored */
} tegula_machine;

tegula_status tegula_get_machine(tegula_machine* machine);

typedef struct tegula_statistics {
  int64_t cpu_tasks;
  int64_t gpu_tasks;
  double submitted_flops;
  double finished_flops;
  size_t gpu_bytes;
  size_t peak_gpu_bytes;
  size_t bytes_to_gpus;
  size_t bytes_from_gpus;
  size_t bytes_between_gpus;
} tegula_statistics;

tegula_status tegula_get_statistics(tegula_statistics* statistics);
tegula_status tegula_reset_statistics(void);

const char* tegula_version(void);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
