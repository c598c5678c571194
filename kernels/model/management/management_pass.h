/* The passes of surveys, treatments, zones and impacts. They differ from those of cell_pass.h in
 * what they add up. A new one is a rule, a kind and a case here. */
#pragma once

#include "kernels/model/management/appraise.h"
#include "kernels/model/management/prioritise.h"
#include "kernels/model/management/survey.h"
#include "kernels/model/management/treat.h"

typedef enum {
    KZ_MANAGE_PLAIN_SEARCH,
    KZ_MANAGE_SEARCH,
    KZ_MANAGE_DILATE, /* over the tiles, folded into rows */
    KZ_MANAGE_SCAN,
    KZ_MANAGE_PRIORITISE,
    KZ_MANAGE_SIFT,
    KZ_MANAGE_SIFT_COSTS,
    KZ_MANAGE_SUM_COSTS,
    KZ_MANAGE_MARK_SCALED,
    KZ_MANAGE_TREAT,
    KZ_MANAGE_TREAT_IN_PART,
    KZ_MANAGE_RELEASE,
    KZ_MANAGE_ZONES,
    KZ_MANAGE_VALUE,
    /* Bookkeeping, done once, so that no sum has to travel to the host and back. */
    KZ_MANAGE_FUND_SEARCH,
    KZ_MANAGE_CLOSE_SURVEY_STEP,
    KZ_MANAGE_CLOSE_ROUND,
    KZ_MANAGE_PAY,
    KZ_MANAGE_CLOSE_VALUATION,
} kz_management_kind;

typedef struct {
    kz_cover cover;
    kz_prioritisation prioritisation;
    kz_queue queue;
    kz_treatment_effect effect;
} kz_treatment_pass;

typedef struct kz_management_pass {
    kz_management_kind kind;
    kz_shape extent;
    const uint8_t *only;    /* optional: skips the tiles that are not flagged */
    const uint64_t *needed; /* optional: at 0 its entry has stopped, and it does nothing */
    kz_totals totals;
    kz_remaining_budget remaining;
    kz_population_state population;
    union {
        kz_survey_pass survey_pass;
        kz_survey_step survey_step;
        kz_dilation dilation;
        kz_treatment_pass treatment_pass;
        kz_zoning zoning;
        kz_valuation valuation;
    } with;
} kz_management_pass;

KZ_SHARED bool kz_is_bookkeeping(kz_management_kind kind) {
    return kind >= KZ_MANAGE_FUND_SEARCH;
}

KZ_SHARED bool kz_is_of_chosen_cells(kz_management_kind kind) {
    return kind >= KZ_MANAGE_SUM_COSTS && kind <= KZ_MANAGE_RELEASE;
}

KZ_RULE bool kz_has_stopped(const kz_management_pass *pass) {
    return pass->needed && *pass->needed == 0;
}

KZ_RULE void kz_keep_books(const kz_management_pass *pass) {
    const kz_treatment_pass *treatment_pass = &pass->with.treatment_pass;
    if (kz_has_stopped(pass))
        return;
    if (pass->kind == KZ_MANAGE_FUND_SEARCH)
        kz_fund_survey(&pass->with.survey_pass, &pass->remaining);
    else if (pass->kind == KZ_MANAGE_CLOSE_SURVEY_STEP)
        kz_close_survey_step(&pass->with.survey_step);
    else if (pass->kind == KZ_MANAGE_CLOSE_ROUND)
        kz_close_round(&treatment_pass->queue, &pass->remaining);
    else if (pass->kind == KZ_MANAGE_PAY)
        kz_pay_for_treatment(&treatment_pass->cover, &treatment_pass->effect,
                             treatment_pass->queue.allocation, &pass->remaining);
    else
        kz_close_valuation(&pass->with.valuation);
}

/* `kind` repeats what `pass` says, so that a caller can make it a constant. */
KZ_RULE void kz_manage_lanes(const kz_management_pass *pass, kz_management_kind kind, int row,
                             int col, kz_partial_sums *partial) {
    const kz_population_state *population = &pass->population;
    const kz_treatment_pass *treatment_pass = &pass->with.treatment_pass;
    const kz_shape *shape = &population->shape;
    size_t cell = kz_cell(&pass->extent, row, col);
    uint32_t chosen[KZ_LANES];
    /* The passes before the treatment itself leave its backlog alone. */
    kz_plane backlog = treatment_pass->prioritisation.backlog;
    backlog.cells = kind < KZ_MANAGE_TREAT ? NULL : backlog.cells;
    if (kz_is_of_chosen_cells(kind) &&
        !kz_take_chosen(population, &treatment_pass->cover, &treatment_pass->queue, backlog, row,
                        col, chosen, partial))
        return;
    switch (kind) {
    case KZ_MANAGE_PLAIN_SEARCH:
        kz_survey_lanes(population, &pass->with.survey_pass, true, row, col, partial);
        break;
    case KZ_MANAGE_SEARCH:
        kz_survey_lanes(population, &pass->with.survey_pass, false, row, col, partial);
        break;
    case KZ_MANAGE_DILATE:
        for (int tile = (int)cell; tile < (int)cell + KZ_LANES && tile < kz_tile_count(shape);
             tile++)
            kz_dilate_tile(shape, &pass->with.dilation, tile);
        break;
    case KZ_MANAGE_SCAN:
        kz_scan_column(shape, &treatment_pass->prioritisation, row, col, partial);
        break;
    case KZ_MANAGE_PRIORITISE:
        kz_prioritise_lanes(population, &treatment_pass->cover, &treatment_pass->prioritisation,
                            &treatment_pass->queue, row, col, &pass->totals, partial);
        break;
    case KZ_MANAGE_SIFT:
        kz_radix_round_lanes(shape, &treatment_pass->cover, &treatment_pass->queue, row, col,
                             &pass->totals, partial);
        break;
    case KZ_MANAGE_SIFT_COSTS:
        kz_radix_round_of_costs(shape, &treatment_pass->cover, &treatment_pass->queue, row, col,
                                &pass->totals, partial);
        break;
    case KZ_MANAGE_SUM_COSTS:
        kz_sum_costs(&treatment_pass->cover, cell, chosen, partial);
        break;
    case KZ_MANAGE_MARK_SCALED:
        kz_mark_scaled(treatment_pass->effect.scaled, treatment_pass->effect.scaled_until,
                       &treatment_pass->cover, cell, chosen);
        partial->sums[KZ_SUM_TREATED] = 0;
        break;
    case KZ_MANAGE_TREAT:
        kz_treat(population, &treatment_pass->cover, &treatment_pass->effect, cell, chosen,
                 partial);
        break;
    case KZ_MANAGE_TREAT_IN_PART:
        kz_treat_in_part(population, &treatment_pass->cover, &treatment_pass->effect, cell, chosen,
                         partial);
        break;
    case KZ_MANAGE_RELEASE:
        kz_admit(population, treatment_pass->effect.released_stage, cell, chosen);
        kz_flag_tile_of(population->live, shape, row, col);
        break;
    case KZ_MANAGE_ZONES:
        kz_count_by_zone(&pass->with.zoning, cell, &pass->totals, partial);
        break;
    case KZ_MANAGE_VALUE:
        kz_value_lanes(population, &pass->with.valuation, cell, partial);
        break;
    default:
        break;
    }
}
