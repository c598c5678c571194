#include "ensemble/forecast_posterior.h"

#include "base/text.h"
#include "ensemble/forecast_scenario.h"
#include "kernels/cpu/host.h"
#include "result/datasets.h"
#include "result/memory.h"
#include "result/occupancy_posterior_file.h"
#include "result/warnings.h"
#include "stats/generator.h"
#include "world/added_inputs.h"

#include <stdlib.h>

struct kz_forecast_posterior {
    kz_fitted_model model;
    kz_result *file; /* until the states are read */
    char *name;
    kz_grid grid;
    kz_occupancy_posterior stored; /* but with the logarithm of habitat, and 0 for no data */
    kz_fitted_sample *samples;
    int *order;
    uint8_t *inside, *recorded, *recorded_later;
    uint8_t *states; /* in the order in which replicates take them */
};

static void fill_start(const void *self, int replicate, int population, int stage, int first_row,
                       int rows, uint32_t *counts) {
    (void)population;
    (void)stage;
    const kz_forecast_posterior *posterior = self;
    const kz_occupancy_posterior *stored = &posterior->stored;
    const uint8_t *bits = posterior->states + replicate % stored->samples * stored->state_bytes;
    size_t first = (size_t)first_row * posterior->grid.cols;
    size_t end = first + (size_t)rows * posterior->grid.cols;
    for (size_t i = first; i < end; i = bits[i / 8] ? i + 1 : (i | 7) + 1)
        counts[i - first] = bits[i / 8] >> i % 8 & 1;
}

static bool check_use(const kz_forecast_posterior *self, const kz_notes *notes, kz_error *error) {
    if (self->stored.by_region)
        return kz_refuse(error,
                         "%s was fitted to records by region, so it knows nothing of spread within "
                         "a region, and cannot drive a run. Forecast from records that have "
                         "coordinates, or give the scenario a model of its own",
                         self->name);
    kz_result_pass_on_warnings(self->file, notes);
    char *kind = kz_attribute_text(self->file, NULL, "verdict_kind");
    char *verdict = kz_attribute_text(self->file, NULL, "verdict");
    const char *warnings = self->file->header.warnings;
    if (kind && verdict && kz_is_among(kind, "not_mixed|too_few_records") &&
        !(warnings && strstr(warnings, verdict)))
        kz_note(notes, KZ_WARNING, "from %s: %s", self->name, verdict);
    free(kind);
    free(verdict);
    return true;
}

static bool prepare_maps(kz_forecast_posterior *self, kz_error *error) {
    kz_occupancy_posterior *stored = &self->stored;
    size_t cells = kz_grid_cells(&self->grid);
    const kz_result_map *map = kz_result_find_map(self->file, "first_recorded", error);
    float *first = map ? kz_allocate(cells, sizeof *first, error) : NULL;
    bool ok = first &&
              kz_result_read_floats(self->file, map, 0, 0, self->grid.rows, first, error) &&
              (self->inside = kz_allocate(cells, 1, error)) &&
              (self->recorded = kz_allocate(cells, 1, error));
    for (size_t i = 0; ok && i < cells; i++) {
        bool inside = !isnan(stored->habitat[i]);
        self->inside[i] = inside;
        self->recorded[i] = inside && first[i] > 0;
        stored->habitat[i] = inside ? logf(stored->habitat[i]) : -INFINITY;
        for (int layer = 0; !inside && layer < stored->covariate_count; layer++)
            stored->covariates[layer][i] = 0;
    }
    map = kz_result_find_map(self->file, "recorded_later", &(kz_error){0});
    ok = ok &&
         (!map || (kz_result_read_floats(self->file, map, 0, 0, self->grid.rows, first, error) &&
                   (self->recorded_later = kz_allocate(cells, 1, error))));
    for (size_t i = 0; ok && map && i < cells; i++)
        self->recorded_later[i] = first[i] > 0;
    free(first);
    return ok;
}

static bool list_samples(kz_forecast_posterior *self, uint64_t seed, kz_error *error) {
    const kz_occupancy_posterior *stored = &self->stored;
    self->samples = kz_allocate((size_t)stored->samples, sizeof *self->samples, error);
    self->order = kz_allocate((size_t)stored->samples, sizeof *self->order, error);
    if (!self->samples || !self->order)
        return false;
    kz_generator generator = {seed, KZ_STREAM_POSTERIOR, 0};
    for (int i = 0; i < stored->samples; i++) {
        int count = stored->covariate_count;
        self->samples[i] =
            (kz_fitted_sample){stored->log_rate[i],
                               stored->scale[i],
                               stored->shape[i],
                               stored->year_effect_sd[i],
                               {stored->habitat, (const float *const *)stored->covariates,
                                count ? stored->coefficients + (size_t)i * count : NULL, count}};
        int place = (int)(kz_generator_uniform(&generator) * (i + 1));
        self->order[i] = self->order[place];
        self->order[place] = i;
    }
    return true;
}

kz_forecast_posterior *kz_forecast_posterior_open(const kz_scenario *scenario,
                                                  const kz_notes *notes, kz_error *error) {
    kz_forecast_posterior *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    bool ok = (self->file = kz_scenario_forecast_file(scenario, error)) &&
              (self->name = kz_copy_text(self->file->path, error)) &&
              kz_grid_copy(&self->grid, &self->file->header.grid, error) &&
              kz_occupancy_posterior_read(&self->stored, self->file, error) &&
              check_use(self, notes, error) && prepare_maps(self, error) &&
              list_samples(self, scenario->seed, error);
    if (!ok) {
        kz_forecast_posterior_close(self);
        return NULL;
    }
    size_t cells = kz_grid_cells(&self->grid);
    const uint8_t *treated = self->stored.treated;
    self->model = (kz_fitted_model){self->name,
                                    &self->grid,
                                    memchr(self->inside, 0, cells) ? self->inside : NULL,
                                    treated && memchr(treated, 1, cells) ? treated : NULL,
                                    self->recorded,
                                    self->recorded_later,
                                    {fill_start, .self = self},
                                    self->samples,
                                    self->stored.samples,
                                    self->order};
    return self;
}

void kz_forecast_posterior_close(kz_forecast_posterior *posterior) {
    if (!posterior)
        return;
    kz_result_close(posterior->file);
    kz_occupancy_posterior_free(&posterior->stored);
    kz_grid_free(&posterior->grid);
    free(posterior->name);
    free(posterior->samples);
    free(posterior->order);
    free(posterior->inside);
    free(posterior->recorded);
    free(posterior->recorded_later);
    free(posterior->states);
    free(posterior);
}

const kz_fitted_model *kz_forecast_posterior_model(const kz_forecast_posterior *posterior) {
    return posterior ? &posterior->model : NULL;
}

/* One in memory is known by its samples, so that the same forecast made again has the same sum. */
static bool add_input(const kz_forecast_posterior *self, kz_world *world, kz_error *error) {
    const kz_occupancy_posterior *stored = &self->stored;
    if (!self->file->in_memory)
        return kz_world_add_input(world, self->name, error);
    return kz_world_add_memory_input(world, self->name, stored->log_rate,
                                     (size_t)stored->samples * sizeof *stored->log_rate, error);
}

bool kz_forecast_posterior_load(kz_forecast_posterior *posterior, kz_world *world, int replicates,
                                kz_error *error) {
    const kz_occupancy_posterior *stored = &posterior->stored;
    int count = replicates < stored->samples ? replicates : stored->samples;
    double bytes = (double)count * (double)stored->state_bytes;
    if (bytes > 1e8 && bytes > kz_host_memory_free())
        return kz_refuse(error,
                         "%d starting states from %s need %.3g GB of memory, and %.3g GB are free; "
                         "use fewer replicates",
                         count, posterior->name, bytes / 1e9, kz_host_memory_free() / 1e9);
    bool ok = (posterior->states = kz_allocate((size_t)count, stored->state_bytes, error));
    for (int i = 0; ok && i < count; i++)
        ok = kz_occupancy_posterior_read_state(posterior->file, posterior->order[i],
                                               posterior->states + i * stored->state_bytes, error);
    ok = ok && add_input(posterior, world, error);
    kz_result_close(posterior->file);
    posterior->file = NULL;
    return ok;
}

bool kz_describe_samples(kz_arrays *arrays, const kz_fitted_model *model, int replicates,
                         kz_error *error) {
    if (!model)
        return true;
    double *samples = kz_allocate((size_t)replicates, sizeof *samples, error);
    if (!samples)
        return false;
    for (int i = 0; i < replicates; i++)
        samples[i] = kz_sample_of(model, i);
    kz_arrays_axis(arrays, "replicate", "replicate", (size_t)replicates, NULL);
    kz_arrays_numbers(arrays, "posterior_sample", "the forecast's sample that it took", "replicate",
                      NULL, samples, 1);
    free(samples);
    return true;
}
