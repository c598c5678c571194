/* The time axes of the CF conventions, as days of the real calendar. */
#pragma once

#include "base/dates.h"
#include "base/error.h"

typedef struct {
    char units[128];        /* "days since 1950-01-01" */
    char bounds_units[128]; /* empty if they are the same */
    char calendar[32];      /* empty for the standard one */
    double *times;          /* one for each band; NULL if there is no axis */
    double *bounds;         /* two for each band, or NULL */
    bool names_bounds;      /* though a part cut from a file may have lost them */
    bool climatology;       /* by its attributes */
    bool days_of_year;      /* so that the 60th is 1 March, or else 29 February */
} kz_time_axis;

/* The days that each of `count` times stands for, in their own order. Without bounds, a monthly or
 * yearly time means its whole month or year, and any other lasts until the next, or until a gap. A
 * day that the real calendar lacks gets a period that ends before it starts. A climatology is laid
 * on the year 2000, which has a leap day. */
bool kz_time_axis_periods(const kz_time_axis *axis, int count, kz_period *periods, kz_error *error);

/* Whether the times stand for every year: by their attributes, by bounds that each reach over the
 * same years, or by lying in the year 0 or 1. */
bool kz_time_axis_is_climatology(const kz_time_axis *axis, int count);
