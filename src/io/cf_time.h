/* The time axes of the CF conventions, as days of the real calendar. */
#pragma once

#include "base/dates.h"
#include "base/error.h"

typedef struct {
    char units[128];   /* "days since 1950-01-01"; empty if there is no axis */
    char calendar[32]; /* empty for the standard one */
    double *times;     /* one for each band */
    double *bounds;    /* two for each band, or NULL */
    bool climatology;  /* by its attributes */
} kz_time_axis;

/* The days that each of `count` times stands for. Without bounds, a monthly or yearly time means
 * its whole month or year, and any other lasts until the next, or until a gap. A day that exists in
 * a 360-day year alone gets a period that ends before it starts. */
bool kz_time_axis_periods(const kz_time_axis *axis, int count, kz_period *periods, kz_error *error);
