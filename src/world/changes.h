/* Whether a quantity differs from step to step. */
#pragma once

#include "world/world.h"

/* Without a world, dated layers do not count. */
static inline bool kz_changes_with_time(const kz_quantity *quantity, const kz_world *world) {
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        if (factor->idle_months || (world && factor->layer != KZ_NO_LAYER &&
                                    kz_layer_changes(&world->layers[factor->layer])))
            return true;
    }
    return quantity->modifiers;
}
