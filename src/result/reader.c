/* Opens a result, and trusts none of its sizes before it has checked them. */
#include "result/reader.h"

#include "base/text.h"
#include "result/arrays_hdf5.h"
#include "result/memory_file.h"
#include "result/outlines.h"
#include "result/source_paths.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct kz_result_file {
    hid_t id;
    kz_memory_file *memory; /* NULL on a disk */
    hid_t *maps, *series;   /* kept open for the sake of their chunk caches */
};

static bool damaged(const kz_result *result, const char *part, kz_error *error) {
    return kz_refuse(error,
                     "%s is damaged: \"%s\" is missing or unreadable; run its scenario again",
                     result->path, part);
}

static hid_t open_file(const char *path) {
    hid_t access = kz_h5_file_access();
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    kz_h5_close(access);
    return file;
}

static bool is_plain_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool kz_is_result(const char *path) {
    if (!is_plain_file(path))
        return false;
    hid_t file = open_file(path);
    bool claims = file < 0 ? H5Fis_hdf5(path) > 0 : H5Aexists(file, "kudzu_format") > 0;
    kz_h5_close(file);
    return claims;
}

static bool open_as_result(kz_result *result, kz_error *error) {
    const char *path = result->path;
    if (access(path, R_OK) != 0)
        return kz_refuse(error, "cannot read %s: %s", path, strerror(errno));
    if (!is_plain_file(path))
        return kz_refuse(error, "%s is not a file; name the .h5 file that kudzu run wrote", path);
    result->file->id = open_file(path);
    if (result->file->id < 0 && H5Fis_hdf5(path) > 0)
        return kz_refuse(error, "%s is truncated or damaged; copy it or run its scenario again",
                         path);
    if (result->file->id < 0)
        return kz_refuse(error, "%s is not a kudzu result: it is not an HDF5 file", path);
    int format = 0;
    if (!kz_h5_get_number(result->file->id, "kudzu_format", H5T_NATIVE_INT, &format))
        return kz_refuse(
            error, "%s is not a kudzu result: it is HDF5, but has no kudzu_format attribute", path);
    return format == KZ_RESULT_FORMAT ||
           kz_refuse(error, "%s has kudzu_format %d, and this kudzu reads %d; use a newer kudzu",
                     path, format, KZ_RESULT_FORMAT);
}

static bool read_text(kz_result *result, const char *name, char **text, kz_error *error) {
    *text = kz_h5_get_text(result->file->id, name);
    return *text || damaged(result, name, error);
}

static bool read_checksums(kz_result *result, const char *name, kz_input_file **files, int *count,
                           kz_error *error) {
    char *text = NULL;
    if (!read_text(result, name, &text, error))
        return false;
    enum { DIGITS = 64, PATH = DIGITS + 2 };
    *files = kz_allocate(strlen(text) / PATH, sizeof **files, error);
    bool ok = *files;
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); ok && line; line = strtok_r(NULL, "\n", &rest)) {
        if (strlen(line) <= PATH)
            continue;
        kz_input_file *input = &(*files)[(*count)++];
        memcpy(input->sha256, line, DIGITS);
        input->path = kz_copy_text(line + PATH, error);
        ok = input->path;
    }
    free(text);
    return ok;
}

static bool read_files(kz_result *result, kz_error *error) {
    kz_result_header *header = &result->header;
    return read_checksums(result, "input_checksums", &header->inputs, &header->input_count,
                          error) &&
           (H5Aexists(result->file->id, "source_files") <= 0 ||
            (read_checksums(result, "source_files", &header->sources, &header->source_count,
                            error) &&
             (result->in_memory || kz_sources_locate(header, result->path, error))));
}

static bool read_attributes(kz_result *result, kz_error *error) {
    kz_result_header *header = &result->header;
    int stopped = 0;
    kz_h5_get_number(result->file->id, "stopped_early", H5T_NATIVE_INT, &stopped);
    result->stopped_early = stopped;
    result->study = kz_h5_get_text(result->file->id, "kudzu_study");
    result->is_forecast = result->study && strcmp(result->study, "forecast") == 0;
    result->is_design = result->study && strcmp(result->study, "design") == 0;
    header->warnings = kz_h5_get_text(result->file->id, "warnings");
    return read_text(result, "kudzu_version", &result->version, error) &&
           read_text(result, "title", &header->name, error) &&
           read_text(result, "scenario", &header->scenario, error) &&
           read_text(result, "backend", &header->backend, error) && read_files(result, error) &&
           (kz_h5_get_number(result->file->id, "seed", H5T_NATIVE_UINT64, &header->seed) ||
            damaged(result, "seed", error));
}

static bool read_length(kz_result *result, const char *name, int least, int *length,
                        kz_error *error) {
    hid_t dataset = H5Dopen2(result->file->id, name, H5P_DEFAULT);
    hsize_t extent[3];
    bool ok =
        kz_h5_extent(dataset, extent) == 1 && extent[0] >= (hsize_t)least && extent[0] < INT_MAX;
    kz_h5_close(dataset);
    *length = ok ? (int)extent[0] : 0;
    return ok || damaged(result, name, error);
}

/* Each value must lie in min..max. The caller frees them, also after a failure. */
static bool read_integers(kz_result *result, const char *name, int count, int min, int max,
                          int32_t **values, kz_error *error) {
    int length = 0;
    if (!read_length(result, name, count, &length, error) ||
        !(*values = kz_allocate((size_t)length, sizeof **values, error)))
        return false;
    hid_t dataset = H5Dopen2(result->file->id, name, H5P_DEFAULT);
    bool ok = length == count &&
              H5Dread(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, *values) >= 0;
    kz_h5_close(dataset);
    for (int i = 0; ok && i < count; i++)
        ok = (*values)[i] >= min && (*values)[i] <= max;
    return ok || damaged(result, name, error);
}

static bool has(const kz_result *result, const char *name) {
    return H5Lexists(result->file->id, name, H5P_DEFAULT) > 0;
}

static bool read_measure(hid_t crs, const char *name, double above, double *value) {
    return kz_h5_get_number(crs, name, H5T_NATIVE_DOUBLE, value) && *value > above &&
           isfinite(*value);
}

static bool read_grid(kz_result *result, kz_error *error) {
    kz_grid *grid = &result->header.grid;
    hid_t crs = H5Dopen2(result->file->id, "crs", H5P_DEFAULT);
    grid->crs = kz_h5_get_text(crs, "crs_wkt");
    bool placed = read_measure(crs, "west", -INFINITY, &grid->west) &&
                  read_measure(crs, "north", -INFINITY, &grid->north) &&
                  read_measure(crs, "cell_width", 0, &grid->cell_width) &&
                  read_measure(crs, "cell_height", 0, &grid->cell_height) &&
                  read_measure(crs, "metres_per_unit", 0, &grid->metres_per_unit);
    kz_h5_close(crs);
    return (placed || damaged(result, "crs", error)) &&
           read_length(result, "y", 1, &grid->rows, error) &&
           read_length(result, "x", 1, &grid->cols, error);
}

static bool read_time(kz_result *result, kz_error *error) {
    kz_result_header *header = &result->header;
    int count = 0;
    bool ok = read_length(result, "replicate", 1, &header->replicates, error) &&
              read_length(result, "step", 1, &count, error) &&
              (!has(result, "date") ||
               read_integers(result, "date", count, INT_MIN, INT_MAX, &header->days, error)) &&
              read_length(result, "time", 0, &result->snapshot_count, error) &&
              read_integers(result, "snapshot_step", result->snapshot_count, 0, count - 1,
                            &result->snapshot_steps, error);
    header->steps = count - 1;
    for (int i = 1; ok && i < result->snapshot_count; i++)
        ok = result->snapshot_steps[i] > result->snapshot_steps[i - 1] ||
             damaged(result, "snapshot_step", error);
    return ok;
}

static bool read_introductions(kz_result *result, kz_error *error) {
    if (!has(result, "introduction"))
        return true;
    kz_result_header *header = &result->header;
    int count = 0;
    int32_t *rows = NULL;
    int32_t *cols = NULL;
    int32_t *steps = NULL;
    bool ok =
        read_length(result, "introduction", 0, &count, error) &&
        read_integers(result, "introduction_row", count, 0, header->grid.rows - 1, &rows, error) &&
        read_integers(result, "introduction_col", count, 0, header->grid.cols - 1, &cols, error) &&
        read_integers(result, "introduction_step", count, 0, INT_MAX, &steps, error) &&
        (header->introductions = kz_allocate((size_t)count, sizeof *header->introductions, error));
    for (int i = 0; ok && i < count; i++)
        header->introductions[header->introduction_count++] =
            (kz_result_introduction){rows[i], cols[i], steps[i]};
    free(rows);
    free(cols);
    free(steps);
    return ok;
}

static bool read_outlines(kz_result *result, kz_error *error) {
    return kz_outlines_restore(result->file->id, &result->header) ||
           damaged(result, "outline_x", error);
}

static void describe(hid_t dataset, const char *name, char *name_copy, char *description) {
    char *text = kz_h5_get_text(dataset, "long_name");
    snprintf(name_copy, KZ_RESULT_NAME_SIZE, "%s", name);
    snprintf(description, KZ_RESULT_NAME_SIZE, "%s", text ? text : name);
    free(text);
}

static bool has_type(hid_t dataset, hid_t type) {
    hid_t stored = H5Dget_type(dataset);
    bool same = H5Tequal(stored, type) > 0;
    kz_h5_close(stored);
    return same;
}

static bool list_map(kz_result *result, hid_t dataset, const char *name) {
    kz_result_map *map = &result->maps[result->map_count];
    result->file->maps[result->map_count++] = dataset;
    describe(dataset, name, map->name, map->description);
    while (map->type < KZ_FLOAT32 && !has_type(dataset, kz_h5_type(map->type)))
        map->type++;
    hsize_t extent[3];
    int rank = kz_h5_extent(dataset, extent);
    map->timed = rank == 3;
    return rank >= 2 && has_type(dataset, kz_h5_type(map->type)) &&
           (!map->timed || (extent[0] && extent[0] == (hsize_t)result->snapshot_count)) &&
           extent[rank - 2] == (hsize_t)result->header.grid.rows &&
           extent[rank - 1] == (hsize_t)result->header.grid.cols;
}

static bool list_series(kz_result *result, hid_t dataset, const char *name, const hsize_t *extent) {
    kz_result_series *series = &result->series[result->series_count];
    result->file->series[result->series_count++] = dataset;
    describe(dataset, name, series->name, series->description);
    series->whole = has_type(dataset, H5T_NATIVE_UINT64);
    return extent[0] == (hsize_t)result->header.replicates &&
           extent[1] == (hsize_t)result->header.steps + 1;
}

static bool runs_along(hid_t file, hid_t dataset, const char *name, int place) {
    hid_t axis = H5Dopen2(file, name, H5P_DEFAULT);
    bool along = H5DSis_attached(dataset, axis, (unsigned)place) > 0;
    kz_h5_close(axis);
    return along;
}

static bool list_dataset(kz_result *result, const char *name) {
    if (kz_is_outline_dataset(name))
        return true;
    hid_t dataset = H5Dopen2(result->file->id, name, H5P_DEFAULT);
    hsize_t extent[3];
    if (kz_is_labelled_array(dataset)) {
        bool ok = kz_arrays_read(&result->arrays, result->file->id, dataset, name);
        return kz_h5_close(dataset) && ok;
    }
    int rank = kz_h5_extent(dataset, extent);
    /* A posterior's states are read by name: see states.h. */
    if (rank == 3 && runs_along(result->file->id, dataset, "sample", 0))
        return kz_h5_close(dataset);
    if (H5Aexists(dataset, "grid_mapping") > 0 ||
        (rank >= 2 && runs_along(result->file->id, dataset, "x", rank - 1)))
        return list_map(result, dataset, name);
    if (rank == 2)
        return list_series(result, dataset, name, extent);
    return dataset >= 0 && kz_h5_close(dataset);
}

static bool list_datasets(kz_result *result, kz_error *error) {
    kz_result_file *file = result->file;
    H5G_info_t root;
    if (H5Gget_info(file->id, &root) < 0)
        return damaged(result, "/", error);
    bool ok = (result->maps = kz_allocate(root.nlinks, sizeof *result->maps, error)) &&
              (result->series = kz_allocate(root.nlinks, sizeof *result->series, error)) &&
              (file->maps = kz_allocate(root.nlinks, sizeof *file->maps, error)) &&
              (file->series = kz_allocate(root.nlinks, sizeof *file->series, error));
    for (hsize_t i = 0; ok && i < root.nlinks; i++) {
        char name[KZ_RESULT_NAME_SIZE] = "/";
        ok = (H5Lget_name_by_idx(file->id, ".", H5_INDEX_CRT_ORDER, H5_ITER_INC, i, name,
                                 sizeof name, H5P_DEFAULT) > 0 &&
              list_dataset(result, name)) ||
             damaged(result, name, error);
    }
    return ok;
}

/* Takes over `file`; 0 stands for the one at `path`. */
static kz_result *read_result(hid_t file, const char *path, kz_memory_file *memory,
                              kz_error *error) {
    kz_result *result = kz_allocate(1, sizeof *result, error);
    if (!result || !(result->file = kz_allocate(1, sizeof *result->file, error))) {
        kz_h5_close(file);
        free(result);
        return NULL;
    }
    result->file->id = file;
    result->file->memory = kz_memory_file_share(memory);
    result->in_memory = memory;
    bool ok = (result->path = kz_copy_text(path, error)) &&
              (file || open_as_result(result, error)) && read_attributes(result, error) &&
              (!kz_result_has_grid(result) ||
               (read_grid(result, error) && read_time(result, error) &&
                read_introductions(result, error) && read_outlines(result, error))) &&
              list_datasets(result, error);
    if (ok)
        return result;
    kz_result_close(result);
    return NULL;
}

kz_result *kz_result_or_study_open(const char *path, kz_error *error) {
    return read_result(0, path, NULL, error);
}

kz_result *kz_result_of_memory_file(kz_memory_file *file, kz_error *error) {
    hid_t access = kz_h5_file_access();
    hid_t id = kz_memory_file_open(file, access);
    kz_h5_close(access);
    return read_result(id, "the result in memory", file, error);
}

kz_result *kz_result_reopen(const kz_result *result, const char *name, kz_error *error) {
    return read_result(H5Freopen(result->file->id), result->in_memory ? name : result->path,
                       result->file->memory, error);
}

int64_t kz_result_file_id(const kz_result *result) {
    return result->file->id;
}

kz_result *kz_result_open_if_any(const char *path) {
    return kz_is_result(path) ? kz_result_or_study_open(path, &(kz_error){0}) : NULL;
}

kz_result *kz_result_open(const char *path, kz_error *error) {
    return kz_result_unless_study(kz_result_or_study_open(path, error), error);
}

kz_result *kz_result_unless_study(kz_result *result, kz_error *error) {
    if (!result || kz_result_has_grid(result))
        return result;
    kz_error_set(
        error, KZ_BAD_INPUT,
        "%s holds a %.40s, which has no maps or series; kudzu info and kudzu report show it",
        result->path, result->study);
    kz_result_close(result);
    return NULL;
}

void kz_result_close(kz_result *result) {
    if (!result)
        return;
    if (result->file) {
        for (int i = 0; i < result->map_count; i++)
            kz_h5_close(result->file->maps[i]);
        for (int i = 0; i < result->series_count; i++)
            kz_h5_close(result->file->series[i]);
        kz_h5_close(result->file->id);
        kz_memory_file_release(result->file->memory);
        free(result->file->maps);
        free(result->file->series);
    }
    kz_result_header_free(&result->header);
    free(result->file);
    free(result->path);
    free(result->version);
    free(result->study);
    kz_arrays_free(&result->arrays);
    free(result->snapshot_steps);
    free(result->maps);
    free(result->series);
    free(result);
}

static bool read_rows(kz_result *result, const kz_result_map *map, hid_t type, int snapshot,
                      int first_row, int rows, void *cells, kz_error *error) {
    hsize_t start[] = {(hsize_t)snapshot, (hsize_t)first_row, 0};
    hsize_t count[] = {1, (hsize_t)rows, (hsize_t)result->header.grid.cols};
    int skip = !map->timed;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return kz_h5_read_block(result->file->maps[map - result->maps], type, start + skip,
                            count + skip, cells) ||
           damaged(result, map->name, error);
}

bool kz_result_read(kz_result *result, const kz_result_map *map, int snapshot, int first_row,
                    int rows, void *cells, kz_error *error) {
    return read_rows(result, map, kz_h5_type(map->type), snapshot, first_row, rows, cells, error);
}

bool kz_result_read_floats(kz_result *result, const kz_result_map *map, int snapshot, int first_row,
                           int rows, float *cells, kz_error *error) {
    if (!read_rows(result, map, H5T_NATIVE_FLOAT, snapshot, first_row, rows, cells, error))
        return false;
    static const float marks[] = {
        [KZ_UINT8] = UINT8_MAX, [KZ_UINT16] = UINT16_MAX,      [KZ_UINT32] = (float)UINT32_MAX,
        [KZ_INT16] = INT16_MIN, [KZ_INT32] = (float)INT32_MIN, [KZ_FLOAT32] = NAN};
    float outside = marks[map->type];
    size_t count = (size_t)rows * (size_t)result->header.grid.cols;
    for (size_t i = 0; i < count; i++)
        cells[i] = cells[i] == outside ? NAN : cells[i];
    return true;
}

static bool read_replicate(kz_result *result, const kz_result_series *series, hid_t type,
                           int replicate, void *values, kz_error *error) {
    hsize_t start[] = {(hsize_t)replicate, 0};
    hsize_t count[] = {1, (hsize_t)result->header.steps + 1};
    return kz_h5_read_block(result->file->series[series - result->series], type, start, count,
                            values) ||
           damaged(result, series->name, error);
}

bool kz_result_read_series(kz_result *result, const kz_result_series *series, int replicate,
                           double *values, kz_error *error) {
    return read_replicate(result, series, H5T_NATIVE_DOUBLE, replicate, values, error);
}

bool kz_result_read_counts(kz_result *result, const kz_result_series *series, int replicate,
                           uint64_t *values, kz_error *error) {
    return read_replicate(result, series, H5T_NATIVE_UINT64, replicate, values, error);
}
