/* Detections that a later row at the same place says are gone. */
#pragma once

#include "io/records/records.h"

/* Such rows. Starts zeroed; the caller frees `rows`. */
typedef struct {
    kz_record *rows;
    size_t count, room;
} kz_fates;

/* One without a date ends every detection at its place. */
bool kz_fates_add(kz_fates *fates, const kz_record *row, kz_error *error);

/* Sets `gone` of the presences that one of them follows. */
void kz_fates_follow(kz_fates *all, kz_records *records);
