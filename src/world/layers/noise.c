/* Normal values on a lattice are smoothed by a spline whose squared weights sum to 1. Each cell is
 * then normal too, and its cumulative probability is uniform. */
#include "world/layers/noise.h"

#include "base/vectorised.h"
#include "kernels/model/random/random.h"

#include <stdlib.h>

enum { TAPS = 4, QUANTILES = 1024, STEPS = 2048, REACH = 8, BAND_ROWS = 128, BLOCKS = 64 };

typedef struct {
    int first; /* lattice point */
    float weights[TAPS];
} spline;

typedef struct {
    uint64_t seed;
    int cols, lattice_cols;
    double row_spacing; /* of the lattice, in cells */
    spline *across;
    float quantiles[QUANTILES];
    float cumulative[STEPS + 2]; /* from -REACH to REACH */
} field;

static double normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

static void tabulate(field *noise) {
    double z = 0;
    for (int i = QUANTILES / 2; i < QUANTILES; i++) {
        for (int round = 0; round < 6; round++)
            z -= (normal_below(z) - (i + 0.5) / QUANTILES) * sqrt(2 * M_PI) * exp(z * z / 2);
        noise->quantiles[i] = (float)z;
        noise->quantiles[QUANTILES - 1 - i] = (float)-z;
    }
    for (int i = 0; i < STEPS + 2; i++)
        noise->cumulative[i] = (float)normal_below(REACH * (2.0 * i / STEPS - 1));
}

static spline spline_at(int cell, double spacing) {
    double place = (cell + 0.5) / spacing;
    double t = place - floor(place);
    double s = 1 - t;
    const double weights[TAPS] = {s * s * s, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t),
                                  t * t * t};
    double squares = 0;
    for (int i = 0; i < TAPS; i++)
        squares += weights[i] * weights[i];
    spline result = {.first = (int)place};
    for (int i = 0; i < TAPS; i++)
        result.weights[i] = (float)(weights[i] / sqrt(squares));
    return result;
}

/* Four neighbours' words, from counters that no process of the model uses. */
KZ_RULE kz_block words_at(uint64_t seed, int row, int col) {
    return kz_philox((kz_block){{(uint32_t)col, UINT32_MAX, (uint32_t)row, UINT32_MAX}}, seed);
}

/* One row of the lattice, smoothed along itself onto the grid's columns. */
static void smooth_row(const field *noise, int row, float *lattice, float *smooth) {
    for (int col = 0; col < noise->lattice_cols; col += 4) {
        kz_block block = words_at(noise->seed, row, col);
        for (int i = 0; i < 4; i++)
            lattice[col + i] = noise->quantiles[block.word[i] % QUANTILES];
    }
    for (int col = 0; col < noise->cols; col++) {
        const float *weights = noise->across[col].weights;
        const float *points = lattice + noise->across[col].first;
        smooth[col] = weights[0] * points[0] + weights[1] * points[1] + weights[2] * points[2] +
                      weights[3] * points[3];
    }
}

KZ_VECTORISED
static bool fill_band(const field *noise, int first_row, int end_row, float *values) {
    size_t cols = (size_t)noise->cols;
    float *smooth = calloc(TAPS * cols + (size_t)noise->lattice_cols + 4, sizeof *smooth);
    if (!smooth)
        return false;
    int next = spline_at(first_row, noise->row_spacing).first;
    for (int row = first_row; row < end_row; row++) {
        spline down = spline_at(row, noise->row_spacing);
        for (; next < down.first + TAPS; next++)
            smooth_row(noise, next, smooth + TAPS * cols, smooth + (size_t)(next % TAPS) * cols);
        const float *rows[TAPS];
        for (int i = 0; i < TAPS; i++)
            rows[i] = smooth + (size_t)((down.first + i) % TAPS) * cols;
        float *cells = values + (size_t)row * cols;
        for (size_t col = 0; col < cols; col++) {
            float z = down.weights[0] * rows[0][col] + down.weights[1] * rows[1][col] +
                      down.weights[2] * rows[2][col] + down.weights[3] * rows[3][col];
            z = z < -REACH ? -REACH : z;
            z = z > REACH ? REACH : z;
            cells[col] = (z + REACH) * (STEPS / 2.0F / REACH);
        }
        for (size_t col = 0; col < cols; col++) {
            int step = (int)cells[col];
            const float *near = noise->cumulative + step;
            cells[col] = near[0] + (near[1] - near[0]) * (cells[col] - (float)step);
        }
    }
    free(smooth);
    return true;
}

KZ_VECTORISED
static void fill_independent_row(uint64_t seed, int row, int cols, float *cells) {
    for (int first = 0; first < cols; first += 4 * BLOCKS) {
        float run[4 * BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            kz_block block = words_at(seed, row, first + 4 * i);
            for (int word = 0; word < 4; word++)
                run[4 * i + word] = ((float)(int)(block.word[word] >> 9) + 0.5F) * 0x1p-23F;
        }
        memcpy(cells + first, run,
               sizeof *run * (size_t)(cols - first < 4 * BLOCKS ? cols - first : 4 * BLOCKS));
    }
}

static void fill_independent(const kz_grid *grid, uint64_t seed, float *values) {
#pragma omp parallel for schedule(static) if (grid->rows > BAND_ROWS)
    for (int row = 0; row < grid->rows; row++)
        fill_independent_row(seed, row, grid->cols, values + (size_t)row * (size_t)grid->cols);
}

bool kz_noise(const kz_grid *grid, uint64_t seed, double patch, float *values, kz_error *error) {
    double patch_cols = patch / kz_grid_cell_width(grid);
    double patch_rows = patch / kz_grid_cell_height(grid);
    if (fmax(patch_cols, patch_rows) <= 1 + 1e-6) {
        fill_independent(grid, seed, values);
        return true;
    }
    /* Cells two lattice points apart have a correlation of 0.05. */
    field noise = {.seed = seed, .cols = grid->cols, .row_spacing = fmax(patch_rows, 1) / 2};
    noise.across = kz_allocate((size_t)grid->cols, sizeof *noise.across, error);
    if (!noise.across)
        return false;
    for (int col = 0; col < grid->cols; col++)
        noise.across[col] = spline_at(col, fmax(patch_cols, 1) / 2);
    noise.lattice_cols = noise.across[grid->cols - 1].first + TAPS;
    tabulate(&noise);
    bool ok = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : ok) if (grid->rows > BAND_ROWS)
    for (int row = 0; row < grid->rows; row += BAND_ROWS)
        ok = fill_band(&noise, row, row + BAND_ROWS < grid->rows ? row + BAND_ROWS : grid->rows,
                       values) &&
             ok;
    free(noise.across);
    return ok || kz_fail(error, "out of memory for a noise layer");
}
