/* How far from its stated point a record may lie. */
#pragma once

#include "io/records/record_row.h"

/* Whether the heading and the values are those of a place's uncertainty. */
bool kz_states_uncertainty(const kz_column_summary *column);

/* Of KZ_IN_UNCERTAINTY and KZ_IN_PRECISION. */
typedef struct {
    double metres[2]; /* in the column's unit; 0 if nothing tells it */
    bool degrees[2];
    bool fractions[2]; /* all its values are below 1 */
} kz_uncertainty_units;

/* `row` is any of the table's. */
kz_uncertainty_units kz_uncertainty_units_of(const kz_record_table *table, const kz_row *row);

/* The record has its place already. `private` tells whether that is a private one. */
bool kz_record_uncertainty(const kz_uncertainty_units *units, const kz_row *row, bool lonlat,
                           bool private, kz_record *record, kz_error *error);
