/* Records whose table gives a region's code or name in place of coordinates. */
#pragma once

#include "world/regions/region_codes.h"

typedef struct {
    const kz_region_codes *regions;
    bool *listed; /* for each region: gets whether a row is of it */

    /* May be NULL. Gets the name that a row gives its region, if the table has names. */
    bool (*take_name)(void *self, int32_t region, const char *name);
    void *self;
} kz_region_table;

/* Each record's x is its region. */
bool kz_region_table_read(const kz_region_table *table, kz_records_spec spec, kz_records *records,
                          const kz_notes *notes, kz_error *error);

/* Once it is read. A code from 0 down is no region unless the table lists it. */
static inline bool kz_table_has_region(const kz_region_table *table, int32_t region) {
    return table->regions->codes[region] > 0 || table->listed[region];
}
