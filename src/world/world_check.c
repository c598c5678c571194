#include "world/world_check.h"

#include "base/memo.h"
#include "base/text.h"
#include "base/vectorised.h"
#include "scenario/quantity.h"
#include "scenario/uses.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/layer_check.h"
#include "world/layers/timeline.h"
#include "world/random_check.h"
#include "world/share_check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17 };

/* Subjects in the memo, which spares a study's variants the passes over the cells. */
static const char PEAKS, TALLIES;

typedef struct {
    double most;
    const char *should; /* "which is not ..." */
    const char *remedy;
} limit;

static const limit LIMITS[] = {
    /* Single-precision layers may overshoot 1 by a rounding. */
    [KZ_RANGE_CHANCE] = {1 + 1e-6, "a chance from 0 to 1",
                         "Map the layer's values onto 0..1 with range = [low, high] or a curve; if "
                         "that one means no data, give it as the layer's nodata"},
    [KZ_RANGE_BELOW_ONE] = {1 - 0x1p-53, "from 0 to below 1, as this competition needs",
                            "Scale the layer with range, a curve or times"},
    [KZ_RANGE_RATE] =
        {1e30, "a number from 0 to 1e30",
         "If that value means no data, give it as the layer's nodata; else use a curve"},
    [KZ_RANGE_COUNT] =
        {UINT32_MAX - 0.500001, "a count from 0 to 4294967294",
         "If that value means no data, give it as the layer's nodata; else scale it with times"},
};

typedef struct {
    kz_world *world;
    const kz_scenario *scenario;
    const kz_notes *notes;
    kz_error *error;
    kz_landscape *landscape;
    int step, shift;                                    /* that of shuffled layers */
    const kz_population *population;                    /* whose quantity is being checked */
    uint64_t capacity_map_versions[KZ_MAX_POPULATIONS]; /* that were last checked */
    kz_layer_check *layers;                             /* NULL for a study's draw */
    bool told_rounding;
} checker;

static size_t run_length(size_t cells, size_t first) {
    return cells - first < RUN ? cells - first : RUN;
}

/* "row 3, column 4 on 2016-01-01" */
static char *place_of(const checker *check, size_t cell, char text[96]) {
    const kz_calendar *calendar = &check->scenario->calendar;
    size_t cols = (size_t)check->world->grid.cols;
    char date[KZ_DATE_TEXT];
    snprintf(text, 96, "row %zu, column %zu%s%s", cell / cols, cell % cols,
             calendar->given ? " on " : "",
             calendar->given ? kz_date_text(kz_first_day(calendar, check->step), date) : "");
    const kz_shuffled_years *shuffled = &check->world->shuffled;
    if (shuffled->count) {
        int years =
            kz_civil_of(kz_first_day(calendar, check->step)).year - shuffled->first_simulated;
        kz_append(text, 96, " if the year %d is drawn",
                  shuffled->years[(years + check->shift) % shuffled->count]);
    }
    return text;
}

static double value_at(const checker *check, const kz_quantity *quantity, size_t cell) {
    double value = 0;
    kz_landscape_values(check->landscape, quantity, cell, 1, &value);
    return value;
}

static bool refuse_value(const checker *check, const kz_quantity *quantity, const limit *range,
                         size_t cell) {
    const float *maps[KZ_MAX_FACTORS];
    kz_step_product step = kz_landscape_terms(check->landscape, quantity, maps);
    kz_product product = step.product;
    char layers[400] = "";
    size_t length = 0;
    for (int i = 0; i < product.term_count && length < sizeof layers; i++) {
        int index = product.terms[i].layer;
        const kz_layer_spec *layer = &check->scenario->layers[index];
        const kz_timeline *timeline = check->world->layers[index].timeline;
        kz_date day = kz_days_of_step(check->scenario, check->step).first;
        int slice = timeline ? kz_band_on(timeline, check->shift, day, &(kz_period){0}) : -1;
        const char *file = slice < 0 ? layer->file : timeline->slices[slice].file;
        bool coarse = step.coarse_terms >> i & 1;
        size_t at = coarse ? kz_count_at(check->world->coarse->of_cell, cell) : cell;
        const kz_layer *start = &check->world->layers[index];
        length += (size_t)snprintf(layers + length, sizeof layers - length,
                                   " Layer \"%s\" (%s, %g to %g) holds %g there.", layer->name,
                                   file                       ? file
                                   : layer->basemap           ? "the basemap"
                                   : layer->degree_days.given ? "degree-days"
                                                              : "noise",
                                   start->min, start->max, maps[i][at]);
    }
    char place[96];
    return kz_refuse(check->error, "%s is %.7g at %s, which is not %s.%s %s", quantity->source,
                     value_at(check, quantity, cell), place_of(check, cell, place), range->should,
                     layers, range->remedy);
}

/* NaN is passed over. */
static kz_layer range_of(const float *values, size_t count) {
    kz_layer range = {.min = INFINITY, .max = -INFINITY};
    for (size_t i = 0; i < count; i++) {
        range.min = values[i] < range.min ? values[i] : range.min;
        range.max = values[i] > range.max ? values[i] : range.max;
    }
    return range;
}

/* The layers' own ranges mostly settle it, with no pass over the cells. */
static bool surely_within(const checker *check, const kz_quantity *quantity, const limit *range) {
    const float *maps[KZ_MAX_FACTORS];
    kz_step_product step = kz_landscape_terms(check->landscape, quantity, maps);
    kz_product product = step.product;
    double most = product.number;
    for (int i = 0; i < product.term_count; i++) {
        bool coarse = step.coarse_terms >> i & 1;
        kz_layer layer = coarse ? range_of(maps[i], check->world->coarse->count)
                                : check->world->layers[product.terms[i].layer];
        double low = kz_factor_value(&product.terms[i], layer.min);
        double high = kz_factor_value(&product.terms[i], layer.max);
        if ((step.keys[i] && !coarse) || !(low >= 0 && high >= low))
            return false;
        most *= high;
    }
    return most >= 0 && most <= range->most;
}

static bool check_range(const checker *check, kz_use use) {
    const kz_quantity *quantity = use.quantity;
    const limit *range = &LIMITS[use.range];
    kz_quantity_in_step reading = kz_landscape_read(check->landscape, quantity);
    if (!reading.has_map)
        return (reading.number >= 0 && reading.number <= range->most) ||
               kz_refuse(check->error, "%s comes to %.10g in step %d, which is not %s",
                         quantity->source, reading.number, check->step, range->should);
    kz_memo_key key = {&PEAKS, reading.map_version, {use.gap == KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO}};
    const double *known = kz_memo_find(check->world->memo, key);
    if ((known && reading.number >= 0 && reading.number * *known <= range->most) ||
        surely_within(check, quantity, range))
        return true;
    double peak = 0;
    const kz_coarse_cells *coarse =
        kz_landscape_is_coarse(check->landscape, quantity) ? check->world->coarse : NULL;
    size_t cells = coarse ? coarse->count : kz_grid_cells(&check->world->grid);
    size_t bad = cells;
#pragma omp parallel for schedule(static) reduction(min                                            \
                                                    : bad)                                         \
    reduction(max                                                                                  \
              : peak) if (cells > PARALLEL_CELLS)
    for (size_t first = 0; first < cells; first += RUN) {
        double run[RUN];
        size_t length = first < bad ? run_length(cells, first) : 0;
        (coarse ? kz_landscape_coarse_values : kz_landscape_values)(check->landscape, quantity,
                                                                    first, length, run);
        for (size_t i = 0; i < length; i++) {
            if (!(run[i] >= 0 && run[i] <= range->most)) {
                bad = first + i;
                break;
            }
            peak = run[i] > peak ? run[i] : peak;
        }
    }
    if (bad < cells)
        return refuse_value(check, quantity, range, coarse ? coarse->first[bad] : bad);
    /* A bound on the map, whatever its number and the rounding. */
    peak *= (1 + 1e-12) / reading.number;
    if (reading.number > 1e-100 && !check->notes)
        kz_memo_keep(check->world->memo, key, &peak, sizeof peak);
    return true;
}

typedef struct {
    double most, sum, rounded_sum;
    size_t rounded_cells, first_short; /* of sites */
} tally;

KZ_VECTORISED
static void add_capacities(const double *capacity, size_t length, tally *total) {
    double most = total->most;
    double sum = 0;
    double rounded_sum = 0;
    size_t rounded_cells = 0;
#pragma omp simd reduction(max : most) reduction(+ : sum, rounded_sum, rounded_cells)
    for (size_t i = 0; i < length; i++) {
        double whole = floor(capacity[i] + 0.5);
        most = whole > most ? whole : most;
        sum += capacity[i];
        rounded_sum += whole;
        rounded_cells += fabs(whole - capacity[i]) > 1e-6 * capacity[i];
    }
    total->most = most;
    total->sum += sum;
    total->rounded_sum += rounded_sum;
    total->rounded_cells += rounded_cells;
}

KZ_VECTORISED
static size_t count_short(const double *sites, const double *capacity, size_t length) {
    size_t cells = 0;
    for (size_t i = 0; i < length; i++) {
        double whole = floor(capacity[i] + 0.5);
        cells += sites[i] < (whole < capacity[i] ? whole : capacity[i]) * (1 - 1e-6);
    }
    return cells;
}

static void add_run(const checker *check, size_t first, size_t length, tally *total) {
    const kz_population *population = check->population;
    double capacity[RUN];
    double sites[RUN];
    kz_landscape_values(check->landscape, &population->capacity, first, length, capacity);
    add_capacities(capacity, length, total);
    if (!population->sites.given || total->first_short < first)
        return;
    kz_landscape_values(check->landscape, &population->sites, first, length, sites);
    if (!count_short(sites, capacity, length))
        return;
    for (size_t i = length; i-- > 0;)
        if (count_short(sites + i, capacity + i, 1))
            total->first_short = first + i;
}

static void add_coarse_run(const checker *check, size_t first, size_t length, tally *total) {
    const kz_population *population = check->population;
    const kz_coarse_cells *coarse = check->world->coarse;
    double capacity[RUN];
    double sites[RUN];
    kz_landscape_coarse_values(check->landscape, &population->capacity, first, length, capacity);
    if (population->sites.given)
        kz_landscape_coarse_values(check->landscape, &population->sites, first, length, sites);
    for (size_t i = 0; i < length; i++) {
        size_t size = coarse->size[first + i];
        tally one = {0};
        add_capacities(capacity + i, 1, &one);
        total->most = fmax(total->most, one.most);
        total->sum += one.sum * (double)size;
        total->rounded_sum += one.rounded_sum * (double)size;
        total->rounded_cells += one.rounded_cells * size;
        if (population->sites.given && coarse->first[first + i] < total->first_short &&
            count_short(sites + i, capacity + i, 1))
            total->first_short = coarse->first[first + i];
    }
}

static tally tally_capacity(const checker *check) {
    const kz_population *population = check->population;
    const kz_world *world = check->world;
    size_t cells = kz_grid_cells(&world->grid);
    tally total = {.first_short = cells};
    if (!kz_landscape_capacity(check->landscape, &check->population->capacity).has_map &&
        !kz_landscape_read(check->landscape, &population->sites).has_map) {
        size_t cell = 0;
        while (world->inside && !world->inside[cell])
            cell++;
        add_run(check, cell, 1, &total);
        total.sum *= (double)world->inside_count;
        total.rounded_sum *= (double)world->inside_count;
        total.rounded_cells *= world->inside_count;
        return total;
    }
    bool coarse =
        kz_landscape_is_coarse(check->landscape, &population->capacity) &&
        (!population->sites.given || kz_landscape_is_coarse(check->landscape, &population->sites));
    size_t count = coarse ? world->coarse->count : cells;
#pragma omp parallel if (count > PARALLEL_CELLS)
    {
        tally own = {.first_short = cells};
#pragma omp for schedule(static)
        for (size_t first = 0; first < count; first += RUN)
            (coarse ? add_coarse_run : add_run)(check, first, run_length(count, first), &own);
#pragma omp critical
        {
            total.most = fmax(total.most, own.most);
            total.sum += own.sum;
            total.rounded_sum += own.rounded_sum;
            total.rounded_cells += own.rounded_cells;
            total.first_short =
                own.first_short < total.first_short ? own.first_short : total.first_short;
        }
    }
    return total;
}

static tally known_tally(const checker *check) {
    const kz_population *population = check->population;
    kz_quantity_in_step capacity = kz_landscape_read(check->landscape, &population->capacity);
    kz_quantity_in_step sites = kz_landscape_read(check->landscape, &population->sites);
    if (!capacity.has_map && !sites.has_map)
        return tally_capacity(check);
    kz_memo_key key = {&TALLIES,
                       capacity.map_version,
                       {capacity.number, population->sites.given ? sites.number : -1,
                        (double)(sites.map_version >> 32), (uint32_t)sites.map_version}};
    const tally *known = kz_memo_find(check->world->memo, key);
    tally total = known ? *known : tally_capacity(check);
    if (!known)
        kz_memo_keep(check->world->memo, key, &total, sizeof total);
    return total;
}

static bool is_capacity_checked(const checker *check) {
    uint64_t map_version =
        kz_landscape_capacity(check->landscape, &check->population->capacity).map_version;
    return check->step > 1 && map_version &&
           map_version == check->capacity_map_versions[check->population->index] &&
           !check->population->sites.given;
}

static bool check_capacity(checker *check) {
    const kz_population *population = check->population;
    kz_world *world = check->world;
    check->capacity_map_versions[check->population->index] =
        kz_landscape_capacity(check->landscape, &check->population->capacity).map_version;
    tally total = known_tally(check);
    char place[96];
    if (total.first_short < kz_grid_cells(&world->grid))
        return kz_refuse(check->error,
                         "%s is %g at %s, where the capacity is %g. Sites count the hosts too, so "
                         "there must be at least as many: raise sites, or leave it out",
                         population->sites.source,
                         value_at(check, &population->sites, total.first_short),
                         place_of(check, total.first_short, place),
                         value_at(check, &population->capacity, total.first_short));
    if (total.rounded_cells && !check->told_rounding) {
        kz_note(check->notes, KZ_NOTE,
                "%s is fractional in %zu of %zu cells, and is rounded to the nearest whole number: "
                "the total goes from %.1f to %.0f",
                population->capacity.source, total.rounded_cells, (size_t)world->inside_count,
                total.sum, total.rounded_sum);
        check->told_rounding = true;
        if (fabs(total.rounded_sum - total.sum) > total.sum / 4 &&
            !kz_refuse_doubtful(check->notes, check->error,
                                "%s comes to %.6g in all, but a cell holds whole numbers, and "
                                "rounded it is %.0f. Use larger cells; or, if the values are a "
                                "suitability, make them the `establishment`; or turn them into "
                                "whole numbers with a curve",
                                population->capacity.source, total.sum, total.rounded_sum))
            return false;
    }
    kz_capacities *capacities = &world->capacities[population->index];
    capacities->most = (uint32_t)fmax(capacities->most, total.most);
    if (check->step == 1 && check->shift == 0)
        capacities->mean = total.rounded_sum / (double)world->inside_count;
    return true;
}

static bool check_use(void *self, kz_use use) {
    checker *check = self;
    const kz_population *population = check->population = use.population;
    bool of_capacity = use.quantity == &population->capacity || use.quantity == &population->sites;
    if (use.range == KZ_RANGE_ANY || (of_capacity && is_capacity_checked(check)))
        return true;
    /* Sites follow capacity, and the two are then checked together. */
    bool is_last =
        use.quantity == (population->sites.given ? &population->sites : &population->capacity);
    return check_range(check, use) &&
           kz_check_random_layers(check->landscape, check->world, use, check->notes,
                                  check->error) &&
           (!is_last || population->host_kinds || check_capacity(check));
}

static bool check_sites_of_hosts(const checker *check) {
    const kz_population *top = &check->scenario->population;
    size_t cells = kz_grid_cells(&check->world->grid);
    for (size_t first = 0; first < cells; first += RUN) {
        size_t length = run_length(cells, first);
        double hosts[RUN] = {0};
        double values[RUN];
        for (int kind = 0; kind < top->host_kinds; kind++) {
            kz_landscape_values(check->landscape, &check->scenario->others[kind].capacity, first,
                                length, values);
            for (size_t i = 0; i < length; i++)
                hosts[i] += fmin(values[i], floor(values[i] + 0.5));
        }
        kz_landscape_values(check->landscape, &top->sites, first, length, values);
        char place[96];
        for (size_t i = 0; i < length; i++)
            if (values[i] < hosts[i] * (1 - 1e-6))
                return kz_refuse(check->error,
                                 "%s is %g at %s, where there are %g hosts of all kinds. Sites "
                                 "count the hosts too: raise sites, or leave it out",
                                 top->sites.source, values[i], place_of(check, first + i, place),
                                 hosts[i]);
    }
    return true;
}

/* The top level's capacity is that of its kinds of host together. */
static bool check_hosts(const checker *check) {
    const kz_population *top = &check->scenario->population;
    kz_capacities *capacities = check->world->capacities;
    double most = 0;
    capacities->mean = 0;
    for (int kind = 1; kind <= top->host_kinds; kind++) {
        most += capacities[kind].most;
        capacities->mean += capacities[kind].mean;
    }
    capacities->most = (uint32_t)fmin(most, UINT32_MAX - 1);
    return !top->sites.given || check_sites_of_hosts(check);
}

static bool check_step(checker *check) {
    return kz_landscape_seek(check->landscape, check->step, check->error) &&
           (!check->layers ||
            kz_layer_check_step(check->layers, check->landscape, check->step, check->error)) &&
           kz_each_use(check->scenario, check_use, check) &&
           kz_check_shares(check->scenario, check->world, check->landscape, check->step,
                           check->error) &&
           (!check->scenario->population.host_kinds || check_hosts(check));
}

/* Adds to a hash table that is never more than half full. */
static bool is_new(uint64_t *seen, size_t size, uint64_t key) {
    size_t at = key % size;
    while (seen[at] && seen[at] != key)
        at = (at + 1) % size;
    bool fresh = !seen[at];
    seen[at] = key;
    return fresh;
}

static bool check_steps(checker *check, int steps, uint64_t *seen, size_t size) {
    bool ok = true;
    kz_landscape_shift_years(check->landscape, check->shift);
    for (check->step = 1; ok && check->step <= steps; check->step++) {
        uint64_t key = 1;
        ok = ((steps == 1 && !check->world->shuffled.count) ||
              kz_landscape_key(check->landscape, check->step, &key, check->error)) &&
             (!is_new(seen, size, key) || check_step(check));
    }
    return ok;
}

bool kz_world_check(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                    kz_error *error) {
    int steps = scenario->calendar.given && scenario->steps > 1 ? scenario->steps : 1;
    /* Between them the shifts give each step every year that it may draw. */
    int shifts = world->shuffled.count ? world->shuffled.count : 1;
    size_t size = 2 * (size_t)steps * (size_t)shifts + 1;
    uint64_t *seen = kz_allocate(size, sizeof *seen, error);
    checker check = {.world = world, .scenario = scenario, .notes = notes, .error = error};
    bool ok =
        seen && (!notes || (check.layers = kz_layer_check_begin(world, scenario, notes, error)));
    if (ok)
        check.landscape = notes
                              ? kz_landscape_open_all(scenario, world,
                                                      kz_layer_check_inspector(check.layers), error)
                              : kz_landscape_open(scenario, world, error);
    ok = check.landscape != NULL;
    for (; ok && check.shift < shifts; check.shift++)
        ok = check_steps(&check, steps, seen, size);
    kz_landscape_close(check.landscape);
    kz_layer_check_end(check.layers);
    free(seen);
    return ok;
}
