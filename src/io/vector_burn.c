/* Burns features into the grid, and reports those that mark no cell. */
#include "io/vector_features.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef enum { OFF_MAP, UNSEEN, SEEN } fate;

typedef struct {
    size_t count;
    char first[128]; /* "3, 8, 9" */
} roll;

static void add_to_roll(roll *list, long long feature) {
    enum { NAMED = 5 };
    size_t length = strlen(list->first);
    if (list->count < NAMED)
        snprintf(list->first + length, sizeof list->first - length, "%s%lld", length ? ", " : "",
                 feature);
    else if (list->count == NAMED)
        snprintf(list->first + length, sizeof list->first - length, " ...");
    list->count++;
}

static OGRGeometryH outline_of(const kz_grid *grid) {
    OGRGeometryH ring = OGR_G_CreateGeometry(wkbLinearRing);
    for (int i = 0; i < 5; i++)
        OGR_G_AddPoint_2D(ring, grid->west + (i == 1 || i == 2) * grid->cols * grid->cell_width,
                          grid->north - (i == 2 || i == 3) * grid->rows * grid->cell_height);
    OGRGeometryH outline = OGR_G_CreateGeometry(wkbPolygon);
    OGR_G_AddGeometryDirectly(outline, ring);
    return outline;
}

/* Nothing is lost of a polygon whose place has its value from another. */
static bool is_stood_for(OGRGeometryH shape, float value, const kz_grid *grid,
                         const float *values) {
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    int row;
    int col;
    return kz_grid_cell_at(grid, (box.MinX + box.MaxX) / 2, (box.MinY + box.MaxY) / 2, &row,
                           &col) &&
           values[(size_t)row * grid->cols + col] == value;
}

/* Lists each feature under the best fate of its parts. True if any part marks a cell. */
static bool call_roll(const kz_features *file, const kz_grid *grid, const float *values,
                      roll *rolls) {
    OGRGeometryH outline = outline_of(grid);
    size_t next[3] = {0};
    fate best = OFF_MAP;
    bool any = false;
    for (size_t i = 0; i < file->part_count; i++) {
        const kz_part *part = &file->parts[i];
        OGRGeometryH shape = file->by_dimension[part->dimension].shapes[next[part->dimension]++];
        any |= part->marks;
        if (part->marks)
            best = SEEN;
        else if (best != SEEN && OGR_G_Intersects(outline, shape))
            best = part->dimension < 2 || is_stood_for(shape, part->value, grid, values) ? SEEN
                                                                                         : UNSEEN;
        if (i + 1 == file->part_count || part[1].feature != part->feature) {
            add_to_roll(&rolls[best], part->feature);
            best = OFF_MAP;
        }
    }
    OGR_G_DestroyGeometry(outline);
    return any;
}

static bool report_unmarked(const kz_features *file, const kz_vector_source *source,
                            const kz_grid *grid, const float *values, const kz_notes *notes,
                            kz_error *error) {
    roll rolls[SEEN + 1] = {0};
    bool any = call_roll(file, grid, values, rolls);
    const char *cause = source->legend && source->legend->by_cover
                            ? "is too small a share of a cell"
                            : "covers no cell's centre";
    if (!any && rolls[UNSEEN].count)
        return kz_refuse(error,
                         "%s lies on the map, but each polygon there %s. Use smaller cells, or "
                         "give points instead",
                         source->path, cause);
    if (!any)
        return kz_refuse(error, "%s misses the grid: no feature marks a cell. Check its crs",
                         source->path);
    if (rolls[UNSEEN].count)
        kz_note(notes, KZ_WARNING,
                "%s: no cell is marked by %zu of its polygons (feature %s): each %s, or lies under "
                "later ones. Use smaller cells, or give points instead",
                source->path, rolls[UNSEEN].count, rolls[UNSEEN].first, cause);
    if (rolls[OFF_MAP].count)
        kz_note(notes, KZ_NOTE, "%s: the map leaves out %zu of its features (feature %s)",
                source->path, rolls[OFF_MAP].count, rolls[OFF_MAP].first);
    return true;
}

/* GDAL would leave out those on the map's eastern and southern edges. */
static void burn_points(const kz_shapes *points, const kz_grid *grid, float *cells) {
    for (size_t i = 0; i < points->count; i++) {
        OGRGeometryH point = points->shapes[i];
        int row;
        int col;
        if (kz_grid_cell_at(grid, OGR_G_GetX(point, 0), OGR_G_GetY(point, 0), &row, &col))
            cells[(size_t)row * grid->cols + col] = (float)points->parts[i];
    }
}

bool kz_vector_burn(const kz_vector_source *source, const kz_grid *grid, float *values,
                    const kz_notes *notes, kz_error *error) {
    size_t cells = kz_grid_cells(grid);
    for (size_t i = 0; i < cells; i++)
        values[i] = NAN;
    kz_features file = {0};
    kz_gdal_enter();
    bool ok = kz_features_read(&file, source, grid, notes, error);
    /* A line must leave no gap where it passes from one cell to the next. */
    ok = ok && kz_shapes_burn(&file.by_dimension[2], false, grid, values, error) &&
         kz_shapes_burn(&file.by_dimension[1], true, grid, values, error);
    if (ok)
        burn_points(&file.by_dimension[0], grid, values);
    const kz_legend *legend = source->legend;
    const kz_shapes none = {0};
    ok = ok &&
         kz_cover_settle(legend && legend->by_cover ? &file.by_dimension[2] : &none, file.parts,
                         legend ? legend->background : NAN, grid, values, error) &&
         report_unmarked(&file, source, grid, values, notes, error);
    kz_features_free(&file);
    kz_gdal_leave();
    return ok;
}
