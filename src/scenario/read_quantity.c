/* Flattens numbers, layers, lists and seasonal groups into one product of factors. */
#include "base/text.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ALL_MONTHS = 0xFFF };

typedef struct {
    kz_reader *reader;
    kz_quantity_kind measure;
    kz_quantity *quantity;
    unsigned idle_months;
    bool has_period;
} context;

static bool flatten(context at, const kz_value *value);

static bool add_factor(context at, const kz_value *value, double number, int layer) {
    if (at.quantity->factor_count == KZ_MAX_FACTORS)
        return kz_refuse_value(at.reader->error, value, "a quantity has at most %d factors",
                               KZ_MAX_FACTORS);
    at.quantity->factors[at.quantity->factor_count++] =
        (kz_factor){.number = number, .layer = layer, .idle_months = at.idle_months};
    return true;
}

static bool flatten_season(context at, const kz_value *value, unsigned months) {
    at.idle_months |= ALL_MONTHS & ~months;
    return flatten(at, value);
}

/* A bit for each month in which one of the first steps begins. */
static unsigned months_begun(const kz_calendar *calendar, int steps) {
    unsigned months = 0;
    if (calendar->step_length.months > 0 && steps > 12)
        steps = 12;
    for (int step = 1; step <= steps && months != ALL_MONTHS; step++)
        months |= 1U << (kz_civil_of(kz_first_day(calendar, step)).month - 1);
    return months;
}

/* However long the run is. Steps of days drift through the year. */
static unsigned months_ever_begun(const kz_calendar *calendar) {
    return calendar->step_length.months > 0 ? months_begun(calendar, 12) : ALL_MONTHS;
}

static void warn_of_season(context at, const kz_value *value, const char *cause,
                           const char *remedy) {
    char remark[320];
    snprintf(remark, sizeof remark, "%s; a step reads its season on its first day. %s", cause,
             remedy);
    kz_warn(at.reader, value, remark);
}

static bool check_season(context at, const kz_value *months, unsigned season) {
    const kz_scenario *scenario = at.reader->scenario;
    const char *remedy =
        "Shorten time.step_length, move time.start, or list a month in which a step begins";
    unsigned ever = months_ever_begun(&scenario->calendar);
    unsigned inside = season & ~at.idle_months;
    unsigned outside = ALL_MONTHS & ~season & ~at.idle_months;
    if (!inside || !scenario->steps)
        return true;
    if (!(inside & ever) && !kz_is_time_overridden(at.reader))
        return kz_refuse_value(at.reader->error, months,
                               "no step can ever begin in these months, so `value` would never "
                               "apply; a step reads its season on its first day. %s",
                               remedy);
    if (!(inside & months_begun(&scenario->calendar, scenario->steps)))
        warn_of_season(at, months,
                       "no step of the run begins in these months, so `value` never applies",
                       inside & ever ? "Run for longer, or shorten time.step_length" : remedy);
    else if (outside && !(outside & ever))
        warn_of_season(at, months,
                       "every step begins in these months, so `otherwise` never applies",
                       "Shorten time.step_length");
    return true;
}

static bool flatten_seasons(context at, const kz_value *group) {
    /* Each stage reads the population's keys again, and one warning is enough. */
    bool told = false;
    KZ_EACH_VALUE (key, group)
        told |= key->used && kz_is_among(key->name, "months|monthly");
    const kz_value *monthly = kz_ask(group, "monthly");
    if (monthly) {
        if (monthly->count != 12)
            return kz_refuse_value(at.reader->error, monthly, "has %d values and needs 12",
                                   monthly->count);
        bool ok = kz_needs_calendar(at.reader, monthly);
        if (ok && !told && months_ever_begun(&at.reader->scenario->calendar) != ALL_MONTHS)
            warn_of_season(at, monthly,
                           "no step begins in some months, so their values never apply",
                           "Use steps of a month or less");
        int month = 0;
        KZ_EACH_VALUE (entry, monthly)
            ok = ok && flatten_season(at, entry, 1U << month++);
        return ok && kz_all_asked(at.reader, group, "a group with `monthly`");
    }
    const kz_value *value = kz_ask(group, "value");
    if (!value)
        return kz_refuse_value(at.reader->error, group, "needs `value` or `monthly`");
    if (!kz_needs(at.reader, group, "months", "otherwise") ||
        !kz_needs(at.reader, group, "otherwise", "months"))
        return false;
    const kz_value *months = kz_ask(group, "months");
    if (!months)
        return flatten(at, value);
    unsigned season = kz_months_of(months);
    return kz_needs_calendar(at.reader, months) && (told || check_season(at, months, season)) &&
           flatten_season(at, value, season) &&
           flatten_season(at, kz_ask(group, "otherwise"), ~season);
}

/* 1 - (1 - v)^a does not split over a product, so a month's factors have to become one. */
static bool merge_month(context at, const kz_value *per, const kz_quantity *inner, int month,
                        kz_factor *merged) {
    kz_product product = kz_quantity_in_month(inner, month);
    if (product.term_count > 1)
        return kz_refuse_value(at.reader->error, per,
                               "can rescale this chance for one layer only; multiply by the others "
                               "outside the group");
    *merged = (kz_factor){.number = product.number,
                          .layer = product.term_count ? product.terms[0].layer : KZ_NO_LAYER};
    return true;
}

static bool add_event_months(context at, const kz_value *per, const kz_quantity *inner,
                             double periods) {
    kz_quantity *quantity = at.quantity;
    int first = quantity->factor_count;
    for (int month = 1; month <= 12; month++) {
        kz_factor merged;
        if (at.idle_months >> (month - 1) & 1)
            continue;
        if (!merge_month(at, per, inner, month, &merged))
            return false;
        int i = first;
        while (i < quantity->factor_count && (quantity->factors[i].layer != merged.layer ||
                                              quantity->factors[i].number != merged.number))
            i++;
        if (i == quantity->factor_count) {
            if (!add_factor(at, per, merged.number, merged.layer))
                return false;
            quantity->factors[i].idle_months = ALL_MONTHS;
            quantity->factors[i].rescaling = KZ_AS_EVENT;
            quantity->factors[i].periods = periods;
        }
        quantity->factors[i].idle_months &= ~(1U << (month - 1));
    }
    return true;
}

static bool flatten_period(context at, const kz_value *group, const kz_value *per) {
    if (at.measure == KZ_AMOUNT || at.measure == KZ_CHANCE)
        return kz_refuse_value(at.reader->error, per,
                               "this quantity does not build up over time; remove `per`");
    if (at.has_period)
        return kz_refuse_value(at.reader->error, per, "an outer group already says `per`");
    if (!kz_needs_calendar(at.reader, per))
        return false;
    double periods = kz_duration_days(at.reader->scenario->calendar.step_length) /
                     kz_duration_days(per->duration);
    at.has_period = true;
    if (at.measure == KZ_RATE)
        return flatten_seasons(at, group) && add_factor(at, per, periods, KZ_NO_LAYER);

    if (at.measure == KZ_EVENT_CHANCE) {
        kz_quantity inner = {0};
        context within = at;
        within.quantity = &inner;
        return flatten_seasons(within, group) && add_event_months(at, per, &inner, periods);
    }
    int first = at.quantity->factor_count;
    bool ok = flatten_seasons(at, group);
    for (int i = first; i < at.quantity->factor_count; i++) {
        at.quantity->factors[i].rescaling = KZ_AS_SURVIVAL;
        at.quantity->factors[i].periods = periods;
    }
    return ok;
}

static bool is_digits(const kz_value *value) {
    return value && value->form == KZ_WORD && !value->computed &&
           !value->text[strspn(value->text, "0123456789")];
}

/* (1,6, "weather") is a list of three. Each stage reads it again, and one warning is enough. */
static void warn_of_decimal_comma(context at, kz_value *entry) {
    if (entry->used || !is_digits(entry) || !is_digits(entry->next))
        return;
    char remark[200];
    snprintf(remark, sizeof remark,
             "%.20s and %.20s are two factors, and are multiplied; if %.20s.%.20s was meant, write "
             "it with a point",
             entry->text, entry->next->text, entry->text, entry->next->text);
    kz_warn(at.reader, entry, remark);
    entry->used = true;
}

static bool flatten(context at, const kz_value *value) {
    if (value->form == KZ_WORD)
        return add_factor(at, value, value->number, KZ_NO_LAYER);
    if (value->form == KZ_STRING) {
        int layer;
        return kz_find_layer(at.reader, value, &layer) && add_factor(at, value, 1, layer);
    }
    if (value->form == KZ_GROUP) {
        const kz_value *per = kz_ask(value, "per");
        return per ? flatten_period(at, value, per) : flatten_seasons(at, value);
    }
    KZ_EACH_VALUE (entry, value) {
        warn_of_decimal_comma(at, entry);
        if (!flatten(at, entry))
            return false;
    }
    return true;
}

double kz_quantity_peak(const kz_quantity *quantity, bool of_maps) {
    double peak = 0;
    for (int month = 1; month <= 12; month++) {
        kz_product product = kz_quantity_in_month(quantity, month);
        if (product.term_count == 0)
            peak = fmax(peak, product.number);
        else if (of_maps && product.number > 0)
            peak = INFINITY;
    }
    return peak;
}

bool kz_read_quantity(kz_reader *reader, const kz_value *group, const char *name,
                      kz_quantity_kind measure, kz_quantity *quantity) {
    const kz_value *value = kz_ask(group, name);
    if (!value)
        return true;
    if (!value->implied || !quantity->given)
        kz_value_source(value, quantity->source, sizeof quantity->source);
    quantity->given |= !value->implied;
    if (!flatten((context){reader, measure, quantity, 0, false}, value))
        return false;
    double peak = kz_quantity_peak(quantity, false);
    if (measure >= KZ_CHANCE && peak > 1)
        return kz_refuse_value(reader->error, value,
                               "a chance lies between 0 and 1, but this comes to %.10g", peak);
    return isfinite(peak) || kz_refuse_value(reader->error, value, "is too large");
}
