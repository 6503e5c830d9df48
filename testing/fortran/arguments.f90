! Outcomes, misuse, views and the runtime.
program arguments
  use, intrinsic :: iso_c_binding
  use checks
  use tegula
  implicit none
  integer, parameter :: wp = c_double

  call tiny_complex_matrices()
  call outcomes()
  call misuse()
  call addresses()
  call memories()
  call block_cyclic()
  call switches()
  call on_a_stream()
  call runtime()

contains

  subroutine tiny_complex_matrices()
    complex(wp), parameter :: h(2, 2) = reshape([complex(wp) :: 4, (0, 2), (0, -2), 4], [2, 2])
    complex(wp) :: a(2, 2), b(2, 2), z(2, 2)
    real(wp) :: w(2)
    a = h
    call succeeds(tegula_heevd(tegula_lower, a, w, z))
    call check("heevd", all(abs(w - [2, 6]) < 1e-14_wp) .and. all(abs(matmul(h, z) - z*spread(w, 1, 2)) < 1e-14_wp))
    b = reshape([4, 0, 0, 4], [2, 2])
    call succeeds(tegula_hegvd(tegula_ax_bx, tegula_upper, a, b, w, z))
    call check("hegvd", all(abs(4*w - [2, 6]) < 1e-14_wp) .and. all(abs(abs(z)**2 - 0.125_wp) < 1e-14_wp))
    call succeeds(tegula_potrf(tegula_lower, a))
    call check("potrf", all(abs([a(:, 1), a(2, 2)] - [complex(wp) :: 2, (0, 1), sqrt(3.0_wp)]) < 1e-14_wp))
    call succeeds(tegula_heevd(tegula_lower, a(:1, :1), w(:1), z(:1, :1)))
    call check("order 1", w(1) == 2 .and. z(1, 1) == 1)
  end subroutine

  subroutine outcomes()
    real(wp) :: a(2, 2)
    integer :: pivots(2)
    a = 1
    call check("not positive definite", tegula_potrf(tegula_lower, a) == tegula_not_positive_definite)
    call check("its info", tegula_last_info() == 2)
    a = 1
    call check("singular", tegula_getrf(a, pivots) == tegula_singular)
    call check("its pivots", all(pivots == [1, 2]))
    call check("its text", index(tegula_last_error(), "singular") > 0)
    call succeeds(tegula_fill(0.0_wp, 1.0_wp, a))
    call check("no text after a success", len(tegula_last_error()) == 0)
  end subroutine

  subroutine misuse()
    real(wp), target :: a(12, 12), w(12)
    integer :: pivots(11)
    a = 7
    call refused(tegula_potrf(tegula_left, a), "'uplo'")
    call refused(tegula_potrf(tegula_lower, a(:, :5)), "'a'")
    call refused(tegula_posv(tegula_lower, a, w(:5)), "'b'")
    call refused(tegula_getrf(a, pivots), "'pivots' has 11 entries, but needs 12")
    call refused(tegula_geqrf(a, w(:11)), "'tau' has 11 entries, but needs 12")
    call refused(tegula_ungqr(13, a, w), "'k'")
    call refused(tegula_gels(tegula_none, a(:5, :), w(:5)), "'b'")
    call refused(tegula_gesvd(a(:, :4), w, vh=a(:4, 5:)), "'vh'")
    call refused(tegula_heevd(tegula_lower, a, w, index_range=[0, 3]), "'index_range' must be [first, last]")
    call refused(tegula_heevd(tegula_lower, a, w, index_range=[1, 13]), "'index_range' must be [first, last]")
    call refused(tegula_heevd(tegula_lower, a, w, index_range=[1, 2], value_range=[0.0_wp, 1.0_wp]), "together")
    call refused(tegula_fill(0.0_c_float, 1.0_c_float, tegula_view(a)), "'off_diagonal' must have the type and kind")
    call refused(tegula_potrf(tegula_lower, tegula_view(c_null_ptr, tegula_double, 2, 2)), "'a' is a null pointer")
    call refused(tegula_getrf(tegula_view(c_loc(a), tegula_double, -2, 2), pivots), "'a' has the negative size")
    call refused(tegula_configure(gpus=1, devices=[0]), "together")
    call refused(tegula_configure(streams=0), "'streams'")
    call check("nothing has changed", all(a == 7))
  end subroutine

  ! An optimizer must see that these arrays change, so each is used once.
  subroutine addresses()
    real(wp), target :: a(3, 2), b(1), c(1), d(1, 1), e(1)
    b = 7
    call succeeds(tegula_fill(0.0_wp, 1.0_wp, tegula_matrix(c_loc(b), 1, 1, 1, tegula_double)))
    call check("a constructed matrix", b(1) == 1)
    c = 7
    d = 7
    e = 7
    call make_identity(tegula_view(c_loc(c), tegula_double, 1, 1))
    call make_identity(tegula_view(d))
    call make_identity(tegula_view(e))
    call check("views that are handed on", c(1) == 1 .and. d(1, 1) == 1 .and. e(1) == 1)
    a = 7
    call succeeds(tegula_fill(0.0_wp, 1.0_wp, tegula_view(c_loc(a), tegula_double, 2, 2, ld=3)))
    call check("a leading dimension", all(a == reshape([1, 0, 7, 0, 1, 7], [3, 2])))
  end subroutine

  subroutine memories()
    type(tegula_machine) :: machine
    call succeeds(tegula_get_machine(machine))
    call solve_in(tegula_pageable)
    call solve_in(tegula_pinned)
    call fit_in(tegula_pageable)
    call solve_in_parts(tegula_pageable, [-1])
    if (machine%gpus > 0) then
      call solve_in(tegula_device)
      call fit_in(tegula_device)
      call solve_in_parts(tegula_device, machine%devices(:machine%gpus))
    else
      print *, "Device memory is skipped: there is no GPU."
    end if
  end subroutine

  subroutine solve_in(memory)
    integer, intent(in) :: memory
    type(tegula_matrix) :: a
    real(wp), target :: host(2, 2), x(2)
    integer :: pivots(2)
    host = reshape([0, 2, 4, 0], [2, 2])
    x = [8, 6]
    call succeeds(tegula_allocate(tegula_double, 2, 2, memory, a))
    call succeeds(tegula_copy(tegula_view(host), a))
    call succeeds(tegula_gesv(tegula_view(a%data, tegula_double, 2, 2), pivots, tegula_view(x)))
    call check("a solve by address", all(x == [3, 2]) .and. all(pivots == 2))
    call succeeds(tegula_free(a%data))
  end subroutine

  subroutine fit_in(memory)
    integer, intent(in) :: memory
    type(tegula_matrix) :: a
    real(wp), target :: host(3, 2), x(3), s(2), vh(2, 2)
    host = reshape([0, 3, 4, 2, 0, 0], [3, 2])
    x = [4, 3, 4]
    call succeeds(tegula_allocate(tegula_double, 3, 2, memory, a))
    call succeeds(tegula_copy(tegula_view(host), a))
    call succeeds(tegula_gesvd(a, tegula_view(s), vh=tegula_view(vh)))
    call check("an SVD by address", all(abs(s - [5, 2]) < 1e-14_wp) .and. all(abs(abs([vh]) - [1, 0, 0, 1]) < 1e-14_wp))
    call succeeds(tegula_gels(tegula_none, a, tegula_view(x), tolerance=0.0_wp))
    call check("a fit by address", all(abs(x - [1, 2, 0]) < 1e-14_wp))
    call succeeds(tegula_free(a%data))
  end subroutine

  subroutine solve_in_parts(memory, devices)
    integer, intent(in) :: memory, devices(:)
    type(c_ptr), target :: parts(2)
    type(tegula_matrix) :: a, part
    real(wp), target :: host(3, 3), x(3)
    integer :: pivots(3), i
    do i = 1, 2
      call succeeds(tegula_allocate(tegula_double, 3, tegula_columns_of_part(3, 1, 2, i), memory, part, &
                                    device=devices(min(i, size(devices)))))
      parts(i) = part%data
    end do
    a = tegula_block_cyclic_matrix(tegula_double, parts, 3, 3, width=1)
    host = reshape([0, 4, 2, 2, 1, 3, 1, 0, 5], [3, 3])
    x = [7, 6, 23]
    call succeeds(tegula_copy(tegula_view(host), a))
    call succeeds(tegula_gesv(a, pivots, tegula_view(x)))
    call check("a solve in parts", all(abs(x - [1, 2, 3]) < 1e-14_wp))
    call succeeds(tegula_free(parts(1)))
    call succeeds(tegula_free(parts(2)))
  end subroutine

  subroutine block_cyclic()
    real(wp), target :: first(3, 3), second(3, 2), whole(2, 5)
    type(c_ptr), target :: parts(2)
    integer :: i
    first = 0
    second = 0
    whole = reshape([(i, i=1, 10)], [2, 5])
    parts = [c_loc(first), c_loc(second)]
    call succeeds(tegula_copy(tegula_view(whole), tegula_block_cyclic_matrix(tegula_double, parts, 2, 5, 2, ld=3)))
    call check("the first part", all([first] == [1, 2, 0, 3, 4, 0, 9, 10, 0]))
    call check("the second part", all([second] == [5, 6, 0, 7, 8, 0]))
    call check("their columns", all([(tegula_columns_of_part(5, 2, 2, i), i=0, 3)] == [-1, 3, 2, -1]))
    call refused(tegula_potrf(tegula_lower, tegula_block_cyclic_matrix(tegula_double, parts(:0), 2, 2, 1)), "0 parts")
    call refused(tegula_potrf(tegula_lower, tegula_block_cyclic_matrix(tegula_double, parts, 2, 2, 0)), "blocks of 0")
  end subroutine

  subroutine switches()
    logical :: given(4), found(4)
    integer :: changed
    do changed = 0, 4 ! none at first, which shows the defaults
      given = [changed /= 1, changed /= 2, changed /= 3, changed == 4]
      if (changed > 0) call succeeds(tegula_configure(placement=given(1), priorities=given(2), &
                                                      shortcuts=given(3), history_models=given(4)))
      call succeeds(tegula_get_options(placement=found(1), priorities=found(2), shortcuts=found(3), &
                                       history_models=found(4)))
      call check("the switches", all(found .eqv. given))
    end do
  end subroutine

  subroutine on_a_stream()
    use, intrinsic :: iso_c_binding
    real(wp) :: a(1, 1, 3)
    integer(c_int64_t), target :: info
    integer(c_int) :: statuses(3)
    integer(c_size_t) :: bytes
    type(c_ptr) :: pending
    a(1, 1, :) = [4, -1, 9]
    call succeeds(tegula_begin_stream(c_null_ptr))
    call check("a host stack", tegula_potrf_stack(tegula_lower, a) == tegula_not_positive_definite)
    call succeeds(tegula_last_pending(pending))
    call succeeds(tegula_end_stream())
    call check("a finished call", tegula_is_ready(pending))
    call check("its status", tegula_wait(pending, statuses) == tegula_not_positive_definite)
    call check("its members", all(statuses == [0, 1, 0]) .and. tegula_last_member() == 2)

    call succeeds(tegula_begin_stream(c_null_ptr, info=c_loc(info)))
    call check("one matrix", tegula_potrf(tegula_lower, a(:, :, 2)) > 0)
    call succeeds(tegula_end_stream())
    call check("the stored status", info == 1)

    call refused(tegula_set_allocator(tegula_allocator()), "lacks a function")
    call succeeds(tegula_set_allocator())
    call succeeds(tegula_begin_memory_query())
    call succeeds(tegula_end_memory_query(bytes))
    call check("an empty query", bytes == 0)
  end subroutine

  subroutine runtime()
    character(20) :: padded = "eager"
    character(:), allocatable :: scheduler, trace, profile, backend
    integer, allocatable :: devices(:)
    type(tegula_machine) :: machine
    type(tegula_statistics) :: statistics
    real(wp) :: a(4, 4)
    integer :: tile, streams
    logical :: deterministic
    call succeeds(tegula_shutdown())
    call succeeds(tegula_configure(backend="opencl", &
                                   tile=2, cpus=1, gpus=0, streams=3, scheduler=padded, deterministic=.true., &
                                   profile="none"))
    call succeeds(tegula_start())
    call succeeds(tegula_get_options(tile=tile, devices=devices, scheduler=scheduler, trace=trace, backend=backend, &
                                     deterministic=deterministic, streams=streams, profile=profile))
    call check("the options", tile == 2 .and. size(devices) == 0 .and. deterministic)
    call check("their texts", scheduler == "eager" .and. len(scheduler) == 5 .and. len(trace) == 0)
    call check("the streams and the profile", streams == 3 .and. profile == "none")
    call succeeds(tegula_get_machine(machine))
    call check("the machine", machine%cpus == 1 .and. machine%gpus == 0 .and. len(machine%why_no_gpu) > 0)
    call check("the back end", backend == "opencl" .and. len(machine%backend) == 0)
    call check("its texts", machine%scheduler == "eager" .and. len(machine%profile) == 0)

    call succeeds(tegula_fill(1.0_wp, 5.0_wp, a))
    call succeeds(tegula_reset_statistics())
    call succeeds(tegula_potrf(tegula_lower, a))
    call succeeds(tegula_get_statistics(statistics))
    call check("the statistics", statistics%cpu_tasks >= 4 .and. statistics%gpu_tasks == 0)
    call check("no bytes cross", statistics%bytes_to_gpus == 0 .and. statistics%bytes_between_gpus == 0)
    call succeeds(tegula_release_memory())
    call check("the version", verify(tegula_version(), "0123456789.") == 0)
    call check("its length", len(tegula_version()) >= 5)
  end subroutine
end program
