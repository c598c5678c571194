/* When a survey or a treatment takes place. */
#pragma once

#include "base/dates.h"

/* Stands for the days of what has a step, but no date within it. */
#define KZ_WHOLE_STEP ((kz_period){KZ_NO_DATE, INT32_MAX})

typedef struct {
    int step;
    kz_period days;
} kz_occasion;

/* One of the list, `months` and `every` is set. */
typedef struct {
    kz_occasion *list; /* in rising steps */
    int count;
    unsigned months; /* January is bit 0 */
    int every;
    int first, last;  /* steps that bound `months` and `every` */
    kz_period bounds; /* days that bound `months`, where a step spans several */
} kz_schedule;

/* Gives the days of each occasion in the step in turn, and then false. `cursor` starts at 0. */
bool kz_next_occasion(const kz_schedule *schedule, const kz_calendar *calendar, int step,
                      int *cursor, kz_period *days);

bool kz_is_scheduled(const kz_schedule *schedule, const kz_calendar *calendar, int step);

/* Whether its occasions have days of their own within their steps. */
bool kz_is_dated(const kz_schedule *schedule, const kz_calendar *calendar);

/* No step has more. */
int kz_most_occasions(const kz_schedule *schedule, const kz_calendar *calendar);

static inline kz_date kz_middle_day(kz_period days) {
    return days.first + (days.last - days.first) / 2;
}
