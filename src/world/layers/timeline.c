#include "world/layers/timeline.h"

#include <stdlib.h>

static const kz_duration one_year = {0, 12};

kz_period kz_years_later(kz_period days, int years) {
    kz_period later = {kz_date_after(days.first, one_year, years),
                       kz_date_after(days.last + 1, one_year, years) - 1};
    later.last = later.last < later.first ? later.first : later.last;
    return later;
}

kz_period kz_days_of_step(const kz_scenario *scenario, int step) {
    step = step > 0 ? step : 1;
    kz_date first = kz_first_day(&scenario->calendar, step);
    if (scenario->begun_by_0_1 || scenario->steps == 0)
        return (kz_period){first, first};
    return (kz_period){first, kz_first_day(&scenario->calendar, step + 1) - 1};
}

/* How many years back the same day lies among those that the layer has. */
static int years_back(const kz_timeline *timeline, kz_date day) {
    kz_date first = timeline->slices[0].days.first;
    int cycle = timeline->repeat_years;
    int years = kz_civil_of(day).year - kz_civil_of(first).year;
    int back = years - (years % cycle + cycle) % cycle;
    return kz_date_after(day, one_year, -back) >= first ? back : back - cycle;
}

int kz_timeline_at(const kz_timeline *timeline, kz_date day, kz_period *days) {
    int back = timeline->repeat_years ? years_back(timeline, day) : 0;
    kz_date own = back ? kz_date_after(day, one_year, -back) : day;
    int low = 0;
    for (int high = timeline->count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (timeline->slices[middle].days.first <= own)
            low = middle;
        else
            high = middle;
    }
    *days = timeline->slices[low].days;
    if (own < days->first || own > days->last) {
        *days = (kz_period){day, day};
        return -1;
    }
    if (back)
        *days = kz_years_later(*days, back);
    /* A leap day may shift either end by one. */
    *days = (kz_period){days->first < day ? days->first : day, days->last > day ? days->last : day};
    return low;
}

void kz_timeline_free(kz_timeline *timeline) {
    if (timeline) {
        free(timeline->slices);
        free(timeline->opened);
    }
    free(timeline);
}
