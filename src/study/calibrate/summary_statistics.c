#include "study/calibrate/summary_statistics.h"

#include "engine/arena.h"
#include "engine/sightings.h"
#include "geo/distance.h"
#include "kernels/model/cell_pass.h"
#include "study/calibrate/replay.h"
#include "world/observed.h"
#include "world/world_check.h"

#include <stdlib.h>

const char *const kz_statistic_names[KZ_STATISTICS] = {"log_new_cells",
                                                       "log_baseline_cells",
                                                       "log_mean_distance",
                                                       "mean_log_distance",
                                                       "south",
                                                       "east",
                                                       "habitat",
                                                       "neighbours",
                                                       "log_count",
                                                       "log_new_count",
                                                       "count_mean_log_distance",
                                                       "mean_log_count",
                                                       "sd_log_count"};

typedef uint64_t statistic_sums[KZ_STATISTIC_SUMS];

typedef struct {
    const kz_cell_covariates *covariates; /* on the back end */
    double row, col, habitat;             /* means over the surveyed cells */
} observation_covariates;

typedef struct {
    kz_arena arena;
    uint8_t *seen;
    statistic_sums *sums;
} workspace;

typedef struct kz_statistics_parts {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_shape shape;
    observation_covariates observations[KZ_MAX_OBSERVATIONS];
    int workers;
    workspace own, workspaces[];
} parts;

/* The mean of the layers that the population reads, each stretched from 0 to 255. */
static uint8_t habitat_at(const kz_world *world, const bool *used, size_t cell) {
    double sum = 0;
    int count = 0;
    for (int i = 0; i < world->layer_count + world->layer_copies; i++) {
        const kz_layer *layer = &world->layers[i];
        if (used[i] && layer->max > layer->min && !isnan(layer->values[cell])) {
            sum += ((double)layer->values[cell] - layer->min) / ((double)layer->max - layer->min);
            count++;
        }
    }
    return count ? (uint8_t)lround(255 * sum / count) : 0;
}

static void describe_cells(const parts *self, const uint8_t *marks, kz_distances *distances,
                           kz_cell_covariates *covariates, observation_covariates *means) {
    const kz_grid *grid = &self->world->grid;
    bool used[KZ_MAX_LAYER_ROLES] = {0};
    kz_find_habitat_layers(self->scenario, used);
    double side = fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    double surveyed = 0;
    for (int col = 0; col < grid->cols; col++) {
        const double *metres = kz_distances_column(distances, col);
        for (int row = 0; row < grid->rows; row++) {
            size_t cell = (size_t)row * (size_t)grid->cols + (size_t)col;
            if (!(marks[cell] & KZ_SURVEYED))
                continue;
            double away = isfinite(metres[row]) ? fmin(metres[row] / side, UINT16_MAX / 8.0) : 1;
            uint8_t habitat = habitat_at(self->world, used, cell);
            covariates[kz_cell(&self->shape, row, col)] = (kz_cell_covariates){
                (uint16_t)lround(8 * away), (uint8_t)lround(1 + 16 * log2(1 + away)), habitat};
            surveyed++;
            means->row += (row - means->row) / surveyed;
            means->col += (col - means->col) / surveyed;
            means->habitat += (habitat - means->habitat) / surveyed;
        }
    }
}

static bool upload_covariates(parts *self, const uint8_t *marks, observation_covariates *sent,
                              kz_error *error) {
    size_t cells = kz_padded_cells(&self->shape);
    kz_cell_covariates *covariates = kz_allocate(cells, sizeof *covariates, error);
    kz_distances *distances =
        covariates ? kz_distances_create(&self->world->grid, marks, KZ_IN_BASELINE, error) : NULL;
    if (distances) {
        describe_cells(self, marks, distances, covariates, sent);
        sent->covariates =
            kz_arena_upload(&self->own.arena, covariates, cells * sizeof *covariates, error);
    }
    kz_distances_free(distances);
    free(covariates);
    return sent->covariates;
}

typedef struct {
    const uint8_t *marks;
    const uint32_t *counts;
    size_t cols;
} finds;

static void fill_counts(const void *source, int first_row, int rows, void *cells) {
    const finds *from = source;
    memcpy(cells, from->counts + (size_t)first_row * from->cols,
           (size_t)rows * from->cols * sizeof *from->counts);
}

static void fill_detections(const void *source, int first_row, int rows, void *cells) {
    const finds *from = source;
    const uint8_t *marks = from->marks + (size_t)first_row * from->cols;
    for (size_t i = 0; i < (size_t)rows * from->cols; i++)
        ((uint32_t *)cells)[i] = (marks[i] & KZ_FOUND) != 0;
}

static bool allocate_workspace(const kz_summary_statistics *summaries, workspace *space,
                               kz_backend *backend, kz_error *error) {
    const parts *self = summaries->parts;
    space->arena.backend = backend;
    return space->sums ||
           ((space->seen = kz_arena_allocate(
                 &space->arena, kz_sightings_bytes(self->scenario, &self->shape), error)) &&
            (space->sums = kz_arena_allocate(
                 &space->arena, (size_t)summaries->count * sizeof(statistic_sums), error)));
}

static uint8_t *plane_of(const kz_summary_statistics *summaries, const workspace *space,
                         int fitted) {
    return space->seen +
           (size_t)summaries->indices[fitted] * kz_padded_cells(&summaries->parts->shape);
}

static uint32_t *counts_of(const kz_summary_statistics *summaries, const workspace *space,
                           int fitted) {
    const parts *self = summaries->parts;
    return kz_sighted_counts(self->scenario, &self->shape, space->seen, summaries->indices[fitted]);
}

/* Means are over one cell more than were seen, so that a run with none has them too. */
static void statistics_of(const statistic_sums sums, const observation_covariates *means, int count,
                          float *statistics) {
    double cells = (double)sums[KZ_SUM_CELLS];
    double all_cells = cells + (double)sums[KZ_SUM_BASELINE] + 1;
    double individuals = (double)sums[KZ_SUM_COUNT];
    double log_unit = M_LN2 / (1 << KZ_LOG_COUNT_BITS);
    double mean_log = (double)sums[KZ_SUM_LOG_COUNT] / all_cells;
    double mean_square = (double)sums[KZ_SUM_LOG_COUNT_SQUARED] / all_cells;
    const double values[KZ_STATISTICS] = {
        log1p(cells),
        log1p((double)sums[KZ_SUM_BASELINE]),
        log1p((double)sums[KZ_SUM_DISTANCE] / 8 / (cells + 1)),
        ((double)sums[KZ_SUM_REMOTENESS] - cells) * M_LN2 / 16 / (cells + 1),
        ((double)sums[KZ_SUM_ROW] + means->row) / (cells + 1),
        ((double)sums[KZ_SUM_COL] + means->col) / (cells + 1),
        ((double)sums[KZ_SUM_HABITAT] + means->habitat) / 255 / (cells + 1),
        (double)sums[KZ_SUM_NEIGHBOURS] / (cells + 1),
        log1p(individuals),
        log1p((double)sums[KZ_SUM_NEW_COUNT]),
        (double)sums[KZ_SUM_COUNT_REMOTENESS] * M_LN2 / 16 / (individuals + 1),
        log_unit * mean_log,
        log_unit * sqrt(fmax(mean_square - mean_log * mean_log, 0)),
    };
    for (int i = 0; i < count; i++)
        statistics[i] = (float)values[i];
}

static bool sum_up(const kz_summary_statistics *summaries, const workspace *space,
                   float *statistics, kz_error *error) {
    const parts *self = summaries->parts;
    kz_backend *backend = space->arena.backend;
    size_t bytes = (size_t)summaries->count * sizeof(statistic_sums);
    backend->clear(backend, space->sums, bytes);
    kz_cell_pass pass = {.kind = KZ_PASS_STATISTICS, .extent = self->shape};
    for (int i = 0; i < summaries->count; i++) {
        pass.with.statistics_pass =
            (kz_statistics_pass){plane_of(summaries, space, i), self->observations[i].covariates,
                                 space->sums[i], counts_of(summaries, space, i)};
        backend->each_cell(backend, &pass);
    }
    statistic_sums sums[KZ_MAX_OBSERVATIONS];
    backend->download(backend, sums, bytes, space->sums, bytes, bytes, 1);
    if (!kz_backend_is_sound(backend, error))
        return false;
    for (int i = 0; i < summaries->count; i++)
        statistics_of(sums[i], &self->observations[i], summaries->each,
                      statistics + (size_t)i * summaries->each);
    return true;
}

static bool set_up(kz_summary_statistics *summaries, kz_backend *backend, kz_error *error) {
    parts *self = summaries->parts;
    summaries->each = KZ_PRESENCE_STATISTICS;
    for (int i = 0; i < self->scenario->observation_count; i++) {
        const kz_observation *observation = &self->scenario->observations[i];
        if (observation->entry->validate)
            continue;
        summaries->indices[summaries->count++] = i;
        if (observation->entry->counts)
            summaries->each = KZ_STATISTICS;
        if (observation->step > summaries->last_step)
            summaries->last_step = observation->step;
    }
    if (!summaries->count)
        return kz_refuse(error, "there is nothing to fit: add `observations` with use = \"fit\"");
    bool ok = allocate_workspace(summaries, &self->own, backend, error);
    for (int i = 0; ok && i < summaries->count; i++) {
        int index = summaries->indices[i];
        finds found = {kz_observed(self->world, index),
                       self->world->observed_details->counts[index], (size_t)self->shape.cols};
        kz_plane counted = {counts_of(summaries, &self->own, i), KZ_UINT32};
        kz_plane seen = {plane_of(summaries, &self->own, i), KZ_UINT8};
        ok = upload_covariates(self, found.marks, &self->observations[i], error) &&
             kz_upload_map(backend, &self->shape, seen, 0, fill_detections, &found, error) &&
             (!found.counts ||
              kz_upload_map(backend, &self->shape, counted, 0, fill_counts, &found, error));
    }
    return ok && sum_up(summaries, &self->own, summaries->observed, error);
}

kz_summary_statistics *kz_summary_statistics_create(const kz_scenario *scenario,
                                                    const kz_world *world, kz_backend *backend,
                                                    int workers, kz_error *error) {
    size_t most = (size_t)scenario->observation_count;
    kz_summary_statistics *summaries = kz_allocate(1, sizeof *summaries, error);
    if (summaries && (summaries->indices = kz_allocate(most, sizeof(int), error)) &&
        (summaries->observed = kz_allocate(most * KZ_STATISTICS, sizeof(float), error)) &&
        (summaries->parts = kz_allocate(1, sizeof(parts) + workers * sizeof(workspace), error))) {
        *summaries->parts = (parts){
            scenario, world, kz_shape_of(world->grid.rows, world->grid.cols, scenario->grid.wrap),
            .workers = workers};
        if (set_up(summaries, backend, error))
            return summaries;
    }
    kz_summary_statistics_free(summaries);
    return NULL;
}

void kz_summary_statistics_release(kz_summary_statistics *summaries) {
    for (int i = 0; summaries && i < summaries->parts->workers; i++)
        kz_arena_release(&summaries->parts->workspaces[i].arena);
}

void kz_summary_statistics_free(kz_summary_statistics *summaries) {
    if (!summaries)
        return;
    if (summaries->parts)
        kz_arena_release(&summaries->parts->own.arena);
    free(summaries->parts);
    free(summaries->indices);
    free(summaries->observed);
    free(summaries);
}

bool kz_summary_statistics_measure(kz_summary_statistics *summaries, const kz_trial *trial,
                                   float *statistics, kz_error *error) {
    workspace *space = &summaries->parts->workspaces[trial->worker];
    if (!allocate_workspace(summaries, space, trial->backend, error))
        return false;
    return kz_advance_and_sight(trial->run, summaries->last_step, space->seen, error) &&
           sum_up(summaries, space, statistics, error);
}
