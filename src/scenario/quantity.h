/* What a quantity comes to in one step. */
#pragma once

#include "scenario/scenario.h"

/* `number` times kz_factor_value of each term, in each cell. */
typedef struct {
    double number;
    kz_factor terms[KZ_MAX_FACTORS]; /* each has a layer */
    int term_count;
} kz_product;

enum { KZ_ALL_MONTHS = 0xFFF };

void kz_product_multiply(kz_product *product, kz_factor factor);

/* Multiplies a run of cells by one term of a product. NaN where its layer has no data. */
void kz_multiply_by_term(const kz_factor *term, const float *layer, size_t count, double *values);

/* Whether a step counts each month that it spans, or else has the season of its first day. */
bool kz_steps_span_months(const kz_scenario *scenario);

/* A bit for each month that has one of the days; January is bit 0. */
unsigned kz_months_within(kz_period days);

/* January is 1. */
kz_product kz_quantity_in_month(const kz_quantity *quantity, int month);

/* The same in place, which spares copying the room for terms. */
void kz_product_in_month(kz_product *product, const kz_quantity *quantity, int month);

/* 12, or 1 if January stands for all. */
int kz_months_to_compare(const kz_quantity *quantity);

/* The factor, per step, where its layer holds `value`. A value that is no chance where one is
 * needed gives a result that is none either, so that a check of the product finds it. */
double kz_factor_value(const kz_factor *factor, double value);

/* Whether a 0 in the scenario switches it off, rather than seasons that never meet. */
bool kz_is_written_zero(const kz_quantity *quantity, const kz_scenario *scenario);

/* A bit for each stage whose fecundity is not written as 0. */
uint32_t kz_breeding_stages(const kz_scenario *scenario, const kz_population *population);

/* The first layer among its factors, or KZ_NO_LAYER. */
int kz_first_layer(const kz_quantity *quantity);

/* Whether its map holds whole numbers. A random capacity is rounded only once it is drawn. */
static inline bool kz_is_whole(const kz_quantity *quantity) {
    return quantity->is_capacity && !quantity->modifiers;
}

static inline bool kz_has_layer(const kz_quantity *quantity) {
    return kz_first_layer(quantity) != KZ_NO_LAYER;
}
