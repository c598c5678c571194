#include "world/layers/aggregate.h"

#include "base/vectorised.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/degree_days.h"
#include "world/layers/layer_recode.h"
#include "world/layers/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17, NO_SLICE = -1 };

/* Days on which no factor changes. */
typedef struct {
    kz_period days;
    double weight; /* 0 if a layer does not cover them */
    kz_product product;
    int factor_of[KZ_MAX_FACTORS], slice_of[KZ_MAX_FACTORS]; /* for each term */
} interval;

uint64_t kz_hash_number(uint64_t key, double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    key = (key ^ bits) + 0x9E3779B97F4A7C15U;
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9U;
    key = (key ^ key >> 27) * 0x94D049BB133111EBU;
    return key ^ key >> 31;
}

kz_aggregate kz_band_aggregate(int layer, int shift, kz_date day) {
    return (kz_aggregate){KZ_OVER_FIRST_DAY,
                          {day, day},
                          shift,
                          .factors = {{.number = 1, .layer = layer}},
                          .factor_count = 1};
}

kz_aggregate kz_degree_day_aggregate(const kz_scenario *scenario, const kz_world *world, int layer,
                                     int shift, kz_period days) {
    kz_aggregate sum = {KZ_OVER_MEAN,
                        days,
                        shift,
                        .in_season = true,
                        .factor_count = 2,
                        .degree_days = &scenario->layers[layer],
                        .has_own_thresholds = kz_has_own_thresholds(scenario, world, layer)};
    for (int input = 0; input < 2; input++)
        sum.factors[input] =
            (kz_factor){1, world->layers[kz_layer_input(scenario, layer, input)].source,
                        .idle_months = sum.degree_days->degree_days.idle_months};
    return sum;
}

/* The factor's layer alone, over the months in which the factor holds. */
static kz_aggregate own_aggregate(const kz_aggregate *whole, const kz_factor *factor) {
    return (kz_aggregate){
        factor->over_step,
        whole->days,
        whole->shift,
        .in_season = true,
        .factors = {{.number = 1, .layer = factor->layer, .idle_months = factor->idle_months}},
        .factor_count = 1};
}

static const kz_timeline *timeline_of(const kz_factor *factor, const kz_world *world) {
    return factor->layer == KZ_NO_LAYER || factor->over_step != KZ_OVER_UNSET
               ? NULL
               : world->layers[factor->layer].timeline;
}

static double days_in(kz_period period) {
    return (double)period.last - period.first + 1;
}

static double months_in(kz_period period) {
    double months = 0;
    for (kz_date day = period.first; day <= period.last;) {
        kz_civil civil = kz_civil_of(day);
        int length = kz_days_in_month(civil.year, civil.month);
        int days = (int)fmin(length - civil.day + 1, period.last - day + 1);
        months += (double)days / length;
        day += days;
    }
    return months;
}

static double weight_of(const kz_aggregate *aggregate, kz_period days) {
    return aggregate->by_month ? months_in(days) : days_in(days);
}

static void add_factor(interval *at, kz_factor factor, int index, int slice) {
    if (factor.layer == KZ_NO_LAYER) {
        at->product.number *= kz_factor_value(&factor, 1);
        return;
    }
    at->factor_of[at->product.term_count] = index;
    at->slice_of[at->product.term_count] = slice;
    at->product.terms[at->product.term_count++] = factor;
}

/* Chances that compound are raised to the share of the step, and a product's factors to that of
 * their band or month, so that folding only multiplies. */
static interval interval_from(const kz_aggregate *aggregate, const kz_world *world, kz_date day) {
    interval at = {{day, aggregate->days.last}, .product = {.number = 1}};
    kz_civil civil = kz_civil_of(day);
    kz_period month = {day - civil.day + 1,
                       day - civil.day + kz_days_in_month(civil.year, civil.month)};
    if (aggregate->weighted && month.last < at.days.last)
        at.days.last = month.last;
    kz_period spans[KZ_MAX_FACTORS];
    int slices[KZ_MAX_FACTORS];
    bool covered = true;
    bool active = false;
    for (int i = 0; i < aggregate->factor_count; i++) {
        const kz_factor *factor = &aggregate->factors[i];
        const kz_timeline *timeline = timeline_of(factor, world);
        bool idle = factor->idle_months >> (civil.month - 1) & 1;
        spans[i] = factor->idle_months ? month : aggregate->days;
        at.days.last = spans[i].last < at.days.last ? spans[i].last : at.days.last;
        slices[i] =
            timeline && !idle ? kz_band_on(timeline, aggregate->shift, day, &spans[i]) : NO_SLICE;
        at.days.last = spans[i].last < at.days.last ? spans[i].last : at.days.last;
        covered &= slices[i] >= 0 || !timeline || idle;
        active |= !idle;
    }
    at.weight = covered && (active || !aggregate->in_season) ? weight_of(aggregate, at.days) : 0;
    at.weight *= aggregate->weighted ? aggregate->month_weights[civil.month - 1] : 1;
    for (int i = 0; at.weight > 0 && i < aggregate->factor_count; i++) {
        kz_factor factor = aggregate->factors[i];
        if (factor.idle_months >> (civil.month - 1) & 1)
            continue;
        if (aggregate->method == KZ_OVER_COMPOUND)
            factor.periods *= at.weight / weight_of(aggregate, aggregate->days);
        if (aggregate->method == KZ_OVER_PRODUCT) {
            factor.rescaling = KZ_AS_SURVIVAL;
            factor.periods = days_in(at.days) / days_in(spans[i]);
        }
        add_factor(&at, factor, i, slices[i]);
    }
    /* Out of season a layer is not read, and needs no data. */
    if (at.product.number == 0)
        at.product.term_count = 0;
    return at;
}

static double days_to_sum(const kz_aggregate *aggregate) {
    int days = 0;
    for (kz_date day = aggregate->days.first; day <= aggregate->days.last; day++)
        days += !(aggregate->factors[0].idle_months >> (kz_civil_of(day).month - 1) & 1);
    return days;
}

uint64_t kz_aggregate_key(const kz_aggregate *aggregate, const kz_world *world) {
    bool coarse = kz_aggregate_grid(aggregate, world) != &world->grid;
    uint64_t key = kz_hash_number(kz_hash_number(0, aggregate->method), coarse);
    const kz_layer_spec *sum = aggregate->degree_days;
    if (sum) {
        key = kz_hash_number(kz_hash_number(key, sum->original), days_to_sum(aggregate));
        key = kz_hash_number(kz_hash_number(key, sum->degree_days.base), sum->degree_days.upper);
    }
    for (kz_date day = aggregate->days.first; day <= aggregate->days.last;) {
        interval at = interval_from(aggregate, world, day);
        key = kz_hash_number(kz_hash_number(key, at.weight), at.product.number);
        for (int i = 0; i < at.product.term_count; i++) {
            const kz_factor *term = &at.product.terms[i];
            const double parts[] = {term->layer, at.slice_of[i], term->number, term->rescaling,
                                    term->periods};
            for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
                key = kz_hash_number(key, parts[part]);
        }
        day = at.days.last + 1;
    }
    for (int i = 0; i < aggregate->factor_count; i++)
        if (aggregate->factors[i].over_step != KZ_OVER_UNSET) {
            kz_aggregate own = own_aggregate(aggregate, &aggregate->factors[i]);
            key = kz_hash_number(key ^ kz_aggregate_key(&own, world), i);
        }
    return key | 1;
}

bool kz_aggregate_has_numbers(const kz_aggregate *aggregate) {
    bool any = aggregate->has_own_thresholds;
    for (int i = 0; i < aggregate->factor_count; i++)
        any |= aggregate->factors[i].number != 1;
    for (int month = 0; aggregate->weighted && month < 12; month++)
        any |= aggregate->month_weights[month] > 0 && aggregate->month_weights[month] < 1;
    return any;
}

const kz_grid *kz_aggregate_grid(const kz_aggregate *aggregate, const kz_world *world) {
    bool coarse = world->coarse;
    for (int i = 0; i < aggregate->factor_count; i++)
        coarse &= aggregate->factors[i].layer == KZ_NO_LAYER ||
                  world->layers[aggregate->factors[i].layer].lookup;
    return coarse ? &world->coarse->list : &world->grid;
}

static bool is_of_events(const kz_aggregate *aggregate) {
    return aggregate->method == KZ_OVER_COMPOUND && aggregate->factors[0].rescaling == KZ_AS_EVENT;
}

static double initial_sum(const kz_aggregate *aggregate) {
    static const double starts[] = {
        [KZ_OVER_MIN] = INFINITY, [KZ_OVER_MAX] = -INFINITY, [KZ_OVER_PRODUCT] = 1,
        [KZ_OVER_COMPOUND] = 1,   [KZ_OVER_ANY] = NAN,       [KZ_OVER_FIRST_DAY] = 1};
    return starts[aggregate->method];
}

KZ_VECTORISED
static void fold(const kz_aggregate *aggregate, double weight, const double *restrict values,
                 size_t count, double *restrict sums) {
    if (aggregate->method == KZ_OVER_MEAN)
        for (size_t i = 0; i < count; i++)
            sums[i] += weight * values[i];
    else if (aggregate->method == KZ_OVER_MIN)
        for (size_t i = 0; i < count; i++)
            sums[i] = values[i] < sums[i] || isnan(values[i]) ? values[i] : sums[i];
    else if (aggregate->method == KZ_OVER_MAX)
        for (size_t i = 0; i < count; i++)
            sums[i] = values[i] > sums[i] || isnan(values[i]) ? values[i] : sums[i];
    else if (aggregate->method == KZ_OVER_ANY)
        for (size_t i = 0; i < count; i++)
            sums[i] = values[i] > sums[i] || isnan(sums[i]) ? values[i] : sums[i];
    else if (is_of_events(aggregate))
        for (size_t i = 0; i < count; i++)
            sums[i] *= 1 - values[i];
    else
        for (size_t i = 0; i < count; i++)
            sums[i] *= values[i];
}

static double final_value(const kz_aggregate *aggregate, double sum, double weights) {
    return aggregate->method == KZ_OVER_MEAN ? sum / weights
           : is_of_events(aggregate)         ? 1 - sum
                                             : sum;
}

double kz_aggregate_number(const kz_aggregate *aggregate, const kz_world *world) {
    double sum = initial_sum(aggregate);
    double weights = 0;
    for (kz_date day = aggregate->days.first; day <= aggregate->days.last;) {
        interval at = interval_from(aggregate, world, day);
        if (at.weight > 0)
            fold(aggregate, at.weight, &at.product.number, 1, &sum);
        weights += at.weight;
        day = at.days.last + 1;
    }
    return final_value(aggregate, sum, weights);
}

/* The map that each factor has in the current interval. */
typedef struct {
    const kz_aggregate *aggregate;
    const kz_world *world;
    kz_band_source *read;
    void *source;
    const float *maps[KZ_MAX_FACTORS];
    float *buffers[KZ_MAX_FACTORS];
    int slices[KZ_MAX_FACTORS];
} inputs;

static const float *map_of(inputs *in, int index, int slice, kz_date day, kz_error *error) {
    const kz_factor *factor = &in->aggregate->factors[index];
    if (in->maps[index] && in->slices[index] == slice)
        return in->maps[index];
    in->slices[index] = slice;
    if (slice != NO_SLICE)
        return in->maps[index] = in->read(in->source, factor->layer, in->aggregate->shift, day,
                                          &in->buffers[index], error);
    if (factor->over_step == KZ_OVER_UNSET)
        return in->maps[index] = in->world->layers[factor->layer].values;
    kz_aggregate own = own_aggregate(in->aggregate, factor);
    float *buffer = in->buffers[index] =
        kz_allocate(kz_grid_cells(kz_aggregate_grid(&own, in->world)), sizeof *buffer, error);
    bool ok = buffer && kz_aggregate_map(&own, in->world, in->read, in->source, buffer, error);
    return in->maps[index] = ok ? buffer : NULL;
}

static bool add_interval(inputs *in, const interval *at, double *sums, kz_error *error) {
    const float *maps[KZ_MAX_FACTORS] = {0};
    const kz_grid *grid = kz_aggregate_grid(in->aggregate, in->world);
    uint64_t coarse_terms = 0;
    for (int i = 0; i < at->product.term_count; i++) {
        if (!(maps[i] = map_of(in, at->factor_of[i], at->slice_of[i], at->days.first, error)))
            return false;
        coarse_terms |= (uint64_t)(kz_band_grid(in->world, at->product.terms[i].layer) != grid)
                        << i;
    }
    if (in->aggregate->degree_days) {
        const kz_timeline *timeline = timeline_of(&at->product.terms[0], in->world);
        kz_date day = at->days.first;
        kz_temperatures given = {in->aggregate->degree_days,
                                 {maps[0], maps[1]},
                                 grid,
                                 timeline ? kz_record_day(timeline, in->aggregate->shift, day)
                                          : day,
                                 at->weight};
        return kz_add_degree_days(&given, in->world, sums, error);
    }
    size_t cells = kz_grid_cells(grid);
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += RUN) {
        double values[RUN];
        size_t count = cells - first < RUN ? cells - first : RUN;
        kz_product_values(in->world, &at->product, maps, coarse_terms, first, count, values);
        fold(in->aggregate, at->weight, values, count, sums + first);
    }
    return true;
}

bool kz_aggregate_map(const kz_aggregate *aggregate, const kz_world *world, kz_band_source *read,
                      void *source, float *map, kz_error *error) {
    size_t cells = kz_grid_cells(kz_aggregate_grid(aggregate, world));
    double *sums = kz_allocate(cells, sizeof *sums, error);
    if (!sums)
        return false;
    double start = initial_sum(aggregate);
    for (size_t i = 0; start != 0 && i < cells; i++)
        sums[i] = start;
    inputs in = {aggregate, world, read, .source = source};
    double weights = 0;
    bool ok = true;
    for (kz_date day = aggregate->days.first; ok && day <= aggregate->days.last;) {
        interval at = interval_from(aggregate, world, day);
        ok = at.weight == 0 || add_interval(&in, &at, sums, error);
        weights += at.weight;
        day = at.days.last + 1;
    }
    if (aggregate->degree_days)
        weights = weights > 0 ? weights / days_to_sum(aggregate) : 1;
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++)
        map[i] = (float)final_value(aggregate, sums[i], weights);
    if (aggregate->degree_days)
        kz_recode_map(&(kz_recoder){.layer = aggregate->degree_days}, map, cells);
    for (int i = 0; i < aggregate->factor_count; i++)
        free(in.buffers[i]);
    free(sums);
    return ok;
}
