  ! Stacks of views, and what the stacks of arrays share.

  ! The stack keeps the address of `list`. It is a pointer, so that the compiler insists on a target.
  type(tegula_stack) function stack_of__list(list) result(stack)
    type(tegula_matrix), intent(in), pointer, contiguous :: list(:)
    type(c_ptr) :: address
    address = c_null_ptr
    if (size(list) > 0) address = c_loc(list)
    stack = c_list_stack(address, size(list, kind=c_int64_t))
  end function

  ! Here the stride is always in entries. C takes bytes with the view of an array.
  type(tegula_stack) function stack_of__first(first, count, stride) result(stack)
    type(tegula_matrix), intent(in), target :: first
    integer, intent(in) :: count, stride
    integer, parameter :: bytes(tegula_float:tegula_int64) = [4, 8, 8, 16, 8]
    stack = tegula_stack(count=count, first=first, stride=stride)
    if (first%layout == tegula_strided .and. first%type >= tegula_float .and. first%type <= tegula_int64) &
      stack%stride = stack%stride*bytes(first%type)
  end function

  ! Here members count from 1, and 0 means none.
  integer function last_member__number() result(member)
    member = int(c_last_member() + 1)
  end function
