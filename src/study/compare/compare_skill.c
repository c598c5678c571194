#include "study/compare/compare_skill.h"

#include "ensemble/scoring/skill_table.h"
#include "study/compare/compare_dates.h"
#include "study/compare/compare_interval.h"
#include "world/observed.h"

#include <stdlib.h>

enum { MOST_DATES = 32, MOST_CELL_DATES = 1 << 28, NO_SNAPSHOT = -1 };

typedef struct {
    int snapshot;
    kz_date end; /* records count if they are from before it */
} scored_date;

typedef struct {
    const kz_dated_comparison *job;
    kz_map_source *forecast, *truth;
    kz_result *result; /* if the forecast is one, and changes with time */
    size_t cells;
    kz_dated_cells dated;
    uint8_t *known, *inside, *marks;
    double *chances;
    scored_date dates[MOST_DATES];
    int date_count;
} scorer;

static kz_date day_of(const kz_result *result, int snapshot) {
    return result->header.days[result->snapshot_steps[snapshot]];
}

static bool read_snapshot(scorer *self, int snapshot, kz_error *error) {
    kz_map_source moved = *self->forecast;
    moved.snapshot = snapshot;
    free(self->chances);
    self->chances = kz_map_source_read(&moved, self->job->grid, NULL, error);
    return self->chances;
}

static bool read_dates(scorer *self, kz_date start, kz_error *error) {
    const kz_dated_comparison *job = self->job;
    if (!kz_dated_cells_create(&self->dated, job->grid, start, error))
        return false;
    for (kz_role role = KZ_TRUTH; role < KZ_ROLES; role++)
        if (job->maps[role].spec.path &&
            !kz_map_source_add_dates(&job->maps[role], role == KZ_MASK, &self->dated, error))
            return false;
    return true;
}

/* What was known at the start: earlier records, a baseline without later ones, and the cells of
 * which the result is sure at step 0. */
static bool find_known_cells(scorer *self, kz_error *error) {
    const kz_dated_comparison *job = self->job;
    const kz_date *first = self->dated.first;
    bool has_start = self->result && self->result->snapshot_steps[0] == 0;
    if (has_start && !read_snapshot(self, 0, error))
        return false;
    bool dated_baseline = kz_map_source_has_records(&job->maps[KZ_BASELINE]) &&
                          job->maps[KZ_BASELINE].spec.records.has_until;
    for (size_t cell = 0; cell < self->cells; cell++) {
        self->inside[cell] = !isnan(job->chances[cell]) && !isnan(job->truth[cell]);
        self->known[cell] = first[cell] < self->dated.start ||
                            (job->baseline[cell] && !dated_baseline) ||
                            (has_start && self->chances[cell] == 1);
    }
    return true;
}

/* A year's records are of its last day, which a snapshot a little earlier may stand for. */
static kz_date end_of_records(const scorer *self, int snapshot) {
    kz_date end = day_of(self->result, snapshot);
    int month = self->truth->spec.records.year_starts;
    kz_date new_year = kz_date_of((kz_civil){kz_civil_of(end).year, month ? month : 1, 1});
    if (new_year < end)
        new_year = kz_date_after(new_year, (kz_duration){.months = 12}, 1);
    return kz_snapshot_for(self->result, new_year - 1) == snapshot ? new_year : end;
}

static bool has_news(const scorer *self, kz_date from, kz_date end) {
    for (size_t cell = 0; cell < self->cells; cell++)
        if (self->dated.first[cell] >= from && self->dated.first[cell] < end)
            return true;
    return false;
}

/* The snapshots before the matched one, where the truth has changed since the last. */
static bool list_earlier_dates(scorer *self, const kz_notes *notes, kz_error *error) {
    int last = self->forecast->snapshot;
    int most = (int)fmin(MOST_DATES, ceil((double)MOST_CELL_DATES / (double)self->cells)) - 1;
    scored_date *all = kz_allocate((size_t)last, sizeof *all, error);
    if (!all)
        return false;
    const kz_records_spec *records = &self->truth->spec.records;
    kz_date from = self->dated.start;
    from = records->has_from && records->from > from ? records->from : from;
    int count = 0;
    for (int snapshot = 1; snapshot < last; snapshot++) {
        kz_date end = end_of_records(self, snapshot);
        if (has_news(self, from, end)) {
            all[count++] = (scored_date){snapshot, end};
            from = end;
        }
    }
    self->date_count = count < most ? count : most;
    for (int i = 0; i < self->date_count; i++)
        self->dates[i] = all[(i + 1) * (count + 1) / (self->date_count + 1) - 1];
    if (count > most)
        kz_note(notes, KZ_NOTE, "of %d dates, %d are scored; choose another with --step", count + 1,
                most + 1);
    free(all);
    return true;
}

static void mark_cells(const scorer *self, kz_date end) {
    const kz_dated_comparison *job = self->job;
    const kz_records_spec *records = &self->truth->spec.records;
    const kz_dated_cells *dated = &self->dated;
    for (size_t cell = 0; cell < self->cells; cell++) {
        bool counts = self->inside[cell] && !job->left_out[cell] &&
                      !(records->has_from && dated->first[cell] < records->from) &&
                      (!dated->first_visit || dated->first_visit[cell] < end);
        self->marks[cell] = (self->known[cell] ? KZ_IN_BASELINE : 0) | (counts ? KZ_SURVEYED : 0) |
                            (counts && dated->first[cell] < end ? KZ_FOUND : 0);
    }
}

static bool score_date(scorer *self, const kz_dated_rivals *rivals, scored_date date,
                       kz_skill_row *row, kz_error *error) {
    const kz_dated_comparison *job = self->job;
    bool earlier = self->result && date.snapshot != self->forecast->snapshot;
    if (earlier && !read_snapshot(self, date.snapshot, error))
        return false;
    mark_cells(self, date.end);
    kz_scored_map map = {.grid = job->grid,
                         .marks = self->marks,
                         .chances = earlier ? self->chances : job->chances,
                         .replicates = job->replicates,
                         .low = NAN,
                         .high = NAN,
                         .rivals = rivals,
                         .end = self->result ? day_of(self->result, date.snapshot) : date.end};
    return (!self->result || kz_interval_from_series(self->forecast, date.snapshot, &map, error)) &&
           kz_score_map(&map, row, error);
}

static void describe_dates(const scorer *self, kz_arrays *arrays) {
    char texts[MOST_DATES][KZ_DATE_TEXT];
    const char *labels[MOST_DATES];
    double steps[MOST_DATES];
    for (int i = 0; i < self->date_count; i++) {
        scored_date date = self->dates[i];
        kz_date end = self->result ? day_of(self->result, date.snapshot) : date.end;
        labels[i] = kz_date_text(end - 1, texts[i]);
        steps[i] = self->result ? (double)self->result->snapshot_steps[date.snapshot] : NAN;
    }
    const char *const axis = "observation";
    kz_arrays_axis(arrays, axis, "date that is scored", (size_t)self->date_count, NULL);
    kz_arrays_numbers(arrays, "observation_step", "its step", axis, NULL, steps, 1);
    kz_arrays_texts(arrays, "observation_time", "its last day", axis, labels);
}

static bool score_dates(scorer *self, kz_date end, kz_arrays *arrays, kz_error *error) {
    kz_skill_row *rows = kz_allocate((size_t)self->date_count, sizeof *rows, error);
    kz_dated_rivals *rivals =
        rows ? kz_dated_rivals_create(&self->dated, self->known, self->inside, end, error) : NULL;
    bool ok = rivals;
    for (int i = 0; ok && i < self->date_count; i++)
        ok = score_date(self, rivals, self->dates[i], &rows[i], error);
    if (ok)
        describe_dates(self, arrays);
    ok = ok && kz_add_skill(arrays, rows, self->date_count, NULL, error);
    kz_dated_rivals_free(rivals);
    free(rows);
    return ok;
}

bool kz_compare_skill(const kz_dated_comparison *job, kz_arrays *arrays, const kz_notes *notes,
                      kz_error *error) {
    kz_map_source *forecast = &job->maps[KZ_FORECAST];
    kz_map_source *truth = &job->maps[KZ_TRUTH];
    const kz_records_spec *records = &truth->spec.records;
    kz_result *result = forecast->result;
    bool timed = result && forecast->map->timed && result->header.days;
    kz_date latest = KZ_NO_DATE;
    if (kz_map_source_has_records(truth) && !kz_map_source_date(truth, job->grid, &latest, error))
        return false;
    if (latest == KZ_NO_DATE)
        return true;
    if (!timed && !records->has_from) {
        kz_note(notes, KZ_NOTE,
                "to score %s beside the rivals, give the first day that it forecasts as --from",
                forecast->spec.path);
        return true;
    }
    kz_date start = timed ? result->header.days[0] : records->from;
    scored_date last = {timed ? forecast->snapshot : NO_SNAPSHOT,
                        (records->has_until ? records->until : latest) + 1};
    kz_date end = timed ? day_of(result, last.snapshot) : last.end;
    if (end <= start)
        return true;
    scorer self = {job, forecast, truth, timed ? result : NULL, .cells = kz_grid_cells(job->grid)};
    bool ok = (self.known = kz_allocate(self.cells, 1, error)) &&
              (self.inside = kz_allocate(self.cells, 1, error)) &&
              (self.marks = kz_allocate(self.cells, 1, error)) && read_dates(&self, start, error) &&
              find_known_cells(&self, error) &&
              (!timed || forecast->spec.step != KZ_LAST_SNAPSHOT ||
               list_earlier_dates(&self, notes, error));
    self.dates[self.date_count++] = last;
    ok = ok && score_dates(&self, end, arrays, error);
    kz_dated_cells_free(&self.dated);
    free(self.known);
    free(self.inside);
    free(self.marks);
    free(self.chances);
    return ok;
}
