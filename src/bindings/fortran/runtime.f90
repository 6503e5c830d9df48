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

  subroutine read_or_empty(address, text)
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

  integer(c_int) function configure__fields(tile, cpus, gpus, devices, gpu_memory_mib, streams, scheduler, &
                                            trace, verbose, deterministic, profile, placement, priorities, &
                                            shortcuts, history_models, backend) result(status)
    integer, intent(in), optional :: tile, cpus, gpus, devices(:), gpu_memory_mib, streams
    character(*), intent(in), optional :: scheduler, trace, profile, backend
    logical, intent(in), optional :: verbose, deterministic, placement, priorities, shortcuts, history_models
    type(c_options) :: options
    integer(c_int), allocatable, target :: c_devices(:)
    character(kind=c_char), allocatable, target :: c_scheduler(:), c_trace(:), c_profile(:), c_backend(:)
    if (present(tile)) options%tile = tile
    if (present(cpus)) options%cpus = int(cpus, c_int)
    if (present(gpus)) options%gpus = int(gpus, c_int)
    if (present(gpu_memory_mib)) options%gpu_memory_mib = gpu_memory_mib
    if (present(streams)) options%streams = int(streams, c_int)
    if (present(verbose)) options%verbose = merge(1_c_int, 0_c_int, verbose)
    if (present(deterministic)) options%deterministic = merge(1_c_int, 0_c_int, deterministic)
    if (present(placement)) options%placement = merge(1_c_int, 0_c_int, placement)
    if (present(priorities)) options%priorities = merge(1_c_int, 0_c_int, priorities)
    if (present(shortcuts)) options%shortcuts = merge(1_c_int, 0_c_int, shortcuts)
    if (present(history_models)) options%history_models = merge(1_c_int, 0_c_int, history_models)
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
    if (present(profile)) call write_option(profile, c_profile, options%profile)
    if (present(backend)) call write_option(backend, c_backend, options%backend)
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

  integer(c_int) function get_options__fields(tile, cpus, gpus, devices, gpu_memory_mib, streams, scheduler, &
                                              trace, verbose, deterministic, profile, placement, priorities, &
                                              shortcuts, history_models, backend) result(status)
    integer, intent(out), optional :: tile, cpus, gpus, gpu_memory_mib, streams
    integer, allocatable, intent(out), optional :: devices(:)
    character(:), allocatable, intent(out), optional :: scheduler, trace, profile, backend
    logical, intent(out), optional :: verbose, deterministic, placement, priorities, shortcuts, history_models
    type(c_options) :: options
    integer(c_int), pointer :: c_devices(:)
    status = c_get_options(options)
    if (present(tile)) tile = int(min(options%tile, int(huge(0), c_int64_t)))
    if (present(cpus)) cpus = options%cpus
    if (present(gpus)) gpus = options%gpus
    if (present(gpu_memory_mib)) gpu_memory_mib = int(min(options%gpu_memory_mib, int(huge(0), c_int64_t)))
    if (present(streams)) streams = options%streams
    if (present(verbose)) verbose = options%verbose == 1
    if (present(deterministic)) deterministic = options%deterministic == 1
    if (present(history_models)) history_models = options%history_models == 1
    ! These are on while they are unset.
    if (present(placement)) placement = options%placement /= 0
    if (present(priorities)) priorities = options%priorities /= 0
    if (present(shortcuts)) shortcuts = options%shortcuts /= 0
    if (present(scheduler)) call read_or_empty(options%scheduler, scheduler)
    if (present(trace)) call read_or_empty(options%trace, trace)
    if (present(profile)) call read_or_empty(options%profile, profile)
    if (present(backend)) call read_or_empty(options%backend, backend)
    if (.not. present(devices)) return
    if (c_associated(options%devices)) then
      call c_f_pointer(options%devices, c_devices, [options%gpus])
      devices = c_devices
    else
      allocate (devices(0))
    end if
  end function

  integer(c_int) function get_machine__fields(machine) result(status)
    type(tegula_machine), intent(out) :: machine
    type(c_machine) :: found
    status = c_get_machine(found)
    machine%cpus = found%cpus
    machine%gpus = found%gpus
    machine%devices = found%devices
    machine%streams = found%streams
    call read_or_empty(found%backend, machine%backend)
    call read_or_empty(found%why_no_gpu, machine%why_no_gpu)
    call read_or_empty(found%scheduler, machine%scheduler)
    call read_or_empty(found%profile, machine%profile)
    call read_or_empty(found%why_no_profile, machine%why_no_profile)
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
