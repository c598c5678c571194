#include "world/trap_sites.h"

#include "scenario/design_spec.h"
#include "scenario/management.h"
#include "scenario/quantity.h"
#include "world/arrival_cells.h"

#include <stdlib.h>

enum { MOST_HALF_CELLS = 200 };

kz_trap_reach kz_trap_reach_of(double half_distance, const kz_grid *grid) {
    double beyond = 2 * KZ_MOST_HALVINGS;
    double rows = fmin(pow(kz_grid_cell_height(grid) / half_distance, 2), beyond);
    double cols = fmin(pow(kz_grid_cell_width(grid) / half_distance, 2), beyond);
    /* The margin keeps every offset that rounding lets kz_trap_falloff keep. */
    double most = KZ_MOST_HALVINGS * (1 + 1e-5);
    return (kz_trap_reach){(int)sqrt(most / rows), (int)sqrt(most / cols), (float)rows,
                           (float)cols};
}

bool kz_half_distance_fits(double half_distance, const kz_grid *grid, const char *source,
                           kz_error *error) {
    double most = MOST_HALF_CELLS * fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    return half_distance <= most ||
           kz_refuse(error,
                     "%s: its half_distance is %.10g m, and the limit is %d cells, or %.10g m",
                     source, half_distance, MOST_HALF_CELLS, most);
}

static bool check_half_distance(double half_distance, const kz_grid *grid, const char *source,
                                const kz_notes *notes, kz_error *error) {
    double side = fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    if (half_distance > 0 && half_distance < side / 4)
        kz_note(notes, KZ_WARNING,
                "%s: a half_distance of %.6g m is far less than a cell of %.6g m, yet `detect` "
                "holds for everyone in a trap's own cell. Let `detect` allow for that, or use "
                "smaller cells",
                source, half_distance, side);
    return kz_half_distance_fits(half_distance, grid, source, error);
}

/* On a grid with no CRS, `kudzu design` leaves its columns of degrees blank. */
static bool read_rows(kz_records *records, const kz_records_spec *spec, const kz_grid *grid,
                      const kz_notes *notes, kz_error *error) {
    kz_records_spec planar = *spec;
    planar.lon = "x";
    planar.lat = "y";
    if (!grid->crs && !spec->lon && !spec->lat) {
        if (kz_records_read(records, &planar, NULL, error))
            return true;
        kz_records_free(records);
    }
    return kz_records_read(records, spec, notes, error);
}

static bool read_points(kz_records *records, const kz_records_spec *spec, const kz_world *world,
                        const kz_notes *notes, kz_error *error) {
    const kz_grid *grid = &world->grid;
    if (!read_rows(records, spec, grid, notes, error))
        return false;
    size_t count = records->count;
    size_t unplaced = records->dropped[KZ_DROPPED_NO_PLACE];
    if (count > KZ_MAX_TRAP_SITES)
        return kz_refuse(error, "%s has %zu sites, and the limit is %d", spec->file, count,
                         KZ_MAX_TRAP_SITES);
    if (unplaced)
        return kz_refuse(error,
                         "%s: %zu of its %zu sites ha%s no coordinates. Fill them in, or leave "
                         "those rows out with a `filter`",
                         spec->file, unplaced, count + unplaced, unplaced == 1 ? "s" : "ve");
    if (count == 0)
        return kz_refuse(error, "%s has no sites%s", spec->file,
                         records->dropped[KZ_DROPPED_FILTER] ? " that pass the `filter`" : "");
    uint32_t *lines = kz_allocate(count, sizeof *lines, error);
    for (size_t i = 0; lines && i < count; i++)
        lines[i] = records->records[i].line;
    bool ok = lines && kz_records_place(records, spec, grid, world->replaced_crs, notes, error);
    size_t first = 0;
    while (ok && first < records->count && records->records[first].line == lines[first])
        first++;
    ok = ok && (first == count ||
                kz_refuse(error,
                          "%s: %zu of its %zu sites %s off the map, the first in row %u. The map "
                          "spans x %.10g to %.10g and y %.10g to %.10g. Check their `crs`, or "
                          "take them out",
                          spec->file, count - records->count, count,
                          count - records->count == 1 ? "is" : "are", lines[first], grid->west,
                          grid->west + grid->cols * grid->cell_width,
                          grid->north - grid->rows * grid->cell_height, grid->north));
    free(lines);
    return ok;
}

static kz_trap cell_of(const kz_grid *grid, const kz_record *point) {
    kz_trap trap = {0};
    kz_grid_cell_at(grid, point->x, point->y, &trap.row, &trap.col);
    return trap;
}

/* A trap on a cell without data can serve only by its reach, and with no layer to read there. */
static bool check_inside(const kz_records *points, const kz_world *world, bool may_be_outside,
                         const char *file, kz_error *error) {
    for (size_t i = 0; !may_be_outside && i < points->count; i++) {
        kz_trap trap = cell_of(&world->grid, &points->records[i]);
        if (!kz_has_data(world, trap.row, trap.col))
            return kz_refuse(error,
                             "%s: the site in row %u lies outside, where a layer has no data (row "
                             "%d, col %d of the grid). Move it or take it out, or give that layer "
                             "a `fill`",
                             file, points->records[i].line, trap.row, trap.col);
    }
    return true;
}

static size_t square_of(const kz_grid *grid, kz_trap trap) {
    return (size_t)(trap.row / KZ_TRAP_SQUARE) * kz_trap_squares(grid->cols) +
           trap.col / KZ_TRAP_SQUARE;
}

static bool sort_into_squares(kz_trap_sites *traps, const kz_records *points, const kz_grid *grid,
                              kz_error *error) {
    traps->count = points->count;
    traps->square_count = (size_t)kz_trap_squares(grid->rows) * kz_trap_squares(grid->cols);
    if (!(traps->sites = kz_allocate(traps->count, sizeof *traps->sites, error)) ||
        !(traps->first = kz_allocate(traps->square_count + 1, sizeof *traps->first, error)))
        return false;
    for (size_t i = 0; i < traps->count; i++)
        traps->first[square_of(grid, cell_of(grid, &points->records[i]))]++;
    for (size_t i = 0; i < traps->square_count; i++)
        traps->first[i + 1] += traps->first[i];
    for (size_t i = traps->count; i-- > 0;) {
        kz_trap trap = cell_of(grid, &points->records[i]);
        traps->sites[--traps->first[square_of(grid, trap)]] = trap;
    }
    return true;
}

static bool load_survey(kz_trap_sites *traps, const kz_survey_spec *survey, const kz_world *world,
                        const kz_notes *notes, kz_error *error) {
    if (!check_half_distance(survey->half_distance, &world->grid, survey->source, notes, error))
        return false;
    bool has_map = kz_has_layer(&survey->where) || kz_has_layer(&survey->detect) ||
                   survey->detect.modifiers || kz_has_layer(&survey->cost);
    kz_records points = {0};
    bool ok = read_points(&points, survey->sites, world, notes, error) &&
              check_inside(&points, world, survey->half_distance > 0 && !has_map,
                           survey->sites->file, error) &&
              sort_into_squares(traps, &points, &world->grid, error);
    kz_records_free(&points);
    if (!ok)
        kz_error_prefix(error, "%s.sites", survey->source);
    return ok;
}

static bool load_candidates(kz_world *world, const kz_design_spec *design, const kz_notes *notes,
                            kz_error *error) {
    if (!check_half_distance(design->half_distance, &world->grid, design->source, notes, error))
        return false;
    if (!design->points)
        return true;
    bool has_map = kz_has_layer(&design->detect) || kz_has_layer(&design->cost);
    if (read_points(&world->candidates, design->points, world, notes, error) &&
        check_inside(&world->candidates, world, design->half_distance > 0 && !has_map,
                     design->points->file, error))
        return true;
    kz_error_prefix(error, "%s.candidates", design->source);
    return false;
}

bool kz_trap_sites_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                        kz_error *error) {
    const kz_management *plan = scenario->management;
    if (plan && plan->survey_count) {
        if (!(world->traps = kz_allocate((size_t)plan->survey_count, sizeof *world->traps, error)))
            return false;
        world->survey_count = plan->survey_count;
    }
    for (int i = 0; plan && i < plan->survey_count; i++)
        if (plan->surveys[i].sites &&
            !load_survey(&world->traps[i], &plan->surveys[i], world, notes, error))
            return false;
    return !scenario->design || load_candidates(world, scenario->design, notes, error);
}

void kz_trap_sites_free(kz_world *world) {
    for (int i = 0; i < world->survey_count; i++) {
        free(world->traps[i].sites);
        free(world->traps[i].first);
    }
    free(world->traps);
    kz_records_free(&world->candidates);
}
