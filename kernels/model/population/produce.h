/* The propagules that a cell is expected to send. */
#pragma once

#include "kernels/model/core/lanes.h"
#include "kernels/model/core/tiles.h"

/* Either one stage's counts and rates, or a map that a pass has filled from several stages. */
typedef struct {
    const float *output;
    kz_plane counts;
    kz_field fecundity;
    float allee;
    const float *scales; /* optional: multiplies each output */
} kz_parents;

KZ_RULE float kz_allee_factor(float count, float allee) {
    return count / (count + allee);
}

KZ_RULE void kz_load_unscaled(const kz_parents *parents, size_t cell, float output[KZ_LANES]) {
    if (parents->output) {
        kz_load_floats(parents->output, cell, output);
        return;
    }
    uint32_t counts[KZ_LANES];
    uint32_t outside[KZ_LANES];
    kz_load_living(parents->counts, cell, counts, outside);
    kz_load_field(parents->fecundity, cell, output);
    KZ_EACH_LANE (lane)
        output[lane] *= kz_float_of_count(counts[lane], parents->counts.type);
    if (parents->allee > 0.0F)
        KZ_EACH_LANE (lane)
            output[lane] *= kz_allee_factor((float)counts[lane], parents->allee);
}

KZ_RULE void kz_load_output(const kz_parents *parents, size_t cell, float output[KZ_LANES]) {
    kz_load_unscaled(parents, cell, output);
    if (!parents->scales)
        return;
    float scales[KZ_LANES];
    kz_load_floats(parents->scales, cell, scales);
    KZ_EACH_LANE (lane)
        output[lane] *= scales[lane];
}

KZ_RULE float kz_unscaled_output_of(const kz_parents *parents, size_t cell) {
    if (parents->output)
        return parents->output[cell];
    uint32_t count = kz_count_at(parents->counts, cell);
    if (count == kz_outside(parents->counts.type))
        return 0.0F;
    float output = kz_field_at(parents->fecundity, cell) * (float)count;
    return parents->allee > 0.0F ? output * kz_allee_factor((float)count, parents->allee) : output;
}

/* As kz_load_output, for one cell. */
KZ_RULE float kz_output_of(const kz_parents *parents, size_t cell) {
    float output = kz_unscaled_output_of(parents, cell);
    return parents->scales ? output * parents->scales[cell] : output;
}

/* The same for one position, which may be off the map. */
KZ_RULE float kz_output_at(const kz_parents *parents, const kz_shape *shape, int row, int col) {
    if (!kz_find_on_map(shape, &row, &col))
        return 0.0F;
    return kz_output_of(parents, kz_cell(shape, row, col));
}

/* The same for lanes that may be off the map, in whole or in part. */
KZ_RULE void kz_load_output_near(const kz_parents *parents, const kz_shape *shape, int row, int col,
                                 float output[KZ_LANES]) {
    int end = shape->wrap ? shape->cols : shape->pitch;
    if (row >= 0 && row < shape->rows && col >= 0 && col + KZ_LANES <= end) {
        kz_load_output(parents, kz_cell(shape, row, col), output);
    } else if (shape->wrap) {
        KZ_EACH_LANE (lane)
            output[lane] = kz_output_at(parents, shape, row, col + lane);
    } else {
        KZ_EACH_LANE (lane)
            output[lane] = 0.0F;
    }
}
