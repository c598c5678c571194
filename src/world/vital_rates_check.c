/* Follows which stages can have members from step to step, taking a rate to act if it is above 0 in
 * any cell. What cannot happen so cannot happen in a run. */
#include "world/vital_rates_check.h"

#include "kernels/model/random/random.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"
#include "world/layers/landscape.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { SURVIVAL, FECUNDITY, ADVANCE, ESTABLISHMENT, CELL_SURVIVAL, RATES } rate_kind;

static const char *const RATE_KEYS[RATES] = {"survival", "fecundity", "advance|develop",
                                             "establishment", "cell_survival"};

/* A bit for each stage. */
typedef struct {
    uint32_t above_zero[RATES];
} step_rates;

typedef struct {
    uint32_t alive, advanced;
    bool born;
} history;

typedef struct {
    const kz_quantity *quantity;
    bool varied, written_zero;
    bool acted;        /* in some step so far */
    bool map_seen;     /* then the next two are of the last map */
    bool map_has_some; /* above 0 */
    uint64_t map_version;
    bool acted_in_run;
} rate;

typedef struct {
    const kz_scenario *scenario;
    const kz_world *world;
    kz_landscape *landscape;
    bool layers_varied;
    bool saw_all_dates; /* a longer run would meet no other kind of map */
    rate rates[RATES][KZ_MAX_STAGES];
    float *row;
} dry_run;

static int rate_count(const dry_run *self, int kind) {
    return kind < ESTABLISHMENT ? self->scenario->population.stage_count : 1;
}

/* What takes a stage's members to the next. */
static const kz_quantity *progress_of(const kz_population *population, int index) {
    const kz_stage *stage = &population->stages[index];
    return stage->duration > 0 && index + 1 < population->stage_count ? &stage->develop
                                                                      : &stage->advance;
}

static void list_rates(dry_run *self, const kz_varied *varied) {
    const kz_population *population = &self->scenario->population;
    for (int kind = 0; kind < RATES; kind++)
        for (int i = 0; i < rate_count(self, kind); i++) {
            const kz_stage *stage = &population->stages[i];
            const kz_quantity *all[RATES] = {&stage->survival, &stage->fecundity,
                                             progress_of(population, i), &population->establishment,
                                             &population->cell_survival};
            self->rates[kind][i] =
                (rate){all[kind], kz_is_varied(varied, "population", RATE_KEYS[kind]),
                       .written_zero = kz_is_written_zero(all[kind], self->scenario)};
        }
}

static bool acts_now(dry_run *self, rate *of) {
    kz_quantity_in_step reading = kz_landscape_read(self->landscape, of->quantity);
    if (reading.number == 0 || !reading.has_map || self->layers_varied)
        return reading.number > 0;
    if (of->map_seen && of->map_version == reading.map_version)
        return of->map_has_some;
    of->map_seen = true;
    of->map_version = reading.map_version;
    of->map_has_some = false;
    for (int row = 0; !of->map_has_some && row < self->world->grid.rows; row++) {
        kz_landscape_map(self->landscape, of->quantity, row, 1, self->row);
        for (int col = 0; col < self->world->grid.cols; col++)
            of->map_has_some |= self->row[col] > 0;
    }
    return of->map_has_some;
}

/* After the run's end the seasons go on, and a map that was 0 throughout stays so. */
static bool acts_later(const dry_run *self, const rate *of, int step) {
    const kz_calendar *calendar = &self->scenario->calendar;
    unsigned months = 1;
    if (calendar->given) {
        kz_date first = kz_first_day(calendar, step);
        bool spans = kz_steps_span_months(self->scenario);
        months = kz_months_within(
            (kz_period){first, spans ? kz_first_day(calendar, step + 1) - 1 : first});
    }
    bool blank = of->map_seen && !of->acted_in_run && self->saw_all_dates;
    for (int month = 1; month <= 12; month++) {
        kz_product product = kz_quantity_in_month(of->quantity, month);
        if (months >> (month - 1) & 1 && product.number > 0 && !(blank && product.term_count))
            return true;
    }
    return false;
}

/* `written` has the rates that no 0 switches off, and `real` those that act in the step. */
static void read_rates(dry_run *self, int step, step_rates *written, step_rates *real) {
    bool in_run = step <= self->scenario->steps;
    *written = *real = (step_rates){0};
    for (int kind = 0; kind < RATES; kind++)
        for (int i = 0; i < rate_count(self, kind); i++) {
            rate *of = &self->rates[kind][i];
            bool acts = of->varied || (in_run ? acts_now(self, of) : acts_later(self, of, step));
            of->acted |= acts;
            of->acted_in_run |= acts && in_run;
            written->above_zero[kind] |= (uint32_t)!of->written_zero << i;
            real->above_zero[kind] |= (uint32_t)acts << i;
        }
}

static uint32_t introduced_at(const kz_scenario *scenario, int step) {
    uint32_t stages = 0;
    for (int i = 0; i < scenario->population.introduction_count; i++) {
        const kz_introduction *entry = &scenario->population.introductions[i];
        if (entry->rate.given ? step >= entry->step : step == entry->step)
            stages |= 1U << entry->stage;
    }
    return stages;
}

/* In the order of an update. */
static void update(history *so_far, const step_rates *rates, uint32_t introduced) {
    const uint32_t *acts = rates->above_zero;
    bool births = so_far->alive & acts[FECUNDITY] && acts[ESTABLISHMENT];
    uint32_t survivors = so_far->alive & acts[SURVIVAL];
    uint32_t advancing = survivors & acts[ADVANCE];
    so_far->born |= births;
    so_far->advanced |= advancing;
    so_far->alive = (acts[CELL_SURVIVAL] ? survivors | advancing << 1 | births : 0) | introduced;
}

static bool lacks_any(history real, history written) {
    return written.advanced & ~real.advanced || written.born > real.born;
}

/* Time for every stage to wait a year for its season, after the last introduction. */
static int last_step_to_check(const kz_scenario *scenario) {
    const kz_calendar *calendar = &scenario->calendar;
    double year = calendar->given ? ceil(366 / kz_duration_days(calendar->step_length)) : 1;
    int last = scenario->steps;
    for (int i = 0; i < scenario->population.introduction_count; i++)
        last = scenario->population.introductions[i].step > last
                   ? scenario->population.introductions[i].step
                   : last;
    return (int)fmin(last + year * (scenario->population.stage_count + 1), KZ_MAX_STEPS);
}

/* What would happen but for seasons and layers, and what does. */
static bool follow_stages(dry_run *self, history *written, history *real, kz_error *error) {
    const kz_scenario *scenario = self->scenario;
    int horizon = last_step_to_check(scenario);
    step_rates unless_zero;
    step_rates now;
    *written = *real = (history){.alive = introduced_at(scenario, 0)};
    read_rates(self, 0, &unless_zero, &now);
    for (int step = 1; step <= horizon; step++)
        update(written, &unless_zero, introduced_at(scenario, step));
    for (int step = 1; step <= horizon && lacks_any(*real, *written); step++) {
        if (step <= scenario->steps && !kz_landscape_seek(self->landscape, step, error))
            return false;
        read_rates(self, step, &unless_zero, &now);
        update(real, &now, introduced_at(scenario, step));
    }
    return true;
}

static void explain_idle_rate(const dry_run *self, const rate *of, char *text, size_t size) {
    const kz_quantity *quantity = of->quantity;
    if (kz_quantity_peak(quantity, true) == 0)
        snprintf(text, size,
                 "%s is 0 all year, as the seasons that multiply it never overlap. Give them a "
                 "month in common",
                 quantity->source);
    else if (of->map_seen)
        snprintf(text, size,
                 "%s is 0 in every cell and step. Check the layer \"%s\": its units, and its "
                 "`curve`, `classes` or `range`",
                 quantity->source, self->scenario->layers[kz_first_layer(quantity)].name);
    else
        snprintf(text, size,
                 "%s is 0 in every step, as none begins in its season. Widen the season",
                 quantity->source);
}

/* Of the rates that are needed, one that never acts; or NULL. */
static const rate *find_idle(const dry_run *self, rate_kind kind, uint32_t stages) {
    const rate *idle = NULL;
    for (int i = 0; i < rate_count(self, kind); i++) {
        const rate *of = &self->rates[kind][i];
        if (stages >> i & 1 && of->acted)
            return NULL;
        idle = !idle && stages >> i & 1 && !of->written_zero ? of : idle;
    }
    return idle;
}

static bool refuse_advance(const dry_run *self, int stage, const kz_reader *reader) {
    const kz_stage *stages = self->scenario->population.stages;
    const rate *idle = find_idle(self, ADVANCE, 1U << stage);
    idle = idle ? idle : find_idle(self, SURVIVAL, 1U << stage);
    char why[sizeof reader->error->message];
    if (idle)
        explain_idle_rate(self, idle, why, sizeof why);
    else
        snprintf(why, sizeof why,
                 "%s acts only in steps that none of them is alive for. Let `survival` and "
                 "`cell_survival` carry them from their birth or introduction into its season",
                 progress_of(&self->scenario->population, stage)->source);
    return kz_refuse_doubtful(reader->notes, reader->error,
                              "nobody can pass from the stage \"%s\" to \"%s\": %s, or write "
                              "advance = 0 if nobody should",
                              stages[stage].name, stages[stage + 1].name, why);
}

static bool refuse_births(const dry_run *self, const kz_reader *reader) {
    const rate *idle = find_idle(self, FECUNDITY, UINT32_MAX);
    idle = idle ? idle : find_idle(self, ESTABLISHMENT, 1);
    char why[sizeof reader->error->message];
    if (idle)
        explain_idle_rate(self, idle, why, sizeof why);
    else
        snprintf(why, sizeof why,
                 "%s: no step has `fecundity` and `establishment` both in season while a parent is "
                 "alive. Propagules do not wait, so give the two a month in common, and let "
                 "`survival` carry parents to it; seeds or eggs that wait are a stage",
                 self->scenario->document->path);
    return kz_refuse_doubtful(reader->notes, reader->error,
                              "nobody can be born: %s. Write fecundity = 0 if nobody should be",
                              why);
}

/* A stage that is never reached explains what fails after it, and no births what fails at all. */
static bool check_history(const dry_run *self, history written, history real,
                          const kz_reader *reader) {
    uint32_t entered = real.advanced << 1 | real.born;
    for (int i = 0; i < self->scenario->population.introduction_count; i++)
        entered |= 1U << self->scenario->population.introductions[i].stage;
    uint32_t stuck = written.advanced & ~real.advanced & entered;
    if (stuck)
        return refuse_advance(self, __builtin_ctz(stuck), reader);
    return written.born <= real.born || refuse_births(self, reader);
}

static bool saw_all_dates(const kz_reader *reader, const kz_scenario *scenario,
                          const kz_world *world) {
    double days = scenario->steps * kz_step_days(&scenario->calendar);
    return !kz_world_has_dates(world) ||
           (days >= 364 && !world->shuffled.count && !kz_is_time_overridden(reader));
}

bool kz_check_vital_rates(const kz_scenario *scenario, const kz_world *world,
                          const kz_varied *varied, const kz_notes *notes, kz_error *error) {
    if (scenario->steps == 0 || scenario->population.introduction_count == 0)
        return true;
    const kz_reader reader = {NULL, scenario->document, notes, error, NULL};
    dry_run self = {scenario, world, .layers_varied = kz_is_varied(varied, "layers", "layers"),
                    .saw_all_dates = saw_all_dates(&reader, scenario, world)};
    list_rates(&self, varied);
    history written;
    history real;
    bool ok = (self.landscape = kz_landscape_open(scenario, world, error)) &&
              (self.row = kz_allocate((size_t)world->grid.cols, sizeof *self.row, error)) &&
              follow_stages(&self, &written, &real, error) &&
              check_history(&self, written, real, &reader);
    kz_landscape_close(self.landscape);
    free(self.row);
    return ok;
}
