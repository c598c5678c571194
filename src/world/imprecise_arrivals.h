/* Records that are less precise than a cell start anywhere in their circles, anew in each
 * replicate. */
#pragma once

#include "world/layers/landscape.h"

typedef struct kz_imprecise_arrivals {
    kz_record *points; /* all of the introduction's: the exact ones, and then the imprecise */
    size_t count, exact;
    uint8_t *habitat; /* rows x cols: where they may start; NULL for the world's `inside` */
} kz_imprecise_arrivals;

/* Leaves `imprecise` NULL if no record is. Those in `records` are moved, if need be, to a cell of
 * their circle where they can start. `landscape` is at the introduction's step. */
bool kz_imprecise_arrivals_find(kz_imprecise_arrivals **imprecise, kz_records *records,
                                const kz_scenario *scenario, const kz_world *world,
                                const kz_introduction *entry, const kz_landscape *landscape,
                                kz_error *error);
void kz_imprecise_arrivals_free(kz_imprecise_arrivals *imprecise);

/* The cells of an introduction in one replicate; the caller frees them. They depend on nothing but
 * the seed, so they are the same on every back end and after a checkpoint. */
bool kz_imprecise_arrivals_draw(const kz_scenario *scenario, const kz_world *world,
                                const kz_introduction *entry, int replicate, kz_arrivals *drawn,
                                kz_error *error);
