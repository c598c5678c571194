#include "scenario/world.h"

#include "base/vectorised.h"
#include "io/checksum.h"
#include "scenario/accounts.h"
#include "scenario/arrivals.h"
#include "scenario/layer_reader.h"
#include "scenario/observed.h"
#include "scenario/routes.h"
#include "scenario/world_check.h"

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

static bool has_factor(const kz_quantity *quantity, int layer) {
    for (int i = 0; i < quantity->factor_count; i++)
        if (quantity->factors[i].layer == layer)
            return true;
    return false;
}

/* Whether a `where` reads the layer as the share of each cell. Codes cannot be averaged. */
static bool is_cover(const kz_management *plan, int layer) {
    if (!plan)
        return false;
    bool cover = false;
    for (int i = 0; i < plan->survey_count; i++)
        cover |= has_factor(&plan->surveys[i].where, layer);
    for (int i = 0; i < plan->treatment_count; i++)
        cover |= has_factor(&plan->treatments[i].where, layer);
    for (int i = 0; i < plan->zone_count; i++)
        cover &= !(plan->zones[i].by_code && plan->zones[i].layer == layer);
    return cover;
}

static bool load_layer(const kz_scenario *scenario, const kz_layer_spec *spec, const kz_grid *grid,
                       kz_layer *layer, const kz_notes *notes, kz_error *error) {
    const kz_slice *slice = NULL;
    if (spec->file && !kz_is_vector(spec->file)) {
        layer->timeline = kz_timeline_build(scenario, spec, notes, error);
        if (!layer->timeline)
            return false;
        slice = &layer->timeline->slices[kz_timeline_slice(layer->timeline, 0)];
    }
    kz_layer_reader reader = {.layer = spec,
                              .grid = grid,
                              .by_cover =
                                  is_cover(scenario->management, (int)(spec - scenario->layers))};
    layer->values = kz_layer_allocate(grid, error);
    bool ok = layer->values && kz_layer_read(&reader, slice, layer->values, notes, error);
    kz_layer_reader_close(&reader);
    if (ok)
        measure(layer, kz_grid_cells(grid));
    if (layer->timeline && layer->timeline->used <= 1) {
        kz_timeline_free(layer->timeline);
        layer->timeline = NULL;
    }
    return ok;
}

static bool load_layers(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                        kz_error *error) {
    world->layers = kz_allocate((size_t)scenario->layer_count, sizeof *world->layers, error);
    if (!world->layers)
        return false;
    world->layer_count = scenario->layer_count;
    for (int i = 0; i < world->layer_count; i++)
        if (!load_layer(scenario, &scenario->layers[i], &world->grid, &world->layers[i], notes,
                        error)) {
            kz_error_prefix(error, "%s", scenario->layers[i].source);
            return false;
        }
    return true;
}

static bool record(kz_world *world, const char *path, bool map, kz_error *error) {
    return !path || kz_checksum_add(&world->files, &world->file_count, path, map, error);
}

static bool record_kernels(kz_world *world, const kz_kernels *kernels, kz_error *error) {
    for (int i = 0; i < kernels->count; i++)
        if (!record(world, kernels->entries[i].network.file, true, error) ||
            !record(world, kernels->entries[i].links.file, false, error))
            return false;
    return true;
}

static bool record_files(kz_world *world, const kz_scenario *scenario, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < scenario->layer_count; i++) {
        const kz_layer_spec *layer = &scenario->layers[i];
        ok = record(world, layer->file, true, error);
        for (int file = 1; ok && file < layer->file_count; file++)
            ok = record(world, layer->files[file], true, error);
    }
    for (int i = 0; ok && i < scenario->introduction_count; i++)
        ok = record(world, scenario->introductions[i].place.records.file, false, error);
    for (int i = 0; ok && i < scenario->observation_count; i++)
        ok = record(world, scenario->observations[i].entry->records.file, false, error);
    for (int i = 0; ok && i < scenario->population.stage_count; i++)
        ok = record_kernels(world, &scenario->population.stages[i].movement, error);
    return ok && record_kernels(world, &scenario->dispersal, error);
}

kz_world *kz_world_load(const kz_scenario *scenario, const kz_notes *notes, kz_error *error) {
    kz_world *world = kz_allocate(1, sizeof *world, error);
    kz_checksums *checksums = NULL;
    if (world && kz_world_choose_grid(scenario, &world->grid, notes, error) &&
        record_files(world, scenario, error))
        checksums = kz_checksums_begin(world->files, world->file_count, error);
    bool ok = checksums && load_layers(world, scenario, notes, error) &&
              kz_world_find_inside(world, scenario, notes, error) &&
              kz_world_check(world, scenario, notes, error) &&
              kz_accounts_open(world, scenario, notes, error) &&
              kz_routes_load(world, scenario, notes, error) &&
              kz_arrivals_resolve(world, scenario, notes, error) &&
              kz_observed_load(world, scenario, notes, error);
    if (ok)
        world->compass = kz_grid_compass(&world->grid);
    if (kz_checksums_end(checksums, ok, error))
        return world;
    kz_world_free(world);
    return NULL;
}

void kz_world_free(kz_world *world) {
    if (!world)
        return;
    for (int i = 0; i < world->layer_count; i++) {
        free(world->layers[i].values);
        kz_timeline_free(world->layers[i].timeline);
    }
    for (int i = 0; i < world->arrivals_count; i++)
        free(world->arrivals[i].cells);
    for (int i = 0; i < world->file_count; i++)
        free(world->files[i].path);
    kz_routes_free(world);
    kz_accounts_close(world);
    kz_grid_free(&world->grid);
    free(world->layers);
    free(world->inside);
    free(world->observed);
    free(world->arrivals);
    free(world->files);
    free(world);
}
