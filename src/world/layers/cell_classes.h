/* Sorts the inside cells into classes whose layers are alike over a year, so that costly work is
 * done once for each. Layers are rounded only as far as the number of classes demands. One with
 * dates counts by its mean: over each quarter if it is coarse, and else over the year. */
#pragma once

#include "world/layers/step_product.h"

/* Zero but for `world` at first. */
typedef struct {
    const kz_world *world;
    size_t count;
    size_t *typical; /* of each class, the cell that is nearest to its middle */

    struct kz_cell_trait *traits;
    int trait_count, roundings;
    uint64_t *coarse_keys;
    struct kz_class_slot *slots;
    int slot_bits;
} kz_cell_classes;

/* Notes the layers of a product, at the share `when` of the year. Those of a survival are rounded
 * less near 1. */
bool kz_classes_note(kz_cell_classes *classes, const kz_step_product *step,
                     const float *const *maps, double when, bool is_survival, kz_error *error);

/* Once all are noted. */
bool kz_classes_sort(kz_cell_classes *classes, size_t most, kz_error *error);

enum { KZ_CLASS_RUN = 256 };

/* For a run of up to so many cells: the value of each one's class, or 0 if it is outside. */
void kz_classes_look_up(const kz_cell_classes *classes, const double *of_class, size_t first,
                        size_t count, double *values);

void kz_classes_free(kz_cell_classes *classes);
