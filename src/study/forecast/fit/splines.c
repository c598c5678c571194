#include "study/forecast/fit/splines.h"

#include "base/vectorised.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The centred B-spline, by its sum of truncated powers. */
static double b_spline(int degree, double x) {
    double from_end = (degree + 1) / 2.0 - fabs(x);
    double coefficient = 1 / tgamma(degree + 1);
    double sum = 0;
    for (int k = 0; k < from_end; k++) {
        sum += coefficient * pow(from_end - k, degree);
        coefficient *= -(degree + 1.0 - k) / (k + 1);
    }
    return sum;
}

double kz_splines_mean_blur(double spacing, double across, double down) {
    return b_spline(7, across / spacing) * b_spline(7, down / spacing);
}

static kz_spline_span *cell_spans(int count, double step, kz_error *error) {
    kz_spline_span *spans = kz_allocate(count, sizeof *spans, error);
    for (int i = 0; spans && i < count; i++) {
        double place = (i + 0.5) * step;
        spans[i].first = (int32_t)place;
        for (int k = 0; k < KZ_SPLINE_SPAN; k++)
            spans[i].shares[k] =
                (float)round(256 * b_spline(3, place - (spans[i].first + k - 1))) / 256;
    }
    return spans;
}

/* A cubic B-spline is (1, 4, 6, 4, 1) / 8 of those of half its width. */
static kz_spline_span *node_spans(int count, kz_error *error) {
    kz_spline_span *spans = kz_allocate(count, sizeof *spans, error);
    for (int i = 0; spans && i < count; i++)
        spans[i] = i % 2 ? (kz_spline_span){i / 2, {0.125F, 0.75F, 0.125F}}
                         : (kz_spline_span){i / 2, {0.5F, 0.5F}};
    return spans;
}

static bool add_level(kz_splines *splines, double spacing, kz_error *error) {
    kz_spline_level *level = &splines->levels[splines->level_count++];
    bool finest = splines->level_count == 1;
    int rows = finest ? splines->rows : level[-1].rows;
    int cols = finest ? splines->cols : level[-1].cols;
    double down = splines->cell_height / spacing;
    double across = splines->cell_width / spacing;
    level->spacing = spacing;
    level->row_spans = cell_spans(splines->rows, down, error);
    level->col_spans = cell_spans(splines->cols, across, error);
    level->finer_row_spans = finest ? cell_spans(rows, down, error) : node_spans(rows, error);
    level->finer_col_spans = finest ? cell_spans(cols, across, error) : node_spans(cols, error);
    if (!level->row_spans || !level->col_spans || !level->finer_row_spans ||
        !level->finer_col_spans)
        return false;
    level->rows = level->finer_row_spans[rows - 1].first + KZ_SPLINE_SPAN;
    level->cols = level->finer_col_spans[cols - 1].first + KZ_SPLINE_SPAN;
    level->first_node = splines->nodes;
    splines->nodes += (size_t)level->rows * level->cols;
    if (splines->scratch < (size_t)level->rows * cols)
        splines->scratch = (size_t)level->rows * cols;
    return true;
}

bool kz_splines_init(kz_splines *splines, int rows, int cols, double aspect, kz_error *error) {
    *splines = (kz_splines){.rows = rows,
                            .cols = cols,
                            .cell_width = fmax(1, 1 / aspect),
                            .cell_height = fmax(1, aspect)};
    splines->diagonal = hypot(rows * splines->cell_height, cols * splines->cell_width);
    for (int level = 0; level < KZ_MAX_SPLINE_LEVELS; level++) {
        double spacing = ldexp(2, level);
        if (!add_level(splines, spacing, error))
            return false;
        if (2 * spacing >= splines->diagonal)
            break;
    }
    return true;
}

void kz_splines_free(kz_splines *splines) {
    for (int i = 0; i < splines->level_count; i++) {
        free(splines->levels[i].row_spans);
        free(splines->levels[i].col_spans);
        free(splines->levels[i].finer_row_spans);
        free(splines->levels[i].finer_col_spans);
    }
    *splines = (kz_splines){0};
}

KZ_VECTORISED static void add_multiple(float *restrict to, const float *restrict from, float factor,
                                       size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static void coarsen(const kz_spline_level *level, const float *fine, size_t rows, size_t cols,
                    float *coarse, float *scratch) {
    memset(scratch, 0, level->rows * cols * sizeof *scratch);
    memset(coarse, 0, (size_t)level->rows * level->cols * sizeof *coarse);
    for (size_t row = 0; row < rows; row++) {
        const kz_spline_span *span = &level->finer_row_spans[row];
        for (size_t k = 0; k < KZ_SPLINE_SPAN; k++)
            add_multiple(scratch + (span->first + k) * cols, fine + row * cols, span->shares[k],
                         cols);
    }
    /* Rows are the inner loop, since neighbouring columns would wait for each other's stores. */
    enum { ROWS_AT_ONCE = 16 };
    for (size_t top = 0; top < (size_t)level->rows; top += ROWS_AT_ONCE)
        for (size_t col = 0; col < cols; col++) {
            kz_spline_span span = level->finer_col_spans[col];
            for (size_t row = top; row < top + ROWS_AT_ONCE && row < (size_t)level->rows; row++) {
                float value = scratch[row * cols + col];
                float *to = coarse + row * level->cols + span.first;
                for (int k = 0; k < KZ_SPLINE_SPAN; k++)
                    to[k] += span.shares[k] * value;
            }
        }
}

static void add_refined(const kz_spline_level *level, const float *coarse, float *fine, size_t rows,
                        size_t cols, float *scratch) {
    for (size_t row = 0; row < (size_t)level->rows; row++)
        for (size_t col = 0; col < cols; col++) {
            const float *shares = level->finer_col_spans[col].shares;
            const float *from = coarse + row * level->cols + level->finer_col_spans[col].first;
            scratch[row * cols + col] = (shares[0] * from[0] + shares[2] * from[2]) +
                                        (shares[1] * from[1] + shares[3] * from[3]);
        }
    for (size_t row = 0; row < rows; row++) {
        const kz_spline_span *span = &level->finer_row_spans[row];
        for (size_t k = 0; k < KZ_SPLINE_SPAN; k++)
            add_multiple(fine + row * cols, scratch + (span->first + k) * cols, span->shares[k],
                         cols);
    }
}

void kz_splines_spread(const kz_splines *splines, const float *map, float *nodes, float *scratch) {
    const kz_spline_level *levels = splines->levels;
    coarsen(levels, map, splines->rows, splines->cols, nodes, scratch);
    for (int i = 1; i < splines->level_count; i++)
        coarsen(&levels[i], nodes + levels[i - 1].first_node, levels[i - 1].rows,
                levels[i - 1].cols, nodes + levels[i].first_node, scratch);
}

void kz_splines_interpolate(const kz_splines *splines, const double *weights, float *nodes,
                            float *map, float *scratch) {
    const kz_spline_level *levels = splines->levels;
    for (int i = splines->level_count - 1; i >= 0; i--) {
        float *own = nodes + levels[i].first_node;
        float weight = (float)weights[i];
        size_t count = (size_t)levels[i].rows * levels[i].cols;
#pragma omp simd
        for (size_t node = 0; node < count; node++)
            own[node] *= weight;
        if (i + 1 < splines->level_count)
            add_refined(&levels[i + 1], nodes + levels[i + 1].first_node, own, levels[i].rows,
                        levels[i].cols, scratch);
    }
    memset(map, 0, (size_t)splines->rows * splines->cols * sizeof *map);
    add_refined(levels, nodes, map, splines->rows, splines->cols, scratch);
}
