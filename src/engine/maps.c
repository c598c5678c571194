/* The maps of a run's current step. Those that follow from others are made when asked for. */
#include "engine/ecology/host_kinds.h"
#include "engine/passes.h"
#include "engine/run.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/timeline.h"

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
    const kz_timeline *timeline = world->layers[layer].timeline;
    if (!timeline) {
        copy_layer(world, world->layers[layer].values, cells);
        return true;
    }
    /* A layer needs no band in the months in which nothing uses it. */
    kz_period days = kz_days_of_step(run->scenario, run->step);
    while (days.first <= days.last && kz_timeline_at(timeline, days.first, &(kz_period){0}) < 0)
        days.first++;
    if (days.first > days.last) {
        copy_layer(world, NULL, cells);
        return true;
    }
    struct kz_wanted_map band = {.aggregate = kz_band_aggregate(layer, days.first)};
    band.key = kz_aggregate_key(&band.aggregate, world);
    /* A stream of its own, as a load would release the maps that the run's stream holds. */
    kz_layer_stream *stream = kz_layer_stream_open(run->scenario, world, NULL, error);
    bool was_read = false;
    bool ok =
        stream && kz_layer_stream_load(stream, &(kz_wanted_maps){&band, 1, 1}, &was_read, error);
    const float *values = ok ? kz_layer_stream_map(stream, band.key) : NULL;
    for (size_t i = 0, count = kz_grid_cells(&world->grid); ok && i < count; i++)
        cells[i] = kz_band_value(world, layer, values, i);
    kz_layer_stream_close(stream);
    return ok;
}
