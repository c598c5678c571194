#include "study/forecast/input/dated_layer.h"

#include <stdlib.h>

bool kz_dated_layer_open(kz_dated_layer *layer, const kz_layer_spec *spec, const kz_grid *grid,
                         kz_error *error) {
    *layer = (kz_dated_layer){.spec = *spec,
                              .reader = {.layer = &layer->spec, .grid = grid, .many_dates = true}};
    if (!spec->file)
        return true;
    layer->timeline = kz_timeline_list(spec, NULL, error);
    if (!layer->timeline) {
        kz_error_prefix(error, "%s", spec->source);
        return false;
    }
    if (layer->timeline->dated)
        return (layer->values = kz_layer_allocate(grid, error));
    kz_timeline_free(layer->timeline);
    layer->timeline = NULL;
    return true;
}

bool kz_dated_layer_read(kz_dated_layer *layer, int slice, const kz_notes *notes, kz_error *error) {
    const kz_slice *wanted = &layer->timeline->slices[slice];
    layer->spec.file = (char *)wanted->file;
    if (kz_layer_read(&layer->reader, wanted->band ? wanted : NULL, layer->values, notes, error))
        return true;
    kz_error_prefix(error, "%s", layer->spec.source);
    return false;
}

void kz_dated_layer_close(kz_dated_layer *layer) {
    kz_layer_reader_close(&layer->reader);
    kz_timeline_free(layer->timeline);
    free(layer->values);
}
