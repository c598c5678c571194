#include "study/reanalysis.h"

#include "engine/arena.h"
#include "result/values.h"
#include "result/writer.h"
#include "result/zones.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    kz_result *result;
    const kz_analysis *analysis;
    const kz_result_map *abundance;
    kz_backend *backend;
    kz_shape shape;
    kz_plane counts;
    size_t count_bytes;
    kz_analyser *analyser;
    kz_writer *writer;

    /* The map that is being written. */
    int snapshot;
    const kz_result_map *stored;
    kz_plane computed;
} reanalysis;

static bool is_superseded(const kz_analysis *analysis, const char *name) {
    return (analysis->window && strncmp(name, "window_", strlen("window_")) == 0) ||
           (analysis->levels.count && strcmp(name, "level") == 0);
}

static bool read_stored(void *source, int first_row, int rows, void *cells, kz_error *error) {
    reanalysis *job = source;
    return kz_result_read(job->result, job->stored, job->snapshot, first_row, rows, cells, error);
}

static bool read_computed(void *source, int first_row, int rows, void *cells, kz_error *error) {
    reanalysis *job = source;
    size_t size = kz_type_size(job->computed.type);
    size_t row_bytes = (size_t)job->shape.cols * size;
    const char *from =
        (const char *)job->computed.cells + kz_cell(&job->shape, first_row, 0) * size;
    job->backend->download(job->backend, cells, row_bytes, from, (size_t)job->shape.pitch * size,
                           row_bytes, (size_t)rows);
    return kz_backend_is_sound(job->backend, error);
}

static bool copy_maps(reanalysis *job, bool timed, kz_error *error) {
    for (int i = 0; i < job->result->map_count; i++) {
        job->stored = &job->result->maps[i];
        if (job->stored->timed == timed && !is_superseded(job->analysis, job->stored->name) &&
            !kz_writer_map(job->writer, job->stored, read_stored, job, error))
            return false;
    }
    return true;
}

/* Bytes of 0xff mark a cell as outside in every unsigned type, as the padding must be. */
static bool upload_counts(reanalysis *job, kz_error *error) {
    size_t size = kz_type_size(job->counts.type);
    size_t row_bytes = (size_t)job->shape.cols * size;
    size_t pitch = (size_t)job->shape.pitch * size;
    int strip = kz_result_strip_rows(job->result);
    char *cells = kz_allocate((size_t)strip, pitch, error);
    bool ok = cells;
    for (int first = 0; ok && first < job->shape.rows; first += strip) {
        int rows = job->shape.rows - first < strip ? job->shape.rows - first : strip;
        ok = kz_result_read(job->result, job->abundance, job->snapshot, first, rows, cells, error);
        for (size_t row = (size_t)rows; row-- > 0;) {
            memmove(cells + row * pitch, cells + row * row_bytes, row_bytes);
            memset(cells + row * pitch + row_bytes, 0xff, pitch - row_bytes);
        }
        job->backend->upload(job->backend, (char *)job->counts.cells + (size_t)first * pitch, pitch,
                             cells, pitch, pitch, (size_t)rows);
        job->backend->finish(job->backend);
    }
    free(cells);
    return ok && kz_backend_is_sound(job->backend, error);
}

static bool write_computed(reanalysis *job, kz_result_map *map, kz_plane plane, kz_error *error) {
    job->computed = plane;
    map->type = plane.type;
    map->timed = true;
    return kz_writer_map(job->writer, map, read_computed, job, error);
}

static bool write_windows(reanalysis *job, kz_error *error) {
    int window = job->analysis->window;
    kz_result_map mean = {.name = "window_mean"};
    kz_result_map variance = {.name = "window_variance"};
    snprintf(mean.description, sizeof mean.description, "mean abundance in a %d x %d window",
             window, window);
    snprintf(variance.description, sizeof variance.description,
             "variance of abundance in a %d x %d window", window, window);
    kz_window_maps maps = kz_analyse_windows(job->analyser, job->counts, NULL);
    return write_computed(job, &mean, maps.mean, error) &&
           write_computed(job, &variance, maps.variance, error);
}

static bool write_levels(reanalysis *job, kz_error *error) {
    const kz_numbers *levels = &job->analysis->levels;
    kz_result_map map = {.name = "level", .description = "index of the nearest level among"};
    size_t length = strlen(map.description);
    for (size_t i = 0; i < levels->count && length < sizeof map.description; i++)
        length += (size_t)snprintf(map.description + length, sizeof map.description - length,
                                   "%s %.10g", i ? "," : "", levels->values[i]);
    if (length >= sizeof map.description)
        memcpy(map.description + sizeof map.description - sizeof "...", "...", sizeof "...");
    return write_computed(job, &map, kz_analyse_levels(job->analyser, job->counts), error);
}

static bool write_snapshot(reanalysis *job, kz_error *error) {
    return kz_writer_snapshot(job->writer, job->result->snapshot_steps[job->snapshot], error) &&
           copy_maps(job, true, error) && upload_counts(job, error) &&
           (!job->analysis->window || write_windows(job, error)) &&
           (!job->analysis->levels.count || write_levels(job, error));
}

static bool copy_series(reanalysis *job, const kz_result_series *series, kz_error *error) {
    const kz_result_header *header = &job->result->header;
    void *values = kz_allocate((size_t)header->steps + 1, sizeof(uint64_t), error);
    bool ok = values;
    for (int replicate = 0; ok && replicate < header->replicates; replicate++)
        ok = (series->whole
                  ? kz_result_read_counts(job->result, series, replicate, values, error)
                  : kz_result_read_series(job->result, series, replicate, values, error)) &&
             kz_writer_series(job->writer, series, replicate, 1, header->steps, values, error);
    free(values);
    return ok;
}

static bool write_result(reanalysis *job, kz_error *error) {
    const kz_result *result = job->result;
    kz_copy_zones(kz_writer_arrays(job->writer), result);
    bool ok = copy_maps(job, false, error);
    for (; ok && job->snapshot < result->snapshot_count; job->snapshot++)
        ok = write_snapshot(job, error);
    for (int i = 0; ok && i < result->series_count; i++)
        ok = is_superseded(job->analysis, result->series[i].name) ||
             copy_series(job, &result->series[i], error);
    return ok &&
           kz_writer_finish(job->writer, result->header.steps, result->header.replicates, error);
}

static bool prepare_backend(reanalysis *job, kz_error *error) {
    kz_type type = job->abundance->type;
    if (!job->abundance->timed || (type != KZ_UINT8 && type != KZ_UINT16 && type != KZ_UINT32))
        return kz_refuse(error, "%s: abundance does not hold snapshots of counts",
                         job->result->path);
    job->count_bytes = kz_padded_cells(&job->shape) * kz_type_size(type);
    size_t needed = job->count_bytes + kz_analyser_bytes(job->analysis, &job->shape, true);
    size_t available = job->backend->bytes_free(job->backend);
    if (needed > available)
        return kz_refuse(error, "%s: a snapshot's analysis needs %zu MB, and %s has %zu MB free",
                         job->result->path, needed / 1000000, job->backend->name,
                         available / 1000000);
    job->counts = (kz_plane){job->backend->allocate(job->backend, job->count_bytes), type};
    if (!kz_backend_is_sound(job->backend, error))
        return false;
    job->analyser = kz_analyser_create(job->backend, job->analysis, &job->shape, true, error);
    return job->analyser;
}

/* Pictures label levels by the stored scenario, so it must name the new ones. */
static char *revise_scenario(const kz_result *result, const kz_analysis *analysis,
                             kz_error *error) {
    char window[32];
    char levels[32 * (KZ_MAX_LEVELS + 1)] = "analysis.levels=[";
    snprintf(window, sizeof window, "analysis.window=%d", analysis->window);
    size_t length = strlen(levels);
    for (size_t i = 0; i < analysis->levels.count; i++)
        length += (size_t)snprintf(levels + length, sizeof levels - length, "%.15g%c",
                                   analysis->levels.values[i],
                                   i + 1 < analysis->levels.count ? ',' : ']');
    const char *settings[] = {analysis->window ? window : levels, levels};
    kz_overrides overrides = {.settings = settings,
                              .count = (analysis->window > 0) + (analysis->levels.count > 0)};
    kz_scenario *scenario =
        kz_scenario_parse(result->header.scenario, result->path, &overrides, NULL, error);
    char *text = scenario ? kz_scenario_text(scenario, error) : NULL;
    kz_scenario_free(scenario);
    return text;
}

kz_result *kz_reanalyse(kz_result *result, const kz_analysis *analysis, kz_backend *backend,
                        int threads, const char *path, kz_file_stamp seen, kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    reanalysis job = {result, analysis, kz_result_find_map(result, "abundance", error), backend,
                      .shape = kz_shape_of(grid->rows, grid->cols, false)};
    kz_result_header header = result->header;
    header.scenario = job.abundance ? revise_scenario(result, analysis, error) : NULL;
    /* A file that falls short of its header is marked as stopped early. */
    header.replicates += result->stopped_early;
    bool ok = header.scenario && prepare_backend(&job, error);
    job.writer = ok ? kz_writer_create(path, &header, threads, error) : NULL;
    ok = job.writer &&
         (!path || kz_temporary_file_check_target(kz_writer_temporary(job.writer), seen, error)) &&
         write_result(&job, error);
    kz_result *copy = ok ? kz_writer_result(job.writer, path, error) : NULL;
    kz_writer_free(job.writer);
    free(header.scenario);
    kz_analyser_free(job.analyser);
    if (job.counts.cells)
        backend->release(backend, job.counts.cells, job.count_bytes);
    return copy;
}
