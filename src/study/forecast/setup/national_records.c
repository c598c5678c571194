#include "study/forecast/setup/national_records.h"

#include "io/code_names.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_ALONG = 20, TIMES_ACROSS = 20, BAND_CELLS = 3 };

/* The basemap's borders may be so far out. */
static const double BORDER_ERROR = 3000;

typedef struct {
    const kz_grid *grid;
    float *countries; /* 0 at sea */
    uint8_t *recorded;
} country_map;

static bool mark_records(const country_map *map, const kz_region *region, kz_error *error) {
    size_t count = region->localities.count;
    double *x = kz_localities_project(&region->localities, &region->system, map->grid->crs, error);
    for (size_t i = 0; x && i < count; i++) {
        int row;
        int col;
        if (kz_grid_cell_at(map->grid, x[i], x[count + i], &row, &col))
            map->recorded[(size_t)row * (size_t)map->grid->cols + (size_t)col] = 1;
    }
    bool ok = x;
    free(x);
    return ok;
}

/* That of most recorded cells, if there is one: Boyer and Moore's vote. */
static float find_home(const country_map *map) {
    float home = 0;
    ptrdiff_t lead = 0;
    for (size_t cell = 0; cell < kz_grid_cells(map->grid); cell++)
        if (map->recorded[cell] && map->countries[cell] > 0) {
            home = lead ? home : map->countries[cell];
            lead += map->countries[cell] == home ? 1 : -1;
        }
    return home;
}

/* Whether land on the other side of the home country's border lies so many cells away. */
static bool faces_border(const country_map *map, float home, int row, int col, int reach) {
    const kz_grid *grid = map->grid;
    bool at_home = map->countries[(size_t)row * (size_t)grid->cols + (size_t)col] == home;
    for (int y = row - reach; y <= row + reach; y += reach)
        for (int x = col - reach; x <= col + reach; x += reach) {
            if (y < 0 || y >= grid->rows || x < 0 || x >= grid->cols)
                continue;
            float there = map->countries[(size_t)y * (size_t)grid->cols + (size_t)x];
            if (there > 0 && (there == home) != at_home)
                return true;
        }
    return false;
}

static bool stops_at_border(const country_map *map, float home) {
    const kz_grid *grid = map->grid;
    int doubt = (int)ceil(BORDER_ERROR / kz_grid_cell_width(grid));
    size_t along = 0;
    size_t across = 0;
    size_t cell = 0;
    for (int row = 0; row < grid->rows; row++)
        for (int col = 0; col < grid->cols; col++, cell++) {
            if (!map->recorded[cell] || map->countries[cell] == 0 ||
                faces_border(map, home, row, col, doubt))
                continue;
            if (map->countries[cell] == home)
                along += faces_border(map, home, row, col, BAND_CELLS * doubt);
            else
                across++;
        }
    return along >= LEAST_ALONG && along > TIMES_ACROSS * across;
}

static bool warn(const kz_region *region, float home, const kz_notes *notes, kz_error *error) {
    kz_code_names names = {0};
    bool ok = kz_basemap_names(KZ_BASEMAP_COUNTRIES, &home, 1, &names, error);
    if (ok && names.count)
        kz_note(notes, KZ_WARNING,
                "%s: the records stop at the borders of %s, and the fit takes the land beyond for "
                "free of the species, so do not rely on the forecast there. Add the neighbours' "
                "records, or give a --habitat that has no data abroad",
                region->file, names.items[0].name);
    kz_code_names_free(&names);
    return ok;
}

bool kz_warn_of_national_records(const kz_region *region, const kz_grid *grid,
                                 const kz_notes *notes, kz_error *error) {
    if (!region->on_earth || !kz_basemap_is_installed(KZ_BASEMAP_COUNTRIES))
        return true;
    country_map map = {grid, kz_allocate(kz_grid_cells(grid), sizeof(float), error),
                       kz_allocate(kz_grid_cells(grid), 1, error)};
    bool ok = map.countries && map.recorded && mark_records(&map, region, error) &&
              kz_basemap_burn(KZ_BASEMAP_COUNTRIES, grid, map.countries, error);
    float home = ok ? find_home(&map) : 0;
    ok = ok && (!stops_at_border(&map, home) || warn(region, home, notes, error));
    free(map.countries);
    free(map.recorded);
    return ok;
}
