! sgemm and ssyrk from Fortran, against matmul. The test also builds it with 64-bit integers.
program products
  implicit none
  integer, parameter :: m = 70, n = 50, k = 130
  real :: a(k, m), b(k, n), c(m + 3, n), gram(m, m), expected(m, m)
  integer :: j

  call random_number(a)
  call random_number(b)
  a = anint(8 * a)
  b = anint(8 * b)

  c = 1
  call sgemm('transpose', 'n', m, n, k, 2.0, a, k, b, k, 3.0, c, m + 3)
  if (any(c(:m, :) /= 2 * matmul(transpose(a), b) + 3)) error stop 'sgemm is wrong'
  if (any(c(m + 1:, :) /= 1)) error stop 'sgemm wrote between the columns'

  gram = -1
  call ssyrk('lower', 't', m, k, 1.0, a, k, 0.0, gram, m)
  expected = matmul(transpose(a), a)
  do j = 2, m
    expected(:j - 1, j) = -1
  end do
  if (any(gram /= expected)) error stop 'ssyrk is wrong'
end program
