#include "ensemble/freedom.h"

#include "base/numerics.h"
#include "engine/series.h"
#include "kernels/model/management/clear_surveys.h"
#include "scenario/step_events.h"
#include "stats/generator.h"
#include "stats/intervals.h"

#include <stdlib.h>

enum { BATCH_VALUES = 1 << 16, RUNS_A_REPLICATE = 2 };

/* A clear run that can weigh no more than this is only run by chance, and then weighs more. */
static const double LEAST_SURE_WEIGHT = 1e-4;

/* One replicate's series. `present` is above 0 while anyone is left. */
typedef struct {
    int replicate, steps;
    const double *clear, *hazard, *present;
} history;

static bool has_found(const history *past, int step) {
    return past->clear[step] == 0 && past->hazard[step] > 0;
}

static bool has_looked(const history *past, int step) {
    return past->clear[step] > 0 || past->hazard[step] > 0;
}

static bool read_present(kz_writer *writer, const kz_scenario *scenario, int first, int count,
                         double *present, double *scratch, kz_error *error) {
    bool ok = kz_writer_read_series(writer, "total", first, count, present, error);
    for (int stage = 0; ok && stage < kz_listed_stages(scenario); stage++) {
        char name[KZ_RESULT_NAME_SIZE];
        snprintf(name, sizeof name, "total_%s", kz_subtotal_at(scenario, stage).name);
        ok = kz_writer_read_series(writer, name, first, count, scratch, error);
        for (size_t i = 0; i < (size_t)count * (scenario->steps + 1); i++)
            present[i] += scratch[i];
    }
    return ok;
}

typedef bool history_visitor(void *self, const history *past, kz_error *error);

static bool each_history(kz_writer *writer, const kz_scenario *scenario, int replicates,
                         history_visitor *visit, void *self, kz_error *error) {
    size_t length = (size_t)scenario->steps + 1;
    int batch = BATCH_VALUES / (int)length + 1;
    double *clear = kz_allocate(3 * length, (size_t)batch * sizeof *clear, error);
    if (!clear)
        return false;
    double *hazard = clear + length * batch;
    double *present = hazard + length * batch;
    bool ok = true;
    for (int first = 0; ok && first < replicates; first += batch) {
        int count = replicates - first < batch ? replicates - first : batch;
        ok = read_present(writer, scenario, first, count, present, clear, error) &&
             kz_writer_read_series(writer, KZ_CLEAR_SERIES, first, count, clear, error) &&
             kz_writer_read_series(writer, KZ_HAZARD_SERIES, first, count, hazard, error);
        for (int i = 0; ok && i < count; i++)
            ok = visit(self,
                       &(history){first + i, scenario->steps, clear + i * length,
                                  hazard + i * length, present + i * length},
                       error);
    }
    free(clear);
    return ok;
}

/* Which steps are a replicate's last then depends on what it found, so it cannot be weighed. */
static bool surveys_may_stop(const kz_management *plan) {
    for (int i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i].stop_after_clear && plan->surveys[i].target.population == 0)
            return true;
    return false;
}

typedef struct {
    kz_clear_runs *list;
    int room, last_response;
    double most;
} lister;

/* For now a run's `weight` is the most that it can have. */
static bool list_finds(void *self, const history *past, kz_error *error) {
    lister *to = self;
    kz_clear_runs *list = to->list;
    for (int step = 0; step <= to->last_response; step++) {
        if (!has_found(past, step) || past->hazard[step] >= KZ_MOST_HAZARD)
            continue;
        if (list->count == to->room) {
            to->room = (int)fmin(2.0 * to->room + 64, INT32_MAX);
            kz_clear_run *runs = realloc(list->runs, (size_t)to->room * sizeof *runs);
            list->runs = runs ? runs : list->runs;
            if (!runs || list->count == to->room)
                return kz_fail(error, "out of memory");
        }
        list->runs[list->count++] =
            (kz_clear_run){past->replicate, step, .weight = exp(-past->hazard[step])};
    }
    return true;
}

/* Of the runs that are expected if those that can weigh exp(x) or more are all run. */
static double excess_of_runs(const void *self, double x) {
    const lister *from = self;
    double sure = exp(x);
    double runs = 0;
    for (int i = 0; i < from->list->count; i++)
        runs += fmin(from->list->runs[i].weight / sure, 1);
    return runs - from->most;
}

bool kz_list_clear_runs(kz_clear_runs *list, kz_writer *writer, const kz_scenario *scenario,
                        kz_error *error) {
    lister self = {list, .last_response = kz_last_response(scenario),
                   (double)RUNS_A_REPLICATE * scenario->replicates};
    if (self.last_response < 0 || surveys_may_stop(scenario->management))
        return true;
    if (!each_history(writer, scenario, scenario->replicates, list_finds, &self, error))
        return false;
    double sure = exp(kz_bisect((kz_function){excess_of_runs, &self}, log(LEAST_SURE_WEIGHT),
                                log(KZ_MAX_STEPS + 1.0)));
    kz_generator generator = {scenario->seed, KZ_STREAM_CLEAR_RUNS, 0};
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        double chance = fmin(list->runs[i].weight / sure, 1);
        list->runs[i].weight = 1 / chance;
        if (kz_generator_uniform(&generator) < chance)
            list->runs[kept++] = list->runs[i];
    }
    list->count = kept;
    return true;
}

/* For one number of clear steps. */
typedef struct {
    kz_weighted_count ends[2]; /* of those that are not free, and those that are */
    double heaviest;
    double declared, wrongly;
    bool is_wrong; /* in the latest replicate that has declared */
} tally;

typedef struct {
    const kz_clear_run *next, *end;
    int last_response;
    bool weighs, by_own_steps;
    bool *is_survey_step; /* in any replicate */
    tally *tallies;
} estimator;

static bool mark_survey_steps(void *self, const history *past, kz_error *error) {
    (void)error;
    for (int step = 0; step <= past->steps; step++)
        ((estimator *)self)->is_survey_step[step] |= has_looked(past, step);
    return true;
}

static void add_weight(tally *to, const kz_clear_run *run) {
    double weight = run->hazard < KZ_MOST_HAZARD ? run->weight * exp(-run->hazard) : 0;
    to->ends[run->is_free].sum += weight;
    to->ends[run->is_free].squares += weight * weight;
    to->heaviest = fmax(to->heaviest, weight);
}

/* 0 if nobody ever comes. */
static int first_arrival(const history *past) {
    for (int step = 0; step <= past->steps; step++)
        if (past->present[step] > 0 || has_found(past, step))
            return step;
    return 0;
}

/* Clear surveys before the pest has come say nothing of how well they find it. A find withdraws a
 * declaration, and a replicate counts as wrong if any of its declarations is. */
static void add_declarations(tally *tallies, const history *past) {
    for (int step = first_arrival(past), in_a_row = 0, most = 0; step <= past->steps; step++) {
        if (has_found(past, step))
            in_a_row = 0;
        if (!(past->clear[step] > 0))
            continue;
        tally *to = &tallies[++in_a_row];
        if (in_a_row > most) {
            most = in_a_row;
            to->declared++;
            to->is_wrong = false;
        }
        if (past->present[step] > 0 && !to->is_wrong) {
            to->is_wrong = true;
            to->wrongly++;
        }
    }
}

static bool add_history(void *context, const history *past, kz_error *error) {
    (void)error;
    estimator *self = context;
    const kz_clear_run *first = self->next;
    while (self->next != self->end && self->next->replicate == past->replicate)
        self->next++;
    const kz_clear_run *later = self->next;
    kz_clear_run run = {.weight = 1, .is_free = past->present[past->steps] == 0};
    tally *to = self->tallies;
    add_weight(to, &run);
    for (int step = past->steps; step >= 0; step--) {
        if (!(self->by_own_steps ? has_looked(past, step) : self->is_survey_step[step]))
            continue;
        if (!self->weighs)
            run.weight *= !has_found(past, step);
        else if (!has_found(past, step) || step > self->last_response)
            run.hazard += past->hazard[step];
        else
            run = later != first && later[-1].step == step ? *--later : (kz_clear_run){0};
        add_weight(++to, &run);
    }
    add_declarations(self->tallies, past);
    return true;
}

static bool add_arrays(kz_arrays *arrays, const tally *tallies, size_t count, int replicates,
                       kz_error *error) {
    enum { COLUMNS = 7 };
    static const char *const columns[COLUMNS][2] = {
        {"freedom", "chance that nobody is left, if so many last survey steps found nothing"},
        {"freedom_low", "lower end of its 95% interval"},
        {"freedom_high", "upper end of its 95% interval"},
        {"all_clear", "chance that so many last survey steps find nothing"},
        {"declared_wrongly",
         "chance that someone is left when so many in a row have found nothing"},
        {"declared_wrongly_low", "lower end of its 95% interval"},
        {"declared_wrongly_high", "upper end of its 95% interval"}};
    double(*rows)[COLUMNS] = kz_allocate(count, sizeof *rows, error);
    if (!rows)
        return false;
    for (size_t k = 0; k < count; k++) {
        const tally *at = &tallies[k];
        /* An infestation that no survey can find weighs 1, and may be too rare to have come up. */
        kz_interval freedom =
            kz_weighted_share_interval(at->ends[true], at->ends[false], fmax(at->heaviest, 1));
        /* Where none is ever free, surveys are also sure to find something. */
        if (k > 0 && isnan(freedom.mean) && rows[k - 1][0] == 0)
            freedom.mean = 0;
        kz_interval wrongly = kz_share_interval(at->wrongly, at->declared);
        memcpy(rows[k],
               (double[]){freedom.mean, freedom.low, freedom.high,
                          fmin((at->ends[true].sum + at->ends[false].sum) / replicates, 1),
                          wrongly.mean, wrongly.low, wrongly.high},
               sizeof *rows);
    }
    kz_arrays_axis(arrays, "clear", "survey steps in a row that found nothing", count, NULL);
    for (int i = 0; i < COLUMNS; i++)
        kz_arrays_numbers(arrays, columns[i][0], columns[i][1], "clear", NULL, *rows + i, COLUMNS);
    free(rows);
    return true;
}

bool kz_describe_freedom(const kz_clear_runs *list, kz_writer *writer, const kz_scenario *scenario,
                         int replicates, kz_error *error) {
    size_t length = (size_t)scenario->steps + 1;
    estimator self = {list->runs, list->count ? list->runs + list->count : list->runs,
                      kz_last_response(scenario),
                      .by_own_steps = surveys_may_stop(scenario->management)};
    self.weighs = !self.by_own_steps && (list->are_done || self.last_response < 0);
    bool ok = (self.is_survey_step = kz_allocate(length, sizeof(bool), error)) &&
              (self.tallies = kz_allocate(length + 1, sizeof(tally), error)) &&
              each_history(writer, scenario, replicates, mark_survey_steps, &self, error) &&
              each_history(writer, scenario, replicates, add_history, &self, error);
    size_t count = 1;
    for (size_t step = 0; ok && step < length; step++)
        count += self.is_survey_step[step];
    ok = ok && add_arrays(kz_writer_arrays(writer), self.tallies, count, replicates, error);
    free(self.is_survey_step);
    free(self.tallies);
    return ok;
}
