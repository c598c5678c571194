/* The maps of a run's current step. Those that follow from others are made when asked for. */
#include "engine/ecology/host_kinds.h"
#include "engine/passes.h"
#include "engine/run.h"
#include "world/layers/shuffled_years.h"
#include "world/layers/timeline.h"

#include <stdlib.h>

/* The field that holds the map, in the run that has it; KZ_STATE_FIELDS for the analyser's maps. */
static int field_of(const kz_run *run, kz_map map) {
    if (map >= KZ_MAP_SUBTOTAL)
        return run == run->top ? KZ_STATE_COUNTS + (int)map - KZ_MAP_SUBTOTAL
                               : (int)kz_abundance_field(&run->state);
    if (map == KZ_MAP_ABUNDANCE)
        return kz_abundance_field(&run->state);
    if (map == KZ_MAP_ARRIVAL)
        return KZ_STATE_ARRIVAL;
    if (map == KZ_MAP_FOUND)
        return KZ_STATE_FOUND;
    return map == KZ_MAP_HOSTS ? KZ_STATE_HOSTS : KZ_STATE_FIELDS;
}

bool kz_run_has_map(const kz_run *run, kz_map map, kz_type *type) {
    const kz_analysis *analysis = &run->scenario->analysis;
    if ((int)map - KZ_MAP_SUBTOTAL >= kz_subtotal_count(run->scenario))
        return false;
    run = kz_run_with_map(run, map);
    int field = field_of(run, map);
    if (field == KZ_STATE_FIELDS) {
        *type = map == KZ_MAP_LEVEL ? KZ_UINT8 : KZ_FLOAT32;
        return run->options.maps &&
               (map == KZ_MAP_LEVEL ? analysis->levels.count > 0 : analysis->window > 0);
    }
    *type = run->state.fields[field].plane.type;
    return run->state.fields[field].bytes > 0;
}

kz_plane kz_run_plane(kz_run *run, kz_map map) {
    kz_plane abundance = kz_state_plane(&run->state, field_of(run, KZ_MAP_ABUNDANCE));
    if (map == KZ_MAP_LEVEL)
        return kz_analyse_levels(run->analyser, abundance);
    if (map == KZ_MAP_WINDOW_MEAN || map == KZ_MAP_WINDOW_VARIANCE) {
        if (!run->windows.mean.cells)
            run->windows = kz_analyse_windows(run->analyser, abundance, NULL);
        return map == KZ_MAP_WINDOW_MEAN ? run->windows.mean : run->windows.variance;
    }
    if (map == KZ_MAP_HOSTS)
        (run->population->host_kinds ? kz_sum_living_hosts : kz_map_living_hosts)(run);
    run = kz_run_with_map(run, map);
    return kz_state_plane(&run->state, field_of(run, map));
}

bool kz_run_read(kz_run *run, kz_map map, int first_row, int rows, void *cells, kz_error *error) {
    if (run->last_read.map != map || !run->last_read.plane.cells) {
        run->last_read.map = map;
        run->last_read.plane = kz_run_plane(run, map);
    }
    kz_download_rows(run->backend, &run->state.shape, run->last_read.plane, first_row, rows, cells);
    return kz_backend_is_sound(run->backend, error);
}

static void copy_layer(const kz_world *world, const float *values, double *cells) {
    for (size_t i = 0, count = kz_grid_cells(&world->grid); i < count; i++)
        cells[i] = values ? values[i] : NAN;
}

bool kz_run_read_layer(kz_run *run, int layer, double *cells, kz_error *error) {
    const kz_world *world = run->world;
    if (layer < 0 || layer >= world->layer_count)
        return kz_refuse(error, "there is no layer %d; the scenario has %d", layer,
                         world->layer_count);
    if (!kz_layer_changes(&world->layers[layer])) {
        copy_layer(world, world->layers[layer].values, cells);
        return true;
    }
    /* A layer needs no band in the months in which nothing uses it. */
    const kz_timeline *timeline = world->layers[layer].timeline;
    kz_period days = kz_days_of_step(run->scenario, run->step);
    int shift = kz_draw_year_shift(run->scenario, world, run->replicate, run->step);
    while (timeline && days.first <= days.last &&
           kz_band_on(timeline, shift, days.first, &(kz_period){0}) < 0)
        days.first++;
    if (days.first > days.last) {
        copy_layer(world, NULL, cells);
        return true;
    }
    kz_aggregate now = timeline ? kz_band_aggregate(layer, shift, days.first)
                                : kz_degree_day_aggregate(run->scenario, world, layer, shift, days);
    float *values = kz_allocate(kz_grid_cells(&world->grid), sizeof *values, error);
    bool ok = values && kz_read_aggregate(run->scenario, world, &now, values, error);
    if (ok)
        copy_layer(world, values, cells);
    free(values);
    return ok;
}
