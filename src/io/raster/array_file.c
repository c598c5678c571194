#include "io/raster/array_file.h"

#include "io/raster/band_attributes.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <stdlib.h>

const char *const kz_x_names[] = {"x", "lon", "longitude", "easting", "rlon", NULL};
const char *const kz_y_names[] = {"y", "lat", "latitude", "northing", "rlat", NULL};

GDALMDArrayH kz_array_open(const kz_array_file *file, const char *name) {
    if (!*name)
        return NULL;
    GDALMDArrayH array = NULL;
    const char *group = file->array ? CPLGetPath(GDALMDArrayGetFullName(file->array)) : "";
    if (strlen(group) > 1)
        array =
            GDALGroupOpenMDArrayFromFullname(file->root, CPLSPrintf("%s/%s", group, name), NULL);
    return array ? array
                 : GDALGroupOpenMDArrayFromFullname(file->root,
                                                    CPLSPrintf("/%s", name + (*name == '/')), NULL);
}

void kz_array_release(GDALMDArrayH array) {
    if (array)
        GDALMDArrayRelease(array);
}

char *kz_array_text(GDALMDArrayH array, const char *name, char *text, size_t size) {
    GDALAttributeH attribute = array ? GDALMDArrayGetAttribute(array, name) : NULL;
    const char *value = attribute ? GDALAttributeReadAsString(attribute) : NULL;
    CPLStrlcpy(text, value ? value : "", size);
    if (attribute)
        GDALAttributeRelease(attribute);
    return text;
}

/* GDAL would read any text as 0. */
static double number_in_texts(GDALAttributeH attribute, size_t index, double otherwise) {
    char **texts = GDALAttributeReadAsStringArray(attribute);
    size_t count = (size_t)CSLCount(texts);
    double number = count == 1      ? kz_number_in_text(*texts, index, otherwise)
                    : index < count ? kz_number_in_text(texts[index], 0, otherwise)
                                    : otherwise;
    CSLDestroy(texts);
    return number;
}

double kz_array_number(GDALMDArrayH array, const char *name, size_t index, double otherwise) {
    GDALAttributeH attribute = array ? GDALMDArrayGetAttribute(array, name) : NULL;
    if (!attribute)
        return otherwise;
    GDALExtendedDataTypeH type = GDALAttributeGetDataType(attribute);
    bool is_text = GDALExtendedDataTypeGetClass(type) == GEDTC_STRING;
    GDALExtendedDataTypeRelease(type);
    size_t count = 0;
    double *values = is_text ? NULL : GDALAttributeReadAsDoubleArray(attribute, &count);
    double value = is_text                   ? number_in_texts(attribute, index, otherwise)
                   : values && index < count ? values[index]
                                             : otherwise;
    CPLFree(values);
    GDALAttributeRelease(attribute);
    return value;
}

double *kz_array_values(const kz_array_file *file, GDALMDArrayH array, size_t count) {
    if (!array || GDALMDArrayGetDimensionCount(array) > 2 ||
        GDALMDArrayGetTotalElementsCount(array) != count)
        return NULL;
    size_t rank = 0;
    size_t counts[2] = {1, 1};
    GDALDimensionH *dimensions = GDALMDArrayGetDimensions(array, &rank);
    for (size_t i = 0; i < rank; i++)
        counts[i] = (size_t)GDALDimensionGetSize(dimensions[i]);
    GDALReleaseDimensions(dimensions, rank);
    const GUInt64 start[2] = {0, 0};
    double *values = calloc(count, sizeof *values);
    if (values && GDALMDArrayRead(array, start, counts, NULL, NULL, file->doubles, values, NULL, 0))
        return values;
    free(values);
    return NULL;
}

size_t kz_array_size(const kz_array_file *file, int dimension) {
    return (size_t)GDALDimensionGetSize(file->dimensions[dimension]);
}

GDALMDArrayH kz_array_axis(const kz_array_file *file, int dimension, const char *const *names) {
    GDALMDArrayH axis = GDALDimensionGetIndexingVariable(file->dimensions[dimension]);
    for (; !axis && *names; names++) {
        axis = kz_array_open(file, *names);
        if (axis && GDALMDArrayGetTotalElementsCount(axis) != kz_array_size(file, dimension)) {
            kz_array_release(axis);
            axis = NULL;
        }
    }
    return axis;
}
