/* The steps in which a survey or a treatment takes place. */
#pragma once

#include "base/calendar.h"

/* One of the list, `months` and `every` is set. */
typedef struct {
    int *steps;
    int step_count;
    unsigned months; /* January is bit 0 */
    int every;
    int first, last; /* steps that bound `months` and `every` */
} kz_schedule;

bool kz_is_scheduled(const kz_schedule *schedule, const kz_calendar *calendar, int step);
