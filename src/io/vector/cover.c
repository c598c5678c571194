#include "io/vector/cover.h"

#include "geo/gdal.h"

#include <gdal_alg.h>
#include <math.h>
#include <stdlib.h>

/* A window of up to TILE x TILE cells is burned as up to SAMPLES x SAMPLES points. */
enum { TILE = 4, SAMPLES = 160 };

typedef struct {
    kz_part *parts;
    float background;
    const kz_grid *grid;
    float *cells, *samples;
    kz_error *error;
} canvas;

bool kz_shapes_burn(const kz_shapes *list, bool all_touched, const kz_grid *grid, float *cells,
                    kz_error *error) {
    if (list->count == 0)
        return true;
    kz_grid plane = *grid;
    plane.crs = NULL;
    GDALDatasetH map = kz_gdal_wrap(&plane, cells, error);
    if (!map)
        return false;
    int band = 1;
    const char *const options[] = {all_touched ? "ALL_TOUCHED=TRUE" : "ALL_TOUCHED=FALSE",
                                   "OPTIM=RASTER", "CHUNKYSIZE=1024", NULL};
    bool ok = GDALRasterizeGeometries(map, 1, &band, (int)list->count, list->shapes, NULL, NULL,
                                      list->parts, (char **)options, NULL, NULL) == CE_None ||
              kz_fail(error, "features cannot be burned in: %s", CPLGetLastErrorMsg());
    GDALClose(map);
    return ok;
}

static float value_of(const canvas *map, float burned) {
    if (isnan(burned))
        return map->background;
    kz_part *part = &map->parts[(size_t)burned];
    part->marks = true;
    return part->value;
}

static float mean_of(const canvas *map, const float *corner, int side, size_t stride) {
    double sum = 0;
    for (int row = 0; row < side; row++)
        for (int col = 0; col < side; col++)
            sum += value_of(map, corner[row * stride + col]);
    return (float)(sum / (side * side));
}

/* With `side` 0, no outline crosses the window, and the cells' centres tell all. */
static void settle_cells(const canvas *map, kz_raster_window at, int side) {
    size_t stride = (size_t)at.cols * side;
    for (size_t row = 0; row < (size_t)at.rows; row++)
        for (size_t col = 0; col < (size_t)at.cols; col++) {
            float *cell = map->cells + (at.row + row) * map->grid->cols + at.col + col;
            *cell = side ? mean_of(map, map->samples + (row * stride + col) * side, side, stride)
                         : value_of(map, *cell);
        }
}

static bool sample(const canvas *map, const kz_shapes *polygons, kz_raster_window at,
                   const OGREnvelope *box) {
    int side = at.rows * at.cols == 1 ? SAMPLES : SAMPLES / TILE;
    kz_grid fine = {.rows = at.rows * side,
                    .cols = at.cols * side,
                    .west = box->MinX,
                    .north = box->MaxY,
                    .cell_width = map->grid->cell_width / side,
                    .cell_height = map->grid->cell_height / side};
    for (int i = 0; i < SAMPLES * SAMPLES; i++)
        map->samples[i] = NAN;
    if (!kz_shapes_burn(polygons, false, &fine, map->samples, map->error))
        return false;
    settle_cells(map, at, side);
    return true;
}

typedef struct {
    double x, y;
    unsigned beyond; /* a bit for each side of the box */
} vertex;

static vertex vertex_of(OGRGeometryH ring, int i, const OGREnvelope *box) {
    double x = OGR_G_GetX(ring, i);
    double y = OGR_G_GetY(ring, i);
    return (vertex){x, y,
                    (x <= box->MinX ? 1U : 0) | (x >= box->MaxX ? 2U : 0) |
                        (y <= box->MinY ? 4U : 0) | (y >= box->MaxY ? 8U : 0)};
}

static bool crosses(vertex from, vertex to, const OGREnvelope *box) {
    if (from.beyond & to.beyond)
        return false;
    double dx = to.x - from.x;
    double dy = to.y - from.y;
    double aside =
        dx * ((box->MinY + box->MaxY) / 2 - from.y) - dy * ((box->MinX + box->MaxX) / 2 - from.x);
    return 2 * fabs(aside) <=
           fabs(dx) * (box->MaxY - box->MinY) + fabs(dy) * (box->MaxX - box->MinX);
}

/* The same within the box, but with few vertices beyond it, each of which would slow GDAL. */
static OGRGeometryH thin_ring(OGRGeometryH ring, const OGREnvelope *box, bool *crossed) {
    OGRGeometryH thin = OGR_G_CreateGeometry(wkbLinearRing);
    int count = OGR_G_GetPointCount(ring);
    unsigned last_kept = 0;
    for (int i = 0; i < count; i++) {
        vertex here = vertex_of(ring, i, box);
        vertex next = vertex_of(ring, (i + 1) % count, box);
        *crossed = *crossed || crosses(here, next, box);
        if (i == count - 1 || !(last_kept & here.beyond & next.beyond)) {
            OGR_G_AddPoint_2D(thin, here.x, here.y);
            last_kept = here.beyond;
        }
    }
    return thin;
}

typedef struct {
    kz_shapes polygons;
    bool crossed, has_small; /* by an outline; a polygon that needs finer samples */
} contents;

static bool find_contents(const canvas *map, const kz_shapes *all, const OGREnvelope *box,
                          contents *found) {
    kz_shapes *near = &found->polygons;
    near->shapes = (OGRGeometryH *)kz_allocate(all->count + 1, sizeof *near->shapes, map->error);
    near->parts = kz_allocate(all->count + 1, sizeof *near->parts, map->error);
    if (!near->shapes || !near->parts)
        return false;
    for (size_t i = 0; i < all->count; i++) {
        OGREnvelope own;
        OGR_G_GetEnvelope(all->shapes[i], &own);
        if (own.MaxX <= box->MinX || own.MinX >= box->MaxX || own.MaxY <= box->MinY ||
            own.MinY >= box->MaxY)
            continue;
        found->has_small |= own.MaxX - own.MinX < map->grid->cell_width ||
                            own.MaxY - own.MinY < map->grid->cell_height;
        OGRGeometryH thin = OGR_G_CreateGeometry(wkbPolygon);
        for (int ring = 0; ring < OGR_G_GetGeometryCount(all->shapes[i]); ring++)
            OGR_G_AddGeometryDirectly(
                thin, thin_ring(OGR_G_GetGeometryRef(all->shapes[i], ring), box, &found->crossed));
        near->shapes[near->count] = thin;
        near->parts[near->count++] = all->parts[i];
    }
    return true;
}

/* Halves the window until it is plain or small, so that the work follows the outlines. */
static bool settle(const canvas *map, const kz_shapes *polygons, kz_raster_window at) {
    const kz_grid *grid = map->grid;
    OGREnvelope box = {.MinX = grid->west + at.col * grid->cell_width,
                       .MaxX = grid->west + (at.col + at.cols) * grid->cell_width,
                       .MinY = grid->north - (at.row + at.rows) * grid->cell_height,
                       .MaxY = grid->north - at.row * grid->cell_height};
    contents found = {0};
    bool ok = find_contents(map, polygons, &box, &found);
    int most = found.has_small ? 1 : TILE;
    if (ok && !found.crossed) {
        settle_cells(map, at, 0);
    } else if (ok && at.rows <= most && at.cols <= most) {
        ok = sample(map, &found.polygons, at, &box);
    } else if (ok) {
        kz_raster_window other = kz_window_halve(&at);
        ok = settle(map, &found.polygons, at) && settle(map, &found.polygons, other);
    }
    for (size_t i = 0; i < found.polygons.count; i++)
        OGR_G_DestroyGeometry(found.polygons.shapes[i]);
    free((void *)found.polygons.shapes);
    free(found.polygons.parts);
    return ok;
}

bool kz_cover_assign_values(const kz_shapes *polygons, kz_part *parts, float background,
                            const kz_grid *grid, float *cells, kz_error *error) {
    canvas map = {.background = background, .grid = grid, .error = error};
    map.parts = parts;
    map.cells = cells;
    map.samples = kz_allocate((size_t)SAMPLES * SAMPLES, sizeof *map.samples, error);
    bool ok =
        map.samples && settle(&map, polygons, (kz_raster_window){0, 0, grid->rows, grid->cols});
    free(map.samples);
    return ok;
}
