# R's products, in its default types. Small integers make them exact.
plainly <- function(a, b) t(apply(a, 1, function(row) colSums(row * b)))
set.seed(1)
a <- matrix(as.double(sample(-8:8, 300 * 200, TRUE)), 300)
b <- matrix(as.double(sample(-8:8, 200 * 250, TRUE)), 200)
z <- a + 2i * a[300:1, ]
stopifnot(a %*% b == plainly(a, b), crossprod(a) == plainly(t(a), a), z %*% b == plainly(z, b))
