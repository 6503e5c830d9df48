  ! The routines on type(tegula_matrix) that differ from C's: in their integers, or in optional arguments.

  ! gfortran takes it that a call cannot change what an intent(in) argument points to by a c_ptr, unless the
  ! argument is a target or C has seen the address. So ours are targets, and for the sake of the caller's own
  ! procedures each view is made by C.
  type(tegula_matrix) function view__address(data, type, rows, cols, ld, stream) result(view)
    type(c_ptr), intent(in), target :: data
    integer(c_int), intent(in) :: type
    integer, intent(in) :: rows, cols
    integer, intent(in), optional :: ld
    type(c_ptr), intent(in), optional :: stream
    view = c_matrix(data, int(rows, c_int64_t), int(cols, c_int64_t), int(max(1, rows), c_int64_t))
    view%type = type
    if (present(ld)) view%ld = ld
    if (present(stream)) view%stream = stream
  end function

  ! The view keeps the address of `parts`. It is a pointer, so that the compiler insists on a target.
  type(tegula_matrix) function block_cyclic_matrix__parts(type, parts, rows, cols, width, ld, stream) result(view)
    integer(c_int), intent(in) :: type
    type(c_ptr), intent(in), pointer, contiguous :: parts(:)
    integer, intent(in) :: rows, cols, width
    integer, intent(in), optional :: ld
    type(c_ptr), intent(in), optional :: stream
    type(c_ptr) :: list
    list = c_null_ptr
    if (size(parts) > 0) list = c_loc(parts)
    view = c_block_cyclic_matrix(type, list, size(parts, kind=c_int64_t), int(rows, c_int64_t), &
                                 int(cols, c_int64_t), int(width, c_int64_t), int(max(1, rows), c_int64_t))
    if (present(ld)) view%ld = ld
    if (present(stream)) view%stream = stream
  end function

  ! Here parts count from 1.
  pure integer function columns_of_part__number(cols, width, part_count, part) result(columns)
    integer, intent(in) :: cols, width, part_count, part
    columns = int(c_columns_of_part(int(cols, c_int64_t), int(width, c_int64_t), int(part_count, c_int64_t), &
                                    part - 1_c_int64_t))
  end function

  type(tegula_matrix) function strided(data, type, rows, cols) result(view)
    type(c_ptr), intent(in), target :: data
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: rows, cols
    view = c_matrix(data, rows, cols, rows)
    view%type = type
    view%layout = tegula_strided
  end function

  integer(c_int64_t) function distance(from, to)
    type(c_ptr), intent(in) :: from, to
    distance = transfer(to, 0_c_intptr_t) - transfer(from, 0_c_intptr_t)
  end function

  integer(c_int) function part_or_all(part)
    integer(c_int), intent(in), optional :: part
    part_or_all = tegula_all
    if (present(part)) part_or_all = part
  end function

  ! C would read the scalars as those of A's type.
  integer(c_int) function check_scalars(routine, argument, type, a) result(status)
    character(*), intent(in) :: routine, argument
    integer(c_int), intent(in) :: type
    type(tegula_matrix), intent(in), target :: a
    status = tegula_success
    if (a%type /= type) status = refuse(routine, argument, "must have the type and kind of the entries of 'a'")
  end function

  ! Gives C room for A's pivots, if the caller has as much.
  integer(c_int) function widen(routine, a, pivots, wide) result(status)
    character(*), intent(in) :: routine
    type(tegula_matrix), intent(in), target :: a
    integer, intent(in) :: pivots(:)
    integer(c_int64_t), allocatable, intent(out) :: wide(:)
    character(80) :: problem
    status = tegula_success
    if (size(pivots) >= min(a%rows, a%cols)) then
      allocate (wide, source=int(pivots(:min(a%rows, a%cols)), c_int64_t))
    else
      problem = "has "//trim(digits_of(size(pivots, kind=c_int64_t)))//" entries, but needs "// &
                digits_of(min(a%rows, a%cols))
      status = refuse(routine, "pivots", problem)
    end if
  end function

  ! Not by a write statement, since the caller may be within one.
  character(20) function digits_of(number) result(text)
    integer(c_int64_t), intent(in) :: number
    integer(c_int64_t) :: rest
    text = ""
    rest = number
    do
      text = achar(iachar("0") + mod(rest, 10_c_int64_t))//text(:len(text) - 1)
      rest = rest/10
      if (rest == 0) exit
    end do
  end function

  integer(c_int) function getrf__view(a, pivots) result(status)
    type(tegula_matrix), intent(in), target :: a
    integer, intent(inout) :: pivots(:)
    integer(c_int64_t), allocatable :: wide(:)
    status = widen("getrf", a, pivots, wide)
    if (status == tegula_success) status = c_getrf(a, wide)
    if (status >= 0) pivots(:size(wide)) = int(wide)
  end function

  integer(c_int) function getrs__view(op, a, pivots, b) result(status)
    integer(c_int), intent(in) :: op
    type(tegula_matrix), intent(in), target :: a, b
    integer, intent(in) :: pivots(:)
    integer(c_int64_t), allocatable :: wide(:)
    status = widen("getrs", a, pivots, wide)
    if (status == tegula_success) status = c_getrs(op, a, wide, b)
  end function

  integer(c_int) function gesv__view(a, pivots, b) result(status)
    type(tegula_matrix), intent(in), target :: a, b
    integer, intent(inout) :: pivots(:)
    integer(c_int64_t), allocatable :: wide(:)
    status = widen("gesv", a, pivots, wide)
    if (status == tegula_success) status = c_gesv(a, wide, b)
    if (status >= 0) pivots(:size(wide)) = int(wide)
  end function

  integer(c_int) function getri__view(a, pivots) result(status)
    type(tegula_matrix), intent(in), target :: a
    integer, intent(in) :: pivots(:)
    integer(c_int64_t), allocatable :: wide(:)
    status = widen("getri", a, pivots, wide)
    if (status == tegula_success) status = c_getri(a, wide)
  end function

  integer(c_int) function posv_mixed__view(uplo, a, b, x, method, iterations) result(status)
    integer(c_int), intent(in) :: uplo
    type(tegula_matrix), intent(in), target :: a, b, x
    integer, intent(out), optional :: method, iterations
    type(c_refinement) :: how
    status = c_posv_mixed(uplo, a, b, x, how)
    if (present(method)) method = how%method
    if (present(iterations)) iterations = int(how%iterations)
  end function

  integer(c_int) function gesv_mixed__view(a, pivots, b, x, method, iterations) result(status)
    type(tegula_matrix), intent(in), target :: a, b, x
    integer, intent(inout) :: pivots(:)
    integer, intent(out), optional :: method, iterations
    integer(c_int64_t), allocatable :: wide(:)
    type(c_refinement) :: how
    status = widen("gesv_mixed", a, pivots, wide)
    if (status == tegula_success) status = c_gesv_mixed(a, wide, b, x, how)
    if (status >= 0) pivots(:size(wide)) = int(wide)
    if (present(method)) method = how%method
    if (present(iterations)) iterations = int(how%iterations)
  end function

  integer(c_int) function ungqr__view(k, a, tau) result(status)
    integer, intent(in) :: k
    type(tegula_matrix), intent(in), target :: a, tau
    status = c_ungqr(int(k, c_int64_t), a, tau)
  end function

  ! The three eigensolvers. Only the generalized ones have a pencil and B.
  integer(c_int) function eigenpairs(routine, uplo, a, w, z, index_range, value_range, stages, count, pencil, b) &
    result(status)
    character(*), intent(in) :: routine
    integer(c_int), intent(in) :: uplo
    type(tegula_matrix), intent(in), target :: a, w
    type(tegula_matrix), intent(in), optional, target :: z, b
    integer, intent(in), optional :: index_range(2), stages
    real(c_double), intent(in), optional :: value_range(2)
    integer, intent(out), optional :: count
    integer(c_int), intent(in), optional :: pencil
    type(c_eigen_options) :: options
    integer(c_int64_t) :: found
    if (present(count)) count = 0
    if (present(value_range)) options = c_eigen_options(by_value, lower=value_range(1), upper=value_range(2))
    if (present(index_range)) then
      options = c_eigen_options(by_index, begin=index_range(1) - 1_c_int64_t, end=index_range(2))
      if (present(value_range)) then
        status = refuse(routine, "index_range", "cannot be given together with 'value_range'")
        return
      else if (options%begin < 0 .or. options%begin > options%end .or. options%end > a%rows) then
        status = refuse(routine, "index_range", "must be [first, last], counted from 1 to the order of 'a'")
        return
      end if
    end if
    if (present(stages)) options%stages = int(stages, c_int)

    found = 0
    select case (routine)
    case ("heevd")
      status = c_heevd(uplo, a, w, z, options, found)
    case ("hegvd")
      status = c_hegvd(pencil, uplo, a, b, w, z, options, found)
    case default
      status = c_hegvd_factored(pencil, uplo, a, b, w, z, options, found)
    end select
    if (present(count)) count = int(found)
  end function

  integer(c_int) function heevd__view(uplo, a, w, z, index_range, value_range, stages, count) result(status)
    integer(c_int), intent(in) :: uplo
    type(tegula_matrix), intent(in), target :: a, w
    type(tegula_matrix), intent(in), optional, target :: z
    integer, intent(in), optional :: index_range(2), stages
    real(c_double), intent(in), optional :: value_range(2)
    integer, intent(out), optional :: count
    status = eigenpairs("heevd", uplo, a, w, z, index_range, value_range, stages, count)
  end function

  integer(c_int) function hegvd__view(pencil, uplo, a, b, w, z, index_range, value_range, stages, count) &
    result(status)
    integer(c_int), intent(in) :: pencil, uplo
    type(tegula_matrix), intent(in), target :: a, b, w
    type(tegula_matrix), intent(in), optional, target :: z
    integer, intent(in), optional :: index_range(2), stages
    real(c_double), intent(in), optional :: value_range(2)
    integer, intent(out), optional :: count
    status = eigenpairs("hegvd", uplo, a, w, z, index_range, value_range, stages, count, pencil, b)
  end function

  integer(c_int) function hegvd_factored__view(pencil, uplo, a, b, w, z, index_range, value_range, stages, &
                                               count) result(status)
    integer(c_int), intent(in) :: pencil, uplo
    type(tegula_matrix), intent(in), target :: a, b, w
    type(tegula_matrix), intent(in), optional, target :: z
    integer, intent(in), optional :: index_range(2), stages
    real(c_double), intent(in), optional :: value_range(2)
    integer, intent(out), optional :: count
    status = eigenpairs("hegvd_factored", uplo, a, w, z, index_range, value_range, stages, count, pencil, b)
  end function

  integer(c_int) function copy__view(a, b, part) result(status)
    type(tegula_matrix), intent(in), target :: a, b
    integer(c_int), intent(in), optional :: part
    status = c_copy(a, b, part_or_all(part))
  end function

  integer(c_int) function norm__view(kind, a, norm, part) result(status)
    integer(c_int), intent(in) :: kind
    type(tegula_matrix), intent(in), target :: a
    real(c_double), intent(out) :: norm
    integer(c_int), intent(in), optional :: part
    status = c_norm(kind, a, part_or_all(part), norm)
  end function
