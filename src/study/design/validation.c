#include "study/design/validation.h"

#include <stdlib.h>

static bool is_found_later(const kz_design_problem *problem, size_t cell) {
    const kz_world *world = problem->world;
    int layer = problem->spec->validate;
    return layer != KZ_NO_LAYER && world->layers[layer].values[cell] > 0 && !problem->known[cell] &&
           (!world->inside || world->inside[cell]);
}

bool kz_list_validation_cells(kz_cell_list *cells, const kz_design_problem *problem,
                              kz_error *error) {
    const kz_grid *grid = &problem->world->grid;
    size_t count = 0;
    for (size_t cell = 0; cell < kz_grid_cells(grid); cell++)
        count += is_found_later(problem, cell);
    *cells = (kz_cell_list){.cells = kz_allocate(count, sizeof(uint32_t), error)};
    for (size_t cell = 0; cells->cells && cells->count < count; cell++)
        if (is_found_later(problem, cell))
            cells->cells[cells->count++] = (uint32_t)cell;
    return cells->cells && kz_cell_list_index(cells, grid, error);
}

bool kz_count_reached(double *reached, const kz_cell_list *cells, const kz_sites *sites,
                      const kz_design_problem *problem, kz_error *error) {
    double *chances = kz_allocate(cells->count, sizeof *chances, error);
    if (!chances)
        return false;
    for (size_t i = 0; cells->count && i < sites->count; i++) {
        uint32_t site = problem->candidates.cells[sites->candidates[i]];
        kz_cell_run run;
        for (int cursor = 0; kz_next_run(cells, &problem->falloff, site, &cursor, &run);)
            for (size_t at = run.first; at < run.end; at++)
                chances[at] += (1 - chances[at]) *
                               problem->falloff.factors[kz_offset_in_run(&run, cells->cells[at])];
    }
    *reached = 0;
    for (size_t at = 0; at < cells->count; at++)
        *reached += chances[at];
    free(chances);
    return true;
}
