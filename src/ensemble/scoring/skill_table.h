/* The scores of a map of chances and of its two rivals, as `run` and `compare` give them. */
#pragma once

#include "ensemble/scoring/dated_rivals.h"
#include "result/reliability.h"

/* The model, and then the rivals. */
enum { KZ_SCORED_FORECASTS = 1 + KZ_RIVALS, KZ_SKILL_SCORES = 14 };

/* A forecast for one date, and what was seen then. */
typedef struct {
    const kz_grid *grid;
    const uint8_t *marks; /* as in world/observed.h */
    const double *chances;
    int replicates;   /* of which the chances are shares; or 0 */
    double low, high; /* the 90% interval of the scored cells that are found; or NaN */

    const kz_dated_rivals *rivals; /* NULL if there are none, for the reason `no_rivals` */
    const char *no_rivals;
    kz_date end; /* the day after the date */
} kz_scored_map;

typedef struct {
    double scores[KZ_SCORED_FORECASTS][KZ_SKILL_SCORES];
    kz_reliability reliability[KZ_SCORED_FORECASTS];
    double cells, new_cells;
    char rivals[KZ_RIVALS_ACCOUNT];
} kz_skill_row;

bool kz_score_map(const kz_scored_map *map, kz_skill_row *row, kz_error *error);

/* A row for each place on the axis `observation`, which the arrays have. Reliability is summed over
 * the rows that are true in `judged`, or over all if that is NULL. */
bool kz_add_skill(kz_arrays *arrays, const kz_skill_row *rows, int count, const bool *judged,
                  kz_error *error);
