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

static bool add_level(kz_splines *splines, double spacing, kz_error *error) {
    kz_spline_level *level = &splines->levels[splines->level_count++];
    level->spacing = spacing;
    level->row_spans = cell_spans(splines->rows, splines->cell_height / spacing, error);
    level->col_spans = cell_spans(splines->cols, splines->cell_width / spacing, error);
    if (!level->row_spans || !level->col_spans)
        return false;
    level->rows = level->row_spans[splines->rows - 1].first + KZ_SPLINE_SPAN;
    level->cols = level->col_spans[splines->cols - 1].first + KZ_SPLINE_SPAN;
    level->first_node = splines->nodes;
    splines->nodes += (size_t)level->rows * level->cols;
    if (splines->scratch < (size_t)level->rows * splines->cols)
        splines->scratch = (size_t)level->rows * splines->cols;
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
    }
    *splines = (kz_splines){0};
}

/* `lines` is four rows, each as long as `row`. */
KZ_VECTORISED static void spread_row(const float *row, kz_spline_span span, float *lines,
                                     size_t cols) {
#pragma omp simd
    for (size_t col = 0; col < cols; col++) {
        float value = row[col];
        lines[col] += span.shares[0] * value;
        lines[cols + col] += span.shares[1] * value;
        lines[2 * cols + col] += span.shares[2] * value;
        lines[3 * cols + col] += span.shares[3] * value;
    }
}

KZ_VECTORISED static void interpolate_row(const float *lines, kz_spline_span span, float *row,
                                          size_t cols) {
#pragma omp simd
    for (size_t col = 0; col < cols; col++)
        row[col] +=
            (span.shares[0] * lines[col] + span.shares[1] * lines[cols + col]) +
            (span.shares[2] * lines[2 * cols + col] + span.shares[3] * lines[3 * cols + col]);
}

static void spread_level(const kz_spline_level *level, const float *map, size_t rows, size_t cols,
                         float *nodes, float *scratch) {
    memset(scratch, 0, level->rows * cols * sizeof *scratch);
    memset(nodes, 0, (size_t)level->rows * level->cols * sizeof *nodes);
    for (size_t row = 0; row < rows; row++)
        spread_row(map + row * cols, level->row_spans[row],
                   scratch + level->row_spans[row].first * cols, cols);

    /* Rows are the inner loop, since neighbouring columns would wait for each other's stores. */
    enum { ROWS_AT_ONCE = 16 };
    for (size_t top = 0; top < (size_t)level->rows; top += ROWS_AT_ONCE)
        for (size_t col = 0; col < cols; col++) {
            kz_spline_span span = level->col_spans[col];
            for (size_t row = top; row < top + ROWS_AT_ONCE && row < (size_t)level->rows; row++) {
                float value = scratch[row * cols + col];
                float *to = nodes + row * level->cols + span.first;
                for (int k = 0; k < KZ_SPLINE_SPAN; k++)
                    to[k] += span.shares[k] * value;
            }
        }
}

static void add_level_to_map(const kz_spline_level *level, float weight, const float *nodes,
                             float *map, size_t rows, size_t cols, float *scratch) {
    for (size_t row = 0; row < (size_t)level->rows; row++)
        for (size_t col = 0; col < cols; col++) {
            const float *shares = level->col_spans[col].shares;
            const float *from = nodes + row * level->cols + level->col_spans[col].first;
            scratch[row * cols + col] = weight * ((shares[0] * from[0] + shares[2] * from[2]) +
                                                  (shares[1] * from[1] + shares[3] * from[3]));
        }
    for (size_t row = 0; row < rows; row++)
        interpolate_row(scratch + level->row_spans[row].first * cols, level->row_spans[row],
                        map + row * cols, cols);
}

void kz_splines_spread(const kz_splines *splines, const float *map, float *nodes, float *scratch) {
    for (int i = 0; i < splines->level_count; i++)
        spread_level(&splines->levels[i], map, splines->rows, splines->cols,
                     nodes + splines->levels[i].first_node, scratch);
}

void kz_splines_interpolate(const kz_splines *splines, const double *weights, const float *nodes,
                            float *map, float *scratch) {
    memset(map, 0, (size_t)splines->rows * splines->cols * sizeof *map);
    for (int i = 0; i < splines->level_count; i++)
        add_level_to_map(&splines->levels[i], (float)weights[i],
                         nodes + splines->levels[i].first_node, map, splines->rows, splines->cols,
                         scratch);
}
