/* A list of kernels whose shares or winds change, as a mixture of lists in which they are fixed.
 *
 * The entries whose share is a number form one *group*. Each other entry is a group by itself, and
 * so is one that a treatment scales.
 * A *portion* of a step's travellers are those of one group under one wind. */
#pragma once

#include "world/world.h"

enum { KZ_MOST_WINDS_IN_STEP = 64 };

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_population *population;
    const kz_kernels *list; /* its dispersal, or a stage's movement */
} kz_travellers;

typedef struct {
    const kz_kernel *entries[KZ_MAX_KERNELS];
    int count;
} kz_entry_group;

/* Of each entry of a group. */
typedef struct {
    double toward[KZ_MAX_KERNELS], concentration[KZ_MAX_KERNELS];
} kz_wind;

typedef struct {
    kz_wind winds[KZ_MOST_WINDS_IN_STEP];
    double weights[KZ_MOST_WINDS_IN_STEP]; /* they sum to 1 */
    int count;
} kz_winds;

typedef struct {
    kz_entry_group groups[KZ_MAX_KERNELS]; /* one that takes the rest is the last */
    int wind_counts[KZ_MAX_KERNELS];       /* of each over the run, up to KZ_MOST_WINDS_IN_STEP */
    int group_count;
    bool in_portions; /* else each step has one, whose shares are numbers */
} kz_mixture;

/* A bit for each entry that treatments scale by itself. */
uint32_t kz_scaled_entries_of(kz_travellers who);

bool kz_kernels_change(kz_travellers who);

/* Refuses a step with too many winds. `notes` are for a doubtful mixture, and may be NULL. */
bool kz_mixture_of(kz_mixture *mixture, kz_travellers who, const kz_notes *notes, kz_error *error);

/* Each has the weight of its days, and in a step that spans months, that of the seasons in which
 * its travellers set out. */
bool kz_winds_of_step(kz_winds *winds, kz_travellers who, const kz_entry_group *group, int step,
                      kz_error *error);

bool kz_is_same_wind(const kz_wind *one, const kz_wind *other);

/* The sum of the shares of its entries. */
double kz_share_of_group(const kz_entry_group *group);

/* Copies its entries with that wind. In portions, their shares then sum to 1. The caller frees the
 * entries. */
bool kz_fix_entries(kz_kernels *fixed, const kz_entry_group *group, const kz_wind *wind,
                    bool in_portions, kz_error *error);
