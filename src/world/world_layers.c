#include "world/world_layers.h"

#include "base/vectorised.h"
#include "scenario/quantity.h"
#include "scenario/uses.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/degree_days.h"
#include "world/layers/layer_cache.h"
#include "world/layers/layer_names.h"
#include "world/layers/layer_stream.h"
#include "world/layers/shuffled_years.h"
#include "world/layers/warp_check.h"

#include <math.h>
#include <stdlib.h>

enum { LANES = 16, RUN = 1 << 16 };

/* Lanes let the compiler vectorise comparisons that must pass over NaN. True if any is NaN. */
KZ_VECTORISED
static bool measure_run(const float *values, size_t count, float *low, float *high) {
    float lows[LANES];
    float highs[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        lows[lane] = *low;
        highs[lane] = *high;
    }
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            lows[lane] = values[i + lane] < lows[lane] ? values[i + lane] : lows[lane];
            highs[lane] = values[i + lane] > highs[lane] ? values[i + lane] : highs[lane];
        }
    for (size_t lane = 0; lane < LANES; lane++) {
        float rest = i + lane < count ? values[i + lane] : NAN;
        *low = fminf(*low, fminf(lows[lane], rest));
        *high = fmaxf(*high, fmaxf(highs[lane], rest));
    }
    int gaps = 0;
    for (i = 0; i < count; i++)
        gaps |= isnan(values[i]);
    return gaps;
}

static void measure(kz_layer *layer, size_t cells) {
    float low = INFINITY;
    float high = -INFINITY;
    bool gaps = false;
    // clang-format off
#pragma omp parallel for reduction(min : low) reduction(max : high) reduction(| : gaps) if (cells > RUN)
    // clang-format on
    for (size_t first = 0; first < cells; first += RUN)
        gaps |= measure_run(layer->values + first, cells - first < RUN ? cells - first : RUN, &low,
                            &high);
    layer->has_gaps = gaps;
    layer->min = low;
    layer->max = high;
}

typedef struct {
    const kz_scenario *scenario;
    unsigned months[KZ_MAX_LAYERS];
} seasons;

static bool add_seasons(void *self, kz_use use) {
    seasons *used = self;
    for (int i = 0; i < use.quantity->factor_count; i++) {
        const kz_factor *factor = &use.quantity->factors[i];
        const kz_layer_spec *layers = used->scenario->layers;
        for (int input = 0; factor->layer != KZ_NO_LAYER && input < 2; input++)
            used->months[layers[kz_layer_input(used->scenario, factor->layer, input)].original] |=
                KZ_ALL_MONTHS & ~factor->idle_months &
                ~layers[factor->layer].degree_days.idle_months;
    }
    return true;
}

bool kz_world_date_layers(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error) {
    world->scenario = scenario;
    world->layers = kz_allocate((size_t)kz_all_layers(scenario), sizeof *world->layers, error);
    if (!world->layers)
        return false;
    world->layer_count = scenario->layer_count;
    world->layer_copies = scenario->layer_copies;
    seasons used = {.scenario = scenario};
    kz_each_use(scenario, add_seasons, &used);
    for (int i = 0; i < kz_all_layers(scenario); i++) {
        const kz_layer_spec *spec = &scenario->layers[i];
        unsigned months = used.months[spec->original] ? used.months[spec->original] : KZ_ALL_MONTHS;
        if (spec->file && !kz_layer_is_vector(spec) &&
            !(world->layers[i].timeline = kz_timeline_build(
                  scenario, spec, months, spec->original == i ? notes : NULL, error))) {
            kz_error_prefix(error, "%s", spec->source);
            return false;
        }
    }
    return kz_list_shuffled_years(world, notes, error);
}

static bool changes_during_run(const kz_layer_spec *spec, const kz_timeline *timeline) {
    /* A product takes its share of a band, even of the only one. */
    return timeline && timeline->dated && !spec->of_history &&
           (timeline->changes || spec->over_step == KZ_OVER_PRODUCT);
}

typedef struct {
    const kz_scenario *scenario;
    int layer;
    bool by_run, by_observation;
} layer_uses;

static bool add_use(void *self, kz_use use) {
    layer_uses *uses = self;
    for (int i = 0; i < use.quantity->factor_count; i++) {
        int layer = use.quantity->factors[i].layer;
        for (int input = 0; layer != KZ_NO_LAYER && input < 2; input++)
            if (kz_layer_input(uses->scenario, layer, input) == uses->layer)
                *(use.time == KZ_OBSERVED ? &uses->by_observation : &uses->by_run) = true;
    }
    return true;
}

/* What was observed is read cell by cell. */
static bool may_be_coarse(const kz_world *world, int index) {
    const kz_timeline *timeline = world->layers[index].timeline;
    if (!changes_during_run(&world->scenario->layers[index], timeline) || timeline->mixed_grids)
        return false;
    layer_uses uses = {world->scenario, .layer = index};
    kz_each_use(world->scenario, add_use, &uses);
    return uses.by_run && !uses.by_observation;
}

/* `again` if a raster was read and warped in this way before, which gave its notes. */
static bool read_layer(kz_world *world, int index, bool again, const kz_notes *notes,
                       kz_error *error) {
    const kz_layer_spec *spec = &world->scenario->layers[index];
    kz_layer *layer = &world->layers[index];
    const kz_slice *slice =
        layer->timeline ? &layer->timeline->slices[layer->timeline->start] : NULL;
    kz_layer_reader reader = {.layer = spec,
                              .grid = &world->grid,
                              .many_dates = spec->of_history && slice && layer->timeline->dated,
                              .keeps_lookup = may_be_coarse(world, index)};
    layer->values = kz_layer_allocate(&world->grid, error);
    bool ok = layer->values &&
              kz_layer_read(&reader, slice, layer->values, again ? NULL : notes, error) &&
              kz_check_averaged(&reader, slice, layer->values, notes, error);
    layer->aligned = kz_layer_is_aligned(&reader);
    if (ok && reader.keeps_lookup && reader.lookup) {
        ok = kz_add_coarse_layer(world, index, reader.lookup, error);
        reader.lookup = NULL;
    }
    kz_layer_reader_close(&reader);
    if (ok)
        measure(layer, kz_grid_cells(&world->grid));
    return ok;
}

/* A file's unit is no longer that of values that were mapped. */
static kz_temperature_unit unit_of(const kz_layer_spec *spec, const kz_timeline *timeline) {
    bool mapped = spec->range.count || spec->classes.count || spec->curve.count;
    return spec->unit || mapped || !timeline ? spec->unit : timeline->unit;
}

static bool is_run_again(const kz_scenario *scenario) {
    return scenario->replicates > 1 || scenario->calibrate.parameters.count ||
           scenario->sweep.parameters.count || scenario->optimise.parameters.count ||
           scenario->design;
}

bool kz_world_read_layers(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                          kz_error *error) {
    for (int i = 0; i < kz_all_layers(scenario); i++) {
        const kz_layer_spec *spec = &scenario->layers[i];
        kz_layer *layer = &world->layers[i];
        kz_timeline *timeline = layer->timeline;
        bool again = timeline && spec->original != i &&
                     spec->role.warp == scenario->layers[spec->original].role.warp;
        if (world->layers[spec->original].aligned) {
            *layer = world->layers[spec->original];
            layer->borrowed = true;
        }
        layer->names = kz_allocate(1, sizeof *layer->names, error);
        layer->is_degree_days = spec->degree_days.given;
        layer->unit = unit_of(spec, timeline);
        if (!layer->names ||
            !(layer->borrowed || layer->is_degree_days ||
              read_layer(world, i, again, notes, error)) ||
            !kz_layer_names(spec, layer->values, kz_grid_cells(&world->grid), layer->names,
                            error)) {
            layer->timeline = timeline;
            kz_error_prefix(error, "%s", spec->source);
            return false;
        }
        /* Later files may have other cells. */
        layer->source = layer->borrowed && spec->file_count <= 1 ? spec->original : i;
        bool changes = changes_during_run(spec, timeline);
        layer->timeline = changes ? timeline : NULL;
        if (!changes)
            kz_timeline_free(timeline);
    }
    return !is_run_again(scenario) || (world->cache = kz_layer_cache_create(error));
}

static bool sum_first_step(kz_world *world, int index, kz_error *error) {
    kz_layer *layer = &world->layers[index];
    /* The check of the steps sees only the bands that the cache does not spare it. */
    kz_world uncached = *world;
    uncached.cache = NULL;
    kz_aggregate sum = kz_degree_day_aggregate(world->scenario, world, index, 0,
                                               kz_days_of_step(world->scenario, 1));
    layer->has_coarse_sums = kz_aggregate_grid(&sum, world) != &world->grid;
    if (!kz_check_temperature_layers(world, index, error) ||
        !(layer->values = kz_layer_allocate(&world->grid, error)) ||
        !kz_read_aggregate(world->scenario, &uncached, &sum, layer->values, error))
        return false;
    measure(layer, kz_grid_cells(&world->grid));
    /* Its gaps are reported as those of its temperatures. */
    layer->has_gaps = false;
    return true;
}

bool kz_world_sum_degree_days(kz_world *world, kz_error *error) {
    for (int i = 0; i < world->layer_count; i++)
        if (world->layers[i].is_degree_days && !sum_first_step(world, i, error))
            return false;
    return true;
}

void kz_world_free_layers(kz_world *world) {
    for (int i = 0; i < world->layer_count + world->layer_copies; i++) {
        if (!world->layers[i].borrowed)
            free(world->layers[i].values);
        kz_timeline_free(world->layers[i].timeline);
        kz_warp_lookup_free(world->layers[i].lookup);
        free(world->layers[i].coarse_values);
        free(world->layers[i].even_values);
        if (world->layers[i].names)
            kz_code_names_free(world->layers[i].names);
        free(world->layers[i].names);
    }
    kz_coarse_cells_free(world->coarse);
    kz_layer_cache_free(world->cache);
    free(world->shuffled.years);
    free(world->layers);
}
