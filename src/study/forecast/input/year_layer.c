#include "study/forecast/input/year_layer.h"

#include <math.h>
#include <stdlib.h>

/* Threads call it at once. A shape of another year is left out, so that it hides none. */
static void choose_values(void *self, double *values, size_t count) {
    kz_year_layer *layer = self;
    double other = layer->slice.band ? 0 : NAN;
    for (size_t i = 0; i < count; i++) {
        double year = floor(values[i]);
        if (year >= KZ_EARLIEST_YEAR && year <= KZ_LATEST_YEAR) {
#pragma omp atomic write
            layer->holds[(int)year] = true;
        } else if (values[i] == 0 || year > KZ_LATEST_YEAR) {
#pragma omp atomic write
            layer->holds_never = true;
        } else if (year < KZ_EARLIEST_YEAR) {
#pragma omp critical(kz_no_year)
            layer->no_year = layer->no_year ? fmin(layer->no_year, values[i]) : values[i];
        }
        if (!isnan(year))
            values[i] = year >= layer->from && year <= layer->to ? 1 : other;
    }
}

bool kz_year_layer_choose(kz_year_layer *layer, int from, int to, kz_error *error) {
    layer->from = from;
    layer->to = to;
    return kz_layer_read(&layer->reader, layer->slice.band ? &layer->slice : NULL, layer->values,
                         NULL, error);
}

kz_year_layer *kz_year_layer_open(const kz_layer_spec *spec, kz_layer_role role,
                                  const kz_grid *grid, const char *advice, kz_error *error) {
    kz_year_layer *layer = kz_allocate(1, sizeof *layer, error);
    if (!layer)
        return NULL;
    layer->spec = *spec;
    layer->spec.role = role;
    layer->spec.fill = isnan(spec->fill) ? NAN : 0;
    layer->reader = (kz_layer_reader){.layer = &layer->spec,
                                      .grid = grid,
                                      .many_dates = true,
                                      .recoder = {.choose = choose_values, .chooser = layer}};
    if (spec->file && !kz_layer_is_vector(spec))
        layer->slice = (kz_slice){.file = spec->file, .band = spec->band ? spec->band : 1};
    layer->values = kz_layer_allocate(grid, error);
    bool ok = layer->values && (spec->file || kz_refuse(error, "a layer of years needs a file")) &&
              (!(spec->fill > 0 && spec->fill <= KZ_LATEST_YEAR) ||
               kz_refuse(error, "a layer of years takes no fill but 0, which is never")) &&
              kz_year_layer_choose(layer, KZ_EARLIEST_YEAR, KZ_LATEST_YEAR, error) &&
              (layer->no_year == 0 ||
               kz_refuse(error, "%s holds %g, which is neither a year nor 0 for never. %s",
                         spec->file, layer->no_year, advice));
    if (ok)
        return layer;
    kz_error_prefix(error, "%s", spec->source);
    kz_year_layer_close(layer);
    return NULL;
}

void kz_year_layer_close(kz_year_layer *layer) {
    if (!layer)
        return;
    kz_layer_reader_close(&layer->reader);
    free(layer->values);
    free(layer);
}
