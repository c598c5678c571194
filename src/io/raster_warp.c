/* Warps piece by piece, so that a file far larger than memory can feed a coarse grid. */
#include "io/gdal.h"
#include "io/raster_file.h"

#include <gdalwarper.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_CELLS = 1 << 18, MUCH_WIDER = 4, EXACT_IN_FLOAT = 1 << 24 };

/* Part of the grid, and the file's cells under it. */
typedef struct {
    kz_window target, source;
} piece;

typedef struct {
    int band;
    kz_warp warp;
    const kz_grid *grid;
    float *values;
    piece *pieces;
    int count, room;
    const kz_window *numbered; /* if given, its cells' indices are warped, and not their values */
} warping;

static kz_grid part_of(const kz_grid *grid, kz_window window) {
    kz_grid part = *grid;
    part.rows = window.rows;
    part.cols = window.cols;
    part.west += window.col * grid->cell_width;
    part.north -= window.row * grid->cell_height;
    return part;
}

/* The file's cells under a piece of the grid, with a margin; none if it misses. */
static bool find_window(const kz_grid *file, const kz_grid *part, kz_window *window,
                        kz_error *error) {
    double box[4];
    if (!kz_grid_extent_of(file, part, box, error))
        return false;
    bool whole_earth = false;
    if (file->metres_per_unit == 0) {
        /* Longitudes may run from 0 to 360. */
        double span = file->cols * file->cell_width;
        double shift = 360 * round((file->west + span / 2 - (box[0] + box[2]) / 2) / 360);
        box[0] += shift;
        box[2] += shift;
        whole_earth = span >= 360 - file->cell_width / 2;
    }
    double left = (box[0] - file->west) / file->cell_width;
    double right = (box[2] - file->west) / file->cell_width;
    double top = (file->north - box[3]) / file->cell_height;
    double bottom = (file->north - box[1]) / file->cell_height;
    *window = (kz_window){0};
    if (!(top < file->rows && bottom > 0 && (whole_earth || (left < file->cols && right > 0))))
        return true;
    /* Past the file's edge there are NaNs, as GDAL would stretch the edge's own values. */
    double margin = 2 + 0.02 * fmin(fmax(right - left, bottom - top), fmax(file->rows, file->cols));
    double beyond = whole_earth ? file->cols : margin;
    window->col = (int)floor(fmax(left - margin, -beyond));
    window->row = (int)floor(fmax(top - margin, -margin));
    window->cols = (int)ceil(fmin(right + margin, file->cols + beyond)) - window->col;
    window->rows = (int)ceil(fmin(bottom + margin, file->rows + margin)) - window->row;
    if (whole_earth && window->cols > file->cols)
        window->cols = (int)lround(360 / file->cell_width);
    return true;
}

static bool resample(const kz_grid *from, float *source, const kz_grid *to, float *target,
                     kz_warp warp, kz_error *error) {
    static const GDALResampleAlg ways[] = {GRA_Average, GRA_Sum, GRA_NearestNeighbour, GRA_Mode};
    /* In cells of the file. Positions within it are interpolated, which is far quicker. */
    double slack = warp == KZ_WARP_SUM ? 0.001 : 0.01;
    GDALDatasetH input = kz_gdal_wrap(from, source, error);
    GDALDatasetH output = input ? kz_gdal_wrap(to, target, error) : NULL;
    bool ok =
        output && (GDALReprojectImage(input, NULL, output, NULL, ways[warp], 256e6, slack, NULL,
                                      NULL, NULL) == CE_None ||
                   kz_refuse(error, "it cannot be warped to the grid: %s", CPLGetLastErrorMsg()));
    if (output)
        GDALClose(output);
    if (input)
        GDALClose(input);
    return ok;
}

static void number_cells(kz_window whole, kz_window part, float *cells) {
    for (int row = part.row - whole.row; row < part.row - whole.row + part.rows; row++)
        for (int col = part.col - whole.col; col < part.col - whole.col + part.cols; col++)
            *cells++ = (float)(row * whole.cols + col);
}

static bool warp_piece(kz_raster *raster, int index, void *state, kz_error *error) {
    const warping *job = state;
    piece part = job->pieces[index];
    kz_grid from = part_of(kz_raster_grid(raster), part.source);
    kz_grid to = part_of(job->grid, part.target);
    float *source = kz_allocate(kz_grid_cells(&from), sizeof *source, error);
    float *target = source ? kz_allocate(kz_grid_cells(&to), sizeof *target, error) : NULL;
    for (size_t i = 0; target && i < kz_grid_cells(&to); i++)
        target[i] = NAN;
    if (target && job->numbered)
        number_cells(*job->numbered, part.source, source);
    bool ok = target &&
              (job->numbered || kz_raster_window(raster, job->band, part.source, source,
                                                 (size_t)from.cols, error)) &&
              resample(&from, source, &to, target, job->warp, error);
    size_t cols = (size_t)to.cols;
    float *corner =
        job->values + (size_t)part.target.row * (size_t)job->grid->cols + part.target.col;
    for (size_t row = 0; ok && row < (size_t)to.rows; row++)
        memcpy(corner + row * (size_t)job->grid->cols, target + row * cols, cols * sizeof *target);
    free(target);
    free(source);
    return ok;
}

static bool add_piece(warping *job, piece part, kz_error *error) {
    if (job->count == job->room) {
        job->room = 2 * job->room + 16;
        piece *longer = realloc(job->pieces, (size_t)job->room * sizeof *longer);
        if (!longer)
            return kz_fail(error, "out of memory");
        job->pieces = longer;
    }
    job->pieces[job->count++] = part;
    return true;
}

/* Halves the target until both sides of a piece are small. The threads have no say in it. */
static bool divide(warping *job, const kz_grid *file, kz_window target, kz_error *error) {
    kz_grid part = part_of(job->grid, target);
    kz_window source;
    if (!find_window(file, &part, &source, error))
        return false;
    if (source.rows == 0)
        return true;
    size_t cells = kz_grid_cells(&part);
    if (cells == 1 ||
        (cells <= PIECE_CELLS && (double)source.rows * source.cols <= 4.0 * PIECE_CELLS))
        return add_piece(job, (piece){target, source}, error);
    kz_window other = target;
    if (target.rows >= target.cols) {
        target.rows /= 2;
        other.row += target.rows;
        other.rows -= target.rows;
    } else {
        target.cols /= 2;
        other.col += target.cols;
        other.cols -= target.cols;
    }
    return divide(job, file, target, error) && divide(job, file, other, error);
}

/* Whether the grid's middle cell is so small in the file that few cells straddle two of its. */
static bool is_much_coarser(const kz_grid *file, const kz_grid *grid) {
    kz_grid middle = part_of(grid, (kz_window){grid->rows / 2, grid->cols / 2, 1, 1});
    double box[4];
    kz_error ignored;
    return kz_grid_extent_of(file, &middle, box, &ignored) &&
           (box[2] - box[0]) * MUCH_WIDER < file->cell_width &&
           (box[3] - box[1]) * MUCH_WIDER < file->cell_height;
}

/* The least window that holds every piece's source. */
static kz_window all_sources(const warping *job) {
    int top = INT_MAX;
    int left = INT_MAX;
    int bottom = INT_MIN;
    int right = INT_MIN;
    for (int i = 0; i < job->count; i++) {
        kz_window source = job->pieces[i].source;
        top = source.row < top ? source.row : top;
        left = source.col < left ? source.col : left;
        bottom = source.row + source.rows > bottom ? source.row + source.rows : bottom;
        right = source.col + source.cols > right ? source.col + source.cols : right;
    }
    return (kz_window){top, left, bottom - top, right - left};
}

static bool warp_pieces(kz_raster *raster, warping *job, kz_error *error) {
    size_t cells = kz_grid_cells(job->grid);
    float *values = job->values;
#pragma omp parallel for schedule(static) if (cells > PIECE_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = NAN;
    return kz_raster_share(raster, job->count, warp_piece, job, error);
}

static bool make_lookup(kz_raster *raster, warping job, kz_window window, kz_error *error) {
    kz_warp_lookup_free(*raster->source.lookup);
    *raster->source.lookup = NULL;
    kz_warp_lookup *lookup = kz_allocate(1, sizeof *lookup, error);
    if (!lookup)
        return false;
    lookup->window = window;
    job.numbered = &window;
    job.values = lookup->cells = kz_allocate(kz_grid_cells(job.grid), sizeof(float), error);
    if (job.values && kz_grid_copy(&lookup->file, &raster->file.grid, error) &&
        warp_pieces(raster, &job, error)) {
        *raster->source.lookup = lookup;
        return true;
    }
    kz_warp_lookup_free(lookup);
    return false;
}

bool kz_raster_warp(kz_raster *raster, int band, kz_warp warp, const kz_grid *grid, float *values,
                    bool *met, kz_error *error) {
    const kz_grid *file = kz_raster_grid(raster);
    if (warp != KZ_WARP_SUM && is_much_coarser(file, grid))
        warp = KZ_WARP_NEAREST;
    warping job = {.band = band, .warp = warp, .grid = grid, .values = values};
    bool ok = divide(&job, file, (kz_window){0, 0, grid->rows, grid->cols}, error);
    *met = job.count > 0;
    if (ok && *met) {
        kz_window window = all_sources(&job);
        if (raster->source.lookup && warp == KZ_WARP_NEAREST &&
            (double)window.rows * window.cols <= EXACT_IN_FLOAT)
            ok = make_lookup(raster, job, window, error) &&
                 kz_raster_look_up(raster, band, grid, values, error);
        else
            ok = warp_pieces(raster, &job, error);
    }
    free(job.pieces);
    return ok;
}
