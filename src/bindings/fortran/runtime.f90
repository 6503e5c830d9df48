  ! Texts, options and memory.

  subroutine read_text(address, text)
    type(c_ptr), intent(in) :: address
    character(*), intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(address, letters, [len(text)])
    do i = 1, len(text)
      text(i:i) = letters(i)
    end do
  end subroutine

  ! These lengths are not deferred, as gfortran would keep them in a variable that all threads share.
  function last_error__text() result(text)
    character(c_strlen(c_last_error())) :: text
    call read_text(c_last_error(), text)
  end function

  function version__text() result(text)
    character(c_strlen(c_version())) :: text
    call read_text(c_version(), text)
  end function

  subroutine read_option(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    if (c_associated(address)) then
      allocate (character(c_strlen(address)) :: text)
      call read_text(address, text)
    else
      text = ""
    end if
  end subroutine

  integer(c_int) function refuse(routine, argument, problem)
    character(*), intent(in) :: routine, argument, problem
    refuse = c_refuse(routine//c_null_char, argument//c_null_char, trim(problem)//c_null_char)
  end function

  integer(c_int) function configure__fields(tile, cpus, gpus, devices, gpu_memory_mib, scheduler, trace, &
                                            verbose, deterministic) result(status)
    integer, intent(in), optional :: tile, cpus, gpus, devices(:), gpu_memory_mib
    character(*), intent(in), optional :: scheduler, trace
    logical, intent(in), optional :: verbose, deterministic
    type(c_options) :: options
    integer(c_int), allocatable, target :: c_devices(:)
    character(kind=c_char), allocatable, target :: c_scheduler(:), c_trace(:)
    if (present(tile)) options%tile = tile
    if (present(cpus)) options%cpus = int(cpus, c_int)
    if (present(gpus)) options%gpus = int(gpus, c_int)
    if (present(gpu_memory_mib)) options%gpu_memory_mib = gpu_memory_mib
    if (present(verbose)) options%verbose = merge(1_c_int, 0_c_int, verbose)
    if (present(deterministic)) options%deterministic = merge(1_c_int, 0_c_int, deterministic)
    if (present(devices)) then
      if (present(gpus)) then
        status = refuse("configure", "devices", "cannot be given together with 'gpus'")
        return
      end if
      allocate (c_devices, source=int(devices, c_int))
      options%gpus = size(devices, kind=c_int)
      if (size(devices) > 0) options%devices = c_loc(c_devices)
    end if
    if (present(scheduler)) call write_option(scheduler, c_scheduler, options%scheduler)
    if (present(trace)) call write_option(trace, c_trace, options%trace)
    status = c_configure(options)
  end function

  ! A blank text leaves the option unset.
  subroutine write_option(text, letters, address)
    character(*), intent(in) :: text
    character(kind=c_char), allocatable, target, intent(out) :: letters(:)
    type(c_ptr), intent(inout) :: address
    allocate (letters, source=transfer(trim(text)//c_null_char, c_null_char, len_trim(text) + 1))
    if (text /= "") address = c_loc(letters)
  end subroutine

  integer(c_int) function get_options__fields(tile, cpus, gpus, devices, gpu_memory_mib, scheduler, trace, &
                                              verbose, deterministic) result(status)
    integer, intent(out), optional :: tile, cpus, gpus, gpu_memory_mib
    integer, allocatable, intent(out), optional :: devices(:)
    character(:), allocatable, intent(out), optional :: scheduler, trace
    logical, intent(out), optional :: verbose, deterministic
    type(c_options) :: options
    integer(c_int), pointer :: c_devices(:)
    status = c_get_options(options)
    if (present(tile)) tile = int(min(options%tile, int(huge(0), c_int64_t)))
    if (present(cpus)) cpus = options%cpus
    if (present(gpus)) gpus = options%gpus
    if (present(gpu_memory_mib)) gpu_memory_mib = int(min(options%gpu_memory_mib, int(huge(0), c_int64_t)))
    if (present(verbose)) verbose = options%verbose == 1
    if (present(deterministic)) deterministic = options%deterministic == 1
    if (present(scheduler)) call read_option(options%scheduler, scheduler)
    if (present(trace)) call read_option(options%trace, trace)
    if (.not. present(devices)) return
    if (c_associated(options%devices)) then
      call c_f_pointer(options%devices, c_devices, [options%gpus])
      devices = c_devices
    else
      allocate (devices(0))
    end if
  end function

  integer(c_int) function allocate__matrix(type, rows, cols, memory, matrix, device) result(status)
    integer(c_int), intent(in) :: type, memory
    integer, intent(in) :: rows, cols
    type(tegula_matrix), intent(out) :: matrix
    integer, intent(in), optional :: device
    integer(c_int) :: number
    number = -1
    if (present(device)) number = int(device, c_int)
    status = c_allocate(type, int(rows, c_int64_t), int(cols, c_int64_t), memory, number, matrix)
  end function
