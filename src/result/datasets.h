/* Every dataset of a result alike, coordinates included: as a named array with labelled axes. */
#pragma once

#include "io/value_type.h"
#include "result/reader.h"

typedef struct {
    kz_value_type type;
    int rank;
    char axes[3][KZ_RESULT_NAME_SIZE];
    size_t shape[3];
} kz_dataset_layout;

/* False after the last. */
bool kz_dataset_name(const kz_result *result, int index, char name[KZ_RESULT_NAME_SIZE]);

bool kz_dataset_describe(const kz_result *result, const char *name, kz_dataset_layout *layout,
                         kz_error *error);

/* `count` places from `first` along the first axis of a dataset of numbers. As doubles, its fill
 * value becomes NaN. */
bool kz_dataset_read(const kz_result *result, const char *name, size_t first, size_t count,
                     kz_value_type type, void *values, kz_error *error);

/* Of a dataset, or of the result for NULL. The caller frees it; NULL if there is none. */
char *kz_attribute_text(const kz_result *result, const char *dataset, const char *name);

/* The bytes of the result's HDF5 file, which the caller frees. */
void *kz_result_image(const kz_result *result, size_t *size, kz_error *error);
