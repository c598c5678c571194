#include "world/regions/observed_regions.h"

#include "world/regions/region_table.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double cells, row, col; /* means */
    double nearest;
    uint32_t centre;
} middle;

bool kz_lists_regions(const kz_observation_entry *entry) {
    return entry->regions != KZ_NO_LAYER && entry->records.file &&
           (entry->records.region || !kz_records_have_coordinates(&entry->records));
}

/* `centres` holds each cell's region. */
static void find_middles(const kz_grid *grid, const uint32_t *centres, middle *middles) {
    size_t cols = (size_t)grid->cols;
    for (int pass = 0; pass < 2; pass++)
        for (size_t cell = 0, cells = kz_grid_cells(grid); cell < cells; cell++) {
            if (centres[cell] == KZ_NO_CENTRE)
                continue;
            middle *own = &middles[centres[cell]];
            size_t row = cell / cols;
            double down = (double)row - own->row;
            double across = (double)(cell % cols) - own->col;
            if (pass == 0) {
                own->cells++;
                own->row += down / own->cells;
                own->col += across / own->cells;
                own->nearest = INFINITY;
            } else if (down * down + across * across < own->nearest) {
                own->nearest = down * down + across * across;
                own->centre = (uint32_t)cell;
            }
        }
}

static void place_records(const kz_grid *grid, const middle *middles, kz_records *records) {
    for (kz_record *record = records->records; record < records->records + records->count;
         record++) {
        uint32_t centre = middles[(size_t)record->x].centre;
        record->x = kz_grid_x(grid, (int)(centre % (uint32_t)grid->cols));
        record->y = kz_grid_y(grid, (int)(centre / (uint32_t)grid->cols));
    }
}

bool kz_find_region_centres(const kz_scenario *scenario, const kz_world *world,
                            const kz_observation_entry *entry, const kz_records_spec *spec,
                            kz_records *records, uint32_t *centres, const kz_notes *notes,
                            kz_error *error) {
    const kz_layer *layer = &world->layers[entry->regions];
    size_t cells = kz_grid_cells(&world->grid);
    if (layer->timeline || cells > INT32_MAX)
        return kz_refuse(error, "`regions` must be one map, without dates, of under 2^31 cells");
    bool by_table = kz_lists_regions(entry);
    uint8_t *inside = kz_allocate(cells, 1, error);
    for (size_t cell = 0; inside && cell < cells; cell++)
        inside[cell] = !world->inside || world->inside[cell];
    kz_region_codes regions = {0};
    kz_region_table table = {.regions = &regions};
    middle *middles = NULL;
    bool ok =
        inside &&
        kz_region_codes_list(&regions, scenario, world, entry->regions, by_table, inside, error) &&
        (table.listed = kz_allocate((size_t)regions.count, sizeof *table.listed, error)) &&
        (middles = kz_allocate((size_t)regions.count, sizeof *middles, error)) &&
        (!by_table || kz_region_table_read(&table, *spec, records, notes, error));
    for (size_t cell = 0; ok && cell < cells; cell++) {
        int32_t region =
            inside[cell] ? kz_region_with_code(&regions, layer->values[cell]) : KZ_NO_REGION;
        centres[cell] =
            region >= 0 && kz_table_has_region(&table, region) ? (uint32_t)region : KZ_NO_CENTRE;
    }
    if (ok)
        find_middles(&world->grid, centres, middles);
    for (size_t cell = 0; ok && cell < cells; cell++)
        if (centres[cell] != KZ_NO_CENTRE)
            centres[cell] = middles[centres[cell]].centre;
    if (ok && by_table)
        place_records(&world->grid, middles, records);
    free(middles);
    free(table.listed);
    free(regions.codes);
    free(inside);
    return ok;
}
