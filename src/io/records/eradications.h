/* Rows that report an eradication or a failure, which ends earlier detections at their place. */
#pragma once

#include "io/records/records.h"

/* Starts zeroed; the caller frees `rows`. */
typedef struct {
    kz_record *rows;
    size_t count, room;
} kz_eradications;

/* One without a date ends every detection at its place. */
bool kz_eradications_add(kz_eradications *eradications, const kz_record *row, kz_error *error);

/* Sets `gone` of the presences that one of them follows. */
void kz_eradications_apply(kz_eradications *all, kz_records *records);
