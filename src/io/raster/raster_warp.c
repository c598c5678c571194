/* Warps piece by piece, so that a file far larger than memory can feed a coarse grid. */
#include "geo/warp_count.h"
#include "geo/warp_presence.h"
#include "geo/warp_sample.h"
#include "io/raster/raster_file.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

enum {
    PIECE_CELLS = 1 << 18,
    BATCH_CELLS = 1 << 24,
    SHORT_SIDE = 32,
    MUCH_WIDER = 4,
    EXACT_IN_FLOAT = 1 << 24
};

/* Part of the grid, and the file's cells under it. */
typedef struct {
    kz_raster_window target, source;
} piece;

/* Pieces whose sources are read together, so that few of the file's blocks are unpacked twice. */
typedef struct {
    int first, end;
    kz_raster_window window;
    float *cells;
} batch;

typedef struct {
    kz_warp warp;
    const kz_grid *file, *grid;
    kz_coordinate_transform *to_file;
    kz_coordinate_transform *
        *transforms;          /* for the pieces: one for each thread, found when needed */
    kz_presence_cover *cover; /* of each of the grid's cells, if presences are warped */
    piece *pieces;
    int count, room;
} warping;

/* The file's cells under a piece of the grid, with a margin; none if it misses. */
static kz_raster_window find_window(const warping *job, kz_raster_window target, bool *placed) {
    const kz_grid *file = job->file;
    kz_grid part = kz_grid_part(job->grid, target);
    double box[4];
    *placed = kz_grid_extent_by(job->to_file, file, &part, box);
    bool whole_earth = kz_grid_circles_earth(file);
    if (file->metres_per_unit == 0) {
        /* Longitudes may run from 0 to 360. */
        double span = file->cols * file->cell_width;
        double shift = 360 * round((file->west + span / 2 - (box[0] + box[2]) / 2) / 360);
        box[0] += shift;
        box[2] += shift;
    }
    double left = (box[0] - file->west) / file->cell_width;
    double right = (box[2] - file->west) / file->cell_width;
    double top = (file->north - box[3]) / file->cell_height;
    double bottom = (file->north - box[1]) / file->cell_height;
    kz_raster_window window = {0};
    if (!(top < file->rows && bottom > 0 && (whole_earth || (left < file->cols && right > 0))))
        return window;
    double margin = 2 + 0.02 * fmin(fmax(right - left, bottom - top), fmax(file->rows, file->cols));
    double beyond = whole_earth ? file->cols : 0;
    window.col = (int)floor(fmax(left - margin, -beyond));
    window.row = (int)floor(fmax(top - margin, 0));
    window.cols = (int)ceil(fmin(right + margin, file->cols + beyond)) - window.col;
    window.rows = (int)ceil(fmin(bottom + margin, file->rows)) - window.row;
    return window;
}

static size_t cells_in(kz_raster_window window) {
    return (size_t)window.rows * (size_t)window.cols;
}

/* Counts and presences go from the file's cells to the grid's. The rest is sampled the other way.
 */
static bool is_scattered(kz_warp warp) {
    return warp == KZ_WARP_COUNT || warp == KZ_WARP_PRESENCE;
}

static bool sample_piece(const warping *job, kz_coordinate_transform *transform, kz_cells source,
                         piece part, float *values, kz_error *error) {
    kz_sampling maps = {.from = kz_grid_part(job->file, part.source),
                        .source = source,
                        .to = job->grid,
                        .transform = transform,
                        .warp = job->warp};
    maps.values = values;
    if (job->warp == KZ_WARP_MODE) {
        /* Little of it is ever used, so it is not cleared. */
        maps.codes = malloc(cells_in(part.source) * sizeof *maps.codes);
        if (!maps.codes)
            return kz_fail(error, "out of memory");
    }
    kz_raster_sample(&maps, part.target);
    free(maps.codes);
    return true;
}

static bool warp_piece(const warping *job, const batch *read, piece part, float *values,
                       kz_error *error) {
    bool scattered = is_scattered(job->warp);
    kz_coordinate_transform **transform = &job->transforms[omp_get_thread_num()];
    if (!*transform && !scattered && job->to_file)
        *transform = kz_coordinate_transform_copy(job->to_file);
    if (!*transform && !(scattered ? kz_grid_transform(job->file, job->grid, transform, error)
                                   : kz_grid_transform(job->grid, job->file, transform, error)))
        return false;
    size_t stride = (size_t)read->window.cols;
    const float *corner = read->cells + (size_t)(part.source.row - read->window.row) * stride +
                          (part.source.col - read->window.col);
    kz_cells source = {corner, part.source.rows, part.source.cols, stride};
    if (!scattered)
        return sample_piece(job, *transform, source, part, values, error);
    kz_scattering maps = {job->file, job->grid, *transform, source, part.source, part.target};
    return job->warp == KZ_WARP_COUNT ? kz_counts_scatter(&maps, values, error)
                                      : kz_presences_scatter(&maps, values, job->cover, error);
}

static bool warp_batch(const warping *job, const batch *read, float *values, kz_error *error) {
    int failed = read->end;
#pragma omp parallel for schedule(dynamic) if (read->end - read->first > 1)
    for (int i = read->first; i < read->end; i++) {
        kz_error own;
        if (warp_piece(job, read, job->pieces[i], values, &own))
            continue;
#pragma omp critical(kz_raster_failure)
        if (i < failed) {
            failed = i;
            *error = own;
        }
    }
    return failed == read->end;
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

/* Halves the target until both sides of a piece are small. The number of threads plays no part. */
static bool divide(warping *job, kz_raster_window target, kz_error *error) {
    if (cells_in(target) <= PIECE_CELLS) {
        bool placed;
        kz_raster_window source = find_window(job, target, &placed);
        if (source.rows == 0)
            return true;
        /* Where the Earth ends within a piece, the window of a long one may miss what lies there.
         */
        bool sure = placed || (target.rows <= SHORT_SIDE && target.cols <= SHORT_SIDE);
        if (cells_in(target) == 1 || (sure && cells_in(source) <= (size_t)4 * PIECE_CELLS))
            return add_piece(job, (piece){target, source}, error);
    }
    kz_raster_window other = kz_window_halve(&target);
    return divide(job, target, error) && divide(job, other, error);
}

/* Whether the grid's middle cell is so small in the file that few cells straddle two of its. */
static bool is_much_coarser(const warping *job) {
    const kz_grid *grid = job->grid;
    kz_grid middle = kz_grid_part(grid, (kz_raster_window){grid->rows / 2, grid->cols / 2, 1, 1});
    double box[4];
    kz_grid_extent_by(job->to_file, job->file, &middle, box);
    return (box[2] - box[0]) * MUCH_WIDER < job->file->cell_width &&
           (box[3] - box[1]) * MUCH_WIDER < job->file->cell_height;
}

static int north_first(const void *first, const void *second) {
    return ((const piece *)first)->source.row - ((const piece *)second)->source.row;
}

static kz_raster_window joined(kz_raster_window a, kz_raster_window b) {
    int top = a.row < b.row ? a.row : b.row;
    int left = a.col < b.col ? a.col : b.col;
    int bottom = a.row + a.rows > b.row + b.rows ? a.row + a.rows : b.row + b.rows;
    int right = a.col + a.cols > b.col + b.cols ? a.col + a.cols : b.col + b.cols;
    return (kz_raster_window){top, left, bottom - top, right - left};
}

static batch batch_from(const warping *job, int first) {
    batch next = {first, first + 1, job->pieces[first].source, NULL};
    for (; next.end < job->count; next.end++) {
        kz_raster_window wider = joined(next.window, job->pieces[next.end].source);
        if (cells_in(wider) > BATCH_CELLS)
            break;
        next.window = wider;
    }
    return next;
}

static void clear(const kz_grid *grid, float *values) {
    size_t cells = kz_grid_cells(grid);
#pragma omp parallel for schedule(static) if (cells > PIECE_CELLS)
    for (size_t i = 0; i < cells; i++)
        values[i] = NAN;
}

static bool warp_band(kz_raster *raster, int band, const warping *job, float *values,
                      kz_error *error) {
    size_t most = 0;
    for (batch next = {0}; next.end < job->count;) {
        next = batch_from(job, next.end);
        most = cells_in(next.window) > most ? cells_in(next.window) : most;
    }
    float *cells = kz_allocate(most, sizeof *cells, error);
    bool ok = cells;
    clear(job->grid, values);
    for (batch next = {0}; ok && next.end < job->count;) {
        next = batch_from(job, next.end);
        next.cells = cells;
        ok = kz_raster_copy(raster, band, next.window, cells, error) &&
             warp_batch(job, &next, values, error);
    }
    free(cells);
    return ok;
}

/* Warps the indices of the file's cells in place of their values. With a `sign` of -1, the minimum
 * is the last index that a cell touches. */
static float *warp_indices(const warping *job, batch all, float sign, kz_error *error) {
    _Static_assert(BATCH_CELLS <= EXACT_IN_FLOAT, "a batch's indices are floats");
    size_t cells = kz_grid_cells(job->grid);
    float *indices = kz_allocate(cells, sizeof *indices, error);
    all.cells = kz_allocate(cells_in(all.window), sizeof(float), error);
    bool ok = indices && all.cells;
    for (size_t i = 0; ok && i < cells_in(all.window); i++)
        all.cells[i] = sign * (float)i;
    if (ok)
        clear(job->grid, indices);
    ok = ok && warp_batch(job, &all, indices, error);
    for (size_t i = 0; ok && sign < 0 && i < cells; i++)
        indices[i] = fabsf(indices[i]);
    free(all.cells);
    if (ok)
        return indices;
    free(indices);
    return NULL;
}

static bool make_lookup(kz_raster *raster, const warping *job, batch all, kz_error *error) {
    kz_warp_lookup_free(*raster->source.lookup);
    kz_warp_lookup *lookup = *raster->source.lookup = kz_allocate(1, sizeof *lookup, error);
    if (!lookup)
        return false;
    lookup->window = all.window;
    lookup->count = kz_grid_cells(job->grid);
    /* Until it has the file's grid, a lookup serves no file. */
    return (lookup->cells = warp_indices(job, all, 1, error)) &&
           (job->warp != KZ_WARP_MIN || (lookup->last = warp_indices(job, all, -1, error))) &&
           kz_grid_copy(&lookup->file, job->file, error);
}

static bool warp_pieces(kz_raster *raster, int band, const warping *job, float *values,
                        kz_error *error) {
    qsort(job->pieces, (size_t)job->count, sizeof *job->pieces, north_first);
    batch all = batch_from(job, 0);
    bool picks_cells =
        job->warp == KZ_WARP_NEAREST || (job->warp == KZ_WARP_MIN && is_much_coarser(job));
    if (raster->source.lookup && picks_cells && all.end == job->count &&
        cells_in(all.window) <= BATCH_CELLS)
        return make_lookup(raster, job, all, error) &&
               kz_raster_look_up(raster, band, values, error);
    if (!warp_band(raster, band, job, values, error))
        return false;
    if (job->warp == KZ_WARP_COUNT)
        kz_counts_round(job->grid, values);
    if (job->warp == KZ_WARP_PRESENCE)
        kz_presences_choose(job->grid, job->cover, values);
    return true;
}

bool kz_raster_warp(kz_raster *raster, int band, kz_warp warp, const kz_grid *grid, float *values,
                    bool *met, kz_error *error) {
    int threads = omp_get_max_threads();
    warping job = {.warp = warp, .file = &raster->file.grid, .grid = grid};
    job.transforms = (kz_coordinate_transform **)kz_allocate(
        (size_t)threads, sizeof(kz_coordinate_transform *), error);
    bool ok = job.transforms && kz_grid_transform(grid, job.file, &job.to_file, error);
    if (ok && (warp == KZ_WARP_MEAN || warp == KZ_WARP_MODE) && is_much_coarser(&job))
        job.warp = KZ_WARP_NEAREST;
    if (ok && warp == KZ_WARP_PRESENCE) {
        job.cover = kz_allocate(kz_grid_cells(grid), sizeof *job.cover, error);
        ok = job.cover;
    }
    ok = ok && divide(&job, (kz_raster_window){0, 0, grid->rows, grid->cols}, error);
    *met = job.count > 0;
    ok = ok && (!*met || warp_pieces(raster, band, &job, values, error));
    for (int i = 0; job.transforms && i < threads; i++)
        kz_coordinate_transform_free(job.transforms[i]);
    free((void *)job.transforms);
    kz_coordinate_transform_free(job.to_file);
    free(job.cover);
    free(job.pieces);
    return ok;
}
