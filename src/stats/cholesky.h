/* The Cholesky factor L of a small positive definite matrix. Matrices are n x n, row by row. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the lower triangle, and puts L there. False if the matrix is not positive definite. */
bool kz_cholesky(int n, double *matrix);

/* Solves L x = b in place. */
void kz_cholesky_forward(int n, const double *factor, double *b);

/* Solves Lᵀ x = b in place. After kz_cholesky_forward, that completes the matrix's own solution. It
 * gives independent standard normals the inverse of the matrix as their covariance. */
void kz_cholesky_back(int n, const double *factor, double *b);

#ifdef __cplusplus
}
#endif
