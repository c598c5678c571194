/* Tells counts of hosts from land-cover codes, by how often and where a map has each value. */
#pragma once

#include <stdbool.h>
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

/* For a map of whole numbers. */
bool kz_may_be_codes(const kz_value_tally *tally);
