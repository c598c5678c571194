/* What a quantity comes to in one step. */
#pragma once

#include "scenario/scenario.h"

/* `number` times kz_factor_value of each term, in each cell. */
typedef struct {
    double number;
    kz_factor terms[KZ_MAX_FACTORS]; /* each has a layer */
    int term_count;
    bool outside_too; /* it keeps its layers' values where nothing lives */
} kz_product;

/* In the season of the update's first day; step 0 reads what update 1 does. */
kz_product kz_quantity_at(const kz_quantity *quantity, const kz_calendar *calendar, int step);

/* January is 1. */
kz_product kz_quantity_in_month(const kz_quantity *quantity, int month);

/* The factor, per step, where its layer holds `value`. A value that is no chance where one is
 * needed gives a result that is none either, so that a check of the product finds it. */
double kz_factor_value(const kz_factor *factor, double value);

/* The first layer among its factors, or KZ_NO_LAYER. */
int kz_first_layer(const kz_quantity *quantity);

static inline bool kz_has_layer(const kz_quantity *quantity) {
    return kz_first_layer(quantity) != KZ_NO_LAYER;
}
