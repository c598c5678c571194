#include "world/arrivals.h"

#include "geo/places.h"
#include "world/arrival_cells.h"
#include "world/arrival_check.h"
#include "world/imprecise_arrivals.h"

static bool find_point(const kz_arrival_context *at, kz_record *point) {
    const kz_grid *grid = &at->world->grid;
    const kz_place *place = &at->entry->place;
    const char *source = at->entry->source;
    if (place->kind == KZ_BY_CELL) {
        *point = (kz_record){.x = kz_grid_x(grid, (int)place->x), kz_grid_y(grid, (int)place->y)};
        return (place->y < grid->rows && place->x < grid->cols) ||
               kz_refuse(at->error,
                         "%s: row %.0f, col %.0f is off the map, which has rows 0 to %d and "
                         "columns 0 to %d",
                         source, place->y, place->x, grid->rows - 1, grid->cols - 1);
    }
    *point = (kz_record){.x = place->x, .y = place->y};
    kz_places places = {&point->x, &point->y, 1,   place->kind == KZ_BY_LONLAT ? KZ_LON_LAT : NULL,
                        source,    false,     NULL};
    if (!kz_places_project(&places, grid, at->notes, at->error))
        return false;
    int row;
    int col;
    return kz_grid_cell_at(grid, point->x, point->y, &row, &col) ||
           kz_refuse(at->error,
                     "%s: %.10g, %.10g is off the map, which spans x %.10g to %.10g and y %.10g to "
                     "%.10g in its own coordinates",
                     source, place->x, place->y, grid->west,
                     grid->west + grid->cols * grid->cell_width,
                     grid->north - grid->rows * grid->cell_height, grid->north);
}

static bool resolve_point(const kz_arrival_context *at, kz_arrivals *arrivals) {
    kz_record point;
    if (!find_point(at, &point) ||
        !kz_arrivals_list(at->scenario, at->world, at->entry, &point, 1, arrivals, at->error))
        return false;
    int row = 0;
    int col = 0;
    kz_grid_cell_at(&at->world->grid, point.x, point.y, &row, &col);
    return arrivals->count > 0 ||
           kz_refuse(at->error,
                     "%s: row %d, col %d is outside: a layer has no data there. Move the point, or "
                     "give it a `radius` that reaches cells with data",
                     at->entry->source, row, col);
}

static void drop_absences(kz_records *records) {
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++)
        if (records->records[i].present)
            records->records[kept++] = records->records[i];
    records->dropped[KZ_DROPPED_ABSENT] += records->count - kept;
    records->count = kept;
}

static void drop_outside(const kz_world *world, kz_records *records) {
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        int row = 0;
        int col = 0;
        kz_grid_cell_at(&world->grid, records->records[i].x, records->records[i].y, &row, &col);
        if (kz_has_data(world, row, col))
            records->records[kept++] = records->records[i];
    }
    records->dropped[KZ_DROPPED_OUTSIDE] += records->count - kept;
    records->count = kept;
}

static bool list_presences(const kz_arrival_context *at, kz_records *records,
                           kz_arrivals *arrivals) {
    drop_absences(records);
    if (!kz_imprecise_arrivals_find(&arrivals->imprecise, records, at->scenario, at->world,
                                    at->entry, at->landscape, at->error))
        return false;
    if (at->entry->place.radius == 0)
        drop_outside(at->world, records);
    return kz_arrivals_check_counts(at, records) &&
           kz_arrivals_list(at->scenario, at->world, at->entry, records->records, records->count,
                            arrivals, at->error);
}

static void note_start(const kz_arrival_context *at, const kz_arrivals *arrivals,
                       const char *account) {
    const char *file = at->entry->place.records.file;
    const kz_imprecise_arrivals *imprecise = arrivals->imprecise;
    if (imprecise && imprecise->count > imprecise->exact)
        kz_note(
            at->notes, KZ_NOTE,
            "%s: %s. Those less precise than a cell (%zu) start anywhere in their circles, anew in "
            "each replicate",
            file, account, imprecise->count - imprecise->exact);
    else
        kz_note(at->notes, KZ_NOTE, "%s: %s. They start %zu cell%s", file, account, arrivals->count,
                arrivals->count == 1 ? "" : "s");
}

static bool resolve_records(const kz_arrival_context *at, kz_arrivals *arrivals) {
    const kz_records_spec *spec = &at->entry->place.records;
    kz_records records;
    bool ok = kz_records_read(&records, spec, at->notes, at->error) &&
              kz_records_place(&records, spec, &at->world->grid, at->world->replaced_crs, at->notes,
                               at->error) &&
              list_presences(at, &records, arrivals);
    char account[512];
    kz_records_describe(&records, account, sizeof account);
    kz_records_free(&records);
    if (ok && arrivals->count == 0)
        ok = kz_refuse(at->error, "%s: no cell is left to start from: %s", spec->file, account);
    if (ok)
        note_start(at, arrivals, account);
    else
        kz_error_prefix(at->error, "%s", at->entry->source);
    return ok;
}

static bool resolve(const kz_arrival_context *at, kz_landscape *landscape, kz_arrivals *arrivals) {
    if (at->entry->kind == KZ_AT_FRACTION)
        return true;
    bool comes = at->entry->step <= at->scenario->steps;
    bool ok = kz_landscape_seek(landscape, comes ? at->entry->step : 0, at->error);
    if (ok && at->entry->kind == KZ_AT_CELLS)
        ok = at->entry->place.kind == KZ_BY_RECORDS ? resolve_records(at, arrivals)
                                                    : resolve_point(at, arrivals);
    return ok && (!comes || kz_arrivals_check_capacity(at, arrivals));
}

bool kz_arrivals_resolve(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                         kz_error *error) {
    int count = 0;
    KZ_EACH_POPULATION (population, scenario)
        count += population->introduction_count;
    world->arrivals = kz_allocate((size_t)count, sizeof *world->arrivals, error);
    if (!world->arrivals)
        return false;
    world->arrivals_count = count;
    kz_landscape *landscape = kz_landscape_open(scenario, world, error);
    bool ok = landscape != NULL;
    KZ_EACH_POPULATION (population, scenario)
        for (int i = 0; ok && i < population->introduction_count; i++) {
            const kz_introduction *entry = &population->introductions[i];
            ok = resolve(&(kz_arrival_context){scenario, world, entry, landscape, notes, error},
                         landscape, &world->arrivals[entry->number]);
        }
    kz_landscape_close(landscape);
    return ok;
}
