/* What surveys and treatments share: their chances, their random numbers and the purse. */
#pragma once

#include "kernels/model/community.h"
#include "kernels/model/gathering.h"

/* Each act has a stream for every stage, and one more for the cell itself. */
typedef enum { KZ_ACT_DETECT, KZ_ACT_KILL, KZ_ACT_REMOVE, KZ_ACT_PROTECT, KZ_ACT_TIE } kz_act;

KZ_RULE uint32_t kz_purpose_of_act(kz_act act, int stage) {
    return kz_purpose(KZ_DRAW_MANAGE, (int)act * (KZ_STAGE_SLOTS + 1) + stage);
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
    double budget; /* of the current step or year; infinite if there is none */
    double grain;  /* of the budget's last bit, or 0: sums of its multiples are exact */
    double *spent; /* of that budget */
    double *cost;  /* of the step */
} kz_purse;

KZ_RULE double kz_money_left(const kz_purse *purse) {
    return purse->budget - *purse->spent;
}

/* Whole grains keep the costs within the budget. A sum too small to be rounded to them keeps its
 * value as a cost, and is rounded up as spending. */
KZ_RULE void kz_spend(const kz_purse *purse, double money) {
    double spending = money;
    if (purse->grain > 0.0) {
        double grains = money / purse->grain;
        spending = (grains < 0x1p36 ? ceil(grains) : floor(grains)) * purse->grain;
        spending = fmin(spending, kz_money_left(purse));
    }
    *purse->spent += spending;
    *purse->cost += fmin(money, spending);
}
