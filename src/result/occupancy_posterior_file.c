#include "result/occupancy_posterior_file.h"

#include "base/text.h"
#include "result/states.h"
#include "result/writer_internals.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const kz_result_map HABITAT = {"posterior_habitat", "habitat, as the model uses it",
                                      KZ_FLOAT32, false};
static const kz_result_map TREATED = {"posterior_treated", "treated, and so no source", KZ_UINT8,
                                      false};
static const kz_result_map COLONISED = {"posterior_colonised",
                                        "colonised at time 0, recorded or not", KZ_UINT8, false};

static const struct {
    const char *name, *description;
    size_t member;
    double least;
} PARAMETERS[] = {
    {"posterior_log_rate", "log of the rate of colonisation from three cells away",
     offsetof(kz_occupancy_posterior, log_rate), -INFINITY},
    {"posterior_scale", "scale of the 2dt kernel, in metres",
     offsetof(kz_occupancy_posterior, scale), 1e-9},
    {"posterior_shape", "shape of the 2dt kernel", offsetof(kz_occupancy_posterior, shape), 1e-9},
    {"posterior_year_effect_sd", "standard deviation of the year effect's steps",
     offsetof(kz_occupancy_posterior, year_effect_sd), 0},
};

enum { PARAMETER_COUNT = sizeof PARAMETERS / sizeof *PARAMETERS };

/* By number, since a covariate's own name may be too long for a dataset's. */
static kz_result_map covariate_map(int index, const char *name) {
    kz_result_map map = {.type = KZ_FLOAT32};
    snprintf(map.name, sizeof map.name, "posterior_covariate_%d", index);
    snprintf(map.description, sizeof map.description, "%.200s, standardised", name);
    return map;
}

typedef struct {
    size_t cols;
    const float *habitat; /* NaN outside */
    const uint8_t *cells;
} map_source;

static void mark_outside(const map_source *from, int first_row, int rows, uint8_t *cells) {
    const float *habitat = from->habitat + first_row * from->cols;
    size_t count = rows * from->cols;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        cells[i] = isnan(habitat[i]) ? UINT8_MAX : cells[i] != 0;
}

static bool flag_rows(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    const map_source *from = source;
    memcpy(cells, from->cells + first_row * from->cols, rows * from->cols);
    mark_outside(from, first_row, rows, cells);
    return true;
}

static bool bit_rows(void *source, int first_row, int rows, void *cells, kz_error *error) {
    (void)error;
    const map_source *from = source;
    const uint8_t *bits = from->cells;
    size_t first = first_row * from->cols;
    size_t end = first + rows * from->cols;
    memset(cells, 0, end - first);
    for (size_t i = first; i < end; i = bits[i / 8] ? i + 1 : (i | 7) + 1)
        ((uint8_t *)cells)[i - first] = bits[i / 8] >> i % 8 & 1;
    mark_outside(from, first_row, rows, cells);
    return true;
}

static void describe(const kz_occupancy_posterior *posterior, kz_arrays *arrays) {
    if (!kz_arrays_find(arrays, "sample"))
        kz_arrays_axis(arrays, "sample", "sample of the posterior", (size_t)posterior->samples,
                       NULL);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        kz_arrays_numbers(arrays, PARAMETERS[i].name, PARAMETERS[i].description, "sample", NULL,
                          *(double *const *)((const char *)posterior + PARAMETERS[i].member), 1);
    if (!posterior->covariate_count)
        return;
    kz_arrays_axis(arrays, "posterior_covariate", "layer", (size_t)posterior->covariate_count,
                   (const char *const *)posterior->covariate_names);
    kz_arrays_numbers(arrays, "posterior_coefficient", "of the standardised layer", "sample",
                      "posterior_covariate", posterior->coefficients, 1);
}

bool kz_occupancy_posterior_write(const kz_occupancy_posterior *posterior, kz_writer *writer,
                                  kz_error *error) {
    describe(posterior, &writer->arrays);
    int by_region = posterior->by_region;
    if (!kz_h5_put_number(writer->file, "posterior_by_region", H5T_NATIVE_INT, &by_region))
        return kz_writer_failed(writer, error);
    bool ok = kz_writer_whole_map(writer, &HABITAT, 0, posterior->habitat, error);
    for (int i = 0; ok && i < posterior->covariate_count; i++) {
        kz_result_map map = covariate_map(i, posterior->covariate_names[i]);
        ok = kz_writer_whole_map(writer, &map, 0, posterior->covariates[i], error);
    }
    map_source from = {(size_t)writer->header->grid.cols, posterior->habitat, posterior->treated};
    ok = ok && (!from.cells || kz_writer_map_of(writer, &TREATED, 0, flag_rows, &from, error));
    for (int sample = 0; ok && posterior->colonised && sample < posterior->samples; sample++) {
        from.cells = posterior->colonised + sample * posterior->state_bytes;
        ok =
            kz_writer_state(writer, &COLONISED, sample, posterior->samples, bit_rows, &from, error);
    }
    return ok;
}

static bool damaged(const kz_result *result, const char *part, kz_error *error) {
    return kz_refuse(error, "%s is damaged: \"%s\" is missing or unreadable; forecast again",
                     result->path, part);
}

static bool read_numbers(const kz_result *result, const char *name, int rows, int cols,
                         double least, double **numbers, kz_error *error) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    if (!array || !array->numbers || array->rows != (size_t)rows || array->cols != (size_t)cols)
        return damaged(result, name, error);
    size_t count = array->rows * array->cols;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(array->numbers[i]) || array->numbers[i] < least)
            return damaged(result, name, error);
    *numbers = kz_allocate(count, sizeof **numbers, error);
    return *numbers && memcpy(*numbers, array->numbers, count * sizeof **numbers);
}

/* The caller frees the cells. */
static void *read_map(kz_result *result, const kz_result_map *wanted, kz_error *error) {
    const kz_result_map *map = kz_result_find_map(result, wanted->name, NULL);
    if (!map || map->timed || map->type != wanted->type) {
        damaged(result, wanted->name, error);
        return NULL;
    }
    const kz_grid *grid = &result->header.grid;
    void *cells = kz_allocate(kz_grid_cells(grid), kz_type_size(map->type), error);
    if (cells && kz_result_read(result, map, 0, 0, grid->rows, cells, error))
        return cells;
    free(cells);
    return NULL;
}

static bool read_covariates(kz_occupancy_posterior *posterior, kz_result *result, kz_error *error) {
    const kz_array *names = kz_arrays_find(&result->arrays, "posterior_covariate");
    if (!names)
        return true;
    if (!names->texts || names->rows > (size_t)result->map_count)
        return damaged(result, names->name, error);
    posterior->covariate_names = (char **)kz_allocate(names->rows, sizeof(char *), error);
    posterior->covariates = (float **)kz_allocate(names->rows, sizeof(float *), error);
    if (!posterior->covariate_names || !posterior->covariates)
        return false;
    posterior->covariate_count = (int)names->rows;
    size_t cells = kz_grid_cells(&result->header.grid);
    for (int i = 0; i < posterior->covariate_count; i++) {
        kz_result_map map = covariate_map(i, "");
        if (!(posterior->covariate_names[i] = kz_copy_text(names->texts[i], error)) ||
            !(posterior->covariates[i] = read_map(result, &map, error)))
            return false;
        for (size_t cell = 0; cell < cells; cell++)
            if (!isfinite(posterior->covariates[i][cell]) && !isnan(posterior->habitat[cell]))
                return damaged(result, map.name, error);
    }
    return read_numbers(result, "posterior_coefficient", posterior->samples,
                        posterior->covariate_count, -INFINITY, &posterior->coefficients, error);
}

static bool read_maps(kz_occupancy_posterior *posterior, kz_result *result, kz_error *error) {
    size_t cells = kz_grid_cells(&result->header.grid);
    if (!(posterior->habitat = read_map(result, &HABITAT, error)))
        return false;
    for (size_t i = 0; i < cells; i++)
        if (posterior->habitat[i] < 0 || isinf(posterior->habitat[i]))
            return damaged(result, HABITAT.name, error);
    if (kz_result_find_map(result, TREATED.name, NULL) &&
        !(posterior->treated = read_map(result, &TREATED, error)))
        return false;
    for (size_t i = 0; posterior->treated && i < cells; i++)
        posterior->treated[i] = posterior->treated[i] == 1;
    return read_covariates(posterior, result, error);
}

bool kz_occupancy_posterior_read(kz_occupancy_posterior *posterior, kz_result *result,
                                 kz_error *error) {
    const kz_grid *grid = &result->header.grid;
    const kz_array *samples = kz_arrays_find(&result->arrays, "sample");
    int by_region = 0;
    *posterior = (kz_occupancy_posterior){.state_bytes = (kz_grid_cells(grid) + 7) / 8};
    if (!samples || samples->rows > INT_MAX)
        return damaged(result, "sample", error);
    if (!kz_h5_get_number(kz_result_file_id(result), "posterior_by_region", H5T_NATIVE_INT,
                          &by_region))
        return damaged(result, "posterior_by_region", error);
    posterior->samples = (int)samples->rows;
    posterior->by_region = by_region;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        if (!read_numbers(result, PARAMETERS[i].name, posterior->samples, 1, PARAMETERS[i].least,
                          (double **)((char *)posterior + PARAMETERS[i].member), error))
            return false;
    return (by_region ||
            kz_result_has_states(result, COLONISED.name, posterior->samples, grid->rows,
                                 grid->cols) ||
            damaged(result, COLONISED.name, error)) &&
           read_maps(posterior, result, error);
}

bool kz_occupancy_posterior_read_state(const kz_result *result, int sample, uint8_t *colonised,
                                       kz_error *error) {
    size_t count = kz_grid_cells(&result->header.grid);
    size_t bytes = (count + 7) / 8;
    uint8_t *cells = kz_allocate(bytes, 8, error);
    bool ok = cells && kz_result_read_state(result, COLONISED.name, sample, KZ_UINT8, cells, error);
    for (size_t i = 0; ok && i < bytes; i++) {
        uint64_t eight;
        memcpy(&eight, cells + 8 * i, sizeof eight);
        colonised[i] = 0;
        for (int bit = 0; eight && bit < 8; bit++)
            colonised[i] |= (uint8_t)((cells[8 * i + bit] == 1) << bit);
    }
    free(cells);
    return ok;
}
