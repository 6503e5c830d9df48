! The three lowest energies of a particle in a box, by linear finite elements: H x = E S x.
program particle_in_a_box
  use, intrinsic :: iso_fortran_env, only: real64
  use tegula
  implicit none
  integer, parameter :: n = 400, wanted = 3
  real(real64), parameter :: pi = acos(-1.0_real64), step = 1.0_real64/(n + 1)
  real(real64), allocatable :: h(:, :), s(:, :)
  real(real64) :: energies(wanted), states(n, wanted), exact
  integer :: i, status

  allocate (h(n, n), s(n, n), source=0.0_real64)
  do i = 1, n
    h(i, i) = 1/step
    s(i, i) = 2*step/3
  end do
  do i = 2, n
    h(i, i - 1) = -0.5_real64/step
    s(i, i - 1) = step/6
  end do

  status = tegula_hegvd(tegula_ax_bx, tegula_lower, h, s, energies, states, index_range=[1, wanted])
  if (status /= tegula_success) then
    print *, tegula_last_error()
    error stop
  end if

  do i = 1, wanted
    exact = (i*pi)**2/2
    print "(a, f9.5, a, f9.5)", "energy", energies(i), ", in theory", exact
    if (.not. abs(energies(i) - exact) < 1e-4_real64*exact) error stop
  end do
end program
