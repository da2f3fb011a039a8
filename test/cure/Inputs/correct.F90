! Correct programs with descriptors, for under_cures.py. Those whose names start
! with "needs" lack an upload of a number that lies beside a descriptor.
module cases
  implicit none
  integer, parameter :: n = 1000
  type first_ty
    real(8), pointer :: a(:)
    real(8) :: dt
  end type
  type middle_ty
    real(8) :: table(700)
    real(8), pointer :: a(:)
    real(8) :: dt
    real(8), pointer :: b(:, :)
  end type
contains
  subroutine first(is_updated) ! CASE(first) correct
    logical :: is_updated
    type(first_ty) :: data
    integer :: i
    allocate(data%a(n), source=0d0)
    data%dt = 1
    !$omp target enter data map(to: data)
    !$omp target enter data map(to: data%a)
    data%dt = 5
    if (is_updated) then
      !$omp target update to(data%dt)
    end if
    !$omp target
    do i = 1, n
      data%a(i) = data%a(i) + data%dt
    end do
    !$omp end target
    !$omp target exit data map(from: data%a)
    !$omp target exit data map(delete: data)
    if (any(data%a /= 5)) stop 3
    deallocate(data%a)
  end subroutine

  subroutine middle(is_updated) ! CASE(middle) correct
    logical :: is_updated
    type(middle_ty) :: data
    integer :: i
    allocate(data%a(n), data%b(2, n), source=0d0)
    data%table = 0
    data%dt = 1
    !$omp target enter data map(to: data)
    !$omp target enter data map(to: data%a, data%b)
    data%dt = 5
    if (is_updated) then
      !$omp target update to(data%dt)
    end if
    !$omp target
    do i = 1, n
      data%a(i) = data%dt
      data%b(2, i) = data%dt
    end do
    !$omp end target
    !$omp target exit data map(from: data%a, data%b)
    !$omp target exit data map(delete: data)
    if (any(data%a /= 5) .or. any(data%b(2, :) /= 5)) stop 3
    deallocate(data%a, data%b)
  end subroutine

  ! The host points its copy of a component elsewhere while a kernel uses the rest
  ! of the type. The device's descriptor must keep both its address and its bounds.
  subroutine repointed() ! CASE(repointed) correct
    type(middle_ty) :: data
    real(8), pointer :: kept(:)
    real(8), target :: other(5:9)
    integer(8) :: before(6), after(6)
    allocate(data%a(n), source=1d0)
    nullify(data%b)
    kept => data%a
    !$omp target enter data map(to: data)
    !$omp target enter data map(to: data%a)
    before = descriptor_on_device(data)
    data%a => other
    !$omp target map(alloc: data)
    data%dt = 2
    !$omp end target
    after = descriptor_on_device(data)
    if (any(before /= after) .or. .not. associated(data%a, other)) stop 3
    data%a => kept
    !$omp target exit data map(delete: data%a)
    !$omp target exit data map(delete: data)
    deallocate(data%a)
  end subroutine

  function descriptor_on_device(data) result(words)
    use iso_c_binding
    use omp_lib
    type(middle_ty), target :: data
    integer(8), target :: words(6)
    words = 0
    if (omp_target_memcpy(c_loc(words), omp_get_mapped_ptr(c_loc(data%table), 0), &
        48_c_size_t, 0_c_size_t, c_sizeof(data%table), omp_get_initial_device(), &
        0) /= 0) stop 3
  end function
end module

program main
  use cases
  character(16) :: name
  call get_command_argument(1, name)
  if (name == "all" .or. name == "first") call first(.true.)
  if (name == "all" .or. name == "middle") call middle(.true.)
  if (name == "all" .or. name == "repointed") call repointed()
  if (name == "needsFirst") call first(.false.)
  if (name == "needsMiddle") call middle(.false.)
end program
