program kernels
  implicit none
  integer, parameter :: n = 2000
  character(32) :: name
  logical :: fixed
  real(8), allocatable :: a(:), b(:)
  real(8) :: total
  integer :: i, found
  real(8) :: low(n), high(n)
  common /both/ low, high
  call get_command_argument(1, name)
  fixed = command_argument_count() > 1
  a = [(mod(i, 7) + 1, i = 1, n)]
  b = a
  total = 0
  found = 0
  select case (name)
  case ('missingReduction') ! CASE(missingReduction) certain kernel-race total
    if (fixed) then
      !$omp target teams distribute parallel do reduction(+: total)
      do i = 1, n
        total = total + a(i)
      end do
    else
      !$omp target teams distribute parallel do map(total) ! FIRST
      do i = 1, n
        total = total + a(i) ! STATEMENT
      end do
    end if
  case ('recurrence') ! CASE(recurrence) certain kernel-race their order
    if (fixed) then
      !$omp target teams distribute parallel do
      do i = 2, n
        b(i) = a(i - 1) + 1
      end do
    else
      !$omp target teams distribute parallel do ! FIRST
      do i = 2, n
        a(i) = a(i - 1) + 1 ! STATEMENT
      end do
    end if
  case ('atomics') ! CASE(atomics) clean
    !$omp target teams distribute parallel do map(total, found)
    do i = 1, n
      !$omp atomic
      total = total + a(i)
      !$omp atomic write
      found = i
    end do
  case ('intoTheNextArray') ! CASE(intoTheNextArray) certain overread past the end of low
    low = a
    high = 0
    found = merge(n - 1, n, fixed)
    !$omp target teams distribute parallel do map(to: low) map(high) ! FIRST
    do i = 1, found
      high(i) = high(i) + low(i + 1) ! STATEMENT
    end do
  case default
    stop 4
  end select
end program
