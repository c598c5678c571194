/* A cell is inside if every layer that the population uses has data there, and with
 * `grid.land` if it holds land. */
#include "world/world_check.h"

#include "base/vectorised.h"
#include "scenario/uses.h"
#include "world/fitted_model.h"

#include <math.h>
#include <stdlib.h>

enum { SOME_DATA = 1, SOME_MISSING = 2, AT_SEA = 4, PARALLEL_CELLS = 1 << 17 };

static bool mark_layers(void *used, kz_use use) {
    for (int i = 0; use.gap == KZ_GAP_IS_OUTSIDE && i < use.quantity->factor_count; i++)
        if (use.quantity->factors[i].layer != KZ_NO_LAYER)
            ((bool *)used)[use.quantity->factors[i].layer] = true;
    return true;
}

void kz_find_habitat_layers(const kz_scenario *scenario, bool *used) {
    kz_each_use(scenario, mark_layers, used);
    for (int i = 0; i < scenario->layer_count; i++)
        for (int input = 0; used[i] && input < 2; input++)
            used[kz_layer_input(scenario, i, input)] = true;
}

/* A layer's gaps matter where it alone puts a cell outside, or else where the cell is inside. */
KZ_VECTORISED
static unsigned count_gaps(const float *values, const uint8_t *marks, size_t cells, bool used) {
    uint8_t matters = used ? SOME_DATA | SOME_MISSING : SOME_DATA;
    uint8_t given = !used;
    unsigned count = 0;
    for (size_t i = 0; i < cells; i++)
        count += ((marks[i] | given) == matters) & (isnan(values[i]) != 0);
    return count;
}

static void note_gaps(const kz_world *world, const kz_layer_spec *layer, const float *values,
                      bool used, const kz_notes *notes) {
    size_t cells = kz_grid_cells(&world->grid);
    size_t cols = (size_t)world->grid.cols;
    size_t count = 0;
    size_t first = cells;
#pragma omp parallel for reduction(+ : count) reduction(min : first) if (cells > PARALLEL_CELLS)
    for (size_t start = 0; start < cells; start += cols) {
        unsigned gaps = count_gaps(values + start, world->inside + start, cols, used);
        count += gaps;
        first = gaps && start < first ? start : first;
    }
    while (count && !count_gaps(values + first, world->inside + first, 1, used))
        first++;
    if (count)
        kz_note(notes, KZ_NOTE,
                "%s: %s has no data in %zu %s%s, first at row %zu, column %zu. "
                "%s; give the layer a fill to use a value of your own",
                layer->source, layer->file, count, count == 1 ? "cell" : "cells",
                used ? " where other layers do" : "", first / cols, first % cols,
                used ? "Nothing lives there" : "The layer marks nothing there");
}

KZ_VECTORISED
static void mark_run(const float *restrict values, size_t count, uint8_t *restrict marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] |= isnan(values[i]) ? SOME_MISSING : SOME_DATA;
}

/* Turns marks into 1 for inside, and counts those. */
static size_t mark_inside(uint8_t *marks, size_t count) {
    unsigned inside = 0;
    for (size_t i = 0; i < count; i++) {
        marks[i] = !(marks[i] & (SOME_MISSING | AT_SEA));
        inside += marks[i];
    }
    return inside;
}

static bool mark_sea(const kz_grid *grid, const kz_grid_spec *spec, uint8_t *marks,
                     kz_error *error) {
    size_t cells = kz_grid_cells(grid);
    float *land = kz_allocate(cells, sizeof *land, error);
    bool ok = land && kz_basemap_burn(KZ_BASEMAP_LAND, grid, land, error);
    bool any = false;
    for (size_t i = 0; ok && i < cells; i++) {
        marks[i] = land[i] == 0 ? AT_SEA : 0;
        any |= land[i] != 0;
    }
    free(land);
    ok = ok && (any || kz_refuse(error, "no cell holds land. Check the grid's place, or leave "
                                        "`land` out"));
    if (!ok)
        kz_error_prefix(error, "%s", spec->source);
    return ok;
}

bool kz_world_find_inside(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error) {
    size_t cells = kz_grid_cells(&world->grid);
    bool used[KZ_MAX_LAYER_ROLES] = {0};
    const uint8_t *fitted = world->fitted ? world->fitted->inside : NULL;
    bool any_gaps = fitted;
    kz_find_habitat_layers(scenario, used);
    for (int i = 0; i < kz_all_layers(scenario); i++)
        any_gaps |= world->layers[i].has_gaps;
    world->inside_count = cells;
    if (!any_gaps && !scenario->grid.land)
        return true;

    size_t cols = (size_t)world->grid.cols;
    uint8_t *marks = world->inside = kz_allocate(cells, 1, error);
    if (!marks || (scenario->grid.land && !mark_sea(&world->grid, &scenario->grid, marks, error)))
        return false;
    for (size_t i = 0; fitted && i < cells; i++)
        marks[i] = fitted[i] ? SOME_DATA : SOME_MISSING;
#pragma omp parallel for if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += cols)
        for (int i = 0; i < kz_all_layers(scenario); i++)
            if (used[i] && scenario->layers[i].file)
                mark_run(world->layers[i].values + first, cols, marks + first);
    for (int i = 0; notes && i < world->layer_count; i++)
        if (world->layers[i].has_gaps && !scenario->layers[i].of_history)
            note_gaps(world, &scenario->layers[i], world->layers[i].values, used[i], notes);
    size_t count = 0;
#pragma omp parallel for reduction(+ : count) if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += cols)
        count += mark_inside(marks + first, cols);
    world->inside_count = count;
    if (count == cells) {
        free(world->inside);
        world->inside = NULL;
    }
    return count > 0 || kz_refuse(error,
                                  "%s: no cell has data in all the layers that the population "
                                  "uses. Check that they overlap, or give them a fill",
                                  scenario->grid.source);
}
