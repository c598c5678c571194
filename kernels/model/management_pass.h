/* The passes of surveys, treatments, zones and impacts. They differ from those of cell_pass.h in
 * what they add up. A new one is a rule, a kind and a case here. */
#pragma once

#include "kernels/model/aim.h"
#include "kernels/model/appraise.h"
#include "kernels/model/survey.h"
#include "kernels/model/treat.h"

typedef enum {
    KZ_MANAGE_SEARCH,
    KZ_MANAGE_WIDEN, /* over the tiles, folded into rows */
    KZ_MANAGE_SCAN,
    KZ_MANAGE_AIM,
    KZ_MANAGE_SIFT,
    KZ_MANAGE_TREAT,
    KZ_MANAGE_SHIELD,
    KZ_MANAGE_ZONES,
    KZ_MANAGE_VALUE,
    /* Bookkeeping, done once, so that no sum has to travel to the host and back. */
    KZ_MANAGE_FUND_SEARCH,
    KZ_MANAGE_CLOSE_ROUND,
    KZ_MANAGE_PAY,
    KZ_MANAGE_CLOSE_VALUATION,
    KZ_MANAGE_KINDS,
} kz_management_kind;

typedef struct {
    kz_cover cover;
    kz_aim aim;
    kz_queue queue;
    kz_dose dose;
} kz_campaign;

typedef struct kz_management_pass {
    kz_management_kind kind;
    kz_shape extent;
    const uint8_t *only; /* optional: skips the tiles that are not flagged */
    kz_totals totals;
    kz_purse purse;
    kz_community community;
    union {
        kz_search search;
        kz_widening widening;
        kz_campaign campaign;
        kz_shield shield;
        kz_zoning zoning;
        kz_valuation valuation;
    } with;
} kz_management_pass;

KZ_SHARED bool kz_is_bookkeeping(kz_management_kind kind) {
    return kind >= KZ_MANAGE_FUND_SEARCH;
}

KZ_RULE void kz_keep_books(const kz_management_pass *pass) {
    const kz_campaign *campaign = &pass->with.campaign;
    if (pass->kind == KZ_MANAGE_FUND_SEARCH)
        kz_fund_search(&pass->with.search, &pass->purse);
    else if (pass->kind == KZ_MANAGE_CLOSE_ROUND)
        kz_close_round(&campaign->queue, &pass->purse);
    else if (pass->kind == KZ_MANAGE_PAY)
        kz_pay_for_treatment(&campaign->dose, campaign->queue.ration, &pass->purse);
    else
        kz_close_valuation(&pass->with.valuation);
}

/* `kind` repeats what `pass` says, so that a caller can make it a constant. */
KZ_RULE void kz_manage_lanes(const kz_management_pass *pass, kz_management_kind kind, int row,
                             int col, kz_gathering *gathering) {
    const kz_community *community = &pass->community;
    const kz_campaign *campaign = &pass->with.campaign;
    const kz_shape *shape = &community->shape;
    size_t cell = kz_cell(&pass->extent, row, col);
    switch (kind) {
    case KZ_MANAGE_SEARCH:
        kz_search_lanes(community, &pass->with.search, row, col, gathering);
        break;
    case KZ_MANAGE_WIDEN:
        for (int tile = (int)cell; tile < (int)cell + KZ_LANES && tile < kz_tile_count(shape);
             tile++)
            kz_widen_tile(shape, &pass->with.widening, tile);
        break;
    case KZ_MANAGE_SCAN:
        kz_scan_column(shape, &campaign->aim, row, col, gathering);
        break;
    case KZ_MANAGE_AIM:
        kz_aim_lanes(community, &campaign->cover, &campaign->aim, &campaign->queue, row, col,
                     &pass->totals, gathering);
        break;
    case KZ_MANAGE_SIFT:
        kz_sift_lanes(shape, &campaign->cover, &campaign->queue, row, col, &pass->totals,
                      gathering);
        break;
    case KZ_MANAGE_TREAT:
        kz_treat_lanes(community, &campaign->cover, &campaign->queue, &campaign->dose,
                       campaign->aim.backlog, row, col, gathering);
        break;
    case KZ_MANAGE_SHIELD:
        kz_shield_lanes(community, &pass->with.shield, cell);
        break;
    case KZ_MANAGE_ZONES:
        kz_count_by_zone(&pass->with.zoning, cell, &pass->totals, gathering);
        break;
    case KZ_MANAGE_VALUE:
        kz_value_lanes(community, &pass->with.valuation, cell, gathering);
        break;
    default:
        break;
    }
}
