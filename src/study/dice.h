/* Random numbers for a study's own choices, apart from those of any run. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    KZ_DICE_PROPOSALS,
    KZ_DICE_POSTERIOR,
    KZ_DICE_DESIGN,
    KZ_DICE_BOOTSTRAP
} kz_dice_use;

typedef struct {
    uint64_t seed;
    kz_dice_use use;
    uint64_t thrown;
} kz_dice;

/* Between 0 and 1, and never either. */
double kz_dice_uniform(kz_dice *dice);
double kz_dice_normal(kz_dice *dice);

/* An index, by rising cumulative weights that end in their total. */
int kz_dice_pick(kz_dice *dice, const double *cumulative, int count);
