/* Burns features into the grid, and reports those that are off the map. */
#include "io/vector/burn_job.h"
#include "io/vector/vector.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t count;
    char first[128]; /* "3, 8, 9" */
} feature_list;

static void add_to_list(feature_list *list, long long feature) {
    enum { NAMED = 5 };
    size_t length = strlen(list->first);
    if (list->count < NAMED)
        snprintf(list->first + length, sizeof list->first - length, "%s%lld", length ? ", " : "",
                 feature);
    else if (list->count == NAMED)
        snprintf(list->first + length, sizeof list->first - length, " ...");
    list->count++;
}

static bool report_off_map(const kz_burn_job *map) {
    const kz_features *file = &map->file;
    feature_list off_map = {0};
    bool any = false;
    bool meets = false;
    for (size_t i = 0; i < file->part_count; i++) {
        const kz_part *part = &file->parts[i];
        any |= part->marks;
        meets = meets || part->marks || kz_shape_meets_grid(part->shape, map->grid);
        if (i + 1 < file->part_count && !part[1].begins_feature)
            continue;
        if (!meets)
            add_to_list(&off_map, part->feature);
        meets = false;
    }
    if (!any && !map->legend->may_miss)
        return kz_refuse(map->error, "%s misses the grid: no feature marks a cell. Check its crs",
                         map->path);
    if (off_map.count)
        kz_note(map->notes, KZ_NOTE, "%s: the map leaves out %zu of its features (feature %s)",
                map->path, off_map.count, off_map.first);
    return true;
}

static bool check_not_totals(const kz_burn_job *map) {
    for (size_t i = 0; i < map->file.part_count; i++) {
        const kz_part *part = &map->file.parts[i];
        if (part->dimension > 0 && part->marks && part->value > map->legend->total_above)
            return kz_refuse_doubtful(
                map->notes, map->error,
                "%s: the %.9g of feature %lld may be its total, or hold in each of its cells. Give "
                "the layer resample = \"sum\" for the first, or \"mean\"",
                map->path, part->value, part->feature);
    }
    return true;
}

static void clear(const kz_grid *grid, float *cells) {
    for (size_t i = 0, count = kz_grid_cells(grid); i < count; i++)
        cells[i] = NAN;
}

static bool burn_polygons(kz_burn_job *map) {
    const kz_shapes *polygons = &map->file.by_dimension[2];
    clear(map->grid, map->values);
    return kz_shapes_burn(polygons, false, map->grid, map->values, map->error) &&
           kz_cover_assign_values(map->legend->rule == KZ_COVERS ? polygons : &(kz_shapes){0},
                                  map->file.parts, map->legend->background, map->grid, map->values,
                                  map->error);
}

static bool keep_narrow_polygons(kz_burn_job *map) {
    kz_shape_rule rule = map->legend->rule;
    if (rule == KZ_COVERS)
        return kz_add_unsampled_polygons(map);
    if (rule == KZ_PRESENCES || rule == KZ_CODES)
        return kz_mark_narrow_polygons(map);
    return kz_average_narrow_polygons(map) && (rule != KZ_BARRIERS || kz_close_barriers(map));
}

/* An absence hides no presence. */
static void put(kz_burn_job *map, size_t cell, float value) {
    if (map->legend->rule != KZ_PRESENCES || value > 0 || !(map->values[cell] > 0) ||
        map->values[cell] == map->legend->background)
        map->values[cell] = value;
}

/* A line must leave no gap where it passes from one cell to the next. */
static bool burn_lines(kz_burn_job *map) {
    const kz_shapes *lines = &map->file.by_dimension[1];
    if (lines->count == 0)
        return true;
    size_t cells = kz_grid_cells(map->grid);
    float *burned = kz_allocate(cells, sizeof *burned, map->error);
    if (burned)
        clear(map->grid, burned);
    bool ok = burned && kz_shapes_burn(lines, true, map->grid, burned, map->error);
    for (size_t i = 0; ok && i < cells; i++)
        if (!isnan(burned[i])) {
            kz_part *part = &map->file.parts[(size_t)burned[i]];
            part->marks = true;
            put(map, i, part->value);
        }
    free(burned);
    return ok;
}

typedef struct {
    size_t cell;
    const kz_part *part;
} point;

static int by_cell(const void *first, const void *second) {
    const point *a = first;
    const point *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

static float combine(const kz_legend *legend, const point *points, size_t count) {
    double sum = 0;
    float greatest = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        sum += points[i].part->value;
        greatest = fmaxf(greatest, points[i].part->value);
    }
    if (legend->points_add_up)
        return (float)sum;
    return legend->rule == KZ_PRESENCES ? greatest : (float)(sum / (double)count);
}

/* GDAL would leave out those on the map's eastern and southern edges. */
static bool burn_points(kz_burn_job *map, bool last_alone) {
    point *points = kz_allocate(map->file.by_dimension[0].count + 1, sizeof *points, map->error);
    if (!points)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < map->file.part_count; i++) {
        kz_part *part = &map->file.parts[i];
        int row;
        int col;
        if (part->dimension == 0 && kz_grid_cell_at(map->grid, OGR_G_GetX(part->shape, 0),
                                                    OGR_G_GetY(part->shape, 0), &row, &col)) {
            points[count++] = (point){(size_t)row * map->grid->cols + col, part};
            part->marks = true;
        }
    }
    qsort(points, count, sizeof *points, by_cell);
    for (size_t first = 0, end = 1; end <= count; end++)
        if (end == count || points[end].cell != points[first].cell) {
            put(map, points[first].cell,
                last_alone ? points[end - 1].part->value
                           : combine(map->legend, points + first, end - first));
            first = end;
        }
    free(points);
    return true;
}

static bool burn(kz_burn_job *map, bool as_in_0_1) {
    kz_shape_rule rule = map->legend->rule;
    if (rule == KZ_TOTALS)
        return kz_burn_totals(map);
    return burn_polygons(map) && (as_in_0_1 || keep_narrow_polygons(map)) && burn_lines(map) &&
           burn_points(map, as_in_0_1 || rule == KZ_CODES) &&
           (rule != KZ_CODES || kz_place_lost_codes(map)) && check_not_totals(map);
}

bool kz_vector_burn(const kz_vector_source *source, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error) {
    static const kz_legend plain = {.background = NAN, .total_above = INFINITY};
    kz_burn_job map = {.path = source->path,
                       .legend = source->legend ? source->legend : &plain,
                       .grid = grid,
                       .notes = notes,
                       .error = error};
    map.values = values;
    kz_gdal_enter();
    bool ok = kz_features_read(&map.file, source, grid, notes, error) &&
              burn(&map, source->as_in_0_1) && report_off_map(&map);
    kz_features_free(&map.file);
    free(map.shares.runs);
    kz_gdal_leave();
    return ok;
}
