/* Stages that nobody can reach, and dispersal that nobody can take. */
#pragma once

#include "scenario/varied.h"

/* Refuses them as kz_refuse_doubtful does. A key that is given or varied counts, also if it is 0.
 */
bool kz_check_life_cycle(const kz_scenario *scenario, const kz_varied *varied,
                         const kz_notes *notes, kz_error *error);

/* A bit for each stage that uses capacity, or 0 if one of those breeds. Only then can births miss
 * the crowd that should lower them. */
uint32_t kz_crowding_nonbreeders(const kz_scenario *scenario, const kz_population *population);

#define KZ_UNCROWDED_BIRTHS                                                                        \
    "so this competition, which lowers births, would set no limit. Let the stage that breeds use " \
    "capacity, or choose competition = \"sites\" or \"ceiling\""
