/* Warps piece by piece, so that a file far larger than memory can feed a coarse grid. */
#include "io/gdal.h"
#include "io/raster_file.h"

#include <gdalwarper.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_CELLS = 1 << 18 };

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
    GDALDatasetH input = kz_gdal_wrap(from, source, error);
    GDALDatasetH output = input ? kz_gdal_wrap(to, target, error) : NULL;
    bool ok =
        output && (GDALReprojectImage(input, NULL, output, NULL, ways[warp], 256e6, 0.001, NULL,
                                      NULL, NULL) == CE_None ||
                   kz_refuse(error, "it cannot be warped to the grid: %s", CPLGetLastErrorMsg()));
    if (output)
        GDALClose(output);
    if (input)
        GDALClose(input);
    return ok;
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
    bool ok = target &&
              kz_raster_window(raster, job->band, part.source, source, (size_t)from.cols, error) &&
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

bool kz_raster_warp(kz_raster *raster, int band, kz_warp warp, const kz_grid *grid, float *values,
                    bool *met, kz_error *error) {
    warping job = {.band = band, .warp = warp, .grid = grid, .values = values};
    size_t cells = kz_grid_cells(grid);
#pragma omp parallel for schedule(static) if (cells > PIECE_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = NAN;
    bool ok =
        divide(&job, kz_raster_grid(raster), (kz_window){0, 0, grid->rows, grid->cols}, error) &&
        (job.count == 0 || kz_raster_share(raster, job.count, warp_piece, &job, error));
    *met = job.count > 0;
    free(job.pieces);
    return ok;
}
