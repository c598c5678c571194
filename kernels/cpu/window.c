/* Window statistics: each thread slides the moments of every column down a band of rows, and their
 * sum along each row. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/window_maxima.h"
#include "kernels/model/observe/window_maxima.h"

/* Adds a row to the columns' moments, or with a `sign` of -1 takes it away. */
static void slide_columns(const kz_window *window, int row, int sign, kz_moments *columns) {
    if (row < 0 || row >= window->shape.rows)
        return;
    kz_plane counts = window->counts;
    size_t first = kz_cell(&window->shape, row, 0);
    for (int col = 0; col < window->shape.cols; col++) {
        uint64_t count = kz_count_at(counts, first + col);
        if (count == kz_outside(counts.type))
            continue;
        kz_moments cell = {1, count, (kz_uint128)count * count};
        columns[col] =
            sign > 0 ? kz_moments_plus(columns[col], cell) : kz_moments_minus(columns[col], cell);
    }
}

static void finish_row(const kz_window *window, int row, const kz_moments *columns,
                       kz_window_statistics *largest) {
    int cols = window->shape.cols;
    int reach = window->reach;
    size_t first = kz_cell(&window->shape, row, 0);
    kz_moments sum = {0};
    for (int col = 0; col < reach && col < cols; col++)
        sum = kz_moments_plus(sum, columns[col]);
    for (int col = 0; col < cols; col++) {
        if (col + reach < cols)
            sum = kz_moments_plus(sum, columns[col + reach]);
        if (col > reach)
            sum = kz_moments_minus(sum, columns[col - reach - 1]);
        kz_window_statistics here = {NAN, NAN};
        if (kz_is_inside(window->counts, first + col))
            here = kz_statistics_of(sum);
        *largest = kz_larger_statistics(*largest, here);
        if (window->mean) {
            window->mean[first + col] = here.mean;
            window->variance[first + col] = here.variance;
        }
    }
}

static kz_window_statistics slide_band(const kz_window *window, int top, int end,
                                       kz_moments *columns) {
    kz_window_statistics largest = {0, 0};
    memset(columns, 0, (size_t)window->shape.cols * sizeof *columns);
    for (int row = top - window->reach; row < top + window->reach; row++)
        slide_columns(window, row, 1, columns);
    for (int row = top; row < end; row++) {
        slide_columns(window, row + window->reach, 1, columns);
        finish_row(window, row, columns, &largest);
        slide_columns(window, row - window->reach, -1, columns);
    }
    return largest;
}

/* The part of the map that holds every window with an occupied cell; it may have no rows. */
static kz_window occupied_part(const kz_window *whole) {
    const kz_shape *shape = &whole->shape;
    int across = kz_tiles_across(shape);
    int top = shape->rows;
    int west = shape->cols;
    int bottom = 0;
    int east = 0;
    for (int index = 0; index < kz_tile_count(shape); index++) {
        if (!whole->live[index])
            continue;
        kz_tile tile = kz_tile_at(shape, index / across, index % across);
        double margin = 2.0 * whole->reach;
        top = (int)fmin(top, fmax(tile.row - margin, 0));
        west = (int)fmin(west, fmax(tile.col - margin, 0));
        bottom = (int)fmax(bottom, fmin(tile.row + KZ_TILE_ROWS + margin, shape->rows));
        east = (int)fmax(east, fmin(tile.col + KZ_TILE_COLS + margin, shape->cols));
    }
    kz_window part = *whole;
    part.shape.rows = bottom > top ? bottom - top : 0;
    part.shape.cols = east - west;
    if (part.shape.rows)
        part.counts.cells =
            (char *)part.counts.cells + kz_cell(shape, top, west) * kz_type_size(part.counts.type);
    return part;
}

static void slide_bands(kz_backend *backend, const kz_window *window) {
    const kz_shape *shape = &window->shape;
    int bands = kz_cpu_threads(backend, shape);
    bands = bands < kz_strips_over(shape->rows) ? bands : kz_strips_over(shape->rows);
    float mean = 0;
    float variance = 0;
#pragma omp parallel for num_threads(bands) reduction(max : mean, variance)
    for (int band = 0; band < bands; band++) {
        kz_window_statistics largest =
            slide_band(window, (int)((int64_t)shape->rows * band / bands),
                       (int)((int64_t)shape->rows * (band + 1) / bands),
                       (kz_moments *)window->scratch + kz_cell(shape, band, 0));
        mean = fmaxf(mean, largest.mean);
        variance = fmaxf(variance, largest.variance);
    }
    if (window->maxima) {
        window->maxima[0] = fmaxf(window->maxima[0], mean);
        window->maxima[1] = fmaxf(window->maxima[1], variance);
    }
}

void kz_cpu_window(kz_backend *backend, const kz_window *window) {
    if (backend->failure[0])
        return;
    if (kz_window_goes_by_tiles(window)) {
        kz_cpu_window_maxima(backend, window);
        return;
    }
    kz_window part = window->live && !window->mean ? occupied_part(window) : *window;
    if (part.shape.rows > 0)
        slide_bands(backend, &part);
}
