/* Where a row lies, and how exactly. */
#pragma once

#include "io/records/record_uncertainty.h"

typedef struct {
    bool lonlat;
    /* For longitude, then latitude. */
    char hemisphere[2]; /* that the heading names, or 0 */
    long column[2];     /* the place of one that names each row's, or -1 */
    int zone;           /* the first row's UTM zone, or 0 */
    kz_uncertainty_units units;
    size_t private_used;
} kz_place_columns;

/* `row` is any of the table's. */
kz_place_columns kz_place_columns_of(const kz_record_table *table, const kz_row *row, bool lonlat);

/* Sets x, y and the uncertainty. x is NaN if there is no place. */
bool kz_record_place(kz_record_table *table, kz_place_columns *columns, const kz_row *row,
                     kz_record *record);
