/* Surveys: the only way in which a policy learns anything of the population. */
#pragma once

#include "kernels/model/management/clear_surveys.h"
#include "kernels/model/management/traps.h"

enum { KZ_RESPONSE_SLOTS = 8 };

typedef struct {
    kz_field where, detect;
    uint32_t stages;       /* a bit for each */
    double price;          /* of the whole effort, or of each of `units` */
    const uint64_t *units; /* optional */
    double *funded;        /* the share of that effort which the remaining budget allows */
    kz_plane found;        /* optional; added to */
    /* For each treatment that responds: the most found in a cell since it last went there. */
    kz_plane backlogs[KZ_RESPONSE_SLOTS];
    int backlog_count;
    uint8_t *detection_tiles; /* where anything was ever found */

    /* All of these are optional, and a plain survey has none. */
    kz_traps traps;
    kz_plane zone;          /* not 0 in the cells of a delimiting survey */
    const uint64_t *area;   /* of those */
    kz_survey_tally *tally; /* of its population */
    int entry;              /* among the surveys */
    bool wants_hazard;
    bool finds_matter;  /* to later surveys, whose hazard is then not that of finding nothing */
    bool finds_nothing; /* whatever it draws */
} kz_survey_pass;

KZ_RULE void kz_fund_survey(const kz_survey_pass *survey_pass,
                            const kz_remaining_budget *remaining) {
    double left = kz_money_left(remaining);
    double price = survey_pass->price * (survey_pass->units ? (double)*survey_pass->units : 1.0);
    *survey_pass->funded = price > left ? left / price : 1.0;
    kz_spend(remaining, price);
    kz_survey_tally *tally = survey_pass->tally;
    if (!tally)
        return;
    bool looks = *survey_pass->funded > 0.0 && (!survey_pass->area || *survey_pass->area > 0);
    tally->looked |= looks;
    tally->entries[survey_pass->entry / 8] |= (uint8_t)(looks << survey_pass->entry % 8);
    tally->adds_hazard = survey_pass->wants_hazard && !(survey_pass->finds_matter && tally->found);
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

KZ_RULE void kz_load_search_chances(const kz_survey_pass *survey_pass, size_t cell,
                                    kz_chances *chances) {
    kz_chances factor;
    kz_load_chances(survey_pass->where, cell, chances);
    kz_load_chances(survey_pass->detect, cell, &factor);
    kz_both_chances(chances, &factor, chances);
    if (*survey_pass->funded < 1.0) {
        kz_load_chances(kz_field_of(*survey_pass->funded, NULL), cell, &factor);
        kz_both_chances(chances, &factor, chances);
    }
}

enum { KZ_SUM_FOUND, KZ_SUM_HAZARD };

KZ_RULE void kz_survey_lanes(const kz_population_state *population,
                             const kz_survey_pass *survey_pass, bool is_plain, int row, int col,
                             kz_partial_sums *partial) {
    size_t cell = kz_cell(&population->shape, row, col);
    uint32_t zone[KZ_LANES];
    bool has_zone = !is_plain && survey_pass->zone.cells;
    if (has_zone) {
        kz_load_counts(survey_pass->zone, cell, zone);
        if (!kz_any(zone))
            return;
    }
    kz_chances chances;
    bool has_chances = is_plain || !survey_pass->traps.sites;
    if (has_chances)
        kz_load_search_chances(survey_pass, cell, &chances);
    uint32_t finds[KZ_LANES] = {0};
    for (int stage = 0; stage < population->stage_count; stage++) {
        uint32_t counts[KZ_LANES];
        uint32_t outside[KZ_LANES];
        if (!(survey_pass->stages >> stage & 1))
            continue;
        kz_load_living(population->stages[stage].counts, cell, counts, outside);
        if (has_zone)
            KZ_EACH_LANE (lane)
                counts[lane] = zone[lane] ? counts[lane] : 0;
        if (!kz_any(counts))
            continue;
        if (!has_chances) {
            kz_load_trap_chances(
                &population->shape, &survey_pass->traps, survey_pass->where, survey_pass->detect,
                kz_chance_of(kz_field_of(*survey_pass->funded, NULL), 1.0F), row, col, &chances);
            has_chances = true;
        }
        if (!is_plain && survey_pass->traps.sites) {
            KZ_EACH_LANE (lane)
                counts[lane] = chances.yes[lane] > 0.0F ? counts[lane] : 0;
            if (!kz_any(counts))
                continue;
        }
        if (!is_plain && survey_pass->tally && survey_pass->tally->adds_hazard)
            partial->sums[KZ_SUM_HAZARD] += kz_hazard_of_lanes(counts, &chances);
        kz_binomials(&population->random, cell, kz_purpose_of_action(KZ_ACTION_DETECT, stage),
                     counts, &chances, counts);
        if (!is_plain && survey_pass->finds_nothing)
            continue;
        partial->sums[KZ_SUM_FOUND] += kz_sum_of_lanes(counts);
        KZ_EACH_LANE (lane)
            finds[lane] += kz_least(counts[lane], ~finds[lane]);
    }
    if (!kz_any(finds))
        return;
    kz_note_finds(survey_pass, cell, finds);
    if (survey_pass->detection_tiles)
        kz_flag_tile_of(survey_pass->detection_tiles, &population->shape, row, col);
    if (!is_plain && survey_pass->tally)
        kz_set_flag(&survey_pass->tally->found);
}
