#include "stats/cholesky.h"

// Eigen's vector code adds up in an order that depends on where an array lies in memory.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Cholesky>

namespace {
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
}

bool kz_cholesky(int n, double *matrix) {
    Eigen::Map<Matrix> whole(matrix, n, n);
    Eigen::LLT<Eigen::Ref<Matrix>> in_place(whole);
    return in_place.info() == Eigen::Success && whole.diagonal().allFinite();
}

void kz_cholesky_forward(int n, const double *factor, double *b) {
    Eigen::Map<Eigen::VectorXd> x(b, n);
    Eigen::Map<const Matrix>(factor, n, n).triangularView<Eigen::Lower>().solveInPlace(x);
}

void kz_cholesky_back(int n, const double *factor, double *b) {
    Eigen::Map<Eigen::VectorXd> x(b, n);
    Eigen::Map<const Matrix>(factor, n, n)
        .transpose()
        .triangularView<Eigen::Upper>()
        .solveInPlace(x);
}
