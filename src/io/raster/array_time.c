/* Finds the coordinate that dates the bands of a netCDF variable or HDF5 dataset. */
#include "io/raster/array_file.h"
#include "io/raster/band_dates.h"
#include "io/raster/cf_calendar.h"

#include <cpl_string.h>
#include <stdlib.h>

/* False unless the coordinate is text, with a date for each band. */
static bool read_labels(GDALMDArrayH axis, size_t count, kz_time_axis *time) {
    GDALExtendedDataTypeH type = GDALMDArrayGetDataType(axis);
    bool is_text = GDALExtendedDataTypeGetClass(type) == GEDTC_STRING;
    bool fits = is_text && GDALMDArrayGetDimensionCount(axis) == 1 &&
                GDALMDArrayGetTotalElementsCount(axis) == count;
    char **labels = fits ? calloc(count, sizeof *labels) : NULL;
    if (labels && GDALMDArrayRead(axis, &(GUInt64){0}, &count, NULL, NULL, type, labels, NULL, 0))
        kz_read_named_dates(labels, count, time);
    for (size_t i = 0; labels && i < count; i++)
        VSIFree(labels[i]);
    free(labels);
    GDALExtendedDataTypeRelease(type);
    return time->times;
}

static void read_axis(const kz_array_file *file, GDALMDArrayH axis, size_t count,
                      kz_time_axis *time) {
    if (!file->as_in_0_1 && read_labels(axis, count, time))
        return;
    char name[256];
    time->climatology = *kz_array_text(axis, "climatology", name, sizeof name);
    if (!time->climatology)
        time->names_bounds = *kz_array_text(axis, "bounds", name, sizeof name);
    GDALMDArrayH bounds = kz_array_open(file, name);
    kz_array_text(axis, "units", time->units, sizeof time->units);
    kz_array_text(axis, "calendar", time->calendar, sizeof time->calendar);
    kz_array_text(bounds, "units", time->bounds_units, sizeof time->bounds_units);
    time->times = kz_array_values(file, axis, count);
    time->bounds = kz_array_values(file, bounds, 2 * count);
    /* Ferret's mark of a climatology. */
    time->climatology |= *kz_array_text(axis, "modulo", name, sizeof name);
    kz_array_release(bounds);
    kz_interpret_time_axis(time, GDALMDArrayGetName(axis), (int)count);
}

typedef struct {
    const kz_array_file *file;
    size_t count; /* of bands */
    kz_time_axis *best;
    int rank; /* of the best */
} search;

/* A forecast's valid time beats the time when it was made, and a date beats a bare month. */
static void consider(search *found, GDALMDArrayH axis) {
    char text[128];
    int rank = !kz_cf_are_date_units(kz_array_text(axis, "units", text, sizeof text))         ? 1
               : strstr(kz_array_text(axis, "standard_name", text, sizeof text), "reference") ? 2
                                                                                              : 3;
    kz_time_axis time = {0};
    if (axis && rank > found->rank)
        read_axis(found->file, axis, found->count, &time);
    if (time.times) {
        free(found->best->times);
        free(found->best->bounds);
        *found->best = time;
        found->rank = rank;
    }
    kz_array_release(axis);
}

void kz_array_read_time(const kz_array_file *file, kz_time_axis *time) {
    static const char *const usual[] = {"time", NULL};
    search found = {file, file->band < 0 ? 1 : kz_array_size(file, file->band), time, 0};
    for (int i = 0; i < (int)file->rank; i++)
        if (i == file->band || (found.count == 1 && i != file->x && i != file->y))
            consider(&found, kz_array_axis(file, i, usual));
    char text[1024];
    char **names = CSLTokenizeString(kz_array_text(file->array, "coordinates", text, sizeof text));
    for (char **name = names; *name; name++)
        consider(&found, kz_array_open(file, *name));
    CSLDestroy(names);
    if (found.count == 1 && !time->times)
        consider(&found, kz_array_open(file, *usual));
}
