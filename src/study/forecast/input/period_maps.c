#include "study/forecast/input/period_maps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool kz_period_maps_open(kz_period_maps *maps, kz_loading *loading, int layer) {
    *maps = (kz_period_maps){loading, layer, .only = -1};
    const kz_layer_spec *spec = &loading->scenario->layers[layer];
    if (!kz_dated_layer_open(&maps->layer, spec, &loading->world->grid, loading->error))
        return false;
    const kz_timeline *timeline = maps->layer.timeline;
    kz_date until = loading->loaded->periods.ahead.start - 1;
    while (timeline && maps->known < timeline->count &&
           (timeline->repeat_years || timeline->slices[maps->known].days.first <= until))
        maps->known++;
    char text[KZ_DATE_TEXT];
    return !timeline || maps->known ||
           kz_refuse(loading->error,
                     "%s: all its maps are dated after the fit's end on %s. Add an earlier one, or "
                     "choose one `band` and give it no date",
                     spec->source, kz_date_text(until, text));
}

static bool take(kz_period_maps *maps, const float *values, int only) {
    kz_loading *loading = maps->loading;
    maps->only = only;
    maps->map = kz_loading_keep(loading, loading->cells, sizeof *maps->map);
    if (maps->map)
        memcpy(maps->map, values, loading->cells * sizeof *values);
    return maps->map != NULL;
}

static bool take_slice(kz_period_maps *maps, int slice) {
    const kz_loading *loading = maps->loading;
    /* The world has given the notes on the layer's first map. */
    const kz_notes quiet = {0};
    return slice == maps->only ||
           (kz_dated_layer_read(&maps->layer, slice, loading->notes ? &quiet : NULL,
                                loading->error) &&
            take(maps, maps->layer.values, slice));
}

static bool take_mean(kz_period_maps *maps, const int *days) {
    const kz_loading *loading = maps->loading;
    struct {
        double sum, days;
    } *cells = kz_allocate(loading->cells, sizeof *cells, loading->error);
    float *values = maps->layer.values;
    bool ok = cells != NULL;
    for (int slice = 0; ok && slice < maps->known; slice++) {
        if (!days[slice])
            continue;
        ok = kz_dated_layer_read(&maps->layer, slice, NULL, loading->error);
        for (size_t i = 0; ok && i < loading->cells; i++)
            if (!isnan(values[i])) {
                cells[i].sum += (double)values[i] * days[slice];
                cells[i].days += days[slice];
            }
    }
    for (size_t i = 0; ok && i < loading->cells; i++)
        values[i] = cells[i].days > 0 ? (float)(cells[i].sum / cells[i].days) : NAN;
    free(cells);
    return ok && take(maps, values, -1);
}

bool kz_period_maps_read(kz_period_maps *maps, int period) {
    const kz_loading *loading = maps->loading;
    const kz_timeline *timeline = maps->layer.timeline;
    if (!timeline)
        return maps->map || take(maps, loading->world->layers[maps->index].values, 0);
    int *days = kz_allocate((size_t)timeline->count, sizeof *days, loading->error);
    if (!days)
        return false;
    kz_period wanted = kz_period_days(&loading->loaded->periods, period);
    int count = 0;
    int last = 0;
    kz_period band;
    for (kz_date day = wanted.first; day <= wanted.last; day = band.last + 1) {
        int slice = kz_timeline_at(timeline, day, &band);
        if (slice < 0)
            continue;
        count += !days[slice];
        days[slice] += (band.last < wanted.last ? band.last : wanted.last) - day + 1;
        last = slice;
    }
    maps->uncovered += !count;
    while (!count && last + 1 < maps->known && timeline->slices[last + 1].days.first < wanted.first)
        last++;
    bool ok = count > 1 ? take_mean(maps, days) : take_slice(maps, last);
    free(days);
    return ok;
}

void kz_period_maps_close(kz_period_maps *maps) {
    if (maps->uncovered)
        kz_note(maps->loading->notes, KZ_NOTE,
                "%s has no map for %d step%s of the fit; each takes the last map before it, or "
                "else the first",
                maps->layer.spec.source, maps->uncovered, kz_plural((size_t)maps->uncovered));
    kz_dated_layer_close(&maps->layer);
}
