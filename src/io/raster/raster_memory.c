/* A caller's array, read where it lies. */
#include "io/raster/raster_file.h"

#include <stdint.h>
#include <stdlib.h>

#define WIDEN(type)                                                                                \
    for (int i = 0; i < count; i++)                                                                \
    values[i] = ((const type *)array->cells)[first + (size_t)i]

static void widen(const kz_memory_raster *array, size_t first, int count, double *values) {
    switch (array->type) {
    case KZ_VALUES_DOUBLE:
        WIDEN(double);
        break;
    case KZ_VALUES_FLOAT:
        WIDEN(float);
        break;
    case KZ_VALUES_INT32:
        WIDEN(int32_t);
        break;
    case KZ_VALUES_UINT32:
        WIDEN(uint32_t);
        break;
    case KZ_VALUES_INT16:
        WIDEN(int16_t);
        break;
    case KZ_VALUES_UINT16:
        WIDEN(uint16_t);
        break;
    case KZ_VALUES_UINT8:
        WIDEN(uint8_t);
        break;
    case KZ_VALUES_UINT64:
    case KZ_VALUES_TEXT:
        break;
    }
}

static bool read_memory(void *state, int band, kz_raster_window window, double *values,
                        kz_coding *coding, kz_error *error) {
    (void)coding, (void)error;
    const kz_memory_raster *array = state;
    size_t top = (size_t)(band - 1) * (size_t)array->rows + (size_t)window.row;
    for (size_t row = 0; row < (size_t)window.rows; row++)
        widen(array, (top + row) * (size_t)array->cols + (size_t)window.col, window.cols,
              values + row * (size_t)window.cols);
    return true;
}

static bool check_periods(const kz_memory_raster *array, kz_error *error) {
    const kz_period *periods = array->periods;
    for (int band = 0; periods && band < array->bands; band++) {
        if (periods[band].last < periods[band].first)
            return kz_refuse(error, "the dates of its band %d end before they start", band + 1);
        for (int other = 0; other < band; other++)
            if (periods[other].first <= periods[band].last &&
                periods[band].first <= periods[other].last)
                return kz_refuse(error,
                                 "the dates of its bands %d and %d overlap. Give each band "
                                 "days of its own",
                                 other + 1, band + 1);
    }
    return true;
}

/* Single days mean what they do in a file: a month or a year each, or the time until the next. */
static bool take_days_as_time_axis(const kz_memory_raster *array, kz_raster_file *file,
                                   kz_error *error) {
    bool days = array->periods;
    for (int band = 0; days && band < array->bands; band++)
        days = array->periods[band].first == array->periods[band].last;
    if (!days)
        return true;
    file->periods = NULL;
    file->time = (kz_time_axis){"days since 1970-01-01", .calendar = "proleptic_gregorian",
                                .times = kz_allocate((size_t)array->bands, sizeof(double), error)};
    for (int band = 0; file->time.times && band < array->bands; band++)
        file->time.times[band] = array->periods[band].first;
    return file->time.times;
}

bool kz_open_memory(const kz_raster_source *source, const kz_memory_raster *array,
                    kz_raster_file *file, kz_error *error) {
    if (!array->cells)
        return kz_refuse(error, "it is a table or a result, and an array is needed here. Read a "
                                "result's map, and give that as a layer");
    if (source->variable)
        return kz_refuse(error, "it is an array, so it has no variable \"%s\". Give a band instead",
                         source->variable);
    if (array->bands < 1 || array->rows < 1 || array->cols < 1)
        return kz_refuse(error, "it has no cells");
    if (!check_periods(array, error))
        return false;
    *file = (kz_raster_file){.grid = {.rows = array->rows, .cols = array->cols},
                             .placed = array->placed,
                             .bands = array->bands,
                             .block_rows = 1,
                             .block_cols = array->cols,
                             .concurrent = true,
                             .periods = array->periods,
                             .state = (void *)array,
                             .read = read_memory};
    if (!take_days_as_time_axis(array, file, error))
        return false;
    if (!array->placed)
        return true;
    const double *bounds = array->bounds;
    file->grid.west = bounds[0];
    file->grid.north = bounds[3];
    file->grid.cell_width = (bounds[2] - bounds[0]) / array->cols;
    file->grid.cell_height = (bounds[3] - bounds[1]) / array->rows;
    file->grid.metres_per_unit = 1;
    file->unit_known = array->crs != NULL;
    return !array->crs || source->crs || kz_grid_set_crs(&file->grid, array->crs, error);
}
