! The routines on stacks in one precision, against single calls.
#ifdef IS_COMPLEX
#define SCALAR complex
#else
#define SCALAR real
#endif

program stacks
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use, intrinsic :: iso_c_binding, only: c_loc
  use checks
  use tegula
  implicit none
#ifdef IS_DOUBLE
  integer, parameter :: wp = real64
#else
  integer, parameter :: wp = real32
#endif
  integer, parameter :: n = 6, members = 4
  ! The calls on stacks work on a, b and so on, and the single calls on a1, b1 and so on.
  SCALAR(wp), target, dimension(n, n, members) :: a, a1, b, b1, z, z1
  SCALAR(wp), target, dimension(n, members) :: x, x1
  real(wp), target, dimension(n, members) :: w, w1
  integer :: pivots(n, members), pivots1(n, members), statuses(members), info(members), seeds, k

  call random_seed(size=seeds)
  call random_seed(put=[(k, k=1, seeds)])

  call cholesky()
  call lu()
  call qr()
  call spectra()
  call sections()
  call lists()
  call addresses()
  call failures()
  call empty_stacks()
  call misuse()

contains

  function random()
    SCALAR(wp) :: random(n, n, members)
    real(wp) :: parts(n, n, members, 2)
    integer :: i
    call random_number(parts)
#ifdef IS_COMPLEX
    random = cmplx(parts(:, :, :, 1) - 0.5_wp, parts(:, :, :, 2) - 0.5_wp, wp)
#else
    random = parts(:, :, :, 1) - 0.5_wp
#endif
    do i = 1, n
      random(i, i, :) = 4*i + 4
    end do
  end function

  subroutine afresh()
    a = random()
    b = random()
    z = random()
    x = z(:, 1, :)
    w = 0
    pivots = 0
    a1 = a
    b1 = b
    z1 = z
    x1 = x
    w1 = w
    pivots1 = pivots
  end subroutine

  subroutine agree(what)
    character(*), intent(in) :: what
    real(wp), parameter :: tolerance = 2000*epsilon(1.0_wp)
    call check(what, all(abs([a - a1, b - b1, z - z1, x - x1]) < tolerance) .and. all(abs(w - w1) < tolerance) &
               .and. all(pivots == pivots1))
  end subroutine

  subroutine cholesky()
    SCALAR(wp), parameter :: alpha = 3
    call afresh()
    call succeeds(tegula_potrf_stack(tegula_upper, a))
    call succeeds(tegula_potrs_stack(tegula_upper, a, x))
    call succeeds(tegula_trsm_stack(tegula_right, tegula_upper, tegula_adjoint, tegula_non_unit, alpha, a, z))
    call succeeds(tegula_potri_stack(tegula_upper, a))
    call succeeds(tegula_posv_stack(tegula_lower, b, z(:, :2, :)))
    do k = 1, members
      call succeeds(tegula_potrf(tegula_upper, a1(:, :, k)))
      call succeeds(tegula_potrs(tegula_upper, a1(:, :, k), x1(:, k)))
      call succeeds(tegula_trsm(tegula_right, tegula_upper, tegula_adjoint, tegula_non_unit, alpha, a1(:, :, k), &
                                z1(:, :, k)))
      call succeeds(tegula_potri(tegula_upper, a1(:, :, k)))
      call succeeds(tegula_posv(tegula_lower, b1(:, :, k), z1(:, :2, k)))
    end do
    call agree("Cholesky")
  end subroutine

  subroutine lu()
    call afresh()
    a = cshift(a, 1) ! so that rows must be swapped
    a1 = a
    call succeeds(tegula_gesv_stack(b, pivots, x))
    call succeeds(tegula_getrf_stack(a, pivots))
    call succeeds(tegula_getrs_stack(tegula_transpose, a, pivots, z))
    call succeeds(tegula_getri_stack(a, pivots))
    do k = 1, members
      call succeeds(tegula_gesv(b1(:, :, k), pivots1(:, k), x1(:, k)))
      call succeeds(tegula_getrf(a1(:, :, k), pivots1(:, k)))
      call succeeds(tegula_getrs(tegula_transpose, a1(:, :, k), pivots1(:, k), z1(:, :, k)))
      call succeeds(tegula_getri(a1(:, :, k), pivots1(:, k)))
    end do
    call agree("LU")
    call check("rows are swapped", all(pivots(1, :) == n))
  end subroutine

  subroutine qr()
    call afresh()
    call succeeds(tegula_gels_stack(tegula_none, b(:, :4, :), z(:, :2, :), tolerance=0.0_wp))
    call succeeds(tegula_geqrf_stack(a(:, :4, :), x(:4, :)))
    call succeeds(tegula_ungqr_stack(4, a, x(:4, :)))
    do k = 1, members
      call succeeds(tegula_gels(tegula_none, b1(:, :4, k), z1(:, :2, k), tolerance=0.0_wp))
      call succeeds(tegula_geqrf(a1(:, :4, k), x1(:4, k)))
      call succeeds(tegula_ungqr(4, a1(:, :, k), x1(:4, k)))
    end do
    call agree("QR")
  end subroutine

  subroutine spectra()
    call afresh()
    call succeeds(tegula_gesvd_stack(a, w, vh=z))
    do k = 1, members
      call succeeds(tegula_gesvd(a1(:, :, k), w1(:, k), vh=z1(:, :, k)))
    end do
    z = abs(z) ! their phases are free
    z1 = abs(z1)
    call agree("gesvd")
    call succeeds(tegula_heevd_stack(tegula_lower, b, w(:2, :), z(:, :2, :), index_range=[2, 3]))
    call succeeds(tegula_hegvd_stack(tegula_ax_bx, tegula_upper, a, b, w(3:, :), index_range=[1, 4]))
    do k = 1, members
      call succeeds(tegula_heevd(tegula_lower, b1(:, :, k), w1(:2, k), z1(:, :2, k), index_range=[2, 3]))
      call succeeds(tegula_hegvd(tegula_ax_bx, tegula_upper, a1(:, :, k), b1(:, :, k), w1(3:, k), index_range=[1, 4]))
    end do
    call agree("the eigensolvers")
  end subroutine

  subroutine sections()
    call afresh()
    call succeeds(tegula_gesv_stack(a(::2, ::2, ::2), pivots(2::2, 2::2), x(n:1:-2, :2)))
    call succeeds(tegula_heevd_stack(tegula_lower, b(2:, 2:, members:1:-1), w(2:, :), b(2:, 2:, members:1:-1)))
    call succeeds(tegula_heevd_stack(tegula_lower, z(::2, ::2, 2:2), w(:1, 2:2), z(::2, :1, 2:2), index_range=[1, 1]))
    do k = 1, 2
      call succeeds(tegula_gesv(a1(::2, ::2, 2*k - 1), pivots1(2::2, 2*k), x1(n:1:-2, k)))
    end do
    do k = 1, members
      call succeeds(tegula_heevd(tegula_lower, b1(2:, 2:, k), w1(2:, members + 1 - k), b1(2:, 2:, k)))
    end do
    call succeeds(tegula_heevd(tegula_lower, z1(::2, ::2, 2), w1(:1, 2), z1(::2, :1, 2), index_range=[1, 1]))
    call agree("sections")
  end subroutine

  ! Member k is of order k + 1.
  subroutine lists()
    type(tegula_matrix), target, dimension(members) :: a_list, x_list, pivot_list
    integer(int64), target :: wide(n, members)
    call afresh()
    wide = 0
    do k = 1, members
      a_list(k) = tegula_view(a(:k + 1, :k + 1, k))
      x_list(k) = tegula_view(x(:k + 1, k))
      pivot_list(k) = tegula_view(wide(:k + 1, k))
      call succeeds(tegula_heevd(tegula_upper, a1(:k + 1, :k + 1, k), w1(:2, k), index_range=[1, 2]))
      call succeeds(tegula_gesv(a1(:k + 1, :k + 1, k), pivots1(:, k), x1(:k + 1, k)))
    end do
    call refused(tegula_heevd_stack(tegula_upper, tegula_stack_of(a_list), tegula_stack_of(w), index_range=[1, 3]), &
                 "'index_range' must be [first, last]")
    call succeeds(tegula_heevd_stack(tegula_upper, tegula_stack_of(a_list), tegula_stack_of(w(:2, :)), &
                                     index_range=[1, 2]))
    call succeeds(tegula_gesv_stack(tegula_stack_of(a_list), tegula_stack_of(pivot_list), tegula_stack_of(x_list)))
    pivots = int(wide)
    call agree("lists")
  end subroutine

  subroutine addresses()
    type(tegula_matrix) :: first, wide
    type(tegula_stack) :: factors, pivot_stack
    call afresh()
    first = tegula_view(a(:, :, 1))
    factors = tegula_stack_of(tegula_view(c_loc(a), first%type, n, n), members, stride=n*n)
    call succeeds(tegula_allocate(tegula_int64, n, members, tegula_pinned, wide))
    pivot_stack = tegula_stack_of(tegula_view(wide%data, tegula_int64, n, 1), members, stride=n)
    call succeeds(tegula_gesv_stack(factors, pivot_stack, tegula_stack_of(tegula_view(x(:, 1)), members, stride=n)))
    call succeeds(tegula_free(wide%data))
    call succeeds(tegula_potrs_stack(tegula_lower, tegula_stack_of(tegula_view(b(:, :, 2)), members, stride=0), &
                                     tegula_stack_of(z)))
    do k = 1, members
      call succeeds(tegula_gesv(a1(:, :, k), pivots1(:, k), x1(:, k)))
      call succeeds(tegula_potrs(tegula_lower, b1(:, :, 2), z1(:, :, k)))
    end do
    pivots1 = pivots
    call agree("addresses and strides")
  end subroutine

  subroutine failures()
    call afresh()
    a(:, 3, 2) = 0
    a(:, 5, 4) = 0
    a1 = a
    call check("the status", tegula_gesv_stack(a, pivots, x, statuses, info) == tegula_singular)
    call check("the first that failed", tegula_last_member() == 2 .and. tegula_last_info() == 3)
    call check("the text", index(tegula_last_error(), "matrix 1 of the stack") > 0)
    call check("how it counts", index(tegula_last_error(), "count from 0") > 0)
    call check("each info", all(info == [0, 3, 0, 5]))
    do k = 1, members
      call check("each status", statuses(k) == tegula_gesv(a1(:, :, k), pivots1(:, k), x1(:, k)))
    end do
    call agree("the other members")
    call succeeds(tegula_potrf_stack(tegula_lower, b, info=info))
    call check("no failure", all(info == 0) .and. tegula_last_member() == 0)
  end subroutine

  subroutine empty_stacks()
    type(tegula_matrix), target :: none(0)
    SCALAR(wp), parameter :: alpha = 3
    call afresh()
    call succeeds(tegula_gesv_stack(a(:, :, :0), pivots(:, :0), x(:, :0), statuses(:0)))
    call succeeds(tegula_heevd_stack(tegula_lower, a(:0, :0, :), w(:0, :)))
    call succeeds(tegula_trsm_stack(tegula_left, tegula_lower, tegula_none, tegula_unit, alpha, &
                                    tegula_stack_of(none), tegula_stack_of(none)))
    call agree("empty stacks")
  end subroutine

  subroutine misuse()
    call afresh()
    statuses = 7
    call refused(tegula_posv_stack(tegula_lower, a, x(:, :3), statuses), "'b' has the count 3, but 'a' has 4")
    call refused(tegula_potrf_stack(tegula_lower, a(:, :5, :)), "'a'")
    call refused(tegula_getrf_stack(a, pivots(:5, :)), "'pivots'")
    call refused(tegula_potrf_stack(tegula_lower, a, statuses(:3)), "'statuses' has 3 entries, but needs 4")
    call refused(tegula_potrf_stack(tegula_lower, a, statuses, info(:3)), "'info' has 3 entries, but needs 4")
    call refused(tegula_heevd_stack(tegula_lower, a, w, index_range=[0, 2]), "'index_range' must be [first, last]")
    call refused(tegula_trsm_stack(tegula_left, tegula_lower, tegula_none, tegula_unit, 1.0_wp, &
                                   tegula_stack_of(tegula_view(c_loc(a), tegula_int64, n, n), members, n*n), &
                                   tegula_stack_of(b)), "'alpha' must have the type and kind")
    call agree("nothing has changed")
    call check("nor have the statuses", all(statuses == 7))
  end subroutine
end program
