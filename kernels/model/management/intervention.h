/* What surveys and treatments share: their chances, their random numbers and the remaining budget.
 */
#pragma once

#include "kernels/model/management/partial_sums.h"
#include "kernels/model/population/population_state.h"

/* Each action has a stream for every stage, and one more for the cell itself. */
typedef enum {
    KZ_ACTION_DETECT,
    KZ_ACTION_KILL,
    KZ_ACTION_REMOVE,
    KZ_ACTION_PROTECT,
    KZ_ACTION_TIE,
    KZ_ACTION_FREE,
    KZ_ACTIONS
} kz_action;

static_assert(KZ_ACTIONS * (KZ_STAGE_SLOTS + 1) <= KZ_MAX_ENTRIES,
              "each action has its own streams");

KZ_RULE uint32_t kz_purpose_of_action(kz_action action, int stage) {
    return kz_purpose(KZ_DRAW_MANAGE, (int)action * (KZ_STAGE_SLOTS + 1) + stage);
}

/* `both` may be either of the others. */
KZ_RULE void kz_both_chances(const kz_chances *one, const kz_chances *other, kz_chances *both) {
    KZ_EACH_LANE (lane) {
        float no = fmaf(one->yes[lane], other->no[lane], one->no[lane]);
        both->yes[lane] = one->yes[lane] * other->yes[lane];
        both->no[lane] = no;
    }
}

KZ_RULE uint64_t kz_sum_of_lanes(const uint32_t values[KZ_LANES]) {
    uint64_t sum = 0;
    KZ_EACH_LANE (lane)
        sum += values[lane];
    return sum;
}

typedef struct {
    double budget;  /* of the current step or year; infinite if there is none */
    double quantum; /* of the budget's last bit, or 0: sums of its multiples are exact */
    double *spent;  /* of that budget */
    double *cost;   /* of the step */
    double worth;   /* of a unit of money in it, once discounted */
} kz_remaining_budget;

KZ_RULE double kz_money_left(const kz_remaining_budget *remaining) {
    return remaining->budget - *remaining->spent;
}

/* Whole quanta keep the costs within the budget. A sum too small to be rounded to them keeps its
 * value as a cost, and is rounded up as spending. */
KZ_RULE void kz_spend(const kz_remaining_budget *remaining, double money) {
    double spending = money;
    if (remaining->quantum > 0.0) {
        double quanta = money / remaining->quantum;
        spending = (quanta < 0x1p36 ? ceil(quanta) : floor(quanta)) * remaining->quantum;
        spending = fmin(spending, kz_money_left(remaining));
    }
    *remaining->spent += spending;
    *remaining->cost += fmin(money, spending) * remaining->worth;
}
