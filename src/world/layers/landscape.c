#include "world/layers/landscape.h"

#include "base/vectorised.h"
#include "kernels/model/core/expansion.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/shuffled_years.h"

#include <math.h>
#include <stdlib.h>

enum { RUN = 1024, PARALLEL_CELLS = 1 << 17 };

/* A quantity that depends on more than the month. */
typedef struct {
    kz_use use;
    kz_step_product now;
} changing;

struct kz_landscape {
    const kz_scenario *scenario;
    const kz_world *world;
    bool with_observed;
    int month;
    bool draws_years;
    int replicate, shift;
    changing *quantities;
    int count;
    kz_layer_stream *stream; /* NULL if no quantity changes so */
    kz_wanted_maps wanted;
};

static changing *find_changing(const kz_landscape *landscape, const kz_quantity *quantity) {
    for (int i = 0; i < landscape->count; i++)
        if (landscape->quantities[i].use.quantity == quantity)
            return &landscape->quantities[i];
    return NULL;
}

static bool list_if_changing(void *self, kz_use use) {
    kz_landscape *landscape = self;
    if ((use.time == KZ_OBSERVED && !landscape->with_observed) ||
        !(kz_changes_within_months(use.quantity, landscape->scenario, landscape->world) ||
          kz_begins_within_step(use, landscape->scenario)) ||
        find_changing(landscape, use.quantity))
        return true;
    changing *more = realloc(landscape->quantities, ((size_t)landscape->count + 1) * sizeof *more);
    if (more) {
        landscape->quantities = more;
        more[landscape->count++] = (changing){.use = use};
    }
    return more;
}

static int month_of(const kz_landscape *landscape, int step) {
    const kz_calendar *calendar = &landscape->scenario->calendar;
    return calendar->given ? kz_civil_of(kz_first_day(calendar, step > 0 ? step : 1)).month : 1;
}

uint64_t kz_map_version(const kz_step_product *step) {
    uint64_t map_version = 0;
    for (int i = 0; i < step->product.term_count; i++) {
        const kz_factor *term = &step->product.terms[i];
        const double parts[] = {term->layer, term->number, term->rescaling, term->periods};
        map_version ^= step->keys[i];
        for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
            map_version = kz_hash_number(map_version, parts[part]);
    }
    return map_version;
}

/* Lists the maps that the step needs in `wanted`. Its products become the current ones unless there
 * is a `key` to mix them into. */
static bool evaluate_step(kz_landscape *landscape, int step, uint64_t *key, kz_error *error) {
    landscape->wanted.count = 0;
    int shift = landscape->draws_years ? kz_draw_year_shift(landscape->scenario, landscape->world,
                                                            landscape->replicate, step)
                                       : landscape->shift;
    for (changing *at = landscape->quantities; at < landscape->quantities + landscape->count;
         at++) {
        kz_step_product later;
        if (!kz_step_product_of(at->use, landscape->scenario, landscape->world, step, shift,
                                key ? &later : &at->now, &landscape->wanted, error))
            return false;
        if (key)
            *key = kz_hash_number(*key ^ kz_map_version(&later), later.product.number);
    }
    return true;
}

void kz_landscape_draw_years(kz_landscape *landscape, int replicate) {
    landscape->draws_years = true;
    landscape->replicate = replicate;
}

void kz_landscape_shift_years(kz_landscape *landscape, int shift) {
    landscape->draws_years = false;
    landscape->shift = shift;
}

bool kz_landscape_key(kz_landscape *landscape, int step, uint64_t *key, kz_error *error) {
    *key = kz_hash_number(0, month_of(landscape, step));
    bool ok = evaluate_step(landscape, step, key, error);
    *key |= 1;
    return ok;
}

/* Starts to read the maps of the next step that needs new ones. */
static bool prefetch(kz_landscape *landscape, int step, kz_error *error) {
    while (++step <= landscape->scenario->steps) {
        if (!evaluate_step(landscape, step, &(uint64_t){0}, error))
            return false;
        for (int i = 0; i < landscape->wanted.count; i++)
            if (!kz_layer_stream_map(landscape->stream, landscape->wanted.entries[i].key)) {
                kz_layer_stream_prefetch(landscape->stream, &landscape->wanted);
                return true;
            }
    }
    return true;
}

bool kz_landscape_seek(kz_landscape *landscape, int step, kz_error *error) {
    landscape->month = month_of(landscape, step);
    bool was_read = false;
    return !landscape->stream ||
           (evaluate_step(landscape, step, NULL, error) &&
            kz_layer_stream_load(landscape->stream, &landscape->wanted, &was_read, error) &&
            (!was_read || landscape->with_observed || prefetch(landscape, step, error)));
}

bool kz_landscape_peek(kz_landscape *landscape, int step, kz_error *error) {
    landscape->month = month_of(landscape, step);
    return evaluate_step(landscape, step, NULL, error);
}

static kz_landscape *open_landscape(kz_landscape start, const kz_band_inspector *inspector,
                                    kz_error *error) {
    kz_landscape *landscape = kz_allocate(1, sizeof *landscape, error);
    if (!landscape)
        return NULL;
    *landscape = start;
    bool ok =
        kz_each_use(start.scenario, list_if_changing, landscape) || kz_fail(error, "out of memory");
    if (ok && landscape->count)
        landscape->stream = kz_layer_stream_open(start.scenario, start.world, inspector, error);
    if (ok && (landscape->stream || !landscape->count) && kz_landscape_seek(landscape, 0, error))
        return landscape;
    kz_landscape_close(landscape);
    return NULL;
}

kz_landscape *kz_landscape_open(const kz_scenario *scenario, const kz_world *world,
                                kz_error *error) {
    return open_landscape((kz_landscape){scenario, .world = world}, NULL, error);
}

kz_landscape *kz_landscape_open_all(const kz_scenario *scenario, const kz_world *world,
                                    const kz_band_inspector *inspector, kz_error *error) {
    return open_landscape((kz_landscape){scenario, world, .with_observed = true}, inspector, error);
}

kz_landscape *kz_landscape_open_some(const kz_scenario *scenario, const kz_world *world,
                                     const kz_use *uses, int count, kz_error *error) {
    kz_landscape *landscape = kz_allocate(1, sizeof *landscape, error);
    if (!landscape)
        return NULL;
    *landscape = (kz_landscape){scenario, world, .month = 1};
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = list_if_changing(landscape, uses[i]) || kz_fail(error, "out of memory");
    if (ok && (!landscape->count ||
               (landscape->stream = kz_layer_stream_open(scenario, world, NULL, error))))
        return landscape;
    kz_landscape_close(landscape);
    return NULL;
}

void kz_landscape_close(kz_landscape *landscape) {
    if (!landscape)
        return;
    kz_layer_stream_close(landscape->stream);
    free(landscape->wanted.entries);
    free(landscape->quantities);
    free(landscape);
}

bool kz_landscape_is_idle(const kz_landscape *landscape, const kz_modifier *modifier) {
    return modifier->idle_months >> (landscape->month - 1) & 1;
}

static double units_in_cell(const kz_landscape *landscape, const kz_quantity *quantity) {
    const kz_grid *grid = &landscape->world->grid;
    return quantity->per_hectare ? kz_grid_cell_width(grid) * kz_grid_cell_height(grid) / 1e4 : 1;
}

kz_step_product kz_landscape_terms(const kz_landscape *landscape, const kz_quantity *quantity,
                                   const float *maps[KZ_MAX_FACTORS]) {
    const changing *listed = find_changing(landscape, quantity);
    kz_step_product step = listed
                               ? listed->now
                               : (kz_step_product){kz_quantity_in_month(quantity, landscape->month),
                                                   .undecided_layer = KZ_NO_LAYER};
    step.product.number *= units_in_cell(landscape, quantity);
    for (int i = 0; maps && i < step.product.term_count; i++)
        maps[i] = step.keys[i] ? kz_layer_stream_map(landscape->stream, step.keys[i])
                               : landscape->world->layers[step.product.terms[i].layer].values;
    return step;
}

/* Every step reads every quantity, so this copies and fills no more than it must. */
kz_quantity_in_step kz_landscape_read(const kz_landscape *landscape, const kz_quantity *quantity) {
    const changing *listed = find_changing(landscape, quantity);
    kz_step_product in_month;
    if (!listed) {
        kz_product_in_month(&in_month.product, quantity, landscape->month);
        memset(in_month.keys, 0, (size_t)in_month.product.term_count * sizeof *in_month.keys);
    }
    const kz_step_product *step = listed ? &listed->now : &in_month;
    return (kz_quantity_in_step){step->product.number * units_in_cell(landscape, quantity),
                                 step->product.term_count > 0, kz_map_version(step)};
}

kz_quantity_in_step kz_landscape_capacity(const kz_landscape *landscape,
                                          const kz_quantity *capacity) {
    kz_quantity_in_step reading = kz_landscape_read(landscape, capacity);
    if (!reading.has_map)
        return (kz_quantity_in_step){kz_round_capacity(reading.number), false, 0};
    return (kz_quantity_in_step){1, true, kz_hash_number(reading.map_version, reading.number)};
}

/* A quantity, ready to be evaluated. */
typedef struct {
    const kz_world *world;
    kz_product product;
    const float *maps[KZ_MAX_FACTORS];
    uint64_t coarse_terms;
    const uint8_t *inside; /* NULL if it keeps its values where nothing lives */
} formula;

bool kz_landscape_is_zero_outside(const kz_landscape *landscape, const kz_quantity *quantity) {
    return landscape->world->inside && !quantity->is_permeability;
}

static formula formula_of(const kz_landscape *landscape, const kz_quantity *quantity) {
    formula of;
    kz_step_product step = kz_landscape_terms(landscape, quantity, of.maps);
    of.world = landscape->world;
    of.product = step.product;
    of.coarse_terms = step.coarse_terms;
    of.inside = kz_landscape_is_zero_outside(landscape, quantity) ? landscape->world->inside : NULL;
    return of;
}

bool kz_landscape_is_coarse(const kz_landscape *landscape, const kz_quantity *quantity) {
    kz_step_product step = kz_landscape_terms(landscape, quantity, NULL);
    return landscape->world->coarse &&
           __builtin_popcountll(step.coarse_terms) == step.product.term_count;
}

/* To be evaluated in the coarse cells, in place of the grid's. */
static formula coarse_formula_of(const kz_landscape *landscape, const kz_quantity *quantity) {
    formula of = formula_of(landscape, quantity);
    of.coarse_terms = 0;
    of.inside = of.inside ? landscape->world->coarse->inside : NULL;
    return of;
}

KZ_VECTORISED
static void evaluate(const formula *of, size_t first, size_t count, double *restrict values) {
    kz_product_values(of->world, &of->product, of->maps, of->coarse_terms, first, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? 0 : values[i];
    const uint8_t *inside = of->inside;
    if (inside)
        for (size_t i = 0; i < count; i++)
            values[i] = inside[first + i] ? values[i] : 0;
}

void kz_landscape_values(const kz_landscape *landscape, const kz_quantity *quantity,
                         size_t first_cell, size_t count, double *values) {
    formula of = formula_of(landscape, quantity);
    evaluate(&of, first_cell, count, values);
}

void kz_landscape_coarse_values(const kz_landscape *landscape, const kz_quantity *quantity,
                                size_t first, size_t count, double *values) {
    formula of = coarse_formula_of(landscape, quantity);
    evaluate(&of, first, count, values);
}

KZ_VECTORISED
static void keep_counts(const double *run, size_t count, uint32_t *counts) {
    for (size_t i = 0; i < count; i++)
        counts[i] = kz_round_capacity(run[i]);
}

KZ_VECTORISED
static void keep_values(const double *run, size_t count, float *map) {
    for (size_t i = 0; i < count; i++)
        map[i] = (float)run[i];
}

/* Fills whichever of `map` and `counts` is given. */
static void fill_cells(const formula *of, size_t first, size_t cells, float *map,
                       uint32_t *counts) {
#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t done = 0; done < cells; done += RUN) {
        double run[RUN];
        size_t count = cells - done < RUN ? cells - done : RUN;
        evaluate(of, first + done, count, run);
        if (counts)
            keep_counts(run, count, counts + done);
        if (map)
            keep_values(run, count, map + done);
    }
}

void kz_landscape_map(const kz_landscape *landscape, const kz_quantity *quantity, int first_row,
                      int rows, float *map) {
    formula of = formula_of(landscape, quantity);
    of.product.number = 1;
    size_t cols = (size_t)landscape->world->grid.cols;
    fill_cells(&of, first_row * cols, rows * cols, map, NULL);
}

void kz_landscape_capacity_map(const kz_landscape *landscape, const kz_quantity *capacity,
                               int first_row, int rows, uint32_t *map) {
    formula of = formula_of(landscape, capacity);
    size_t cols = (size_t)landscape->world->grid.cols;
    fill_cells(&of, first_row * cols, rows * cols, NULL, map);
}

void kz_landscape_coarse_map(const kz_landscape *landscape, const kz_quantity *quantity,
                             void *map) {
    formula of = coarse_formula_of(landscape, quantity);
    bool capacity = kz_is_whole(quantity);
    if (!capacity)
        of.product.number = 1;
    fill_cells(&of, 0, landscape->world->coarse->count, capacity ? NULL : map,
               capacity ? map : NULL);
}
