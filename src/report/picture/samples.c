#include "report/picture/samples.h"

#include "report/picture/palette.h"

#include <stdlib.h>

size_t kz_samples_count(const kz_samples *samples) {
    return (size_t)samples->down.samples * (size_t)samples->across.samples;
}

bool kz_samples_resize(kz_samples *samples, kz_span down, kz_span across, kz_error *error) {
    samples->down = down;
    samples->across = across;
    size_t count = kz_samples_count(samples);
    if (count <= samples->capacity)
        return true;
    free(samples->values);
    samples->values = kz_allocate(count, sizeof *samples->values, error);
    samples->capacity = samples->values ? count : 0;
    return samples->values != NULL;
}

void kz_samples_free(kz_samples *samples) {
    free(samples->values);
    *samples = (kz_samples){0};
}

kz_downsample kz_samples_pass(const kz_samples *samples, const kz_result_map *map, kz_plane plane,
                              int pitch) {
    return (kz_downsample){.plane = plane,
                           .pitch = pitch,
                           .down = samples->down,
                           .across = samples->across,
                           .earliest = kz_ramp_for(map->name) == KZ_RAMP_ARRIVAL ||
                                       kz_ramp_for(map->name) == KZ_RAMP_YEARS,
                           .samples = samples->values};
}
