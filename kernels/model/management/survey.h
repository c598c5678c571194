/* Surveys: the only way in which a policy learns anything of the population. */
#pragma once

#include "kernels/model/management/intervention.h"

enum { KZ_RESPONSE_SLOTS = 8 };

typedef struct {
    kz_field where, detect;
    uint32_t stages; /* a bit for each */
    double price;    /* of the whole effort */
    double *funded;  /* the share of that effort which the remaining budget allows */
    kz_plane found;  /* optional; added to */
    /* For each treatment that responds: the most found in a cell since it last went there. */
    kz_plane backlogs[KZ_RESPONSE_SLOTS];
    int backlog_count;
    uint8_t *detection_tiles; /* where anything was ever found */
} kz_survey_pass;

KZ_RULE void kz_fund_survey(const kz_survey_pass *survey_pass,
                            const kz_remaining_budget *remaining) {
    double left = kz_money_left(remaining);
    *survey_pass->funded = survey_pass->price > left ? left / survey_pass->price : 1.0;
    kz_spend(remaining, survey_pass->price);
}

KZ_RULE void kz_note_finds(const kz_survey_pass *survey_pass, size_t cell,
                           const uint32_t finds[KZ_LANES]) {
    uint32_t noted[KZ_LANES];
    uint32_t outside[KZ_LANES];
    for (int index = 0; index < survey_pass->backlog_count; index++) {
        kz_plane backlog = survey_pass->backlogs[index];
        kz_load_living(backlog, cell, noted, outside);
        KZ_EACH_LANE (lane) {
            uint32_t count = kz_least(finds[lane], kz_outside(backlog.type) - 1);
            noted[lane] = count > noted[lane] ? count : noted[lane];
        }
        kz_store_living(backlog, cell, noted, outside);
    }
    if (!survey_pass->found.cells)
        return;
    kz_load_living(survey_pass->found, cell, noted, outside);
    KZ_EACH_LANE (lane)
        noted[lane] += kz_least(finds[lane], kz_outside(survey_pass->found.type) - 1 - noted[lane]);
    kz_store_living(survey_pass->found, cell, noted, outside);
}

/* Sums the number found. */
KZ_RULE void kz_survey_lanes(const kz_population_state *population,
                             const kz_survey_pass *survey_pass, int row, int col,
                             kz_partial_sums *partial) {
    size_t cell = kz_cell(&population->shape, row, col);
    kz_chances chances;
    kz_chances factor;
    kz_load_chances(survey_pass->where, cell, &chances);
    kz_load_chances(survey_pass->detect, cell, &factor);
    kz_both_chances(&chances, &factor, &chances);
    if (*survey_pass->funded < 1.0) {
        kz_load_chances(kz_field_of(*survey_pass->funded, NULL), cell, &factor);
        kz_both_chances(&chances, &factor, &chances);
    }
    uint32_t finds[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        if (!(survey_pass->stages >> stage & 1))
            continue;
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        if (!kz_any(counts))
            continue;
        kz_binomials(&population->random, cell, kz_purpose_of_action(KZ_ACTION_DETECT, stage),
                     counts, &chances, counts);
        partial->sums[0] += kz_sum_of_lanes(counts);
        KZ_EACH_LANE (lane)
            finds[lane] += kz_least(counts[lane], ~finds[lane]);
    }
    if (!kz_any(finds))
        return;
    kz_note_finds(survey_pass, cell, finds);
    if (survey_pass->detection_tiles)
        kz_flag_tile_of(survey_pass->detection_tiles, &population->shape, row, col);
}
