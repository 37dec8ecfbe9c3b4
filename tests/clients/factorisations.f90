! LAPACK's LU and QR, whose blocked updates are sgemm calls. The argument is 'lu' or 'qr'.
program factorisations
  implicit none
  integer, parameter :: n = 400
  real, allocatable :: a(:, :), factors(:, :), upper(:, :), work(:)
  real :: tau(n)
  integer :: pivots(n), info, j
  character(2) :: which

  call get_command_argument(1, which)
  allocate (a(n, n), work(64 * n))
  call random_number(a)
  factors = a
  if (which == 'lu') then
    call sgetrf(n, n, factors, n, pivots, info)
  else
    call sgeqrf(n, n, factors, n, tau, work, size(work), info)
  end if
  if (info /= 0) error stop 'LAPACK failed'

  upper = factors
  do j = 1, n
    upper(j + 1:, j) = 0
  end do
  if (which == 'lu') then
    call slaswp(n, a, n, 1, n, pivots, 1)
    factors = factors - upper
    do j = 1, n
      factors(j, j) = 1
    end do
  else
    call sorgqr(n, n, n, factors, n, tau, work, size(work), info)
  end if
  if (.not. norm2(matmul(factors, upper) - a) < 1e-5 * norm2(a)) error stop 'the factors are wrong'
end program
