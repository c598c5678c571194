#include "report/overlay/regions.h"

#include "base/utf8.h"
#include "scenario/forecast_spec.h"
#include "scenario/management.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_EDGES = 1 << 20, /* more are a texture, and no boundary */
    SAMPLES = 160,        /* along the longer side, to find places for names */
    MOST_STATES = 90,     /* beyond which countries are named */
};

bool kz_next_drawn_zone(const kz_scenario *scenario, int *next, kz_drawn_zone *zone) {
    int zones = scenario->management ? scenario->management->zone_count : 0;
    int regions = scenario->forecast ? scenario->forecast->regions : KZ_NO_LAYER;
    while (*next < (zones ? zones : regions != KZ_NO_LAYER)) {
        const kz_zone *given = zones ? &scenario->management->zones[*next] : NULL;
        *zone = given ? (kz_drawn_zone){given->name, given->layer, given->by_code}
                      : (kz_drawn_zone){scenario->layers[regions].name, regions, true};
        ++*next;
        if (!scenario->layers[zone->layer].basemap)
            return true;
    }
    return false;
}

/* The corners of cells, each with a bit for each edge that leaves it along a boundary. */
enum { EAST, SOUTH, WEST, NORTH, JUNCTION = 1 << 4 };

typedef struct {
    const kz_grid *grid;
    uint8_t *corners; /* (rows + 1) x (cols + 1) */
    kz_polylines lines;
} boundaries;

static uint8_t *corner_at(const boundaries *map, int row, int col) {
    return map->corners + (size_t)row * ((size_t)map->grid->cols + 1) + (size_t)col;
}

static float code_of(float value, bool by_code) {
    return isnan(value) ? 0 : by_code ? value : (float)(value != 0);
}

static size_t find_edges(const boundaries *map, const float *values, bool by_code) {
    size_t count = 0;
    for (int row = 0; row < map->grid->rows; row++)
        for (int col = 0; col < map->grid->cols; col++, values++) {
            float code = code_of(*values, by_code);
            if (row && code != code_of(values[-map->grid->cols], by_code)) {
                *corner_at(map, row, col) |= 1 << EAST;
                *corner_at(map, row, col + 1) |= 1 << WEST;
                count++;
            }
            if (col && code != code_of(values[-1], by_code)) {
                *corner_at(map, row, col) |= 1 << SOUTH;
                *corner_at(map, row + 1, col) |= 1 << NORTH;
                count++;
            }
        }
    return count;
}

/* Takes edges away up to the next junction, or round a ring. The line runs through their middles,
 * which smooths the cells' steps. */
static bool follow(boundaries *map, int row, int col, kz_error *error) {
    static const int down[] = {0, 1, 0, -1};
    static const int across[] = {1, 0, -1, 0};
    uint8_t *corner = corner_at(map, row, col);
    kz_position last = {col, row};
    bool ok = true;
    do {
        int way = __builtin_ctz(*corner);
        kz_position middle = {col + across[way] / 2.0, row + down[way] / 2.0};
        ok = kz_polylines_add(&map->lines, map->grid, last, middle, error);
        last = middle;
        *corner &= (uint8_t) ~(1 << way);
        row += down[way];
        col += across[way];
        corner = corner_at(map, row, col);
        *corner &= (uint8_t) ~(1 << (way + 2) % 4);
    } while (ok && *corner && !(*corner & JUNCTION));
    return ok && kz_polylines_add(&map->lines, map->grid, last, (kz_position){col, row}, error);
}

static bool follow_all(boundaries *map, bool from_junctions, kz_error *error) {
    for (int row = 0; row <= map->grid->rows; row++)
        for (int col = 0; col <= map->grid->cols; col++) {
            const uint8_t *corner = corner_at(map, row, col);
            while ((*corner & ~JUNCTION) && (*corner & JUNCTION || !from_junctions))
                if (!follow(map, row, col, error))
                    return false;
        }
    return true;
}

static bool add_boundaries(kz_overlay *overlay, const float *values, bool by_code,
                           kz_error *error) {
    const kz_grid *grid = overlay->grid;
    size_t corners = ((size_t)grid->rows + 1) * ((size_t)grid->cols + 1);
    boundaries map = {.grid = grid, .corners = kz_allocate(corners, 1, error)};
    bool ok = map.corners;
    if (ok && find_edges(&map, values, by_code) <= MOST_EDGES) {
        for (size_t i = 0; i < corners; i++)
            if (map.corners[i] && __builtin_popcount(map.corners[i]) != 2)
                map.corners[i] |= JUNCTION;
        ok = follow_all(&map, true, error) && follow_all(&map, false, error);
        kz_polylines_simplify(&map.lines, 0.3);
    }
    ok = ok && kz_polylines_append(&overlay->lines[KZ_LINE_ZONE], &map.lines, grid, error);
    kz_polylines_free(&map.lines);
    free(map.corners);
    return ok;
}

/* The same area in fewer cells. It borrows the CRS. */
static kz_grid coarser(const kz_grid *grid) {
    double factor = fmax(fmax(grid->rows, grid->cols) / SAMPLES, 1);
    kz_grid coarse = *grid;
    coarse.rows = (int)ceil(grid->rows / factor);
    coarse.cols = (int)ceil(grid->cols / factor);
    coarse.cell_height *= (double)grid->rows / coarse.rows;
    coarse.cell_width *= (double)grid->cols / coarse.cols;
    return coarse;
}

/* The lesser of the cells of one code on either side of a cell, itself included. */
static int room_around(const float *cell, ptrdiff_t stride, int place, int length) {
    int room = 1;
    while (room <= place && place + room < length && cell[room * stride] == *cell &&
           cell[-room * stride] == *cell)
        room++;
    return room;
}

static int by_size(const void *first, const void *second) {
    const kz_region_label *a = first;
    const kz_region_label *b = second;
    double gap = b->width * b->height - a->width * a->height;
    return gap != 0 ? (gap > 0) - (gap < 0) : strcmp(a->name, b->name);
}

/* A name goes where its region has the most room on all sides. */
static void add_names(kz_overlay *overlay, const kz_grid *coarse, const float *codes,
                      const kz_code_names *names) {
    double across = (double)overlay->grid->cols / coarse->cols;
    double down = (double)overlay->grid->rows / coarse->rows;
    if (names->count > (size_t)(KZ_MOST_REGION_LABELS - overlay->region_count))
        return;
    for (const kz_code_name *named = names->items; named < names->items + names->count; named++) {
        kz_region_label best = {0};
        const float *cell = codes;
        for (int row = 0; row < coarse->rows; row++)
            for (int col = 0; col < coarse->cols; col++, cell++) {
                if (*cell != named->code || *cell == 0)
                    continue;
                double width = (2 * room_around(cell, 1, col, coarse->cols) - 1) * across;
                double height = (2 * room_around(cell, coarse->cols, row, coarse->rows) - 1) * down;
                if (width * height > best.width * best.height)
                    best = (kz_region_label){
                        {(col + 0.5) * across, (row + 0.5) * down}, width, height, ""};
            }
        kz_utf8_line(named->name, best.name, sizeof best.name);
        if (best.width > 0)
            overlay->regions[overlay->region_count++] = best;
    }
    qsort(overlay->regions, (size_t)overlay->region_count, sizeof *overlay->regions, by_size);
}

/* Such zones are mostly states or parts of them, and two lines for one border would confuse. */
static bool divides_the_map(const kz_drawn_zone *zone, const float *values, size_t cells) {
    size_t within = 0;
    for (size_t i = 0; zone->by_code && i < cells; i++)
        within += code_of(values[i], true) != 0;
    return within > cells / 3;
}

bool kz_overlay_add_zone(kz_overlay *overlay, const kz_drawn_zone *zone, const float *values,
                         const kz_code_names *names, kz_error *error) {
    const kz_grid *grid = overlay->grid;
    if (zone->by_code && names && names->count) {
        kz_grid coarse = coarser(grid);
        float *codes = kz_allocate(kz_grid_cells(&coarse), sizeof *codes, error);
        if (!codes)
            return false;
        for (int row = 0; row < coarse.rows; row++)
            for (int col = 0; col < coarse.cols; col++)
                codes[row * coarse.cols + col] =
                    values[(size_t)((row + 0.5) * grid->rows / coarse.rows) * (size_t)grid->cols +
                           (size_t)((col + 0.5) * grid->cols / coarse.cols)];
        add_names(overlay, &coarse, codes, names);
        free(codes);
    }
    if (divides_the_map(zone, values, kz_grid_cells(grid)))
        kz_polylines_free(&overlay->lines[KZ_LINE_STATE]);
    return add_boundaries(overlay, values, zone->by_code, error);
}

void kz_overlay_name_regions(kz_overlay *overlay) {
    if (!overlay->has_basemap || overlay->region_count)
        return;
    kz_error unnamed;
    kz_grid coarse = coarser(overlay->grid);
    size_t cells = kz_grid_cells(&coarse);
    float *codes = kz_allocate(cells, sizeof *codes, &unnamed);
    static const kz_basemap_part parts[] = {KZ_BASEMAP_STATES, KZ_BASEMAP_COUNTRIES};
    for (int i = 0; codes && i < 2 && !overlay->region_count; i++) {
        kz_code_names names = {0};
        if (kz_basemap_burn_roughly(parts[i], &coarse, codes, &unnamed) &&
            kz_basemap_names(parts[i], codes, cells, &names, &unnamed) &&
            (names.count <= MOST_STATES || parts[i] == KZ_BASEMAP_COUNTRIES))
            add_names(overlay, &coarse, codes, &names);
        kz_code_names_free(&names);
    }
    free(codes);
}
