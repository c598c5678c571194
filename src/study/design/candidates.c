/* The cells that are known to be infested, and the sites that are left to choose from. */
#include "study/design/problem.h"
#include "world/fitted_model.h"

#include <stdlib.h>

/* Above so many, cells far closer together than a trap's reach are not all tried. */
enum { MANY_CANDIDATES = 100000, CANDIDATES_A_TRAP = 16 };

static void mark_fitted(uint8_t *known, const kz_fitted_start *fitted, const kz_grid *grid) {
    const kz_fitted_states *states = fitted->states;
    for (size_t i = 0; i < states->known_count; i++) {
        int row = (int)(states->known[i] / (uint32_t)states->grid.cols) + fitted->first_row;
        int col = (int)(states->known[i] % (uint32_t)states->grid.cols) + fitted->first_col;
        if (row >= 0 && row < grid->rows && col >= 0 && col < grid->cols)
            known[(size_t)row * grid->cols + col] = true;
    }
}

bool kz_find_known_cells(kz_design_problem *problem, const kz_scenario *scenario,
                         const kz_fitted_start *fitted, kz_error *error) {
    const kz_world *world = problem->world;
    size_t cells = kz_grid_cells(&world->grid);
    uint8_t *known = problem->known = kz_allocate(cells, 1, error);
    if (!known)
        return false;
    for (int i = 0; i < scenario->population.introduction_count; i++) {
        const kz_introduction *entry = &scenario->population.introductions[i];
        const kz_arrivals *arrivals = &world->arrivals[entry->number];
        /* Under a rate, they are where it may come in. */
        if (entry->place.kind == KZ_BY_RECORDS && entry->step == 0 && !entry->rate.given)
            for (const kz_arrival *at = arrivals->cells; at < arrivals->cells + arrivals->count;
                 at++)
                known[(size_t)at->row * world->grid.cols + at->col] = true;
    }
    if (fitted->states)
        mark_fitted(known, fitted, &world->grid);
    int layer = problem->spec->known;
    const uint8_t *later = world->fitted ? world->fitted->recorded_later : NULL;
    for (size_t i = 0; i < cells; i++) {
        known[i] |= (world->fitted && world->fitted->recorded[i]) || (later && later[i]) ||
                    (layer != KZ_NO_LAYER && world->layers[layer].values[i] > 0);
        problem->known_count += known[i];
    }
    return true;
}

static bool is_candidate(const kz_design_problem *problem, size_t cell) {
    const kz_world *world = problem->world;
    int layer = problem->spec->candidates;
    return !problem->known[cell] && (!world->inside || world->inside[cell]) &&
           (layer == KZ_NO_LAYER || world->layers[layer].values[cell] > 0);
}

/* The candidate nearest to the middle of the square, or UINT32_MAX. */
static uint32_t pick_in_square(const kz_design_problem *problem, int top, int left, int side) {
    const kz_grid *grid = &problem->world->grid;
    uint32_t best = UINT32_MAX;
    int least = INT32_MAX;
    for (int row = top; row < top + side && row < grid->rows; row++)
        for (int col = left; col < left + side && col < grid->cols; col++) {
            int down = row - top - side / 2;
            int across = col - left - side / 2;
            size_t cell = (size_t)row * grid->cols + col;
            if (down * down + across * across < least && is_candidate(problem, cell)) {
                least = down * down + across * across;
                best = (uint32_t)cell;
            }
        }
    return best;
}

static bool list_cells(kz_design_problem *problem, const kz_notes *notes, kz_error *error) {
    const kz_grid *grid = &problem->world->grid;
    const kz_design_spec *spec = problem->spec;
    kz_cell_list *list = &problem->candidates;
    size_t all = 0;
    for (size_t cell = 0; cell < kz_grid_cells(grid); cell++)
        all += is_candidate(problem, cell);
    double cell_side = fmax(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    double fewest = fmax((double)spec->traps * CANDIDATES_A_TRAP, MANY_CANDIDATES / 4.0);
    int side =
        all > MANY_CANDIDATES
            ? (int)fmax(1, fmin(spec->half_distance / 2 / cell_side, sqrt((double)all / fewest)))
            : 1;
    if (!(list->cells = kz_allocate(all, sizeof *list->cells, error)))
        return false;
    for (int top = 0; top < grid->rows; top += side)
        for (int left = 0; left < grid->cols; left += side) {
            uint32_t cell = pick_in_square(problem, top, left, side);
            if (cell != UINT32_MAX)
                list->cells[list->count++] = cell;
        }
    if (side == 1)
        return true;
    qsort(list->cells, list->count, sizeof *list->cells, kz_compare_cells);
    kz_note(notes, KZ_NOTE,
            "a trap reaches far beyond a cell, so one site is tried in each %d x %d", side, side);
    return true;
}

typedef struct {
    uint32_t cell, place;
} placed_point;

static int by_cell_and_place(const void *first, const void *second) {
    int order = kz_compare_cells(first, second);
    return order ? order
                 : kz_compare_cells(&((const placed_point *)first)->place,
                                    &((const placed_point *)second)->place);
}

static bool list_points(kz_design_problem *problem, const kz_notes *notes, kz_error *error) {
    const kz_records *points = &problem->world->candidates;
    const kz_grid *grid = &problem->world->grid;
    kz_cell_list *list = &problem->candidates;
    placed_point *placed = kz_allocate(points->count, sizeof *placed, error);
    bool ok =
        placed && (list->cells = kz_allocate(points->count, sizeof *list->cells, error)) &&
        (problem->points = (const kz_record **)kz_allocate(points->count, sizeof(void *), error));
    for (size_t i = 0; ok && i < points->count; i++) {
        int row = 0;
        int col = 0;
        kz_grid_cell_at(grid, points->records[i].x, points->records[i].y, &row, &col);
        size_t cell = (size_t)row * grid->cols + col;
        if (!problem->known[cell])
            placed[list->count++] = (placed_point){(uint32_t)cell, (uint32_t)i};
    }
    if (ok)
        qsort(placed, list->count, sizeof *placed, by_cell_and_place);
    for (size_t i = 0; ok && i < list->count; i++) {
        list->cells[i] = placed[i].cell;
        problem->points[i] = &points->records[placed[i].place];
    }
    if (ok && list->count < points->count)
        kz_note(notes, KZ_NOTE,
                "%s: left out %zu of its %zu sites, in cells that are known already",
                problem->spec->points->file, points->count - list->count, points->count);
    free(placed);
    return ok;
}

bool kz_list_candidates(kz_design_problem *problem, const kz_notes *notes, kz_error *error) {
    const kz_design_spec *spec = problem->spec;
    if (!(spec->points ? list_points : list_cells)(problem, notes, error))
        return false;
    size_t count = problem->candidates.count;
    const char *aside = problem->known_count ? ", beside the cells that are known" : "";
    if (count == 0)
        return kz_refuse(error, "%s: there is no candidate site on the map%s. Check `candidates`",
                         spec->source, aside);
    if ((size_t)spec->traps > count)
        return kz_refuse(error,
                         "%s: has %d traps, but there %s only %zu candidate site%s%s. Place fewer "
                         "traps, or widen `candidates`",
                         spec->source, spec->traps, count == 1 ? "is" : "are", count,
                         count == 1 ? "" : "s", aside);
    return kz_cell_list_index(&problem->candidates, &problem->world->grid, error);
}
