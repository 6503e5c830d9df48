  ! Views of addresses, and what the views of arrays share.

  ! gfortran assumes that a call cannot change what an intent(in) argument points to by a c_ptr, unless the
  ! argument is a target or C has seen the address. So each view that this module takes is a target. The
  ! caller's own procedures may not say so, and for their sake each view is made by a call to C.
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
