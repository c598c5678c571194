/* A cell is inside if every layer that the population uses has data there. */
#include "scenario/world_check.h"

#include <math.h>
#include <stdlib.h>

enum { SOME_DATA = 1, SOME_MISSING = 2 };

static void mark_layers(const kz_quantity *quantity, bool *used) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].layer != KZ_NO_LAYER)
            used[quantity->factors[i].layer] = true;
}

static void find_used(const kz_population *population, bool *used) {
    mark_layers(&population->capacity, used);
    mark_layers(&population->sites, used);
    mark_layers(&population->cell_survival, used);
    mark_layers(&population->establishment, used);
    for (int i = 0; i < population->stage_count; i++) {
        mark_layers(&population->stages[i].survival, used);
        mark_layers(&population->stages[i].fecundity, used);
        mark_layers(&population->stages[i].advance, used);
    }
}

/* A layer's gaps matter where it alone puts a cell outside, or else where the cell is inside. */
static void note_gaps(const kz_world *world, const kz_layer_spec *layer, const float *values,
                      bool used, const kz_notes *notes) {
    size_t count = 0;
    size_t first = 0;
    size_t cols = (size_t)world->grid.cols;
    uint8_t matters = used ? SOME_DATA | SOME_MISSING : SOME_DATA;
    for (size_t i = kz_grid_cells(&world->grid); i-- > 0;)
        if (isnan(values[i]) && (world->inside[i] | !used) == matters) {
            count++;
            first = i;
        }
    if (count)
        kz_note(notes, KZ_NOTE,
                "%s: %s has no data in %zu %s where other layers do, first at row %zu, column %zu. "
                "%s; give the layer a fill to use a value of your own",
                layer->source, layer->file, count, count == 1 ? "cell" : "cells", first / cols,
                first % cols, used ? "Nothing lives there" : "It counts as 0 there");
}

bool kz_world_find_inside(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error) {
    size_t cells = kz_grid_cells(&world->grid);
    bool used[KZ_MAX_LAYERS] = {0};
    bool any_file = false;
    find_used(&scenario->population, used);
    for (int i = 0; i < world->layer_count; i++)
        any_file |= scenario->layers[i].file != NULL;
    world->inside_count = cells;
    if (!any_file)
        return true;

    uint8_t *marks = world->inside = kz_allocate(cells, 1, error);
    if (!marks)
        return false;
    for (int layer = 0; layer < world->layer_count; layer++) {
        const float *values = world->layers[layer].values;
        size_t end = used[layer] && scenario->layers[layer].file ? cells : 0;
        for (size_t i = 0; i < end; i++)
            marks[i] |= isnan(values[i]) ? SOME_MISSING : SOME_DATA;
    }
    for (int i = 0; notes && i < world->layer_count; i++)
        if (scenario->layers[i].file)
            note_gaps(world, &scenario->layers[i], world->layers[i].values, used[i], notes);
    size_t count = 0;
    for (size_t i = 0; i < cells; i++) {
        marks[i] = !(marks[i] & SOME_MISSING);
        count += marks[i];
    }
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
