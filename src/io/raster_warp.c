/* Warps piece by piece, so that a file far larger than memory can feed a coarse grid. */
#include "io/gdal.h"
#include "io/raster_file.h"

#include <gdalwarper.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_CELLS = 1 << 22 };

typedef struct {
    kz_raster *raster;
    int band;
    kz_warp warp;
    const kz_grid *grid;
    float *values;
    bool met;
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
static bool find_window(const kz_grid *file, const kz_grid *piece, kz_window *window,
                        kz_error *error) {
    double box[4];
    if (!kz_grid_extent_of(file, piece, box, error))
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

static bool warp_window(warping *job, kz_window window, kz_window piece, kz_error *error) {
    kz_grid from = part_of(kz_raster_grid(job->raster), window);
    kz_grid to = part_of(job->grid, piece);
    float *source = kz_allocate(kz_grid_cells(&from), sizeof *source, error);
    float *target = source ? kz_allocate(kz_grid_cells(&to), sizeof *target, error) : NULL;
    for (size_t i = 0; target && i < kz_grid_cells(&to); i++)
        target[i] = NAN;
    bool ok = target && kz_raster_window(job->raster, job->band, window, source, error) &&
              resample(&from, source, &to, target, job->warp, error);
    size_t cols = (size_t)piece.cols;
    for (int row = 0; ok && row < piece.rows; row++)
        memcpy(job->values + (size_t)(piece.row + row) * (size_t)job->grid->cols + piece.col,
               target + (size_t)row * cols, cols * sizeof *target);
    free(target);
    free(source);
    return ok;
}

static bool warp_piece(warping *job, kz_window piece, kz_error *error) {
    kz_grid part = part_of(job->grid, piece);
    kz_window window;
    if (!find_window(kz_raster_grid(job->raster), &part, &window, error))
        return false;
    if (window.rows == 0)
        return true;
    job->met = true;
    size_t cells = kz_grid_cells(&part);
    if (cells == 1 || (cells <= PIECE_CELLS && (double)window.rows * window.cols <= PIECE_CELLS))
        return warp_window(job, window, piece, error);
    kz_window other = piece;
    if (piece.rows >= piece.cols) {
        piece.rows /= 2;
        other.row += piece.rows;
        other.rows -= piece.rows;
    } else {
        piece.cols /= 2;
        other.col += piece.cols;
        other.cols -= piece.cols;
    }
    return warp_piece(job, piece, error) && warp_piece(job, other, error);
}

bool kz_raster_warp(kz_raster *raster, int band, kz_warp warp, const kz_grid *grid, float *values,
                    bool *met, kz_error *error) {
    warping job = {raster, band, warp, grid, values, false};
    for (size_t i = 0; i < kz_grid_cells(grid); i++)
        values[i] = NAN;
    bool ok = warp_piece(&job, (kz_window){0, 0, grid->rows, grid->cols}, error);
    *met = job.met;
    return ok;
}
