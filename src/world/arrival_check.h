/* How an introduction compares with the capacity of its cells. `landscape` is at its step. */
#pragma once

#include "world/layers/landscape.h"

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    const kz_introduction *entry;
    const kz_landscape *landscape;
    const kz_notes *notes;
    kz_error *error;
} kz_arrival_context;

/* Refuses an outlying count, unless the capacity caps it. */
bool kz_arrivals_check_counts(const kz_arrival_context *at, const kz_records *records);

/* Refuses an introduction that was meant to bring someone and cannot, and notes what is capped. */
bool kz_arrivals_check_capacity(const kz_arrival_context *at, const kz_arrivals *arrivals);
