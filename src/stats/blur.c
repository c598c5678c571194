#include "stats/blur.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Weights for the offsets 0 to `reach`, which sum to 1 over both sides. */
static float *gaussian(double sd, int *reach, kz_error *error) {
    *reach = (int)(4 * sd + 0.5);
    float *weights = kz_allocate((size_t)*reach + 1, sizeof *weights, error);
    if (!weights)
        return NULL;
    double sum = 0;
    for (int offset = -*reach; offset <= *reach; offset++)
        sum += exp(-offset * (offset / (2 * sd * sd)));
    for (int offset = 0; offset <= *reach; offset++)
        weights[offset] = (float)(exp(-offset * (offset / (2 * sd * sd))) / sum);
    return weights;
}

static void add_scaled(float *restrict to, const float *restrict from, int count, float weight) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        to[i] += weight * from[i];
}

bool kz_blur(float *map, int rows, int cols, double across, double down, kz_error *error) {
    int wide = 0;
    int tall = 0;
    size_t width = (size_t)cols;
    float *by_col = gaussian(across, &wide, error);
    float *by_row = gaussian(down, &tall, error);
    float *half = kz_allocate((size_t)rows * width, sizeof *half, error);
    bool ok = by_col && by_row && half;
    for (int row = 0; ok && row < rows; row++)
        for (int offset = -wide; offset <= wide; offset++)
            if (abs(offset) < cols)
                add_scaled(half + (size_t)row * width + (offset < 0 ? -offset : 0),
                           map + (size_t)row * width + (offset > 0 ? offset : 0),
                           cols - abs(offset), by_col[abs(offset)]);
    for (int row = 0; ok && row < rows; row++) {
        memset(map + (size_t)row * width, 0, width * sizeof *map);
        for (int from = row > tall ? row - tall : 0; from <= row + tall && from < rows; from++)
            add_scaled(map + (size_t)row * width, half + (size_t)from * width, cols,
                       by_row[abs(from - row)]);
    }
    free(by_col);
    free(by_row);
    free(half);
    return ok;
}
