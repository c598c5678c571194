#include "support/downsample_cases.h"

#include "support/testing.h"

#include <stdlib.h>

static int below(unsigned *seed, int limit) {
    return rand_r(seed) % limit;
}

static kz_span random_span(unsigned *seed, int size) {
    kz_span span = {.first = below(seed, 2) ? below(seed, size) : 0};
    span.cells = size - span.first - (below(seed, 2) ? below(seed, size - span.first) : 0);
    span.samples = (1 + below(seed, span.cells)) / (1 + 7 * below(seed, 2));
    span.samples += span.samples == 0;
    return span;
}

/* Mostly outside or empty, so that samples differ. */
static float random_value(unsigned *seed, kz_type type) {
    static const int largest[] = {254, 65534, 1 << 24, 32767, 1 << 24, 1 << 20};
    int kind = below(seed, 16);
    if (kind < 10)
        return NAN;
    if (kind < 14)
        return type >= KZ_INT16 ? -1 : 0;
    int whole = kind == 14 ? below(seed, largest[type]) : largest[type] * below(seed, 2);
    return (float)whole / (type == KZ_FLOAT32 ? 8.0f : 1.0f);
}

static void store(kz_plane plane, size_t cell, float value) {
    if (plane.type == KZ_FLOAT32)
        ((float *)plane.cells)[cell] = value;
    else if (plane.type == KZ_INT16)
        ((int16_t *)plane.cells)[cell] = (int16_t)(isnan(value) ? INT16_MIN : value);
    else if (plane.type == KZ_INT32)
        ((int32_t *)plane.cells)[cell] = isnan(value) ? INT32_MIN : (int32_t)value;
    else
        kz_set_count(plane, cell, isnan(value) ? kz_outside(plane.type) : (uint32_t)value);
}

downsample_case downsample_case_make(unsigned number) {
    static const int shapes[][2] = {{1, 1}, {2, 5}, {97, 131}, {5, 9001}, {1201, 3}};
    unsigned seed = number;
    const int *shape = shapes[number / 12 % 5];
    kz_downsample pass = {.plane.type = (kz_type)(number % 6), .earliest = number / 6 % 2};
    pass.pitch = shape[1] + below(&seed, 70);
    pass.down = random_span(&seed, shape[0]);
    pass.across = random_span(&seed, shape[1]);
    size_t cells = (size_t)shape[0] * (size_t)pass.pitch;
    downsample_case sample = {
        pass, calloc(cells, sizeof(float)), cells * kz_type_size(pass.plane.type),
        (size_t)pass.down.samples * (size_t)pass.across.samples * sizeof(float)};
    sample.pass.plane.cells = malloc(sample.cell_bytes);
    sample.pass.samples = malloc(sample.sample_bytes);
    assert_true(sample.values && sample.pass.plane.cells && sample.pass.samples);
    for (size_t cell = 0; cell < cells; cell++) {
        sample.values[cell] = random_value(&seed, pass.plane.type);
        store(sample.pass.plane, cell, sample.values[cell]);
    }
    return sample;
}

void downsample_case_free(downsample_case *sample) {
    free(sample->values);
    free(sample->pass.plane.cells);
    free(sample->pass.samples);
}
