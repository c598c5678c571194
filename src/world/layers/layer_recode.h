/* Applies a layer's `range`, `classes`, `curve` and `times` to the values of its source. */
#pragma once

#include "scenario/scenario.h"

enum { KZ_PARALLEL_CELLS = 1 << 17 }; /* a smaller map is not worth more threads */

/* The lowest few codes that `classes` lacks, in order. */
typedef struct {
    double codes[8];
    int count;
    bool met_listed; /* some other code is listed */
} kz_unlisted;

/* What the file's cells held, once recoded and before they were averaged. */
typedef struct {
    bool data, gap, zero, above_one;
} kz_values_seen;

typedef struct {
    const kz_layer_spec *layer;
    double gap_value; /* of the file's cells without data, in a mean */
    kz_unlisted unlisted;
    kz_values_seen seen;
    /* May be NULL. It changes the values last, and may make a feature's NaN to leave it out. */
    void (*choose)(void *chooser, double *values, size_t count);
    void *chooser;
} kz_recoder;

bool kz_layer_recodes(const kz_layer_spec *layer);

/* The pair that lists the code, or NULL. */
const double *kz_class_at(const kz_numbers *classes, double code);

/* `rules` is a kz_recoder, which keeps the codes that `classes` lacks. */
void kz_recode(void *rules, double *values, size_t count);

/* Also gives gaps the recoder's `gap_value`, and notes in it what was seen. */
void kz_recode_for_mean(void *rules, double *values, size_t count);

/* For values that are on the grid already. */
void kz_recode_map(kz_recoder *recoder, float *values, size_t cells);
