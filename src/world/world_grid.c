/* Chooses the grid that a scenario runs on. */
#include "world/world_grid.h"

#include "kernels/cpu/host.h"
#include "kernels/model/random/random.h"
#include "scenario/management.h"
#include "scenario/uses.h"
#include "world/layers/layer_reader.h"

#include <math.h>
#include <string.h>

/* National and continental projections stay within this share of true distances. */
static const double TOLERATED_DISTORTION = 0.06;

bool kz_grid_template_read(const kz_layer_spec *layer, kz_grid_template *like, kz_error *error) {
    like->file = layer->file;
    bool ok = false;
    if (kz_layer_is_vector(layer)) {
        kz_vector_source source = kz_layer_vector(layer);
        like->kind = KZ_TEMPLATE_FEATURES;
        ok = kz_vector_extent(&source, &like->grid, error);
    } else {
        kz_raster_source source = kz_layer_raster(layer, layer->file);
        kz_raster *raster = kz_raster_open(&source, NULL, error);
        ok = raster && kz_grid_copy(&like->grid, kz_raster_grid(raster), error);
        like->kind = ok && kz_raster_placed(raster) ? KZ_TEMPLATE_RASTER : KZ_TEMPLATE_BARE_ARRAY;
        like->bands = ok ? kz_raster_bands(raster) : 0;
        kz_raster_close(raster);
    }
    if (!ok)
        kz_error_prefix(error, "%s", layer->source);
    return ok;
}

kz_grid kz_grid_area(const kz_grid *system, const double box[4]) {
    kz_grid area = {1, 1, box[0], box[3], box[2] - box[0], box[3] - box[1], .crs = system->crs};
    area.metres_per_unit = system->metres_per_unit;
    return area;
}

void kz_grid_box(const kz_grid *grid, double box[4]) {
    box[0] = grid->west;
    box[1] = grid->north - grid->rows * grid->cell_height;
    box[2] = grid->west + grid->cols * grid->cell_width;
    box[3] = grid->north;
}

kz_grid kz_grid_rescaled(const kz_grid *grid, double times, double most_cells) {
    times = fmin(times, sqrt(most_cells / (double)kz_grid_cells(grid)));
    kz_grid other = *grid;
    other.rows = (int)ceil(grid->rows * times);
    other.cols = (int)ceil(grid->cols * times);
    other.cell_width *= (double)grid->cols / other.cols;
    other.cell_height *= (double)grid->rows / other.rows;
    return other;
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

/* The grid as the scenario gives it. One in degrees is only the area to cover. */
static bool grid_in_bounds(const kz_grid_spec *spec, kz_grid *grid, kz_error *error) {
    const double *box = spec->bounds.values;
    if (!kz_grid_set_crs(grid, spec->crs, error))
        return false;
    if (grid->metres_per_unit == 0) {
        *grid = kz_grid_area(grid, box);
        return true;
    }
    set_cell_size(grid, spec->cell_size);
    return kz_grid_cover(grid, box, error);
}

static bool grid_like(const kz_grid_spec *spec, const kz_grid_template *like, kz_grid *grid,
                      kz_error *error) {
    if (like->kind != KZ_TEMPLATE_RASTER && spec->cell_size == 0)
        return kz_refuse(error,
                         "%s does not say how large a cell is. Give the grid a cell_size, or "
                         "make it like a raster that has coordinates",
                         like->file);
    if (like->kind == KZ_TEMPLATE_BARE_ARRAY)
        return plain_grid(spec, like->grid.rows, like->grid.cols, grid, error);
    if (spec->crs ? !kz_grid_set_crs(grid, spec->crs, error)
                  : !kz_grid_copy(grid, &like->grid, error))
        return false;
    if (grid->metres_per_unit > 0)
        return spec->cell_size == 0 || cover(grid, &like->grid, spec->cell_size, error);
    kz_grid_free(grid);
    return like->grid.metres_per_unit == 0
               ? kz_grid_copy(grid, &like->grid, error)
               : kz_refuse(error,
                           "cells in degrees differ in size. Leave out crs to use that of %s",
                           like->file);
}

/* Without a size of its own, the grid keeps the cells of a raster that the bounds touch. */
static bool crop(const kz_grid_spec *spec, kz_grid_template *like, kz_error *error) {
    const double *box = spec->bounds.values;
    kz_grid *map = &like->grid;
    if (like->kind == KZ_TEMPLATE_BARE_ARRAY)
        return kz_refuse(error, "%s has no coordinates for `bounds` to be in", like->file);
    if (like->kind == KZ_TEMPLATE_FEATURES || spec->cell_size > 0) {
        *map = kz_grid_area(map, box);
        return true;
    }
    double west =
        map->west + floor((box[0] - map->west) / map->cell_width + 1e-3) * map->cell_width;
    double north =
        map->north - floor((map->north - box[3]) / map->cell_height + 1e-3) * map->cell_height;
    return kz_grid_cover(map, (double[]){west, box[1], box[2], north}, error);
}

static bool replace_degrees(const kz_grid *area, double cell_size, kz_grid *grid,
                            const kz_notes *notes, kz_error *error) {
    if (cell_size > 0 && cell_size < 1)
        return kz_refuse(error,
                         "cell_size is %g, but it is metres even where the crs is in degrees. "
                         "Write a distance, such as \"10 km\"",
                         cell_size);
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

static bool is_web_mercator(const kz_grid *grid) {
    return grid->crs &&
           (strstr(grid->crs, "Pseudo Mercator") || strstr(grid->crs, "Auxiliary_Sphere"));
}

bool kz_grid_keeps_distances(const kz_grid *grid) {
    return kz_grid_distortion(grid, grid).distance <= TOLERATED_DISTORTION &&
           !is_web_mercator(grid);
}

/* A projection that keeps areas gives way only to one that is much truer to distances. */
static bool replace_if_distorted(const kz_grid *given, double cell_size, kz_grid *grid,
                                 const kz_notes *notes, kz_error *error) {
    if (kz_grid_keeps_distances(given))
        return kz_grid_copy(grid, given, error);
    kz_distortion off = kz_grid_distortion(given, given);
    bool keeps_areas = off.area <= TOLERATED_DISTORTION && !is_web_mercator(given);
    bool found = kz_grid_equal_area_of(given, cell_size, grid, error);
    if (keeps_areas && (!found || 2 * kz_grid_distortion(grid, given).distance > off.distance)) {
        kz_grid_free(grid);
        return kz_grid_copy(grid, given, error);
    }
    if (!found)
        return false;
    char before[200];
    char after[200];
    kz_grid_describe(given, before, sizeof before);
    kz_grid_describe(grid, after, sizeof after);
    kz_note(notes, KZ_NOTE,
            "distances on the grid (%s) are up to %.0f%% off, so the run uses an equal-area grid: "
            "%s. Rows, columns, x and y in the scenario are that grid's. Set grid.crs and "
            "grid.cell_size for another",
            before, ceil(100 * off.distance), after);
    return true;
}

static bool has_kernels(const kz_scenario *scenario) {
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    return kz_list_kernels(scenario, lists) > 0;
}

/* No flat map of more than a continent keeps distances. One that the scenario names is its choice.
 */
static bool check_distances(const kz_scenario *scenario, const kz_grid *given, const kz_grid *grid,
                            const kz_notes *notes, kz_error *error) {
    double off = notes && grid->crs ? kz_grid_distortion(grid, given).distance : 0;
    if (off <= KZ_MOST_DISTORTION)
        return true;
    if (!has_kernels(scenario) || scenario->begun_by_0_1 ||
        (scenario->grid.crs && strcmp(given->crs, grid->crs) == 0)) {
        kz_note(notes, KZ_WARNING,
                "distances on the grid are up to %.0f%% off those on the ground, and kernels and "
                "radii follow the grid. Set grid.bounds to a smaller region",
                100 * off);
        return true;
    }
    return kz_refuse_doubtful(
        notes, error,
        "the map is too large for one projection: distances would be up to %.0f%% off, and "
        "dispersal with "
        "them. Give the region of the invasion, as in grid = { crs = \"" KZ_LON_LAT
        "\"; bounds = [west, south, east, north]; cell_size = \"10 km\"; }, or accept the error by "
        "naming an equal-area grid.crs, such as \"EPSG:6933\"",
        100 * off);
}

static bool check_point(const char *source, double x, double y, const kz_grid *replaced,
                        const kz_notes *notes, kz_error *error) {
    return !kz_grid_cell_at(replaced, x, y, &(int){0}, &(int){0}) ||
           kz_refuse_doubtful(
               notes, error,
               "%.10g, %.10g of %s fits the coordinates that the equal-area grid "
               "replaces. Give the place by lon and lat, or name a grid.crs made for "
               "the region and use its coordinates",
               x, y, source);
}

/* Coordinates meant for the replaced grid may lie on the new one too, but elsewhere. */
static bool check_points(const kz_scenario *scenario, const kz_grid *replaced,
                         const kz_notes *notes, kz_error *error) {
    bool ok = true;
    KZ_EACH_POPULATION (population, scenario)
        for (int i = 0; ok && i < population->introduction_count; i++) {
            const kz_introduction *entry = &population->introductions[i];
            ok = entry->kind != KZ_AT_CELLS || entry->place.kind != KZ_BY_XY ||
                 check_point(entry->source, entry->place.x, entry->place.y, replaced, notes, error);
        }
    const kz_management *plan = scenario->management;
    for (int i = 0; ok && plan && i < plan->treatment_count; i++) {
        const kz_treatment *entry = &plan->treatments[i];
        ok = !entry->path.count || check_point(entry->source, entry->path.values[0],
                                               entry->path.values[1], replaced, notes, error);
    }
    return ok;
}

static bool is_replaced(const kz_grid *given, const kz_grid *grid) {
    return given->crs && strcmp(given->crs, grid->crs) != 0;
}

static bool make_true_to_scale(const kz_scenario *scenario, const kz_grid *given, bool placed,
                               kz_grid *grid, const kz_notes *notes, kz_error *error) {
    double cell_size = scenario->grid.cell_size;
    bool ok = given->metres_per_unit == 0 ? replace_degrees(given, cell_size, grid, notes, error)
              : placed && !scenario->begun_by_0_1
                  ? replace_if_distorted(given, cell_size, grid, notes, error)
                  : kz_grid_copy(grid, given, error);
    return ok && (!is_replaced(given, grid) || check_points(scenario, given, notes, error)) &&
           check_distances(scenario, given, grid, notes, error);
}

static bool check_size(const kz_scenario *scenario, const kz_grid *grid, kz_error *error) {
    if (grid->rows > KZ_MAX_SIDE || grid->cols > KZ_MAX_SIDE)
        return kz_refuse(
            error, "the grid has %d x %d cells, and the longest side is %d. Use a larger cell_size",
            grid->rows, grid->cols, KZ_MAX_SIDE);
    double needed =
        (double)kz_grid_cells(grid) * (scenario->layer_count * (double)sizeof(float) + 1);
    double memory = needed > 1e8 ? kz_host_memory() : INFINITY;
    if (needed > memory)
        return kz_refuse(
            error,
            "%d x %d cells need at least %.1f GB of memory, and there are %.1f GB. Use a "
            "larger cell_size, a smaller area or fewer layers",
            grid->rows, grid->cols, needed / 1e9, memory / 1e9);
    /* More would share their random numbers with other replicates. */
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, false);
    return kz_padded_cells(&shape) <= KZ_MAX_PADDED_CELLS ||
           kz_refuse(
               error,
               "the grid has %d x %d cells, and the most is 68 billion. Use a larger cell_size",
               grid->rows, grid->cols);
}

bool kz_world_choose_grid(const kz_scenario *scenario, kz_grid *grid, char **replaced_crs,
                          const kz_notes *notes, kz_error *error) {
    const kz_grid_spec *spec = &scenario->grid;
    kz_grid_template like = {0};
    *grid = (kz_grid){.metres_per_unit = 1};
    if (spec->like != KZ_NO_LAYER &&
        !kz_grid_template_read(&scenario->layers[spec->like], &like, error)) {
        kz_grid_free(&like.grid);
        return false;
    }
    kz_grid given = {.metres_per_unit = 1};
    bool ok = spec->rows > 0              ? plain_grid(spec, spec->rows, spec->cols, &given, error)
              : spec->like == KZ_NO_LAYER ? grid_in_bounds(spec, &given, error)
                                          : (!spec->bounds.count || crop(spec, &like, error)) &&
                                                grid_like(spec, &like, &given, error);
    bool placed = spec->bounds.count || like.kind != KZ_TEMPLATE_BARE_ARRAY;
    ok = ok && make_true_to_scale(scenario, &given, placed, grid, notes, error) &&
         check_size(scenario, grid, error);
    if (ok && replaced_crs && is_replaced(&given, grid) && !scenario->begun_by_0_1) {
        *replaced_crs = given.crs;
        given.crs = NULL;
    }
    kz_grid_free(&like.grid);
    kz_grid_free(&given);
    if (!ok) {
        kz_error_prefix(error, "%s", spec->source);
        kz_grid_free(grid);
    }
    return ok;
}

bool kz_world_grid(const kz_scenario *scenario, kz_grid *grid, kz_error *error) {
    return kz_world_choose_grid(scenario, grid, NULL, NULL, error);
}
