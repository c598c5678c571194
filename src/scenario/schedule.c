#include "scenario/schedule.h"

static bool spans_months(const kz_calendar *calendar) {
    return kz_duration_days(calendar->step_length) > 31;
}

static bool next_listed(const kz_schedule *schedule, int step, int *cursor, kz_period *days) {
    while (*cursor < schedule->count && schedule->list[*cursor].step < step)
        ++*cursor;
    if (*cursor == schedule->count || schedule->list[*cursor].step > step)
        return false;
    *days = schedule->list[(*cursor)++].days;
    return true;
}

/* A month that two steps share belongs to the one that holds its middle. */
static bool next_month(const kz_schedule *schedule, const kz_calendar *calendar, int step,
                       int *cursor, kz_period *days) {
    kz_date start = kz_first_day(calendar, step);
    kz_date end = kz_first_day(calendar, step + 1);
    kz_civil first = kz_civil_of(start);
    for (;;) {
        int month = first.month + (*cursor)++;
        *days = (kz_period){kz_date_of((kz_civil){first.year, month, 1}),
                            kz_date_of((kz_civil){first.year, month + 1, 1}) - 1};
        if (kz_middle_day(*days) >= end)
            return false;
        if (schedule->months >> (month - 1) % 12 & 1 && kz_middle_day(*days) >= start &&
            days->last >= schedule->bounds.first && days->first <= schedule->bounds.last)
            return true;
    }
}

bool kz_next_occasion(const kz_schedule *schedule, const kz_calendar *calendar, int step,
                      int *cursor, kz_period *days) {
    if (schedule->list)
        return next_listed(schedule, step, cursor, days);
    if (step == 0 || step < schedule->first || step > schedule->last)
        return false;
    if (schedule->months && spans_months(calendar))
        return next_month(schedule, calendar, step, cursor, days);
    *days = KZ_WHOLE_STEP;
    if ((*cursor)++ > 0)
        return false;
    if (schedule->months)
        return schedule->months >> (kz_civil_of(kz_first_day(calendar, step)).month - 1) & 1;
    return schedule->every && step % schedule->every == 0;
}

bool kz_is_scheduled(const kz_schedule *schedule, const kz_calendar *calendar, int step) {
    return kz_next_occasion(schedule, calendar, step, &(int){0}, &(kz_period){0});
}

bool kz_is_dated(const kz_schedule *schedule, const kz_calendar *calendar) {
    return schedule->count ? schedule->list[0].days.first != KZ_NO_DATE
                           : schedule->months && spans_months(calendar);
}

int kz_most_occasions(const kz_schedule *schedule, const kz_calendar *calendar) {
    if (schedule->months && spans_months(calendar))
        return __builtin_popcount(schedule->months) *
               (1 + (int)(kz_duration_days(calendar->step_length) / 366));
    int most = 1;
    for (int i = 0; i + most < schedule->count; i++)
        while (i + most < schedule->count &&
               schedule->list[i + most].step == schedule->list[i].step)
            most++;
    return most;
}
