/* Chooses the grid that a scenario runs on. */
#include "scenario/world.h"

#include "kernels/cpu/host.h"
#include "scenario/layer_reader.h"

#include <math.h>

typedef enum { BARE_ARRAY, FEATURES, RASTER } map_kind;

/* The layer that the grid takes after. */
typedef struct {
    map_kind kind;
    const char *file;
    kz_grid grid;
} pattern;

static bool read_pattern(const kz_layer_spec *layer, pattern *like, kz_error *error) {
    like->file = layer->file;
    bool ok = false;
    if (kz_is_vector(layer->file)) {
        kz_vector_source source = kz_layer_vector(layer);
        like->kind = FEATURES;
        ok = kz_vector_extent(&source, &like->grid, error);
    } else {
        kz_raster_source source = kz_layer_raster(layer, layer->file);
        kz_raster *raster = kz_raster_open(&source, NULL, error);
        ok = raster && kz_grid_copy(&like->grid, kz_raster_grid(raster), error);
        like->kind = ok && kz_raster_placed(raster) ? RASTER : BARE_ARRAY;
        kz_raster_close(raster);
    }
    if (!ok)
        kz_error_prefix(error, "%s", layer->source);
    return ok;
}

static void set_cell_size(kz_grid *grid, double metres) {
    grid->cell_width = grid->cell_height = metres / grid->metres_per_unit;
}

static bool plain_grid(const kz_grid_spec *spec, int rows, int cols, kz_grid *grid,
                       kz_error *error) {
    *grid = (kz_grid){.rows = rows, .cols = cols, .metres_per_unit = 1};
    if (spec->crs && !kz_grid_set_crs(grid, spec->crs, error))
        return false;
    if (grid->metres_per_unit == 0)
        return kz_refuse(error, "rows and columns need a crs in metres or feet, not degrees");
    set_cell_size(grid, spec->cell_size);
    grid->north = rows * grid->cell_height;
    return true;
}

/* Cells of `cell_size` metres over what `area` covers, in the CRS that the grid already has. */
static bool cover(kz_grid *grid, const kz_grid *area, double cell_size, kz_error *error) {
    double box[4];
    set_cell_size(grid, cell_size);
    if (!kz_grid_extent_of(grid, area, box, error))
        return false;
    return (!isnan(box[0]) || kz_refuse(error, "the layers have no place in this crs")) &&
           kz_grid_cover(grid, box, error);
}

static bool replace_degrees(const kz_grid *area, double cell_size, kz_grid *grid,
                            const kz_notes *notes, kz_error *error) {
    if (cell_size > 0 && cell_size < 1)
        return kz_refuse(error,
                         "cell_size is %g, but it is metres even where the crs is in degrees. "
                         "Write a distance, such as \"10 km\"",
                         cell_size);
    kz_grid_free(grid);
    if (!kz_grid_equal_area_of(area, cell_size, grid, error))
        return false;
    char text[200];
    kz_grid_describe(grid, text, sizeof text);
    kz_note(notes, KZ_NOTE,
            "cells in degrees of longitude and latitude differ in size, so the run uses an "
            "equal-area grid: %s. Set grid.crs and grid.cell_size for another",
            text);
    return true;
}

static bool grid_in_bounds(const kz_grid_spec *spec, kz_grid *grid, const kz_notes *notes,
                           kz_error *error) {
    const double *box = spec->bounds.values;
    if (!kz_grid_set_crs(grid, spec->crs, error))
        return false;
    if (grid->metres_per_unit > 0) {
        set_cell_size(grid, spec->cell_size);
        return kz_grid_cover(grid, box, error);
    }
    kz_grid area = {1, 1, box[0], box[3], box[2] - box[0], box[3] - box[1], 0, grid->crs};
    grid->crs = NULL;
    bool ok = replace_degrees(&area, spec->cell_size, grid, notes, error);
    kz_grid_free(&area);
    return ok;
}

static bool grid_like(const kz_grid_spec *spec, const pattern *like, kz_grid *grid,
                      const kz_notes *notes, kz_error *error) {
    if (like->kind != RASTER && spec->cell_size == 0)
        return kz_refuse(error,
                         "%s does not say how large a cell is. Give the grid a cell_size, or "
                         "make it like a raster that has coordinates",
                         like->file);
    if (like->kind == BARE_ARRAY)
        return plain_grid(spec, like->grid.rows, like->grid.cols, grid, error);
    if (spec->crs ? !kz_grid_set_crs(grid, spec->crs, error)
                  : !kz_grid_copy(grid, &like->grid, error))
        return false;
    if (grid->metres_per_unit == 0)
        return like->grid.metres_per_unit == 0
                   ? replace_degrees(&like->grid, spec->cell_size, grid, notes, error)
                   : kz_refuse(error,
                               "cells in degrees differ in size. Leave out crs to use that of %s",
                               like->file);
    return spec->cell_size == 0 || cover(grid, &like->grid, spec->cell_size, error);
}

static bool check_size(const kz_scenario *scenario, const kz_grid *grid, kz_error *error) {
    if (grid->rows > KZ_MAX_SIDE || grid->cols > KZ_MAX_SIDE)
        return kz_refuse(
            error, "the grid has %d x %d cells, and the longest side is %d. Use a larger cell_size",
            grid->rows, grid->cols, KZ_MAX_SIDE);
    double needed =
        (double)kz_grid_cells(grid) * (scenario->layer_count * (double)sizeof(float) + 1);
    double memory = needed > 1e8 ? kz_host_memory() : INFINITY;
    return needed <= memory ||
           kz_refuse(error,
                     "%d x %d cells need at least %.1f GB of memory, and there are %.1f GB. Use a "
                     "larger cell_size, a smaller area or fewer layers",
                     grid->rows, grid->cols, needed / 1e9, memory / 1e9);
}

bool kz_world_choose_grid(const kz_scenario *scenario, kz_grid *grid, const kz_notes *notes,
                          kz_error *error) {
    const kz_grid_spec *spec = &scenario->grid;
    pattern like = {0};
    *grid = (kz_grid){.metres_per_unit = 1};
    if (spec->like != KZ_NO_LAYER && !read_pattern(&scenario->layers[spec->like], &like, error)) {
        kz_grid_free(&like.grid);
        return false;
    }
    bool ok = spec->rows > 0       ? plain_grid(spec, spec->rows, spec->cols, grid, error)
              : spec->bounds.count ? grid_in_bounds(spec, grid, notes, error)
                                   : grid_like(spec, &like, grid, notes, error);
    ok = ok && check_size(scenario, grid, error);
    kz_grid_free(&like.grid);
    if (!ok) {
        kz_error_prefix(error, "%s", spec->source);
        kz_grid_free(grid);
        return false;
    }
    kz_grid_check_distances(grid, notes);
    return true;
}

bool kz_world_grid(const kz_scenario *scenario, kz_grid *grid, kz_error *error) {
    return kz_world_choose_grid(scenario, grid, NULL, error);
}
