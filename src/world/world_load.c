/* Loads the parts of a world in order, and frees them. */
#include "world/world.h"

#include "base/memo.h"
#include "io/checksum.h"
#include "io/table/table_formats.h"
#include "io/vector/vector.h"
#include "scenario/design_spec.h"
#include "scenario/forecast_spec.h"
#include "scenario/from_forecast.h"
#include "scenario/uses.h"
#include "world/accounts.h"
#include "world/arrivals.h"
#include "world/fitted_model.h"
#include "world/imprecise_arrivals.h"
#include "world/layers/coarse_cells.h"
#include "world/layers/timeline.h"
#include "world/observed.h"
#include "world/routes/routes.h"
#include "world/trap_sites.h"
#include "world/winds.h"
#include "world/world_check.h"
#include "world/world_layers.h"

#include <stdlib.h>

static bool list_input(kz_world *world, const char *path, bool companions, kz_error *error) {
    const kz_memory_input *input = kz_memory_find(world->scenario->memory, path);
    if (input)
        return kz_checksum_add_memory(&world->files, &world->file_count, input, error);
    return !path || kz_checksum_add(&world->files, &world->file_count, path, companions, error);
}

static bool list_table(kz_world *world, const char *path, kz_error *error) {
    return !path || list_input(world, path, kz_table_has_companions(path), error);
}

static bool list_routes(kz_world *world, const kz_kernels *kernels, kz_error *error) {
    for (int i = 0; i < kernels->count; i++)
        if (!list_input(world, kernels->entries[i].network.file, true, error) ||
            !list_input(world, kernels->entries[i].links.file, false, error))
            return false;
    return true;
}

/* Regions are fitted to the land, and so depend on it too. */
static bool list_basemap(kz_world *world, kz_basemap_part part, const char *source,
                         kz_error *error) {
    char path[PATH_MAX];
    if (!kz_basemap_require(part, error)) {
        kz_error_prefix(error, "%s", source);
        return false;
    }
    return list_input(world, kz_basemap_path(part, path), true, error) &&
           list_input(world, kz_basemap_path(KZ_BASEMAP_LAND, path), true, error);
}

static bool list_sites(kz_world *world, const kz_scenario *scenario, kz_error *error) {
    const kz_management *plan = scenario->management;
    for (int i = 0; plan && i < plan->survey_count; i++)
        if (plan->surveys[i].sites && !list_table(world, plan->surveys[i].sites->file, error))
            return false;
    const kz_records_spec *points = scenario->design ? scenario->design->points : NULL;
    return !points || list_table(world, points->file, error);
}

static bool list_inputs(kz_world *world, const kz_scenario *scenario, kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < scenario->layer_count; i++) {
        const kz_layer_spec *layer = &scenario->layers[i];
        const kz_timeline *timeline = world->layers[i].timeline;
        ok = layer->basemap ? list_basemap(world, layer->basemap, layer->source, error)
                            : layer->file_count || list_input(world, layer->file, true, error);
        for (int file = 0; ok && file < layer->file_count; file++)
            ok = (timeline && !timeline->opened[file]) ||
                 list_input(world, layer->files[file], true, error);
        ok = ok && (!layer->names || list_table(world, layer->names->file, error));
    }
    for (int i = 0; ok && i < scenario->output.outline_count; i++)
        ok = list_input(world, scenario->output.outlines[i], true, error);
    if (ok && scenario->grid.land)
        ok = list_basemap(world, KZ_BASEMAP_LAND, scenario->grid.source, error);
    KZ_EACH_POPULATION (population, scenario)
        for (int i = 0; ok && i < population->introduction_count; i++)
            ok = list_table(world, population->introductions[i].place.records.file, error);
    for (int i = 0; ok && i < scenario->observation_count; i++)
        ok = list_table(world, scenario->observations[i].entry->records.file, error);
    const kz_forecast_spec *forecast = scenario->forecast;
    ok = ok && (!forecast || list_table(world, forecast->records.file, error));
    for (int i = 0; ok && forecast && i < forecast->effort_count; i++)
        ok = list_table(world, forecast->effort[i].records.file, error);
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    for (int i = 0, count = kz_list_kernels(scenario, lists); ok && i < count; i++)
        ok = list_routes(world, lists[i], error);
    return ok && list_sites(world, scenario, error);
}

static bool check_fitted_grid(const kz_scenario *scenario, const kz_fitted_model *fitted,
                              kz_error *error) {
    if (!kz_gives_grid(scenario->document))
        return true;
    kz_grid own = {0};
    if (!kz_world_grid(scenario, &own, error))
        return false;
    bool same = kz_grid_same(&own, fitted->grid);
    char texts[2][200];
    kz_grid_describe(&own, texts[0], sizeof texts[0]);
    kz_grid_describe(fitted->grid, texts[1], sizeof texts[1]);
    kz_grid_free(&own);
    return same || kz_refuse(error,
                             "%s: has other cells (%s) than those to which %s was fitted (%s%s). "
                             "Take `grid` out, and the layers are put on the forecast's",
                             scenario->grid.source, texts[0], fitted->name, texts[1],
                             strcmp(texts[0], texts[1]) == 0 ? ", elsewhere" : "");
}

static bool find_grid(kz_world *world, const kz_scenario *scenario, const kz_fitted_model *fitted,
                      const kz_notes *notes, kz_error *error) {
    if (!fitted)
        return kz_world_choose_grid(scenario, &world->grid, &world->replaced_crs, notes, error);
    world->fitted = fitted;
    world->start = &fitted->start;
    return check_fitted_grid(scenario, fitted, error) &&
           kz_grid_copy(&world->grid, fitted->grid, error);
}

static bool read_outlines(kz_world *world, const kz_output *output, const kz_notes *notes,
                          kz_error *error) {
    for (int i = 0; i < output->outline_count; i++)
        if (!kz_outlines_read(output->outlines[i], &world->grid, &world->outlines, notes, error))
            return false;
    return true;
}

kz_world *kz_world_load(const kz_scenario *scenario, const kz_notes *notes, kz_error *error) {
    return kz_world_load_fitted(scenario, NULL, notes, error);
}

kz_world *kz_world_load_fitted(const kz_scenario *scenario, const kz_fitted_model *fitted,
                               const kz_notes *notes, kz_error *error) {
    kz_world *world = kz_allocate(1, sizeof *world, error);
    kz_checksums *checksums = NULL;
    if (world && (world->memo = kz_memo_create(error)) &&
        find_grid(world, scenario, fitted, notes, error) &&
        kz_world_date_layers(world, scenario, notes, error) && list_inputs(world, scenario, error))
        checksums = kz_checksums_begin(world->files, world->file_count, error);
    bool ok = checksums && kz_world_read_layers(world, scenario, notes, error) &&
              kz_world_find_inside(world, scenario, notes, error) &&
              kz_finish_coarse_cells(world, error) && kz_world_sum_degree_days(world, error) &&
              kz_world_check(world, scenario, notes, error) &&
              read_outlines(world, &scenario->output, notes, error) &&
              kz_accounts_open(world, scenario, error) &&
              kz_trap_sites_load(world, scenario, notes, error) &&
              kz_routes_load(world, scenario, notes, error) &&
              kz_wind_layers_load(world, scenario, error) &&
              kz_arrivals_resolve(world, scenario, notes, error) &&
              kz_observed_load(world, scenario, notes, error);
    if (ok)
        world->compass = kz_grid_compass(&world->grid);
    if (kz_checksums_end(checksums, ok, error))
        return world;
    kz_world_free(world);
    return NULL;
}

bool kz_world_has_dates(const kz_world *world) {
    for (int i = 0; i < world->layer_count; i++)
        if (kz_layer_changes(&world->layers[i]))
            return true;
    return false;
}

void kz_world_free(kz_world *world) {
    if (!world)
        return;
    kz_world_free_layers(world);
    for (int i = 0; i < world->arrivals_count; i++) {
        free(world->arrivals[i].cells);
        kz_imprecise_arrivals_free(world->arrivals[i].imprecise);
    }
    for (int i = 0; i < world->file_count; i++)
        free(world->files[i].path);
    kz_memo_free(world->memo);
    kz_routes_free(world);
    kz_trap_sites_free(world);
    kz_accounts_close(world);
    kz_polylines_free(&world->outlines);
    kz_grid_free(&world->grid);
    free(world->replaced_crs);
    free(world->inside);
    kz_observed_free(world);
    free(world->arrivals);
    free(world->files);
    free(world);
}
