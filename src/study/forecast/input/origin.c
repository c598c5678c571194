#include "study/forecast/input/origin.h"

#include "study/forecast/input/stray_dates.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_PERIODS = 5000,
    PERIODS_USED = 24 + 8 + 1, /* by a fit from the earliest backtest's origin */
    STRAY_YEARS = 10,
    MANY_ROWS = 30,
    FEW_ROWS = 3,
};

/* The rows of one period against those before it. */
typedef struct {
    size_t count, count_before;      /* in it, and in the one before */
    size_t dated;                    /* of its rows, to a quarter of the period or better */
    kz_date latest;                  /* of those */
    size_t earlier, earlier_by_then; /* such rows before it, and those no later in their periods */
} completeness;

static bool is_dated_within(kz_period when, kz_period days) {
    return 4.0 * (when.last - when.first) < days.last - days.first;
}

static completeness measure(const kz_loading *self, const kz_periods *periods, int period) {
    kz_period days = kz_period_days(periods, period);
    kz_period before = kz_period_days(periods, period - 1);
    const kz_history_row *end = self->rows + self->row_count;
    completeness found = {.latest = days.first};
    for (const kz_history_row *row = self->rows; row < end; row++) {
        kz_date day = row->when.last;
        bool within = day >= days.first && day <= days.last;
        found.count += within;
        found.count_before += day >= before.first && day <= before.last;
        if (within && is_dated_within(row->when, days)) {
            found.dated++;
            found.latest = day > found.latest ? day : found.latest;
        }
    }
    double length = kz_duration_days(periods->ahead.step_length);
    for (const kz_history_row *row = self->rows; row < end; row++)
        if (row->when.last < days.first && is_dated_within(row->when, days)) {
            double into = length - fmod(days.first - row->when.last - 0.5, length);
            found.earlier++;
            found.earlier_by_then += into <= found.latest - days.first + 2;
        }
    return found;
}

/* Its records stop sooner than those of earlier periods did, and than chance explains; or, where
 * dates do not show that it is whole, they have fallen by more than half. A few rows show nothing.
 */
static bool seems_incomplete(const kz_loading *self, const kz_periods *periods, int period) {
    completeness found = measure(self, periods, period);
    if (found.count <= FEW_ROWS && found.count_before >= MANY_ROWS)
        return true;
    if (found.dated && found.earlier) {
        double usual = (double)found.earlier_by_then / (double)found.earlier;
        if (usual >= 0.95)
            return false;
        if (found.earlier >= 20 && pow(usual, (double)found.dated) < 0.01)
            return true;
    }
    return found.count_before >= MANY_ROWS && 2 * found.count < found.count_before;
}

static kz_date latest_day(const kz_loading *self, kz_date before) {
    kz_date latest = KZ_NO_DATE;
    for (size_t i = 0; i < self->row_count; i++)
        if (self->rows[i].when.last < before && self->rows[i].when.last > latest)
            latest = self->rows[i].when.last;
    return latest;
}

/* Too many rows to be left out as strays, and too few and late to be the origin. */
static bool check_latest(const kz_loading *self, kz_date latest) {
    int year = kz_year_at(latest, self->spec->year_starts);
    kz_date first = kz_year_days(year, self->spec->year_starts).first;
    size_t count = 0;
    for (size_t i = 0; i < self->row_count; i++)
        count += self->rows[i].when.last >= first;
    kz_date before = latest_day(self, first);
    int gap = before == KZ_NO_DATE ? 0 : year - kz_year_at(before, self->spec->year_starts);
    return gap <= STRAY_YEARS || 10 * count > self->row_count ||
           kz_refuse_doubtful(self->notes, self->error,
                              "%s: the records stop in %d, except for %zu of %d. Correct the "
                              "date, or say where they end with `until`",
                              self->spec->source, year - gap, count, year);
}

bool kz_choose_until(kz_loading *self, kz_date *until) {
    const kz_forecast_spec *spec = self->spec;
    if (!kz_drop_late_strays(self))
        return false;
    kz_date latest = latest_day(self, INT32_MAX);
    bool is_short = kz_duration_days(spec->step_length) < 365;
    kz_date new_year = kz_year_days(kz_year_at(latest, spec->year_starts), spec->year_starts).first;
    kz_periods trial = {
        {true, new_year, .step_length = is_short ? spec->step_length : (kz_duration){0, 12}},
        .year_starts = spec->year_starts};
    int last = kz_period_at(&trial, latest);
    self->last_is_partial = seems_incomplete(self, &trial, last);
    *until = kz_period_days(&trial, last - self->last_is_partial).last;
    char labels[2][KZ_DATE_TEXT];
    if (self->last_is_partial)
        kz_note(self->notes, KZ_NOTE,
                "%s: the records of %s%s seem incomplete, so the fit ends with %s. If they are "
                "whole, set until = \"%s\"",
                spec->source, is_short ? "the step up to " : "",
                kz_period_label(&trial, last, labels[0]),
                kz_period_label(&trial, last - 1, labels[1]), labels[0]);
    return check_latest(self, latest);
}

static void check_given_until(const kz_loading *self, const kz_periods *periods) {
    char label[KZ_DATE_TEXT];
    kz_date latest = latest_day(self, INT32_MAX);
    if (latest <= self->spec->until && (kz_period_at(periods, latest) < periods->origin ||
                                        seems_incomplete(self, periods, periods->origin)))
        kz_note(self->notes, KZ_WARNING,
                "%s: the records seem to stop before the end of %s, which the fit takes for slower "
                "spread. If they do, give an earlier `until`",
                self->spec->source, kz_period_label(periods, periods->origin, label));
}

static bool count_periods(kz_loading *self, kz_periods *periods, kz_date until) {
    const kz_forecast_spec *spec = self->spec;
    kz_date first = kz_first_day_without_strays(self, until);
    char text[2][KZ_DATE_TEXT];
    if (first > until)
        return kz_refuse(self->error, "%s: nothing was found by %s, so there is no spread to fit",
                         spec->source, kz_date_text(until, text[0]));
    if (spec->start > until)
        return kz_refuse(self->error, "%s: `start` is after the records' end on %s", spec->source,
                         kz_date_text(until, text[0]));
    first = spec->start > first ? spec->start : first;
    periods->origin = -kz_period_at(periods, first);
    return periods->origin < MAX_PERIODS ||
           kz_refuse(self->error,
                     "%s: from %s to %s are %d steps, and the limit is %d. Give a later `start` "
                     "or a longer `step_length`",
                     spec->source, kz_date_text(first, text[0]), kz_date_text(until, text[1]),
                     periods->origin + 1, MAX_PERIODS);
}

static int by_period(const void *one, const void *other) {
    const kz_history_row *a = one;
    const kz_history_row *b = other;
    return (a->period > b->period) - (a->period < b->period);
}

/* A record that may be of several periods counts in the last, by which it had surely been made. */
static bool assign_periods(kz_loading *self, const kz_periods *periods) {
    size_t kept = 0;
    size_t spanning = 0;
    int period = 0;
    kz_period days = kz_period_days(periods, period);
    for (size_t i = 0; i < self->row_count; i++) {
        kz_history_row row = self->rows[i];
        if (row.when.last < days.first || row.when.last > days.last) {
            period = kz_period_at(periods, row.when.last);
            days = kz_period_days(periods, period);
        }
        if (period < 0 && !row.present)
            continue;
        row.period = period < 0 ? 0 : period;
        self->known += row.period <= periods->origin;
        spanning += row.period <= periods->origin && period > 0 && row.when.first < days.first;
        self->rows[kept++] = row;
    }
    self->row_count = kept;
    qsort(self->rows, kept, sizeof *self->rows, by_period);
    if (2 * spanning > self->known)
        return kz_refuse_doubtful(
            self->notes, self->error,
            "%s: the dates of %zu of %zu records span more than one step. Give a longer "
            "`step_length`, or an `until` and a `year_starts` that match the records' years",
            self->spec->source, spanning, self->known);
    if (spanning)
        kz_note(self->notes, KZ_NOTE,
                "%s: the dates of %zu record%s span several steps, and count in the last of them",
                self->spec->source, spanning, kz_plural(spanning));
    return true;
}

bool kz_origin_find(kz_loading *self) {
    const kz_forecast_spec *spec = self->spec;
    kz_periods *periods = &self->loaded->periods;
    kz_date until = spec->until;
    if (until == KZ_NO_DATE && !kz_choose_until(self, &until))
        return false;
    *periods =
        (kz_periods){{true, until + 1, .step_length = spec->step_length}, 0, spec->year_starts};
    if (!count_periods(self, periods, until))
        return false;
    if (spec->until != KZ_NO_DATE)
        check_given_until(self, periods);
    self->loaded->history.origin = periods->origin;
    self->oldest_used = periods->origin > PERIODS_USED ? periods->origin - PERIODS_USED : 0;
    return assign_periods(self, periods);
}
