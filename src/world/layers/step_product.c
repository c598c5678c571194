#include "world/layers/step_product.h"

#include "world/layers/timeline.h"

#include <stdlib.h>

typedef struct {
    kz_use use;
    const kz_scenario *scenario;
    const kz_world *world;
    kz_period days, whole_step;
    int shift;
    unsigned months; /* whose seasons count */
    bool first_day_only, has_period;
    bool meets_dated_fecundity;
    kz_step_product *result;
    kz_wanted_maps *wanted;
    kz_error *error;
} resolver;

static const kz_timeline *timeline_of(const kz_world *world, const kz_factor *factor) {
    return factor->layer == KZ_NO_LAYER ? NULL : world->layers[factor->layer].timeline;
}

static bool is_degree_days(const kz_world *world, const kz_factor *factor) {
    return factor->layer != KZ_NO_LAYER && world->layers[factor->layer].is_degree_days;
}

bool kz_changes_within_months(const kz_quantity *quantity, const kz_scenario *scenario,
                              const kz_world *world) {
    bool changes = false;
    for (int i = 0; i < quantity->factor_count; i++)
        changes |= timeline_of(world, &quantity->factors[i]) ||
                   is_degree_days(world, &quantity->factors[i]) ||
                   (quantity->factors[i].idle_months && kz_steps_span_months(scenario));
    return changes;
}

bool kz_begins_within_step(kz_use use, const kz_scenario *scenario) {
    const kz_introduction *entry = use.introduction;
    bool has_period = false;
    for (int i = 0; i < use.quantity->factor_count; i++)
        has_period |= use.quantity->factors[i].is_period;
    return entry && has_period && entry->step > 0 && !scenario->begun_by_0_1 &&
           entry->day > kz_first_day(&scenario->calendar, entry->step);
}

static bool add_term(const resolver *self, kz_factor term, const kz_aggregate *map) {
    kz_step_product *result = self->result;
    kz_wanted_maps *wanted = self->wanted;
    int index = result->product.term_count;
    kz_product_multiply(&result->product, term);
    if (!map)
        return true;
    result->coarse_terms |= (uint64_t)(kz_aggregate_grid(map, self->world) != &self->world->grid)
                            << index;
    result->has_numbers |= kz_aggregate_has_numbers(map);
    uint64_t key = result->keys[index] = kz_aggregate_key(map, self->world);
    for (int i = 0; i < wanted->count; i++)
        if (wanted->entries[i].key == key)
            return true;
    if (wanted->count == wanted->room) {
        void *more =
            realloc(wanted->entries, (2 * (size_t)wanted->room + 1) * sizeof *wanted->entries);
        if (!more)
            return kz_fail(self->error, "out of memory");
        wanted->entries = more;
        wanted->room = 2 * wanted->room + 1;
    }
    wanted->entries[wanted->count++] = (struct kz_wanted_map){key, *map};
    return true;
}

static kz_over_step group_method(const kz_factor *factor) {
    return factor->over_step == KZ_OVER_UNSET ? KZ_OVER_MEAN : factor->over_step;
}

/* How the factor's layer is reduced by itself; unset if that is left to its group. */
static kz_over_step layer_method(const resolver *self, const kz_factor *factor) {
    const kz_timeline *timeline = timeline_of(self->world, factor);
    if (!timeline || self->first_day_only)
        return KZ_OVER_FIRST_DAY;
    kz_over_step method = self->scenario->layers[factor->layer].over_step;
    /* `per` already multiplies the chances of the bands. */
    if (method == KZ_OVER_PRODUCT && factor->over_step == KZ_OVER_COMPOUND && factor->periods != 1)
        method = KZ_OVER_UNSET;
    kz_period band;
    kz_band_on(timeline, self->shift, self->days.first, &band);
    if (band.last >= self->days.last && method != KZ_OVER_PRODUCT &&
        factor->over_step != KZ_OVER_PRODUCT)
        return KZ_OVER_FIRST_DAY;
    if (method != KZ_OVER_UNSET || factor->over_step != KZ_OVER_UNSET)
        return method == group_method(factor) ? KZ_OVER_UNSET : method;
    kz_time_use use = self->use.time;
    if (!timeline->within_steps)
        return use == KZ_AT_A_MOMENT || use == KZ_OBSERVED ? KZ_OVER_FIRST_DAY : KZ_OVER_UNSET;
    if (use == KZ_COMPOUNDED || use == KZ_AT_A_MOMENT || self->meets_dated_fecundity)
        self->result->undecided_layer = factor->layer;
    return use == KZ_OBSERVED ? KZ_OVER_ANY : KZ_OVER_UNSET;
}

/* A product counts each month, even where all have the same value. */
static bool has_seasons(const resolver *self, const kz_factor *factor) {
    if (factor->over_step == KZ_OVER_PRODUCT)
        return factor->idle_months && kz_steps_span_months(self->scenario);
    if (!(factor->idle_months & self->months))
        return false;
    kz_time_use use = self->use.time;
    bool neutral = factor->layer == KZ_NO_LAYER && factor->number == 1 && use == KZ_COMPOUNDED;
    self->result->undecided_season |=
        factor->over_step == KZ_OVER_UNSET && !neutral &&
        (use == KZ_COMPOUNDED || use == KZ_AT_A_MOMENT || self->meets_dated_fecundity ||
         (use == KZ_ADDED_UP && !self->has_period));
    return true;
}

/* Steps of months count each as a twelfth of a year, so what is given by the month adds up to the
 * same in a long step as in monthly ones. */
static bool is_by_month(const resolver *self, const kz_aggregate *aggregate) {
    bool monthly = aggregate->method == KZ_OVER_COMPOUND;
    for (int i = 0; i < aggregate->factor_count; i++) {
        const kz_timeline *timeline = timeline_of(self->world, &aggregate->factors[i]);
        const kz_period *band = timeline ? &timeline->slices[timeline->start].days : NULL;
        if (band && band->last - band->first + 1 < 28)
            return false;
        monthly |= aggregate->factors[i].idle_months != 0;
    }
    return monthly && self->scenario->calendar.step_length.months > 0;
}

bool kz_has_dated_fecundity(const kz_population *population, const kz_world *world) {
    bool dated = false;
    for (const kz_stage *stage = population->stages;
         stage < population->stages + population->stage_count; stage++)
        for (int i = 0; i < stage->fecundity.factor_count; i++) {
            const kz_timeline *timeline = timeline_of(world, &stage->fecundity.factors[i]);
            dated |= timeline && timeline->within_steps;
        }
    return dated;
}

double kz_season_of_fecundity(const kz_population *population, int month) {
    double produced = 0;
    for (int i = 0; i < population->stage_count; i++)
        produced += kz_quantity_in_month(&population->stages[i].fecundity, month).number;
    return produced;
}

/* Propagules travel and land in the months in which they are produced. */
static void weight_by_fecundity(const resolver *self, kz_aggregate *aggregate) {
    const kz_population *population = self->use.population;
    double produced[12] = {0};
    double most = 0;
    for (int month = 0; month < 12; month++) {
        if (self->months >> month & 1)
            produced[month] = kz_season_of_fecundity(population, month + 1);
        most = produced[month] > most ? produced[month] : most;
    }
    for (int month = 0; most > 0 && month < 12; month++) {
        aggregate->month_weights[month] = (float)(produced[month] / most);
        aggregate->weighted |= self->months >> month & 1 && produced[month] < most;
    }
}

static bool add_aggregate(const resolver *self, kz_aggregate *aggregate) {
    int layer = KZ_NO_LAYER;
    for (int i = aggregate->factor_count - 1; i >= 0; i--)
        layer = aggregate->factors[i].layer == KZ_NO_LAYER ? layer : aggregate->factors[i].layer;
    aggregate->by_month = is_by_month(self, aggregate);
    if (layer != KZ_NO_LAYER)
        return add_term(self, (kz_factor){.number = 1, .layer = layer}, aggregate);
    if (aggregate->factor_count)
        self->result->product.number *= kz_aggregate_number(aggregate, self->world);
    return true;
}

/* A factor that holds throughout the step goes into the product, and any other to `aggregate`. */
static bool route_factor(const resolver *self, kz_factor factor, kz_aggregate *aggregate) {
    if (is_degree_days(self->world, &factor)) {
        kz_aggregate sum = kz_degree_day_aggregate(self->scenario, self->world, factor.layer,
                                                   self->shift, self->whole_step);
        return add_term(self, factor, &sum);
    }
    if (factor.layer != KZ_NO_LAYER)
        factor.layer = self->world->layers[factor.layer].source;
    bool seasonal = has_seasons(self, &factor);
    kz_over_step method = layer_method(self, &factor);
    bool dated = timeline_of(self->world, &factor);
    if (!seasonal && method == KZ_OVER_FIRST_DAY) {
        if (!dated)
            return add_term(self, factor, NULL);
        kz_aggregate band = kz_band_aggregate(factor.layer, self->shift, self->days.first);
        return add_term(self, factor, &band);
    }
    factor.idle_months = seasonal ? factor.idle_months : 0;
    factor.over_step = method == KZ_OVER_FIRST_DAY ? KZ_OVER_UNSET : method;
    aggregate->factors[aggregate->factor_count++] = factor;
    return true;
}

/* All that is averaged is averaged together, so that a season is multiplied by the weather of its
 * own days. */
static int set_of(const kz_factor *factor) {
    return group_method(factor) == KZ_OVER_MEAN ? 0 : factor->group;
}

static bool is_out_of_season(const resolver *self) {
    const kz_quantity *quantity = self->use.quantity;
    bool out = false;
    for (int i = 0; i < quantity->factor_count; i++) {
        const kz_factor *factor = &quantity->factors[i];
        out |= factor->number == 0 && factor->idle_months && !(factor->idle_months & self->months);
    }
    return out;
}

/* From the first to the last day on which it acts in the step. False if it does not act. */
static bool find_moments(const resolver *self, int step, kz_period *days) {
    const kz_introduction *entry = self->use.introduction;
    if (entry) {
        *days = entry->day == KZ_NO_DATE ? KZ_WHOLE_STEP : (kz_period){entry->day, entry->day};
        return entry->step == step;
    }
    *days = (kz_period){INT32_MAX, KZ_NO_DATE};
    kz_period next;
    for (int cursor = 0;
         kz_next_occasion(self->use.schedule, &self->scenario->calendar, step, &cursor, &next);)
        *days = (kz_period){next.first < days->first ? next.first : days->first,
                            next.last > days->last ? next.last : days->last};
    return days->first <= days->last;
}

static bool is_covered(const resolver *self, kz_date day) {
    bool covered = true;
    for (int i = 0; i < self->use.quantity->factor_count; i++) {
        const kz_timeline *timeline = timeline_of(self->world, &self->use.quantity->factors[i]);
        covered &= !timeline || kz_band_on(timeline, self->shift, day, &(kz_period){0}) >= 0;
    }
    return covered;
}

static void narrow_to_moments(resolver *self, int step) {
    kz_period days;
    self->first_day_only |= step == 0 || !find_moments(self, step, &days);
    if (self->first_day_only)
        return;
    days.first = days.first > self->days.first ? days.first : self->days.first;
    days.last = days.last < self->days.last ? days.last : self->days.last;
    if (days.first <= days.last && is_covered(self, days.first))
        self->days = days;
}

bool kz_step_product_of(kz_use use, const kz_scenario *scenario, const kz_world *world, int step,
                        int shift, kz_step_product *result, kz_wanted_maps *wanted,
                        kz_error *error) {
    const kz_quantity *quantity = use.quantity;
    resolver self = {use,
                     scenario,
                     world,
                     kz_days_of_step(scenario, step),
                     .shift = shift,
                     .result = result,
                     .wanted = wanted,
                     .error = error};
    self.whole_step = self.days;
    double share = 1;
    if (kz_begins_within_step(use, scenario) && step == use.introduction->step) {
        share =
            (self.days.last - use.introduction->day + 1.0) / (self.days.last - self.days.first + 1);
        self.days.first = use.introduction->day;
    }
    kz_period first_day = {self.days.first, self.days.first};
    self.first_day_only = scenario->begun_by_0_1;
    if (use.time == KZ_AT_A_MOMENT)
        narrow_to_moments(&self, step);
    self.months = kz_months_within(
        kz_steps_span_months(scenario) && !self.first_day_only ? self.days : first_day);
    for (int i = 0; i < quantity->factor_count; i++)
        self.has_period |= quantity->factors[i].is_period;
    bool on_arrival =
        use.time == KZ_ON_ARRIVAL && kz_steps_span_months(scenario) && !self.first_day_only;
    self.meets_dated_fecundity = on_arrival && kz_has_dated_fecundity(use.population, world);
    *result = (kz_step_product){{.number = is_out_of_season(&self) ? 0 : share},
                                .undecided_layer = KZ_NO_LAYER};
    if (result->product.number == 0)
        return true;

    bool done[KZ_MAX_FACTORS] = {0};
    for (int first = 0; first < quantity->factor_count; first++) {
        if (done[first])
            continue;
        kz_aggregate aggregate = {group_method(&quantity->factors[first]), .days = self.days,
                                  .shift = shift};
        bool unset = true;
        for (int i = first; i < quantity->factor_count; i++) {
            const kz_factor *factor = &quantity->factors[i];
            if (set_of(factor) != set_of(&quantity->factors[first]))
                continue;
            done[i] = true;
            unset &= factor->over_step == KZ_OVER_UNSET;
            if ((self.months & ~factor->idle_months) && !route_factor(&self, *factor, &aggregate))
                return false;
        }
        if (on_arrival && unset)
            weight_by_fecundity(&self, &aggregate);
        if (!add_aggregate(&self, &aggregate))
            return false;
    }
    return true;
}
