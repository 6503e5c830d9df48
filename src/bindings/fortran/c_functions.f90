    ! The functions of tegula.h that serve as they are.

    integer(c_int) function potrf__view(uplo, a) bind(c, name="tegula_potrf")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a
    end function

    integer(c_int) function potrs__view(uplo, a, b) bind(c, name="tegula_potrs")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function posv__view(uplo, a, b) bind(c, name="tegula_posv")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function potri__view(uplo, a) bind(c, name="tegula_potri")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a
    end function

    integer(c_int) function pocon__view(uplo, a, a_norm, rcond) bind(c, name="tegula_pocon")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a
      real(c_double), value :: a_norm
      real(c_double), intent(out) :: rcond
    end function

    integer(c_int) function gecon__view(kind, a, a_norm, rcond) bind(c, name="tegula_gecon")
      import
      integer(c_int), value :: kind
      type(tegula_matrix), value :: a
      real(c_double), value :: a_norm
      real(c_double), intent(out) :: rcond
    end function

    integer(c_int) function geqrf__view(a, tau) bind(c, name="tegula_geqrf")
      import
      type(tegula_matrix), value :: a, tau
    end function

    integer(c_int) function unmqr__view(side, op, a, tau, c) bind(c, name="tegula_unmqr")
      import
      integer(c_int), value :: side, op
      type(tegula_matrix), value :: a, tau, c
    end function

    integer(c_int) function gels__view(op, a, b, tolerance) bind(c, name="tegula_gels")
      import
      integer(c_int), value :: op
      type(tegula_matrix), value :: a, b
      real(c_double), intent(in), optional :: tolerance
    end function

    integer(c_int) function gesvd__view(a, s, u, vh) bind(c, name="tegula_gesvd")
      import
      type(tegula_matrix), value :: a, s
      type(tegula_matrix), intent(in), optional, target :: u, vh
    end function

    integer(c_int) function hegst__view(pencil, uplo, a, b) bind(c, name="tegula_hegst")
      import
      integer(c_int), value :: pencil, uplo
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function hetrd__view(uplo, a, d, e, tau) bind(c, name="tegula_hetrd")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, d, e, tau
    end function

    integer(c_int) function unmtr__view(side, uplo, op, a, tau, c) bind(c, name="tegula_unmtr")
      import
      integer(c_int), value :: side, uplo, op
      type(tegula_matrix), value :: a, tau, c
    end function

    integer(c_int) function ungtr__view(uplo, a, tau) bind(c, name="tegula_ungtr")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, tau
    end function

    integer(c_int) function hetrd_2stage__view(uplo, a, d, e, q, tau) bind(c, name="tegula_hetrd_2stage")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, d, e
      type(tegula_matrix), intent(in), optional, target :: q, tau
    end function

    integer(c_int) function unmtr_2stage__view(side, op, q, tau, c) bind(c, name="tegula_unmtr_2stage")
      import
      integer(c_int), value :: side, op
      type(tegula_matrix), value :: q, tau, c
    end function

    integer(c_int) function herk__view(uplo, op, alpha, a, beta, c) bind(c, name="tegula_herk")
      import
      integer(c_int), value :: uplo, op
      real(c_double), value :: alpha, beta
      type(tegula_matrix), value :: a, c
    end function

    integer(c_int) function hermitian_norm__view(kind, uplo, a, norm) bind(c, name="tegula_hermitian_norm")
      import
      integer(c_int), value :: kind, uplo
      type(tegula_matrix), value :: a
      real(c_double), intent(out) :: norm
    end function

    integer(c_int) function lag2s__view(a, b) bind(c, name="tegula_lag2s")
      import
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function lag2d__view(a, b) bind(c, name="tegula_lag2d")
      import
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function free__c(data) bind(c, name="tegula_free")
      import
      type(c_ptr), value :: data
    end function

    integer(c_int) function start__c() bind(c, name="tegula_start")
      import
    end function

    integer(c_int) function release_memory__c() bind(c, name="tegula_release_memory")
      import
    end function

    integer(c_int) function shutdown__c() bind(c, name="tegula_shutdown")
      import
    end function

    integer(c_int) function reset_statistics__c() bind(c, name="tegula_reset_statistics")
      import
    end function

    integer(c_int) function get_statistics__c(statistics) bind(c, name="tegula_get_statistics")
      import
      type(tegula_statistics), intent(out) :: statistics
    end function

    integer(c_int64_t) function last_info__c() bind(c, name="tegula_last_info")
      import
    end function

    ! Those whose arguments need translating.

    integer(c_int) function c_getrf(a, pivots) bind(c, name="tegula_getrf")
      import
      type(tegula_matrix), value :: a
      integer(c_int64_t), intent(out) :: pivots(*)
    end function

    integer(c_int) function c_getrs(op, a, pivots, b) bind(c, name="tegula_getrs")
      import
      integer(c_int), value :: op
      type(tegula_matrix), value :: a, b
      integer(c_int64_t), intent(in) :: pivots(*)
    end function

    integer(c_int) function c_gesv(a, pivots, b) bind(c, name="tegula_gesv")
      import
      type(tegula_matrix), value :: a, b
      integer(c_int64_t), intent(out) :: pivots(*)
    end function

    integer(c_int) function c_getri(a, pivots) bind(c, name="tegula_getri")
      import
      type(tegula_matrix), value :: a
      integer(c_int64_t), intent(in) :: pivots(*)
    end function

    integer(c_int) function c_posv_mixed(uplo, a, b, x, how) bind(c, name="tegula_posv_mixed")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, b, x
      type(c_refinement), intent(inout) :: how
    end function

    integer(c_int) function c_gesv_mixed(a, pivots, b, x, how) bind(c, name="tegula_gesv_mixed")
      import
      type(tegula_matrix), value :: a, b, x
      integer(c_int64_t), intent(out) :: pivots(*)
      type(c_refinement), intent(inout) :: how
    end function

    integer(c_int) function c_ungqr(k, a, tau) bind(c, name="tegula_ungqr")
      import
      integer(c_int64_t), value :: k
      type(tegula_matrix), value :: a, tau
    end function

    integer(c_int) function c_heevd(uplo, a, w, z, options, count) bind(c, name="tegula_heevd")
      import
      integer(c_int), value :: uplo
      type(tegula_matrix), value :: a, w
      type(tegula_matrix), intent(in), optional, target :: z
      type(c_eigen_options), intent(in) :: options
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int) function c_hegvd(pencil, uplo, a, b, w, z, options, count) bind(c, name="tegula_hegvd")
      import
      integer(c_int), value :: pencil, uplo
      type(tegula_matrix), value :: a, b, w
      type(tegula_matrix), intent(in), optional, target :: z
      type(c_eigen_options), intent(in) :: options
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int) function c_hegvd_factored(pencil, uplo, a, b, w, z, options, count) &
      bind(c, name="tegula_hegvd_factored")
      import
      integer(c_int), value :: pencil, uplo
      type(tegula_matrix), value :: a, b, w
      type(tegula_matrix), intent(in), optional, target :: z
      type(c_eigen_options), intent(in) :: options
      integer(c_int64_t), intent(out) :: count
    end function

    integer(c_int) function c_gemm(op_a, op_b, alpha, a, b, beta, c) bind(c, name="tegula_gemm")
      import
      integer(c_int), value :: op_a, op_b
      type(c_ptr), value :: alpha, beta
      type(tegula_matrix), value :: a, b, c
    end function

    integer(c_int) function c_hemm(side, uplo, alpha, a, b, beta, c) bind(c, name="tegula_hemm")
      import
      integer(c_int), value :: side, uplo
      type(c_ptr), value :: alpha, beta
      type(tegula_matrix), value :: a, b, c
    end function

    integer(c_int) function c_her2k(uplo, op, alpha, a, b, beta, c) bind(c, name="tegula_her2k")
      import
      integer(c_int), value :: uplo, op
      type(c_ptr), value :: alpha
      type(tegula_matrix), value :: a, b, c
      real(c_double), value :: beta
    end function

    integer(c_int) function c_trsm(side, uplo, op, diag, alpha, a, b) bind(c, name="tegula_trsm")
      import
      integer(c_int), value :: side, uplo, op, diag
      type(c_ptr), value :: alpha
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function c_trmm(side, uplo, op, diag, alpha, a, b) bind(c, name="tegula_trmm")
      import
      integer(c_int), value :: side, uplo, op, diag
      type(c_ptr), value :: alpha
      type(tegula_matrix), value :: a, b
    end function

    integer(c_int) function c_copy(a, b, part) bind(c, name="tegula_copy")
      import
      type(tegula_matrix), value :: a, b
      integer(c_int), value :: part
    end function

    integer(c_int) function c_fill(off_diagonal, diagonal, a, part) bind(c, name="tegula_fill")
      import
      type(c_ptr), value :: off_diagonal, diagonal
      type(tegula_matrix), value :: a
      integer(c_int), value :: part
    end function

    integer(c_int) function c_norm(kind, a, part, norm) bind(c, name="tegula_norm")
      import
      integer(c_int), value :: kind, part
      type(tegula_matrix), value :: a
      real(c_double), intent(out) :: norm
    end function

    type(tegula_matrix) function c_matrix(data, rows, cols, ld) bind(c, name="tegula_dmatrix")
      import
      type(c_ptr), value :: data
      integer(c_int64_t), value :: rows, cols, ld
    end function

    type(tegula_matrix) function c_block_cyclic_matrix(type, parts, part_count, rows, cols, width, ld) &
      bind(c, name="tegula_block_cyclic_matrix")
      import
      integer(c_int), value :: type
      type(c_ptr), value :: parts
      integer(c_int64_t), value :: part_count, rows, cols, width, ld
    end function

    pure integer(c_int64_t) function c_columns_of_part(cols, width, part_count, part) &
      bind(c, name="tegula_columns_of_part")
      import
      integer(c_int64_t), value :: cols, width, part_count, part
    end function

    integer(c_int) function c_allocate(type, rows, cols, memory, device, matrix) &
      bind(c, name="tegula_allocate")
      import
      integer(c_int), value :: type, memory, device
      integer(c_int64_t), value :: rows, cols
      type(tegula_matrix), intent(inout) :: matrix
    end function

    integer(c_int) function c_configure(options) bind(c, name="tegula_configure")
      import
      type(c_options), intent(in) :: options
    end function

    integer(c_int) function c_get_options(options) bind(c, name="tegula_get_options")
      import
      type(c_options), intent(inout) :: options
    end function

    integer(c_int) function c_get_machine(machine) bind(c, name="tegula_get_machine")
      import
      type(c_machine), intent(inout) :: machine
    end function

    integer(c_int) function c_refuse(routine, argument, problem) bind(c, name="tegula_refuse")
      import
      character(kind=c_char), intent(in) :: routine(*), argument(*), problem(*)
    end function

    pure type(c_ptr) function c_last_error() bind(c, name="tegula_last_error")
      import
    end function

    pure type(c_ptr) function c_version() bind(c, name="tegula_version")
      import
    end function

    pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
