#include "study/forecast/input/treated.h"

#include "study/forecast/input/dated_layer.h"
#include "study/forecast/input/year_layer.h"

#include <stdlib.h>
#include <string.h>

static const kz_layer_role BY_SHARE = {
    .warp = KZ_WARP_MEAN, .by_cover = true, .gaps = KZ_GAPS_AS_ZERO};

typedef struct {
    kz_dated_layer dated;
    kz_year_layer *years; /* if it has no dates */
    int next;             /* slice or year */
} treatments;

/* The state at the end of a period. Periods are stored plus one, so that 0 is never. */
typedef struct {
    kz_loading *loading;
    treatments *layers;
    int16_t *treated;    /* for each cell: its last treatment */
    int16_t *recorded;   /* for each unit: its last presence */
    kz_date *present_to; /* for each unit: when the last of its presences was eradicated */
    size_t next_row;
    size_t whole, partial; /* treatments of cells */
} tracker;

static bool open_layer(const kz_loading *loading, int index, treatments *layer) {
    kz_layer_spec spec = loading->scenario->layers[index];
    spec.role = BY_SHARE;
    if (!kz_dated_layer_open(&layer->dated, &spec, &loading->world->grid, loading->error))
        return false;
    if (layer->dated.timeline)
        return !layer->dated.timeline->repeat_years ||
               kz_refuse(loading->error, "%s: treatments need dates with years, and cannot repeat",
                         spec.source);
    layer->next = KZ_EARLIEST_YEAR;
    layer->years = kz_year_layer_open(
        &spec, BY_SHARE, &loading->world->grid,
        "Say when it was treated: give the layer `dates`, or an `attribute` that holds years",
        loading->error);
    return layer->years != NULL;
}

static void mark(tracker *self, const float *shares, int period) {
    const kz_loading *loading = self->loading;
    for (size_t cell = 0; cell < loading->cells; cell++) {
        if (!loading->inside[cell] || !(shares[cell] > 0))
            continue;
        bool is_most = shares[cell] >= 0.5F;
        self->whole += is_most;
        self->partial += !is_most;
        if (is_most)
            self->treated[cell] = (int16_t)(period + 1);
    }
}

/* Those not yet applied, up to that day. A map counts on its first day, and a year on its last. */
static bool apply(tracker *self, treatments *layer, kz_date day, int period) {
    const kz_loading *loading = self->loading;
    const kz_timeline *timeline = layer->dated.timeline;
    if (timeline) {
        for (; layer->next < timeline->count && timeline->slices[layer->next].days.first <= day;
             layer->next++) {
            if (!kz_dated_layer_read(&layer->dated, layer->next, NULL, loading->error))
                return false;
            mark(self, layer->dated.values, period);
        }
        return true;
    }
    int ended = kz_year_at(day + 1, loading->spec->year_starts) - 1;
    for (; layer->next <= ended && layer->next <= KZ_LATEST_YEAR; layer->next++) {
        if (!layer->years->holds[layer->next])
            continue;
        if (!kz_year_layer_choose(layer->years, layer->next, layer->next, loading->error))
            return false;
        mark(self, layer->years->values, period);
    }
    return true;
}

static bool apply_all(tracker *self, int period) {
    const kz_loading *loading = self->loading;
    kz_date day = kz_period_days(&loading->loaded->periods, period).last;
    for (int i = 0; i < loading->spec->treated_count; i++)
        if (!apply(self, &self->layers[i], day, period))
            return false;
    return true;
}

static void take_rows(tracker *self, int period) {
    const kz_loading *loading = self->loading;
    for (; self->next_row < loading->known && loading->rows[self->next_row].period <= period;
         self->next_row++) {
        const kz_history_row *row = &loading->rows[self->next_row];
        if (!row->present || !loading->inside[row->cell])
            continue;
        size_t unit = kz_unit_of(loading, row->cell);
        kz_date gone = row->gone == KZ_NO_DATE ? INT32_MAX : row->gone;
        if (!self->recorded[unit] || gone > self->present_to[unit])
            self->present_to[unit] = gone;
        self->recorded[unit] = (int16_t)(period + 1);
    }
}

/* A treatment in the period of a record is taken to follow it. Returns how many cells are no source
 * for being eradicated. */
static size_t draw(const tracker *self, int period, uint8_t *map) {
    const kz_loading *loading = self->loading;
    kz_date day = kz_period_days(&loading->loaded->periods, period).last;
    size_t eradicated = 0;
    for (size_t cell = 0; cell < loading->cells; cell++) {
        if (!loading->inside[cell])
            continue;
        size_t unit = kz_unit_of(loading, cell);
        bool gone = self->recorded[unit] && self->present_to[unit] <= day;
        eradicated += gone;
        map[cell] = gone || (self->treated[cell] && self->treated[cell] >= self->recorded[unit]);
    }
    return eradicated;
}

static void tell(const tracker *self, size_t eradicated) {
    const kz_loading *loading = self->loading;
    if (eradicated)
        kz_note(loading->notes, KZ_NOTE,
                "%s: in %zu cell%s every record was eradicated; such a cell stays recorded, but is "
                "no source",
                loading->spec->source, eradicated, kz_plural(eradicated));
    if (loading->spec->treated_count)
        kz_note(loading->notes, self->whole ? KZ_NOTE : KZ_WARNING,
                "%s: up to `until`, %zu treatment%s covered at least half of a cell; %zu covered "
                "less, which does not count",
                loading->spec->source, self->whole, kz_plural(self->whole), self->partial);
}

static bool track(tracker *self, uint8_t *scratch) {
    kz_loading *loading = self->loading;
    kz_history *history = &loading->loaded->history;
    const uint8_t **maps =
        (const uint8_t **)kz_loading_keep(loading, (size_t)history->origin + 1, sizeof *maps);
    /* What was treated before the first record held nothing to remove. */
    if (!maps || !apply_all(self, -1))
        return false;
    self->whole = self->partial = 0;
    const uint8_t *latest = NULL;
    size_t eradicated = 0;
    for (int period = 0; period <= history->origin; period++) {
        take_rows(self, period);
        if (!apply_all(self, period))
            return false;
        if (period < loading->oldest_used)
            continue;
        eradicated = draw(self, period, scratch);
        if (!latest || memcmp(latest, scratch, loading->cells) != 0) {
            uint8_t *map = kz_loading_keep(loading, loading->cells, 1);
            if (!map)
                return false;
            latest = memcpy(map, scratch, loading->cells);
        }
        maps[period] = latest;
    }
    for (int period = 0; period < loading->oldest_used; period++)
        maps[period] = maps[loading->oldest_used];
    history->treated = maps;
    tell(self, eradicated);
    return true;
}

static bool has_eradications(const kz_loading *self) {
    kz_date until = self->loaded->periods.ahead.start - 1;
    for (const kz_history_row *row = self->rows; row < self->rows + self->known; row++)
        if (row->present && row->gone != KZ_NO_DATE && row->gone <= until)
            return true;
    return false;
}

bool kz_treated_find(kz_loading *self) {
    int count = self->spec->treated_count;
    if (!count && !has_eradications(self))
        return true;
    size_t units = kz_unit_count(self);
    tracker state = {self, kz_allocate((size_t)count, sizeof *state.layers, self->error),
                     kz_allocate(self->cells, sizeof *state.treated, self->error),
                     kz_allocate(units, sizeof *state.recorded, self->error),
                     .present_to = kz_allocate(units, sizeof *state.present_to, self->error)};
    uint8_t *scratch = kz_allocate(self->cells, 1, self->error);
    bool ok = state.layers && state.treated && state.recorded && state.present_to && scratch;
    for (int i = 0; ok && i < count; i++)
        ok = open_layer(self, self->spec->treated[i], &state.layers[i]);
    ok = ok && track(&state, scratch);
    for (int i = 0; state.layers && i < count; i++) {
        kz_dated_layer_close(&state.layers[i].dated);
        kz_year_layer_close(state.layers[i].years);
    }
    free(state.layers);
    free(state.treated);
    free(state.recorded);
    free(state.present_to);
    free(scratch);
    return ok;
}
