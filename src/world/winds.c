#include "world/winds.h"

#include "scenario/uses.h"
#include "world/layers/layer_reader.h"

#include <math.h>
#include <stdlib.h>

/* What warping may make of one value. */
static const double SLACK = 1e-5;

static bool take_even_value(const kz_wind_series *series, const kz_world *world, const float *band,
                            kz_date day, float *value, kz_error *error) {
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0, cells = kz_grid_cells(&world->grid); i < cells; i++) {
        low = band[i] < low ? band[i] : low;
        high = band[i] > high ? band[i] : high;
    }
    *value = low;
    const char *name = world->scenario->layers[series->layer].name;
    char date[KZ_DATE_TEXT];
    kz_date_text(day, date);
    if (low > high)
        return kz_refuse(error, "%s: layer \"%s\" has no data on %s; give it a value for each date",
                         series->source, name, date);
    if (high - low > SLACK * fmaxf(fabsf(low), 1))
        return kz_refuse(
            error,
            "%s: layer \"%s\" holds %g to %g on %s, but one wind serves the whole map. "
            "Give each band one value, or write { dates = [...]; values = (...); }",
            series->source, name, low, high, date);
    return (series->is_direction ? fabsf(low) <= 360 : low >= 0 && low <= 1e6) ||
           kz_refuse(error, "%s: layer \"%s\" holds %g on %s, which is not %s", series->source,
                     name, low, date,
                     series->is_direction ? "degrees up to 360" : "a concentration from 0 to 1e6");
}

static bool read_bands(const kz_wind_series *series, const kz_world *world, kz_period run,
                       float *values, kz_error *error) {
    const kz_timeline *timeline = world->layers[series->layer].timeline;
    kz_layer_reader reader = {&world->scenario->layers[series->layer], &world->grid,
                              .many_dates = true};
    float *band = kz_layer_allocate(&world->grid, error);
    bool *is_read = band ? kz_allocate((size_t)timeline->count, sizeof *is_read, error) : NULL;
    bool ok = is_read;
    kz_period days;
    for (kz_date day = run.first; ok && day <= run.last; day = days.last + 1) {
        int slice = kz_timeline_at(timeline, day, &days);
        if (slice < 0) {
            ok = kz_refuse(error, "%s: layer \"%s\" has no band for %s; give it one for every day",
                           series->source, reader.layer->name,
                           kz_date_text(day, (char[KZ_DATE_TEXT]){0}));
        } else if (!is_read[slice]) {
            is_read[slice] = true;
            ok = kz_layer_read(&reader, &timeline->slices[slice], band, NULL, error) &&
                 take_even_value(series, world, band, day, &values[slice], error);
        }
    }
    kz_layer_reader_close(&reader);
    free(is_read);
    free(band);
    return ok;
}

static bool load_series(kz_world *world, const kz_wind_series *series, kz_error *error) {
    if (!series || series->layer == KZ_NO_LAYER)
        return true;
    const kz_scenario *scenario = world->scenario;
    kz_layer *layer = &world->layers[series->layer];
    const kz_layer_spec *spec = &scenario->layers[series->layer];
    if (!spec->file || spec->over_step != KZ_OVER_UNSET || spec->shuffle_years)
        return kz_refuse(
            error,
            "%s: a wind is read from a file as it is, for its own days. So layer \"%s\" "
            "needs a `file`, and takes no `over_step` or `shuffle_years`",
            series->source, spec->name);
    size_t count = layer->timeline ? (size_t)layer->timeline->count : 1;
    if (!layer->even_values && !(layer->even_values = kz_allocate(count, sizeof(float), error)))
        return false;
    kz_period run = {scenario->calendar.start, kz_days_of_step(scenario, scenario->steps).last};
    return layer->timeline ? read_bands(series, world, run, layer->even_values, error)
                           : take_even_value(series, world, layer->values, run.first,
                                             layer->even_values, error);
}

bool kz_wind_layers_load(kz_world *world, const kz_scenario *scenario, kz_error *error) {
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    bool ok = true;
    for (int list = 0, count = kz_list_kernels(scenario, lists); list < count; list++)
        for (int i = 0; ok && i < lists[list]->count; i++)
            ok = load_series(world, lists[list]->entries[i].toward_series, error) &&
                 load_series(world, lists[list]->entries[i].concentration_series, error);
    return ok;
}

static double dated_value(const kz_wind_series *series, kz_period *days) {
    size_t found = 0;
    size_t next = series->values.count;
    while (next - found > 1) {
        size_t middle = (found + next) / 2;
        *(series->dates[middle] <= days->first ? &found : &next) = middle;
    }
    if (next < series->values.count && series->dates[next] <= days->last)
        days->last = series->dates[next] - 1;
    return series->values.values[found];
}

static double band_value(const kz_layer *layer, kz_period *days) {
    kz_period band = *days;
    int slice = layer->timeline ? kz_timeline_at(layer->timeline, days->first, &band) : 0;
    days->last = band.last < days->last ? band.last : days->last;
    return layer->even_values[slice];
}

double kz_wind_value(const kz_wind_series *series, const kz_world *world, int month,
                     kz_period *days) {
    double value = series->layer != KZ_NO_LAYER ? band_value(&world->layers[series->layer], days)
                   : series->dates              ? dated_value(series, days)
                                                : series->values.values[month - 1];
    return series->is_direction ? fmod(value + (series->is_opposite ? 540 : 360), 360) : value;
}
