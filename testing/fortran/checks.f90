! What the tests share. The first check that fails ends the program.
module checks
  use tegula
  implicit none
  private
  public :: check, succeeds, refused, make_identity

contains

  subroutine check(what, holds)
    character(*), intent(in) :: what
    logical, intent(in) :: holds
    if (holds) return
    print *, "Failed: ", what, "; the last error is: ", tegula_last_error()
    error stop
  end subroutine

  subroutine succeeds(status)
    integer, intent(in) :: status
    call check("a call that should succeed", status == tegula_success)
  end subroutine

  subroutine refused(status, text)
    integer, intent(in) :: status
    character(*), intent(in) :: text
    call check("a refusal", status == tegula_invalid_argument)
    call check("the text: "//text, index(tegula_last_error(), text) > 0)
  end subroutine

  ! A caller's own procedure, compiled apart, whose argument is no target.
  subroutine make_identity(a)
    type(tegula_matrix), intent(in) :: a
    call succeeds(tegula_fill(0d0, 1d0, a))
  end subroutine
end module
