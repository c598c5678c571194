/* The rivals of a forecast that starts on a date, fitted to how its range grew in the years before.
 */
#pragma once

#include "stats/rivals.h"
#include "world/dated_cells.h"

enum { KZ_RIVALS_ACCOUNT = 256 };

typedef struct kz_dated_rivals kz_dated_rivals;

/* `known` is 1 in the cells that were known at the start, and `inside` may be NULL. They and
 * `dated` are not kept. No forecast will end after `last_end`. If the dates are too few to fit to,
 * that is no error: the rivals then have no forecast. */
kz_dated_rivals *kz_dated_rivals_create(const kz_dated_cells *dated, const uint8_t *known,
                                        const uint8_t *inside, kz_date last_end, kz_error *error);
void kz_dated_rivals_free(kz_dated_rivals *rivals);

bool kz_dated_rivals_are_fitted(const kz_dated_rivals *rivals);

/* "fitted to 6 earlier years", or "not fitted: " and why. */
const char *kz_dated_rivals_account(const kz_dated_rivals *rivals);

/* For the cells that are 1 in `chosen`, until just before `end`, which is after the start. */
bool kz_dated_rivals_forecast(const kz_dated_rivals *rivals, kz_date end, const uint8_t *chosen,
                              kz_rival_forecast forecasts[KZ_RIVALS], kz_error *error);
