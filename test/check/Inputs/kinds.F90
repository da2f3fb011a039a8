! Each kind of finding in Fortran, with the usual forms of a kernel.
module cases
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: n = 4096
  logical :: fixed
  real(8), allocatable, private :: energy(:)
  type grid_type
    integer :: size
    real(8), allocatable :: cells(:)
  end type
  type holder_type
    type(c_ptr) :: address
  end type
contains
  subroutine race() ! CASE(race) certain race kinds.F90:30:5: which comes too late
    integer :: i
    real(8) :: seen
    allocate(energy(n), source=0d0)
    !$omp target enter data map(to: energy)
    !$omp target teams distribute parallel do
    do i = 1, n
      energy(i) = i
    end do
    !$omp target update from(energy) nowait ! FIRST
    if (fixed) then
      !$omp taskwait
    end if
    seen = energy(n / 2) ! SECOND
    !$omp taskwait
    if (seen /= n / 2) stop 3
  end subroutine

  subroutine other_part() ! CASE(other_part) correct
    allocate(energy(n), source=1d0)
    !$omp target enter data map(to: energy)
    !$omp target update from(energy(1:8)) nowait
    if (energy(n) /= 1) stop 3
    !$omp taskwait
  end subroutine

  subroutine usual() ! CASE(usual) clean
    type(grid_type) :: grid
    real(8) :: total, most
    integer :: i, j
    allocate(grid%cells(n))
    total = 0
    most = 0
    !$omp target teams distribute parallel do collapse(2) map(from: grid%cells)
    do j = 0, 1
      do i = 1, n / 2
        grid%cells(i + j * n / 2) = i + j * n / 2
      end do
    end do
    !$omp target teams distribute parallel do reduction(+: total) map(to: grid%cells)
    do i = 1, n
      total = total + grid%cells(i)
    end do
    !$omp target parallel do reduction(max: most) map(to: grid%cells)
    do i = 1, n
      most = max(most, grid%cells(i))
    end do
    if (total /= n * (n + 1) / 2 .or. most /= n) stop 3
  end subroutine

  subroutine overrun() ! CASE(overrun) certain overrun
    integer :: i, last
    last = merge(n, n + 1, fixed)
    allocate(energy(n), source=0d0)
    !$omp target enter data map(to: energy) ! SECOND
    !$omp target ! FIRST
    do i = 1, last
      energy(i) = i
    end do
    !$omp end target
    !$omp target exit data map(from: energy)
  end subroutine

  subroutine overread() ! CASE(overread) certain overread
    real(8) :: total
    integer :: last
    last = merge(n, n + 1, fixed)
    allocate(energy(n), source=1d0)
    !$omp target enter data map(to: energy) ! SECOND
    !$omp target map(from: total) ! FIRST
    total = energy(1) + energy(last)
    !$omp end target
  end subroutine

  subroutine send(values, length)
    integer :: length
    real(8) :: values(length)
    !$omp target enter data map(to: values)
  end subroutine

  subroutine section() ! CASE(section) certain section
    real(8), allocatable :: next(:)
    allocate(energy(n), next(n), source=0d0)
    call send(energy, merge(n, n + 100, fixed))
  end subroutine

  subroutine unwaited() ! CASE(unwaited) possible unwaited
    !$omp target nowait ! FIRST
    !$omp end target
    if (fixed) then
      !$omp taskwait
    end if
  end subroutine

  subroutine stale() ! CASE(stale) possible stale
    real(8) :: seen
    allocate(energy(n), source=0d0)
    !$omp target enter data map(to: energy)
    energy(5) = 1
    if (fixed) then
      !$omp target update to(energy)
    end if
    !$omp target map(from: seen) ! FIRST
    seen = energy(5)
    !$omp end target
  end subroutine

  subroutine uninitialized() ! CASE(uninitialized) possible uninitialized
    allocate(energy(n))
    !$omp target enter data map(alloc: energy)
    if (fixed) then
      energy = 0
      !$omp target update to(energy)
    end if
    !$omp target ! FIRST
    energy(1) = energy(1) + 1
    !$omp end target
  end subroutine

  subroutine dangling() ! CASE(dangling) possible dangling
    real(8) :: seen
    allocate(energy(n), source=0d0)
    call send(energy, n)
    if (fixed) then
      !$omp target exit data map(delete: energy)
    end if
    deallocate(energy)
    allocate(energy(n), source=1d0)
    !$omp target map(from: seen) map(to: energy) ! FIRST
    seen = energy(5)
    !$omp end target
  end subroutine

  real(8) function get_first(address)
    !$omp declare target
    type(c_ptr) :: address
    real(8), pointer :: first
    call c_f_pointer(address, first)
    get_first = first
  end function

  subroutine pointer() ! CASE(pointer) possible host-pointer
    real(8), target :: values(8)
    type(holder_type) :: holder
    real(8) :: seen
    values = 1
    !$omp target data map(to: values)
    holder%address = c_loc(values)
    if (fixed) then
      !$omp target data use_device_ptr(values)
      holder%address = c_loc(values)
      !$omp end target data
    end if
    !$omp target map(to: holder) map(from: seen) ! FIRST
    seen = get_first(holder%address)
    !$omp end target
    !$omp end target data
  end subroutine
end module

program main
  use cases
  character(16) :: name
  call get_command_argument(1, name)
  fixed = command_argument_count() > 1
  if (name == "race") call race()
  if (name == "other_part") call other_part()
  if (name == "usual") call usual()
  if (name == "overrun") call overrun()
  if (name == "overread") call overread()
  if (name == "section") call section()
  if (name == "unwaited") call unwaited()
  if (name == "stale") call stale()
  if (name == "uninitialized") call uninitialized()
  if (name == "dangling") call dangling()
  if (name == "pointer") call pointer()
end program
