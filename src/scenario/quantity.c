#include "scenario/quantity.h"

#include <math.h>

double kz_factor_value(const kz_factor *factor, double value) {
    value *= factor->number;
    if (factor->rescaling == KZ_AS_GIVEN || value < 0)
        return value;
    if (factor->rescaling == KZ_AS_SURVIVAL)
        return pow(value, factor->periods);
    return value > 1 ? value : -expm1(factor->periods * log1p(-value));
}

kz_product kz_quantity_in_month(const kz_quantity *quantity, int month) {
    kz_product product = {.number = 1};
    for (int i = 0; i < quantity->factor_count; i++) {
        kz_factor factor = quantity->factors[i];
        if (factor.idle_months >> (month - 1) & 1)
            continue;
        if (factor.layer == KZ_NO_LAYER) {
            product.number *= kz_factor_value(&factor, 1);
            continue;
        }
        if (factor.rescaling == KZ_AS_GIVEN) {
            product.number *= factor.number;
            factor.number = 1;
        }
        product.terms[product.term_count++] = factor;
    }
    return product;
}

kz_product kz_quantity_at(const kz_quantity *quantity, const kz_calendar *calendar, int step) {
    if (!calendar->given)
        return kz_quantity_in_month(quantity, 1);
    kz_date day = kz_first_day(calendar, step > 0 ? step : 1);
    return kz_quantity_in_month(quantity, kz_civil_of(day).month);
}

int kz_first_layer(const kz_quantity *quantity) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].layer != KZ_NO_LAYER)
            return quantity->factors[i].layer;
    return KZ_NO_LAYER;
}
