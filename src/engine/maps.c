/* The maps of a run's current step. Those that follow from others are made when asked for. */
#include "engine/running.h"

/* The field that holds the map; KZ_STATE_FIELDS for the analyser's maps. */
static int field_of(const kz_run *run, kz_map map) {
    if (map >= KZ_MAP_STAGE)
        return KZ_STATE_COUNTS + (int)map - KZ_MAP_STAGE;
    if (map == KZ_MAP_ABUNDANCE)
        return run->state.fused ? KZ_STATE_COUNTS : KZ_STATE_ABUNDANCE;
    if (map == KZ_MAP_ARRIVAL)
        return KZ_STATE_ARRIVAL;
    if (map == KZ_MAP_FOUND)
        return KZ_STATE_FOUND;
    return map == KZ_MAP_HOSTS ? KZ_STATE_HOSTS : KZ_STATE_FIELDS;
}

bool kz_run_has_map(const kz_run *run, kz_map map, kz_type *type) {
    const kz_analysis *analysis = &run->scenario->analysis;
    int field = field_of(run, map);
    if (field == KZ_STATE_FIELDS) {
        *type = map == KZ_MAP_LEVEL ? KZ_UINT8 : KZ_FLOAT32;
        return run->options.maps &&
               (map == KZ_MAP_LEVEL ? analysis->levels.count > 0 : analysis->window > 0);
    }
    *type = run->state.fields[field].plane.type;
    if (map >= KZ_MAP_STAGE)
        return (int)map - KZ_MAP_STAGE < run->state.listed_stages;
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
    kz_plane plane = kz_state_plane(&run->state, field_of(run, map));
    if (map == KZ_MAP_HOSTS) {
        run->pass.with.derive = (kz_derive){.from = abundance, .to = plane};
        kz_run_pass(run, KZ_PASS_HOSTS, false);
    }
    return plane;
}

bool kz_run_read(kz_run *run, kz_map map, int first_row, int rows, void *cells, kz_error *error) {
    const kz_shape *shape = &run->state.shape;
    if (run->last_read.map != map || !run->last_read.plane.cells) {
        run->last_read.map = map;
        run->last_read.plane = kz_run_plane(run, map);
    }
    kz_plane plane = run->last_read.plane;
    size_t size = kz_type_size(plane.type);
    run->backend->download(run->backend, cells, shape->cols * size,
                           (char *)plane.cells + kz_cell(shape, first_row, 0) * size,
                           shape->pitch * size, shape->cols * size, (size_t)rows);
    return kz_backend_is_sound(run->backend, error);
}
