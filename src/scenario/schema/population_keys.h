/* The rates and chances of a population and of its stages. */
#pragma once

#include "scenario/reader.h"
#include "scenario/use_kinds.h"

typedef struct {
    const char *name; /* NULL ends a list */
    size_t offset;    /* of the member of that name */
    kz_quantity_kind kind;
    kz_time_use time;
} kz_quantity_key;

/* In kz_population, and in kz_stage. Capacity and sites have rules of their own. */
extern const kz_quantity_key kz_population_quantities[], kz_stage_quantities[];

static inline kz_quantity *kz_quantity_in(const void *owner, const kz_quantity_key *key) {
    return (kz_quantity *)((const char *)owner + key->offset);
}
