#include "world/layers/timeline.h"

#include <stdlib.h>

static const kz_duration one_year = {0, 12};

/* A leap year's extra day becomes the one before it. */
static kz_date day_later(kz_date day, int years, bool by_day_number) {
    if (!by_day_number)
        return kz_date_after(day, one_year, years);
    int year = kz_civil_of(day).year;
    kz_date later = day - kz_new_year(year) + kz_new_year(year + years);
    return later - (later == kz_new_year(year + years + 1));
}

static kz_period days_later(kz_period days, int years, bool by_day_number) {
    kz_period later = {day_later(days.first, years, by_day_number),
                       day_later(days.last + 1, years, by_day_number) - 1};
    later.last = later.last < later.first ? later.first : later.last;
    return later;
}

kz_period kz_years_later(kz_period days, int years) {
    return days_later(days, years, false);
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
    return day_later(day, -back, timeline->by_day_number) >= first ? back : back - cycle;
}

static int years_since_record(const kz_timeline *timeline, int shift, kz_date day) {
    const kz_shuffled_years *shuffled = &timeline->shuffled;
    if (!shuffled->count)
        return 0;
    int year = kz_civil_of(day).year;
    return year - shuffled->years[(year - shuffled->first_simulated + shift) % shuffled->count];
}

kz_date kz_record_day(const kz_timeline *timeline, int shift, kz_date day) {
    return day_later(day, -years_since_record(timeline, shift, day), timeline->by_day_number);
}

static int slice_years_back(const kz_timeline *timeline, kz_date day, int back, kz_period *days) {
    kz_date own = back ? day_later(day, -back, timeline->by_day_number) : day;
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
        *days = days_later(*days, back, timeline->by_day_number);
    /* A leap day may shift either end by one. */
    *days = (kz_period){days->first < day ? days->first : day, days->last > day ? days->last : day};
    return low;
}

int kz_timeline_at(const kz_timeline *timeline, kz_date day, kz_period *days) {
    return slice_years_back(timeline, day, timeline->repeat_years ? years_back(timeline, day) : 0,
                            days);
}

int kz_band_on(const kz_timeline *timeline, int shift, kz_date day, kz_period *days) {
    return timeline->shuffled.count
               ? slice_years_back(timeline, day, years_since_record(timeline, shift, day), days)
               : kz_timeline_at(timeline, day, days);
}

void kz_timeline_free(kz_timeline *timeline) {
    if (timeline) {
        free(timeline->slices);
        free(timeline->opened);
    }
    free(timeline);
}
