  ! What the generated routines on stacks call to make their arguments into C's.

  logical function has_members(a)
    type(tegula_stack), intent(in), target :: a
    has_members = a%count > 0 .and. (c_associated(a%list) .or. a%first%type /= 0)
  end function

  type(tegula_matrix) function shortest_member(a) result(member)
    type(tegula_stack), intent(in), target :: a
    type(tegula_matrix), pointer :: list(:)
    member = a%first
    if (.not. c_associated(a%list)) return
    call c_f_pointer(a%list, list, [a%count])
    member = list(minloc(list%rows, 1))
  end function

  integer(c_int) function check_stack_scalars(routine, argument, type, a_name, a) result(status)
    character(*), intent(in) :: routine, argument, a_name
    integer(c_int), intent(in) :: type
    type(tegula_stack), intent(in), target :: a
    status = tegula_success
    if (has_members(a)) status = check_scalars(routine, argument, type, a_name, shortest_member(a))
  end function

  integer(c_int) function choose_stack_eigenvalues(routine, a, index_range, options) result(status)
    character(*), intent(in) :: routine
    type(tegula_stack), intent(in), target :: a
    integer, intent(in), optional :: index_range(2)
    type(c_eigen_options), intent(out) :: options
    status = tegula_success
    if (has_members(a)) status = choose_eigenvalues(routine, shortest_member(a), index_range, options=options)
  end function

  ! Leaves `outcomes` unallocated, and so absent, unless the caller wants them.
  integer(c_int) function make_outcomes(routine, a, statuses, info, outcomes) result(status)
    character(*), intent(in) :: routine
    type(tegula_stack), intent(in), target :: a
    integer, intent(in), optional :: statuses(:), info(:)
    type(c_outcome), allocatable, intent(out) :: outcomes(:)
    status = tegula_success
    if (present(statuses)) status = check_length(routine, "statuses", statuses, a%count)
    if (present(info) .and. status == tegula_success) status = check_length(routine, "info", info, a%count)
    if (status == tegula_success .and. (present(statuses) .or. present(info))) allocate (outcomes(a%count))
  end function

  subroutine read_outcomes(outcomes, statuses, info)
    type(c_outcome), allocatable, intent(in) :: outcomes(:)
    integer, intent(inout), optional :: statuses(:), info(:)
    if (present(statuses)) statuses(:size(outcomes)) = outcomes%status
    if (present(info)) info(:size(outcomes)) = int(outcomes%info)
  end subroutine
