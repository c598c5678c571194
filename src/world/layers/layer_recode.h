/* Applies a layer's `range`, `classes`, `curve` and `times` to the values of its source. */
#pragma once

#include "world/layers/layer_reader.h"

bool kz_layer_recodes(const kz_layer_spec *layer);

/* The pair that lists the code, or NULL. */
const double *kz_class_at(const kz_numbers *classes, double code);

/* `rules` is the layer's reader, which keeps the codes that `classes` lacks. */
void kz_recode(void *rules, double *values, size_t count);

/* Also gives gaps the reader's `gap_value`, and notes in it what was seen. */
void kz_recode_for_mean(void *rules, double *values, size_t count);

/* For values that are on the grid already. */
void kz_recode_map(kz_layer_reader *reader, float *values);
