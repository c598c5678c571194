#include "study/forecast/input/visits.h"

/* One survey among many years of casual sightings does not make those years surveys. */
static bool has_many_absences(const kz_loading *self, size_t absences) {
    size_t among_surveys = 0;
    for (size_t first = 0, end = 0; first < self->known; first = end) {
        size_t present = 0;
        for (; end < self->known && self->rows[end].period == self->rows[first].period; end++)
            present += self->rows[end].present;
        among_surveys += 10 * present <= 9 * (end - first) ? present : 0;
    }
    return 5 * absences >= self->known && 2 * among_surveys >= self->known - absences;
}

bool kz_rows_are_visits(const kz_loading *self) {
    const kz_forecast_spec *spec = self->spec;
    size_t absences = 0;
    for (size_t i = 0; i < self->known; i++)
        absences += !self->rows[i].present;
    if (spec->visits == KZ_VISITS_YES && !absences)
        kz_note(self->notes, KZ_WARNING,
                "%s: every visit found the species, so the forecast expects the same of later "
                "ones. If fruitless visits are not in the file, leave out `visits`",
                spec->source);
    if (spec->visits != KZ_VISITS_BY_ABSENCES || !absences)
        return spec->visits == KZ_VISITS_YES;
    bool visits = has_many_absences(self, absences);
    kz_note(self->notes, KZ_NOTE, "%s: %zu of the %zu records up to `until` are absences, %s",
            spec->source, absences, self->known,
            visits ? "so each row is a visit, and nothing is recorded without one. If the species "
                     "is also reported from elsewhere, set visits = false"
                   : "too few or in too few years for a survey, so they are left out. If each "
                     "row is a visit, set visits = true");
    return visits;
}

/* Counts the rows of one period, and moves `next` past them. */
static uint16_t *count_period(kz_loading *self, size_t *next) {
    uint16_t *map = kz_loading_keep(self, self->cells, sizeof *map);
    int period = self->rows[*next].period;
    for (; map && *next < self->row_count && self->rows[*next].period == period; ++*next) {
        size_t cell = self->rows[*next].cell;
        map[cell] += self->inside[cell] && map[cell] < UINT16_MAX;
    }
    return map;
}

bool kz_visits_count(kz_loading *self) {
    kz_history *history = &self->loaded->history;
    int last = history->origin + history->horizon;
    const uint16_t **maps =
        (const uint16_t **)kz_loading_keep(self, (size_t)last + 1, sizeof *maps);
    const uint16_t *none = maps ? kz_loading_keep(self, self->cells, sizeof *none) : NULL;
    if (!none)
        return false;
    history->records.visits = maps;
    size_t next = 0;
    while (next < self->row_count && self->rows[next].period < self->oldest_used)
        next++;
    const uint16_t *latest = none;
    for (int period = 0; period <= last; period++) {
        bool ahead = period > history->origin;
        if (next == self->row_count || self->rows[next].period != period) {
            /* In the past, repeated visits would be absences that nobody recorded. */
            maps[period] = ahead ? latest : none;
            continue;
        }
        uint16_t *map = count_period(self, &next);
        if (!map)
            return false;
        for (size_t cell = 0; ahead && self->last_is_partial && cell < self->cells; cell++)
            map[cell] = latest[cell] > map[cell] ? latest[cell] : map[cell];
        maps[period] = latest = map;
    }
    return true;
}

bool kz_repeats_count(kz_loading *self) {
    kz_history *history = &self->loaded->history;
    double *repeats = kz_loading_keep(self, (size_t)history->origin + 1, sizeof *repeats);
    for (const kz_history_row *row = self->rows; repeats && row < self->rows + self->known; row++)
        repeats[row->period] += row->present && history->records.first[row->cell] < row->period;
    history->repeat_records = repeats;
    return repeats != NULL;
}
