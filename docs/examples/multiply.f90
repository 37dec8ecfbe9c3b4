! gfortran multiply.f90 $(pkg-config --libs fastgemm)
program multiply
  implicit none
  external :: sgemm
  real :: a(2, 3) = reshape([1, 4, 2, 5, 3, 6], [2, 3])
  real :: b(3, 2) = reshape([7, 9, 11, 8, 10, 12], [3, 2])
  real :: c(2, 2)

  call sgemm('N', 'N', 2, 2, 3, 1.0, a, 2, b, 3, 0.0, c, 2)

  print '(i0, 1x, i0)', nint(transpose(c))
end program multiply
