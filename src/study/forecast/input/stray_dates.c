#include "study/forecast/input/stray_dates.h"

#include <stdlib.h>

enum {
    FEW_ROWS = 5,     /* or a hundredth of all, but never over a tenth */
    BUSY_YEAR = 20,   /* rows, beside which a tenth as many are next to none */
    MISSING_ROWS = 8, /* expected in a gap, so that chance does not explain it */
    LONG_GAP = 10,    /* years */
    MOST_EARLY_ROWS = 3,
    LISTED = 5,
};

static int year_of(const kz_loading *self, kz_date day) {
    return kz_year_at(day, self->spec->year_starts);
}

/* "2026-06-01 (line 12), 2028 (line 40)" */
static void list_rows(const kz_loading *self, kz_period days, bool presences, char *text,
                      size_t size) {
    int listed = 0;
    for (const kz_history_row *row = self->rows; row < self->rows + self->row_count; row++) {
        if (row->when.last < days.first || row->when.last > days.last ||
            (presences && !row->present))
            continue;
        kz_append(text, size, "%s", listed ? ", " : "");
        if (listed++ == LISTED) {
            kz_append(text, size, "...");
            return;
        }
        char date[KZ_DATE_TEXT];
        if (row->when.first == row->when.last)
            kz_append(text, size, "%s", kz_date_text(row->when.last, date));
        else
            kz_append(text, size, "%d", year_of(self, row->when.last));
        if (row->line)
            kz_append(text, size, " (line %u)", row->line);
    }
}

static const char *source_of(const kz_loading *self) {
    return self->spec->records.file ? self->spec->records.file : self->spec->source;
}

/* The median of that year and the two before, which one large survey does not move. */
static size_t usual_count(const size_t *counts, int year) {
    size_t a = counts[year];
    size_t b = year >= 1 ? counts[year - 1] : 0;
    size_t c = year >= 2 ? counts[year - 2] : 0;
    size_t low = a < b ? a : b;
    size_t high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* The earliest year after which come only a few rows, beyond a gap or in years with next to none.
 * A single thin year is left to the test for an incomplete one. */
static int last_real_year(const size_t *counts, int last, size_t total) {
    size_t few = total / 100 > FEW_ROWS ? total / 100 : FEW_ROWS;
    size_t later = counts[last];
    size_t busiest = later;
    int next = last;
    int end = last;
    for (int year = last - 1; year >= 0 && later <= few && 10 * later <= total; year--) {
        if (!counts[year])
            continue;
        size_t usual = usual_count(counts, year);
        size_t gap = (size_t)(next - year - 1);
        bool after_gap =
            gap >= LONG_GAP || (gap * usual >= MISSING_ROWS && 4 * later <= (gap + 1) * usual);
        if (after_gap || (year + 1 < last && usual >= BUSY_YEAR && 10 * busiest <= usual))
            end = year;
        later += counts[year];
        busiest = counts[year] > busiest ? counts[year] : busiest;
        next = year;
    }
    return end;
}

bool kz_drop_late_strays(kz_loading *self) {
    kz_period all = {INT32_MAX, KZ_NO_DATE};
    for (size_t i = 0; i < self->row_count; i++) {
        kz_date day = self->rows[i].when.last;
        all = (kz_period){day < all.first ? day : all.first, day > all.last ? day : all.last};
    }
    int first = year_of(self, all.first);
    int last = year_of(self, all.last);
    size_t *counts = kz_allocate((size_t)(last - first) + 1, sizeof *counts, self->error);
    if (!counts)
        return false;
    for (size_t i = 0; i < self->row_count; i++)
        counts[year_of(self, self->rows[i].when.last) - first]++;
    int end = first + last_real_year(counts, last - first, self->row_count);
    free(counts);
    if (end == last)
        return true;
    kz_period after = {kz_year_days(end, self->spec->year_starts).last + 1, all.last};
    char list[256] = "";
    list_rows(self, after, false, list, sizeof list);
    size_t kept = 0;
    for (size_t i = 0; i < self->row_count; i++)
        if (self->rows[i].when.last < after.first)
            self->rows[kept++] = self->rows[i];
    kz_note(self->notes, KZ_WARNING,
            "%s: the records stop in %d, except for %zu left out as mistyped: %s. If the records "
            "do go on, say how far with `until` (--until)",
            source_of(self), end, self->row_count - kept, list);
    self->row_count = kept;
    return true;
}

kz_date kz_first_day_without_strays(const kz_loading *self, kz_date until) {
    kz_date earliest[MOST_EARLY_ROWS + 1];
    for (int i = 0; i <= MOST_EARLY_ROWS; i++)
        earliest[i] = INT32_MAX;
    size_t total = 0;
    for (const kz_history_row *row = self->rows; row < self->rows + self->row_count; row++) {
        if (!row->present || row->when.last > until)
            continue;
        total++;
        kz_date day = row->when.last;
        for (int i = 0; i <= MOST_EARLY_ROWS; i++)
            if (day < earliest[i]) {
                kz_date later = earliest[i];
                earliest[i] = day;
                day = later;
            }
    }
    size_t strays = 0;
    for (size_t i = 1; i <= MOST_EARLY_ROWS && 10 * i <= total; i++)
        if (year_of(self, earliest[i]) - year_of(self, earliest[i - 1]) > LONG_GAP)
            strays = i;
    if (!strays || self->spec->start != KZ_NO_DATE)
        return earliest[0];
    char list[256] = "";
    list_rows(self, (kz_period){earliest[0], earliest[strays - 1]}, true, list, sizeof list);
    kz_note(self->notes, KZ_WARNING,
            "%s: the records begin in %d, except for %zu counted as of that year: %s. Correct a "
            "mistyped date, or say where the fit begins with `start` (--start)",
            source_of(self), year_of(self, earliest[strays]), strays, list);
    return earliest[strays];
}
