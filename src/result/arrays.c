#include "result/arrays.h"

#include "base/utf8.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kz_array *kz_arrays_add(kz_arrays *arrays, size_t rows, size_t cols, bool texts) {
    if (!arrays->items)
        arrays->items = calloc(KZ_MAX_ARRAYS, sizeof *arrays->items);
    arrays->failed |= !arrays->items || arrays->count == KZ_MAX_ARRAYS;
    void *room =
        arrays->failed ? NULL : calloc(rows * cols + 1, texts ? sizeof(char *) : sizeof(double));
    arrays->failed = !room;
    if (!room)
        return NULL;
    kz_array *array = &arrays->items[arrays->count++];
    *array = (kz_array){.rows = rows,
                        .cols = cols,
                        .numbers = texts ? NULL : room,
                        .texts = texts ? (char **)room : NULL};
    return array;
}

static void name_array(kz_array *array, const char *name, const char *description, const char *down,
                       const char *across) {
    snprintf(array->name, sizeof array->name, "%s", name);
    snprintf(array->description, sizeof array->description, "%s", description);
    kz_utf8_mend_end(array->description);
    snprintf(array->axes[0], sizeof array->axes[0], "%s", down);
    snprintf(array->axes[1], sizeof array->axes[1], "%s", across ? across : "");
}

static void copy_texts(kz_arrays *arrays, kz_array *array, const char *const *texts) {
    for (size_t i = 0; i < array->rows; i++) {
        array->texts[i] = strdup(texts[i]);
        arrays->failed |= !array->texts[i];
    }
}

void kz_arrays_axis(kz_arrays *arrays, const char *name, const char *description, size_t length,
                    const char *const *labels) {
    kz_array *array = kz_arrays_add(arrays, length, 1, labels != NULL);
    if (!array)
        return;
    name_array(array, name, description, name, NULL);
    if (labels)
        copy_texts(arrays, array, labels);
    for (size_t i = 0; array->numbers && i < length; i++)
        array->numbers[i] = (double)i;
}

static size_t length_of(kz_arrays *arrays, const char *name) {
    const kz_array *axis = kz_arrays_find(arrays, name);
    arrays->failed |= !axis;
    return axis ? axis->rows : 0;
}

void kz_arrays_numbers(kz_arrays *arrays, const char *name, const char *description,
                       const char *down, const char *across, const double *values, size_t stride) {
    kz_array *array = kz_arrays_add(arrays, length_of(arrays, down),
                                    across ? length_of(arrays, across) : 1, false);
    if (!array)
        return;
    name_array(array, name, description, down, across);
    for (size_t i = 0; i < array->rows * array->cols; i++)
        array->numbers[i] = values[i * stride];
}

void kz_arrays_texts(kz_arrays *arrays, const char *name, const char *description, const char *down,
                     const char *const *texts) {
    kz_array *array = kz_arrays_add(arrays, length_of(arrays, down), 1, true);
    if (!array)
        return;
    name_array(array, name, description, down, NULL);
    copy_texts(arrays, array, texts);
}

bool kz_arrays_is_sound(const kz_arrays *arrays, kz_error *error) {
    return !arrays->failed || kz_fail(error, "out of memory");
}

const kz_array *kz_arrays_find(const kz_arrays *arrays, const char *name) {
    for (int i = 0; i < arrays->count; i++)
        if (strcmp(arrays->items[i].name, name) == 0)
            return &arrays->items[i];
    return NULL;
}

double kz_arrays_at(const kz_arrays *arrays, const char *name, size_t row, size_t col) {
    const kz_array *array = kz_arrays_find(arrays, name);
    bool has = array && array->numbers && row < array->rows && col < array->cols;
    return has ? array->numbers[row * array->cols + col] : NAN;
}

void kz_arrays_free(kz_arrays *arrays) {
    for (int i = 0; i < arrays->count; i++) {
        kz_array *array = &arrays->items[i];
        for (size_t row = 0; array->texts && row < array->rows; row++)
            free(array->texts[row]);
        free((void *)array->texts);
        free(array->numbers);
    }
    free(arrays->items);
    *arrays = (kz_arrays){0};
}
