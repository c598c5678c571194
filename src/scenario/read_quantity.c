/* Flattens numbers, layers, lists and seasonal groups into one product of factors. */
#include "base/text.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"

#include <math.h>
#include <string.h>

typedef struct {
    kz_reader *reader;
    kz_quantity_kind measure;
    kz_quantity *quantity;
    unsigned idle_months;
    bool has_period, has_over_step;
    bool takes_density;
    kz_rescaling rescaling; /* by the `per` of an outer group */
    double periods;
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

static bool add_modifier(context at, const kz_value *value, kz_modifier modifier) {
    if (at.idle_months && kz_steps_span_months(at.reader->scenario))
        return kz_refuse_value(at.reader->error, value,
                               "cannot have a season of its own in steps that span months; "
                               "multiply by it outside the seasonal group");
    if (at.has_over_step)
        return kz_refuse_value(at.reader->error, value,
                               "has one value in a step, so `over_step` does not apply; multiply "
                               "by it outside that group");
    kz_modifier *added =
        kz_document_allocate(at.reader->document, 1, sizeof *added, at.reader->error);
    if (!added)
        return false;
    *added = modifier;
    added->idle_months = at.idle_months;
    added->rescaling = at.rescaling;
    added->periods = at.periods;
    added->next = at.quantity->modifiers;
    at.quantity->modifiers = added;
    return true;
}

static bool flatten_random(context at, const kz_value *value, const kz_random_layer *layer) {
    for (const kz_value *above = value; above->parent; above = above->parent)
        if (!above->parent->parent && strcmp(above->name, "layers") == 0)
            return kz_refuse_value(at.reader->error, value,
                                   "is random itself; multiply the two where they are used");
    double times = kz_value_find(layer->keys, "times")->number;
    return add_modifier(at, value, (kz_modifier){.random = layer}) &&
           flatten(at, kz_value_find(kz_value_find(layer->keys, "random"), "mean")) &&
           (times == 1 || add_factor(at, value, times, KZ_NO_LAYER));
}

static bool add_degree_days(context at, const kz_value *value, int layer) {
    if (at.idle_months && kz_steps_span_months(at.reader->scenario))
        return kz_refuse_value(
            at.reader->error, value,
            "is a sum over all the days of a step that spans months. Take it "
            "out of the seasonal group, and give its `degree_days` the `months`");
    if (at.has_period || at.has_over_step)
        return kz_refuse_value(at.reader->error, value,
                               "is summed over each step's days already, so `%s` does not apply. "
                               "Remove that, or multiply by the layer outside the group",
                               at.has_period ? "per" : "over_step");
    return add_factor(at, value, 1, layer);
}

static bool flatten_density(context at, const kz_value *group) {
    const kz_value *of = kz_ask(group, "of");
    if (!at.takes_density)
        return kz_refuse_value(at.reader->error, of,
                               "serves only `survival`, `fecundity`, `advance`, `develop` and a "
                               "movement's `share`");
    kz_modifier modifier = {0};
    if (!kz_read_curve(at.reader, group, &modifier.curve))
        return false;
    if (modifier.curve.count / 2 > KZ_MAX_DENSITY_POINTS)
        return kz_refuse_value(at.reader->error, kz_ask(group, "curve"), "has more than %d points",
                               KZ_MAX_DENSITY_POINTS);
    KZ_EACH_VALUE (point, kz_ask(group, "curve")) {
        if (point->first->number < 0 || point->last->number < 0)
            return kz_refuse_value(at.reader->error, point,
                                   "neither a density nor a rate is negative");
        modifier.peak = fmax(modifier.peak, point->last->number);
    }
    kz_population *population = kz_population_being_read(at.reader);
    population->responds_to_density = true;
    if (population->competition != KZ_COMPETITION_NONE &&
        modifier.curve.values[modifier.curve.count - 2] > 10 &&
        !kz_refuse_doubtful_value(at.reader, kz_ask(group, "curve"),
                                  "goes on past 10 times the capacity. Density is the count over "
                                  "the `capacity`, so 1 is a full cell; divide its counts by that"))
        return false;
    return add_modifier(at, of, modifier) && add_factor(at, of, modifier.peak, KZ_NO_LAYER) &&
           kz_all_asked(at.reader, group, "a group with `of`");
}

static bool flatten_season(context at, const kz_value *value, unsigned months) {
    at.idle_months |= KZ_ALL_MONTHS & ~months;
    return flatten(at, value);
}

/* A bit for each month whose season one of the run's steps has. */
static unsigned months_of_run(const kz_scenario *scenario) {
    if (kz_steps_span_months(scenario))
        return kz_months_within((kz_period){
            scenario->calendar.start, kz_first_day(&scenario->calendar, scenario->steps + 1) - 1});
    unsigned months = 0;
    for (int step = 1; step <= scenario->steps && months != KZ_ALL_MONTHS; step++)
        months |= 1U << (kz_civil_of(kz_first_day(&scenario->calendar, step)).month - 1);
    return months;
}

static void warn_of_missed_season(context at, const kz_value *months, unsigned season) {
    const kz_scenario *scenario = at.reader->scenario;
    unsigned inside = season & ~at.idle_months;
    if (inside && scenario->steps && !(inside & months_of_run(scenario)))
        kz_warn(at.reader, months,
                "no step of the run is in these months, so `value` never applies");
}

static bool flatten_seasons(context at, const kz_value *group) {
    if (!kz_needs(at.reader, group, "of", "curve") || !kz_needs(at.reader, group, "curve", "of"))
        return false;
    if (kz_given(group, "of"))
        return flatten_density(at, group);
    const kz_value *monthly = kz_ask(group, "monthly");
    if (monthly) {
        if (monthly->count != 12)
            return kz_refuse_value(at.reader->error, monthly, "has %d values and needs 12",
                                   monthly->count);
        bool ok = kz_needs_calendar(at.reader, monthly);
        int month = 0;
        KZ_EACH_VALUE (entry, monthly)
            ok = ok && flatten_season(at, entry, 1U << month++);
        return ok && kz_all_asked(at.reader, group, "a group with `monthly`");
    }
    const kz_value *value = kz_ask(group, "value");
    if (!value)
        return kz_refuse_value(at.reader->error, group, "needs `value`, `monthly` or `of`");
    if (!kz_needs(at.reader, group, "months", "otherwise") ||
        !kz_needs(at.reader, group, "otherwise", "months"))
        return false;
    const kz_value *months = kz_value_find(group, "months");
    if (!months)
        return flatten(at, value);
    if (!kz_needs_calendar(at.reader, months))
        return false;
    unsigned season = kz_months_of(months);
    /* Each stage reads the population's keys again, and one warning is enough. */
    if (!months->used)
        warn_of_missed_season(at, months, season);
    kz_ask(group, "months");
    return flatten_season(at, value, season) &&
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
    const kz_modifier *modifier = inner->modifiers;
    if (modifier != quantity->modifiers &&
        (modifier->next != quantity->modifiers ||
         inner->factor_count != (modifier->random ? modifier->random->mean.factor_count : 1)))
        return kz_refuse_value(at.reader->error, per,
                               "can rescale a random or density-dependent chance only by itself; "
                               "multiply by the rest outside the group");
    quantity->modifiers = modifier;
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
            quantity->factors[i].idle_months = KZ_ALL_MONTHS;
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
    double periods = kz_step_days(&at.reader->scenario->calendar) / kz_duration_days(per->duration);
    at.has_period = true;
    if (at.measure == KZ_RATE) {
        if (!flatten_seasons(at, group) || !add_factor(at, per, periods, KZ_NO_LAYER))
            return false;
        at.quantity->factors[at.quantity->factor_count - 1].is_period = true;
        return true;
    }

    at.rescaling = at.measure == KZ_EVENT_CHANCE ? KZ_AS_EVENT : KZ_AS_SURVIVAL;
    at.periods = periods;
    if (at.measure == KZ_EVENT_CHANCE) {
        kz_quantity inner = {.modifiers = at.quantity->modifiers};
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

/* (1,6, "weather") is a list of three. Each stage reads it again, and must not warn again. */
static bool check_decimal_comma(context at, kz_value *entry) {
    if (entry->used || !is_digits(entry) || !is_digits(entry->next))
        return true;
    entry->used = true;
    const char *next = entry->next->text;
    return kz_refuse_doubtful_value(at.reader, entry,
                                    "%.20s and %.20s may be two factors, or one number with a "
                                    "decimal comma. Write %.20s.%.20s for the number, or %.20s.0 "
                                    "to multiply them",
                                    entry->text, next, entry->text, next, entry->text);
}

/* What a step makes of the factors from `first` on, which one group has added. */
static kz_over_step method_of_group(context at, const kz_value *group, int first) {
    const kz_quantity *quantity = at.quantity;
    kz_over_step said = (kz_over_step)(kz_ask_number(group, "over_step", -1) + 1);
    bool is_chance = at.measure == KZ_SURVIVAL_CHANCE || at.measure == KZ_EVENT_CHANCE;
    if (kz_given(group, "per") && is_chance && first < quantity->factor_count)
        return said == KZ_OVER_UNSET ||
                       (said == KZ_OVER_PRODUCT && quantity->factors[first].periods != 1)
                   ? KZ_OVER_COMPOUND
                   : said;
    /* What a layer says of its dates holds for the season that it is in. */
    bool seasonal = kz_given(group, "months") || kz_given(group, "monthly");
    for (int i = first; seasonal && said == KZ_OVER_UNSET && i < quantity->factor_count; i++) {
        int layer = quantity->factors[i].layer;
        if (layer != KZ_NO_LAYER && at.measure != KZ_RATE && !at.has_period &&
            quantity->factors[i].over_step == KZ_OVER_UNSET)
            said = at.reader->scenario->layers[layer].over_step;
    }
    return said;
}

static bool flatten_group(context at, const kz_value *group) {
    const kz_value *per = kz_ask(group, "per");
    const kz_value *over_step = kz_ask(group, "over_step");
    if (over_step && (at.has_over_step || (at.has_period && at.measure != KZ_RATE)))
        return kz_refuse_value(at.reader->error, over_step,
                               "an outer group already says `over_step` or `per`; put it there");
    if (over_step && !kz_needs_calendar(at.reader, over_step))
        return false;
    at.has_over_step |= over_step != NULL;
    int first = at.quantity->factor_count;
    if (!(per ? flatten_period(at, group, per) : flatten_seasons(at, group)))
        return false;
    kz_over_step method = method_of_group(at, group, first);
    for (int i = first; method != KZ_OVER_UNSET && i < at.quantity->factor_count; i++) {
        at.quantity->factors[i].over_step = method;
        at.quantity->factors[i].group = first + 1;
    }
    return true;
}

static bool flatten(context at, const kz_value *value) {
    if (value->form == KZ_WORD)
        return add_factor(at, value, value->number, KZ_NO_LAYER);
    if (value->form == KZ_STRING) {
        const kz_random_layer *random = kz_find_random_layer(at.reader->scenario, value->text);
        if (random)
            return flatten_random(at, value, random);
        const kz_layer_spec *layers = at.reader->scenario->layers;
        for (int i = 0; i < at.reader->scenario->layer_count; i++)
            if (layers[i].degree_days.given && strcmp(layers[i].name, value->text) == 0)
                return add_degree_days(at, value, i);
        int layer;
        return kz_find_layer(at.reader, value, &layer) && add_factor(at, value, 1, layer);
    }
    if (value->form == KZ_GROUP)
        return flatten_group(at, value);
    KZ_EACH_VALUE (entry, value)
        if (!check_decimal_comma(at, entry) || !flatten(at, entry))
            return false;
    return true;
}

double kz_quantity_peak(const kz_quantity *quantity, bool of_maps) {
    double peak = 0;
    for (int month = kz_months_to_compare(quantity); month > 0; month--) {
        kz_product product;
        kz_product_in_month(&product, quantity, month);
        if (product.term_count == 0)
            peak = fmax(peak, product.number);
        else if (of_maps && product.number > 0)
            peak = INFINITY;
    }
    return peak;
}

static bool read_quantity(context at, const kz_value *value) {
    kz_reader *reader = at.reader;
    kz_quantity *quantity = at.quantity;
    if (!value)
        return true;
    if (!value->implied || !quantity->given)
        kz_value_source(value, quantity->source, sizeof quantity->source);
    quantity->is_chance |= at.measure >= KZ_CHANCE;
    quantity->given |= !value->implied;
    if (!flatten(at, value))
        return false;
    double peak = kz_quantity_peak(quantity, false);
    if (quantity->is_chance && peak > 1)
        return kz_refuse_value(reader->error, value,
                               "a chance lies between 0 and 1, but this comes to %.10g", peak);
    return isfinite(peak) || kz_refuse_value(reader->error, value, "is too large");
}

bool kz_read_quantity(kz_reader *reader, const kz_value *group, const char *name,
                      kz_quantity_kind measure, kz_quantity *quantity) {
    return read_quantity((context){reader, measure, .quantity = quantity}, kz_ask(group, name));
}

bool kz_read_vital_rate(kz_reader *reader, const kz_value *group, const char *name,
                        kz_quantity_kind measure, kz_quantity *quantity) {
    return read_quantity((context){reader, measure, quantity, .takes_density = true},
                         kz_ask(group, name));
}
