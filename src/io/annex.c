#include "io/annex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kz_array *kz_annex_add(kz_annex *annex, size_t rows, size_t cols, bool texts) {
    if (!annex->arrays)
        annex->arrays = calloc(KZ_MAX_ARRAYS, sizeof *annex->arrays);
    annex->failed |= !annex->arrays || annex->count == KZ_MAX_ARRAYS;
    void *room =
        annex->failed ? NULL : calloc(rows * cols + 1, texts ? sizeof(char *) : sizeof(double));
    annex->failed = !room;
    if (!room)
        return NULL;
    kz_array *array = &annex->arrays[annex->count++];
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
    snprintf(array->axes[0], sizeof array->axes[0], "%s", down);
    snprintf(array->axes[1], sizeof array->axes[1], "%s", across ? across : "");
}

static void copy_texts(kz_annex *annex, kz_array *array, const char *const *texts) {
    for (size_t i = 0; i < array->rows; i++) {
        array->texts[i] = strdup(texts[i]);
        annex->failed |= !array->texts[i];
    }
}

void kz_annex_axis(kz_annex *annex, const char *name, const char *description, size_t length,
                   const char *const *labels) {
    kz_array *array = kz_annex_add(annex, length, 1, labels != NULL);
    if (!array)
        return;
    name_array(array, name, description, name, NULL);
    if (labels)
        copy_texts(annex, array, labels);
    for (size_t i = 0; array->numbers && i < length; i++)
        array->numbers[i] = (double)i;
}

static size_t length_of(kz_annex *annex, const char *name) {
    const kz_array *axis = kz_annex_find(annex, name);
    annex->failed |= !axis;
    return axis ? axis->rows : 0;
}

void kz_annex_numbers(kz_annex *annex, const char *name, const char *description, const char *down,
                      const char *across, const double *values, size_t stride) {
    kz_array *array =
        kz_annex_add(annex, length_of(annex, down), across ? length_of(annex, across) : 1, false);
    if (!array)
        return;
    name_array(array, name, description, down, across);
    for (size_t i = 0; i < array->rows * array->cols; i++)
        array->numbers[i] = values[i * stride];
}

void kz_annex_texts(kz_annex *annex, const char *name, const char *description, const char *down,
                    const char *const *texts) {
    kz_array *array = kz_annex_add(annex, length_of(annex, down), 1, true);
    if (!array)
        return;
    name_array(array, name, description, down, NULL);
    copy_texts(annex, array, texts);
}

bool kz_annex_is_sound(const kz_annex *annex, kz_error *error) {
    return !annex->failed || kz_fail(error, "out of memory");
}

const kz_array *kz_annex_find(const kz_annex *annex, const char *name) {
    for (int i = 0; i < annex->count; i++)
        if (strcmp(annex->arrays[i].name, name) == 0)
            return &annex->arrays[i];
    return NULL;
}

void kz_annex_free(kz_annex *annex) {
    for (int i = 0; i < annex->count; i++) {
        kz_array *array = &annex->arrays[i];
        for (size_t row = 0; array->texts && row < array->rows; row++)
            free(array->texts[row]);
        free((void *)array->texts);
        free(array->numbers);
    }
    free(annex->arrays);
    *annex = (kz_annex){0};
}
