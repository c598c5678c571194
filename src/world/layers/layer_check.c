#include "world/layers/layer_check.h"

#include "world/layers/coarse_cells.h"
#include "world/layers/timeline.h"

#include <math.h>
#include <stdlib.h>

enum { PARALLEL_CELLS = 1 << 17 };

typedef struct {
    unsigned gaps;       /* a bit for each kz_gap_use of the layer */
    double most;         /* that a band may hold, where one quantity's range decides it */
    const char *limited; /* that quantity's source */
    bool told;
} layer_needs;

struct kz_layer_check {
    const kz_world *world;
    const kz_scenario *scenario;
    const kz_notes *notes;
    kz_notes warnings_only; /* the same without the notes, which the first band has given */
    kz_band_inspector inspector;
    const kz_landscape *landscape;
    int step;
    kz_error *error;
    bool told_dates, told_seasons;
    layer_needs layers[];
};

/* A mean could hide a band that is out of range. Where a layer is a chance's only map, its own
 * values show that. */
static void limit_layer(kz_layer_check *check, kz_use use, const kz_factor *factor) {
    double number = 1;
    bool alone = true;
    for (const kz_factor *other = use.quantity->factors;
         other < use.quantity->factors + use.quantity->factor_count; other++) {
        alone &= !other->idle_months && (other == factor || other->layer == KZ_NO_LAYER);
        number *= other == factor ? other->number : kz_factor_value(other, 1);
    }
    layer_needs *needs = &check->layers[check->world->layers[factor->layer].source];
    double most = alone && use.quantity->is_chance ? (1 + 1e-6) / number : INFINITY;
    if (use.time != KZ_OBSERVED && alone && most <= needs->most)
        *needs = (layer_needs){needs->gaps, most, .limited = use.quantity->source};
}

static bool list_needs(void *self, kz_use use) {
    kz_layer_check *check = self;
    for (int i = 0; i < use.quantity->factor_count; i++) {
        const kz_factor *factor = &use.quantity->factors[i];
        if (factor->layer == KZ_NO_LAYER)
            continue;
        for (int input = 0; input < 2; input++) {
            int layer = kz_layer_input(check->scenario, factor->layer, input);
            check->layers[check->world->layers[layer].source].gaps |= 1U << use.gap;
        }
        const kz_timeline *timeline = check->world->layers[factor->layer].timeline;
        if (timeline && timeline->within_steps)
            limit_layer(check, use, factor);
    }
    return true;
}

static bool has_use(const kz_layer_check *check, int layer, kz_gap_use gap) {
    return check->layers[layer].gaps >> gap & 1;
}

static bool is_inside(const kz_layer_check *check, size_t cell) {
    return !check->world->inside || check->world->inside[cell];
}

/* Whether a layer that never changes puts the cell outside. */
static bool is_outside_for_good(const kz_layer_check *check, size_t cell) {
    for (int i = 0; i < kz_all_layers(check->scenario); i++) {
        const kz_layer *layer = &check->world->layers[i];
        if (has_use(check, i, KZ_GAP_IS_OUTSIDE) && !layer->timeline && isnan(layer->values[cell]))
            return true;
    }
    return false;
}

/* The grid's cell for a value of the layer's bands; of a coarse cell, the first. */
static size_t cell_of(const kz_layer_check *check, int layer, size_t index) {
    return check->world->layers[layer].lookup ? check->world->coarse->first[index] : index;
}

/* The same, but not outside for good; or else the number of cells. */
static size_t habitable_cell_of(const kz_layer_check *check, int layer, size_t index) {
    const kz_world *world = check->world;
    const kz_coarse_cells *coarse = world->layers[layer].lookup ? world->coarse : NULL;
    size_t cell = cell_of(check, layer, index);
    for (size_t left = coarse ? coarse->size[index] : 1; left > 0; cell++) {
        if (coarse && kz_count_at(coarse->of_cell, cell) != index)
            continue;
        if (!is_outside_for_good(check, cell))
            return cell;
        left--;
    }
    return kz_grid_cells(&world->grid);
}

/* The first cell where a band lacks data that it needs, or the number of cells. A gap on the first
 * day shows as data on a later one. */
static size_t first_gap(const kz_layer_check *check, int layer, const float *values) {
    const float *start = kz_first_band(check->world, layer);
    size_t count = kz_grid_cells(kz_band_grid(check->world, layer));
    size_t cells = kz_grid_cells(&check->world->grid);
    bool habitat = has_use(check, layer, KZ_GAP_IS_OUTSIDE);
    bool anywhere = has_use(check, layer, KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO);
    size_t first = cells;
    if (!habitat && !anywhere && !has_use(check, layer, KZ_GAP_IS_UNKNOWN))
        return cells;
#pragma omp parallel for schedule(static) reduction(min : first) if (count > PARALLEL_CELLS)
    for (size_t i = 0; i < count; i++) {
        size_t cell = cell_of(check, layer, i);
        if (cell >= first)
            continue;
        if (!isnan(values[i]))
            cell = habitat && isnan(start[i]) ? habitable_cell_of(check, layer, i) : cells;
        else if (!anywhere && !is_inside(check, cell))
            cell = cells;
        first = cell < first ? cell : first;
    }
    return first;
}

static kz_date first_day_of(const kz_layer_check *check, int layer) {
    const kz_timeline *timeline = check->world->layers[layer].timeline;
    return timeline ? timeline->first_day : check->scenario->calendar.start;
}

static const kz_slice *slice_on(const kz_layer_check *check, int layer, kz_date day) {
    const kz_timeline *timeline = check->world->layers[layer].timeline;
    return timeline ? &timeline->slices[kz_timeline_at(timeline, day, &(kz_period){0})] : NULL;
}

static bool check_gaps(kz_layer_check *check, int layer, kz_date day, const float *values,
                       kz_error *error) {
    size_t cells = kz_grid_cells(&check->world->grid);
    size_t cols = (size_t)check->world->grid.cols;
    size_t cell = check->layers[layer].told ? cells : first_gap(check, layer, values);
    if (cell == cells)
        return true;
    check->layers[layer].told = true;
    const kz_layer_spec *spec = &check->scenario->layers[layer];
    bool at_start = !isnan(kz_band_value(check->world, layer, values, cell));
    day = at_start ? first_day_of(check, layer) : day;
    const kz_slice *slice = slice_on(check, layer, day);
    char date[KZ_DATE_TEXT];
    return kz_refuse_doubtful(
        check->notes, error,
        "%s: %s has no data at row %zu, column %zu%s%s, %s. Give the layer a `fill`, the value "
        "that stands wherever it has no data%s",
        spec->source, slice ? slice->file : spec->file, cell / cols, cell % cols,
        slice ? " on " : "", slice ? kz_date_text(day, date) : "",
        at_start                 ? "though it has on other dates"
        : is_inside(check, cell) ? "where the species can live"
                                 : "which travellers can cross",
        slice && has_use(check, layer, KZ_GAP_IS_OUTSIDE)
            ? "; cells that no date has are then outside only by another layer of the population"
            : "");
}

static bool check_band_range(const kz_layer_check *check, int layer, kz_date day,
                             const float *values, kz_error *error) {
    const layer_needs *needs = &check->layers[layer];
    size_t count = needs->limited ? kz_grid_cells(kz_band_grid(check->world, layer)) : 0;
    size_t cols = (size_t)check->world->grid.cols;
    size_t bad = count;
#pragma omp parallel for schedule(static) reduction(min : bad) if (count > PARALLEL_CELLS)
    for (size_t i = 0; i < count; i++)
        if ((values[i] < 0 || values[i] > needs->most) && i < bad &&
            is_inside(check, cell_of(check, layer, i)))
            bad = i;
    if (bad == count)
        return true;
    size_t cell = cell_of(check, layer, bad);
    char date[KZ_DATE_TEXT];
    return kz_refuse_doubtful(check->notes, error,
                              "%s: layer \"%s\" (%s) holds %g at row %zu, column %zu on %s, which "
                              "is out of range. Map its values with `range` or a curve; if that "
                              "one means no data, give it as the layer's nodata",
                              needs->limited, check->scenario->layers[layer].name,
                              slice_on(check, layer, day)->file, values[bad], cell / cols,
                              cell % cols, kz_date_text(day, date));
}

static bool inspect(void *self, int layer, kz_date day, const float *values, kz_error *error) {
    return check_gaps(self, layer, day, values, error) &&
           check_band_range(self, layer, day, values, error);
}

static void pass_on_warnings(void *listener, kz_severity severity, const char *message) {
    const kz_layer_check *check = listener;
    if (severity == KZ_WARNING && check->notes->lenient)
        kz_note(check->notes, severity, "%s", message);
}

kz_layer_check *kz_layer_check_begin(const kz_world *world, const kz_scenario *scenario,
                                     const kz_notes *notes, kz_error *error) {
    int count = kz_all_layers(scenario);
    kz_layer_check *check =
        kz_allocate(1, sizeof *check + (size_t)count * sizeof *check->layers, error);
    if (!check)
        return NULL;
    *check = (kz_layer_check){world,
                              scenario,
                              notes,
                              {pass_on_warnings, check, notes->lenient},
                              .inspector = {inspect, check, &check->warnings_only}};
    for (int i = 0; i < count; i++)
        check->layers[i].most = INFINITY;
    bool ok = kz_each_use(scenario, list_needs, check);
    for (int i = 0; ok && i < count; i++)
        ok = (!world->layers[i].has_gaps && !world->layers[i].timeline) ||
             inspect(check, i, first_day_of(check, i), kz_first_band(world, i), error);
    if (ok)
        return check;
    free(check);
    return NULL;
}

void kz_layer_check_end(kz_layer_check *check) {
    free(check);
}

const kz_band_inspector *kz_layer_check_inspector(const kz_layer_check *check) {
    return &check->inspector;
}

static bool check_decided(void *self, kz_use use) {
    kz_layer_check *check = self;
    kz_step_product step = kz_landscape_terms(check->landscape, use.quantity, NULL);
    const char *by_period =
        use.time == KZ_AT_A_MOMENT ? ""
        : use.time == KZ_ON_ARRIVAL
            ? "; or use steps of a month, so that it meets the fecundity of its own days"
            : ", or say what period the values are for, as in { value = ...; "
              "per = \"1 month\"; }";
    if (step.undecided_layer != KZ_NO_LAYER && !check->told_dates) {
        check->told_dates = true;
        return kz_refuse_doubtful(check->notes, check->error,
                                  "%s: step %d spans several dates of layer \"%s\", which could be "
                                  "combined in more than one way. Give the layer over_step = "
                                  "\"mean\", \"min\", \"max\" or \"product\"%s",
                                  use.quantity->source, check->step,
                                  check->scenario->layers[step.undecided_layer].name, by_period);
    }
    if (step.undecided_season && !check->told_seasons) {
        check->told_seasons = true;
        return kz_refuse_doubtful(check->notes, check->error,
                                  "%s: step %d spans months with different values, which could be "
                                  "combined in more than one way. Give the season's group "
                                  "over_step = \"mean\", \"min\", \"max\" or \"product\"%s",
                                  use.quantity->source, check->step, by_period);
    }
    return true;
}

bool kz_layer_check_step(kz_layer_check *check, const kz_landscape *landscape, int step,
                         kz_error *error) {
    check->landscape = landscape;
    check->step = step;
    check->error = error;
    return kz_each_use(check->scenario, check_decided, check);
}
