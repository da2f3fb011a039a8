! The host adds up a result that it has not waited for. -DFIXED adds the wait.
module physics
  implicit none
contains
  real function total_flux(heat, n)
    integer, intent(in) :: n
    real, intent(in) :: heat(n)
    real :: flux(n)
    integer :: i
    flux = 0
    !$omp target nowait map(to: heat) map(from: flux) ! CULPRIT
    do i = 1, n
      flux(i) = 2 * heat(i)
    end do
    !$omp end target
#ifdef FIXED
    !$omp taskwait
#endif
    total_flux = sum(flux) ! OTHER
    !$omp taskwait
  end function
end module

program race
  use physics
  implicit none
  integer, parameter :: n = 1000
  real :: heat(n)
  integer :: i
  !$omp target nowait map(from: heat)
  do i = 1, n
    heat(i) = 1
  end do
  !$omp end target
  !$omp taskwait
  if (total_flux(heat, n) /= 2 * n) then
    print '(a)', 'FAIL'
    stop 1
  end if
  print '(a)', 'PASS'
end program
