#include "scenario/quantity.h"

#include "base/vectorised.h"

#include <math.h>

double kz_factor_value(const kz_factor *factor, double value) {
    value *= factor->number;
    if (factor->rescaling == KZ_AS_GIVEN || value < 0)
        return value;
    if (factor->rescaling == KZ_AS_SURVIVAL)
        return pow(value, factor->periods);
    return value > 1 ? value : -expm1(factor->periods * log1p(-value));
}

void kz_product_multiply(kz_product *product, kz_factor factor) {
    if (factor.layer == KZ_NO_LAYER) {
        product->number *= kz_factor_value(&factor, 1);
        return;
    }
    if (factor.rescaling == KZ_AS_GIVEN) {
        product->number *= factor.number;
        factor.number = 1;
    }
    product->terms[product->term_count++] = factor;
}

/* A power is slow, and in a coarse layer most cells repeat their neighbour. */
static void rescale(const kz_factor *term, const float *layer, size_t count, double *values) {
    double factor = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || layer[i] != layer[i - 1])
            factor = kz_factor_value(term, layer[i]);
        values[i] *= factor;
    }
}

KZ_VECTORISED
static void multiply(const float *layer, size_t count, double *restrict values) {
    for (size_t i = 0; i < count; i++)
        values[i] *= layer[i];
}

void kz_multiply_by_term(const kz_factor *term, const float *layer, size_t count, double *values) {
    if (term->rescaling == KZ_AS_GIVEN)
        multiply(layer, count, values);
    else
        rescale(term, layer, count, values);
}

void kz_product_in_month(kz_product *product, const kz_quantity *quantity, int month) {
    product->number = 1;
    product->term_count = 0;
    for (int i = 0; i < quantity->factor_count; i++)
        if (!(quantity->factors[i].idle_months >> (month - 1) & 1))
            kz_product_multiply(product, quantity->factors[i]);
}

kz_product kz_quantity_in_month(const kz_quantity *quantity, int month) {
    kz_product product;
    kz_product_in_month(&product, quantity, month);
    return product;
}

int kz_months_to_compare(const kz_quantity *quantity) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].idle_months)
            return 12;
    return 1;
}

bool kz_steps_span_months(const kz_scenario *scenario) {
    kz_duration length = scenario->calendar.step_length;
    return (length.months > 1 || length.days > 31) && !scenario->begun_by_0_1;
}

unsigned kz_months_within(kz_period days) {
    kz_civil first = kz_civil_of(days.first);
    kz_civil last = days.last == days.first ? first : kz_civil_of(days.last);
    int count = (last.year - first.year) * 12 + last.month - first.month + 1;
    unsigned months = (count < 12 ? (1U << count) - 1 : KZ_ALL_MONTHS) << (first.month - 1);
    return (months | months >> 12) & KZ_ALL_MONTHS;
}

bool kz_is_written_zero(const kz_quantity *quantity, const kz_scenario *scenario) {
    unsigned zero_months = 0;
    bool has_season = false;
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        bool zero = factor->number == 0 ||
                    (factor->layer != KZ_NO_LAYER && scenario->layers[factor->layer].times == 0);
        if (zero && !factor->idle_months)
            return true;
        zero_months |= zero ? KZ_ALL_MONTHS & ~factor->idle_months : 0;
        has_season |= !zero && factor->idle_months && !factor->is_period;
    }
    return zero_months == KZ_ALL_MONTHS && !has_season;
}

uint32_t kz_breeding_stages(const kz_scenario *scenario, const kz_population *population) {
    uint32_t stages = 0;
    for (int i = 0; i < population->stage_count; i++)
        stages |= (uint32_t)!kz_is_written_zero(&population->stages[i].fecundity, scenario) << i;
    return stages;
}

int kz_first_layer(const kz_quantity *quantity) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].layer != KZ_NO_LAYER)
            return quantity->factors[i].layer;
    return KZ_NO_LAYER;
}
