/* Tells counts of hosts from land-cover codes, by how often and where a map has each value. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { KZ_MOST_CODES = 256 };

/* Of the values other than 0. Start from a zeroed one. */
typedef struct {
    float values[KZ_MOST_CODES]; /* rising */
    uint64_t cells[KZ_MOST_CODES];
    int count;                   /* above KZ_MOST_CODES if there are more */
    uint64_t pairs, equal_pairs; /* of neighbours in a row */
} kz_value_tally;

void kz_tally_row(kz_value_tally *tally, const float *values, int count);

/* Appends the first few. */
void kz_list_values(const kz_value_tally *tally, char *text, size_t size);

/* For a map of whole numbers. True unless they may be codes. */
bool kz_refuse_possible_codes(const kz_value_tally *tally, const char *path, kz_error *error);
