/* Small labelled arrays that a result holds beside its maps and series: scores, posteriors and
 * sensitivities. Start from a zeroed kz_arrays. */
#pragma once

#include "base/error.h"

enum { KZ_MAX_ARRAYS = 256, KZ_ARRAY_NAME = 128 };

typedef struct {
    char name[KZ_ARRAY_NAME], description[KZ_ARRAY_NAME];
    char axes[2][KZ_ARRAY_NAME]; /* the second is "" in a list; an axis is its own first */
    size_t rows, cols;
    double *numbers; /* row by row; NULL if it holds texts */
    char **texts;
} kz_array;

/* Adding to it after a failure is harmless, so a writer need only look once, at the end. */
typedef struct {
    kz_array *items;
    int count;
    bool failed;
} kz_arrays;

/* Without labels, it counts from 0. */
void kz_arrays_axis(kz_arrays *arrays, const char *name, const char *description, size_t length,
                    const char *const *labels);

/* Along axes that it has; `across` may be NULL. The values are copied, each `stride` from the last.
 */
void kz_arrays_numbers(kz_arrays *arrays, const char *name, const char *description,
                       const char *down, const char *across, const double *values, size_t stride);
void kz_arrays_texts(kz_arrays *arrays, const char *name, const char *description, const char *down,
                     const char *const *texts);

/* The next array, zeroed but for its size and its room; NULL on failure. */
kz_array *kz_arrays_add(kz_arrays *arrays, size_t rows, size_t cols, bool texts);

bool kz_arrays_is_sound(const kz_arrays *arrays, kz_error *error);

/* NULL if there is none. */
const kz_array *kz_arrays_find(const kz_arrays *arrays, const char *name);

/* NaN if there is no such number. */
double kz_arrays_at(const kz_arrays *arrays, const char *name, size_t row, size_t col);

void kz_arrays_free(kz_arrays *arrays);
