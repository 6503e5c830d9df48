  ! The caller's stream and allocator.

  integer(c_int) function set_allocator__optional(allocator) result(status)
    type(tegula_allocator), intent(in), optional :: allocator
    status = c_set_allocator(allocator)
  end function

  ! `info` is an address, since it lies in device memory.
  integer(c_int) function begin_stream__fields(stream, allocator, info, info_count, waits) result(status)
    type(c_ptr), intent(in) :: stream
    type(tegula_allocator), intent(in), optional, target :: allocator
    type(c_ptr), intent(in), optional :: info
    integer, intent(in), optional :: info_count
    logical, intent(in), optional :: waits
    type(c_stream_options) :: options
    if (present(allocator)) options%allocator = c_loc(allocator)
    if (present(info)) options%info = info
    if (present(info_count)) options%info_count = info_count
    if (present(waits)) options%waits = merge(1_c_int, 0_c_int, waits)
    status = c_begin_stream(stream, options)
  end function

  logical function is_ready__logical(pending) result(is_ready)
    type(c_ptr), intent(in) :: pending
    is_ready = c_is_ready(pending) /= 0
  end function

  integer(c_int) function wait__members(pending, statuses, info) result(status)
    type(c_ptr), intent(inout) :: pending
    integer(c_int), intent(out), optional :: statuses(:)
    integer, intent(out), optional :: info(:)
    type(c_outcome), allocatable :: outcomes(:)
    integer :: count
    count = 0
    if (present(statuses)) count = size(statuses)
    if (present(info)) count = max(count, size(info))
    allocate (outcomes(count))
    status = c_wait(pending, outcomes, int(count, c_int64_t))
    pending = c_null_ptr
    if (status < 0) return
    if (present(statuses)) statuses = outcomes(:size(statuses))%status
    if (present(info)) info = int(outcomes(:size(info))%info)
  end function
