// Eigen's products on a BLAS, against its own coefficient-wise product.
#if __has_include(<eigen3/Eigen/Core>)  // the linters run without it
#define EIGEN_USE_BLAS
#include <eigen3/Eigen/Core>

int main() {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(300, 200);
  const Eigen::MatrixXf b = Eigen::MatrixXf::Random(250, 200);
  const Eigen::MatrixXf product = a * b.transpose();
  return product.isApprox(a.lazyProduct(b.transpose()), 1e-5F) ? 0 : 1;
}
#endif
