/* Runs a design's points, and finds how much each key matters to each output. */
#include "result/zones.h"
#include "stats/sensitivity.h"
#include "study/study.h"
#include "study/sweep/sweep_outputs.h"

#include <stdlib.h>

enum { BATCH = 1 << 16 };

typedef struct {
    kz_study *study;
    const kz_sweep_spec *spec;
    size_t keys, outputs, replicates, runs;
    size_t drawn;            /* keys, whose values come before the design's */
    kz_series_field *fields; /* of the outputs */
    double *design;          /* a row of values for each point */
    double *outcomes;        /* a row of outputs for each run */
    double *values;          /* of a batch */
    int *replicate_numbers;  /* of a batch */
    size_t done;
} sweep;

static bool make_design(sweep *self, kz_error *error) {
    const kz_sweep_spec *spec = self->spec;
    const kz_prior *priors = spec->parameters.entries;
    if (!spec->grid && !kz_sobol_design(self->design, spec->samples, (int)self->keys,
                                        self->study->scenario->seed, error))
        return false;
    for (size_t point = 0; point < (size_t)spec->points; point++) {
        double *values = self->design + point * self->keys;
        size_t rest = point;
        for (size_t i = self->keys; i-- > 0;) {
            kz_numbers levels = priors[i].levels;
            values[i] = spec->grid ? levels.values[rest % levels.count]
                                   : kz_prior_value(&priors[i], values[i]);
            rest /= spec->grid ? levels.count : 1;
        }
    }
    return true;
}

static bool set_up(sweep *self, kz_error *error) {
    const kz_sweep_spec *spec = self->spec;
    if (self->runs > KZ_MAX_SWEPT_RUNS)
        return kz_refuse(error,
                         "%d points of %zu replicates are %zu runs, and the limit is %d; lower "
                         "--replicates",
                         spec->points, self->replicates, self->runs, KZ_MAX_SWEPT_RUNS);
    bool ok =
        (self->fields = kz_allocate(self->outputs, sizeof *self->fields, error)) &&
        (self->design = kz_allocate(spec->points * self->keys, sizeof(double), error)) &&
        (self->outcomes = kz_allocate(self->runs * self->outputs, sizeof(double), error)) &&
        (self->values = kz_allocate(BATCH * (self->drawn + self->keys), sizeof(double), error)) &&
        (self->replicate_numbers = kz_allocate(BATCH, sizeof(int), error));
    for (size_t i = 0; ok && i < self->outputs; i++)
        if (!(ok = kz_output_find(&self->fields[i], spec->outputs[i], self->study->scenario,
                                  self->study->world, error)))
            kz_error_prefix(error, "%s", spec->outputs_source);
    for (size_t i = 0; ok && i < self->runs * self->outputs; i++)
        self->outcomes[i] = NAN;
    return ok && make_design(self, error);
}

/* Points that are compared have common random replicate_numbers. In a Sobol design B alone has
 * another stream than A, so that chance counts as one more source of variance. */
static int replicate_of(const sweep *self, size_t run) {
    size_t point = run / self->replicates;
    size_t block = self->keys + 2;
    size_t stream = self->spec->grid ? 0 : point / block * 2 + (point % block == 1);
    return (int)(stream * self->replicates + run % self->replicates);
}

int kz_sweep_replicates(const kz_scenario *scenario) {
    double streams = scenario->sweep.grid ? 1 : 2.0 * scenario->sweep.samples;
    return (int)fmin(streams * scenario->replicates, KZ_MAX_SWEPT_RUNS);
}

static void fill_values(const sweep *self, size_t run, double *values) {
    const kz_parameter_draws *posterior = self->study->posterior;
    if (self->drawn)
        memcpy(values, posterior->values + replicate_of(self, run) % posterior->count * self->drawn,
               self->drawn * sizeof *values);
    memcpy(values + self->drawn, self->design + run / self->replicates * self->keys,
           self->keys * sizeof *values);
}

static bool read_outputs(void *context, const kz_trial *trial, void *outcome, kz_error *error) {
    const sweep *self = context;
    return kz_outputs_read(self->fields, self->outputs, trial, self->spec->step, outcome, error);
}

static void show_progress(void *context, int done) {
    const sweep *self = context;
    if (self->study->progress)
        self->study->progress(self->study->listener, (int)self->done + done, (int)self->runs);
}

static bool run_all(sweep *self, kz_trials *trials, kz_error *error) {
    kz_note(self->study->notes, KZ_NOTE, "%d points of %zu replicate%s", self->spec->points,
            self->replicates, self->replicates > 1 ? "s" : "");
    while (self->done < self->runs && !self->study->stopped_early) {
        size_t count = self->runs - self->done < BATCH ? self->runs - self->done : BATCH;
        for (size_t i = 0; i < count; i++) {
            fill_values(self, self->done + i, self->values + i * (self->drawn + self->keys));
            self->replicate_numbers[i] = replicate_of(self, self->done + i);
        }
        kz_trial_list list = {(int)count,
                              self->values,
                              self->replicate_numbers,
                              read_outputs,
                              self,
                              self->outcomes + self->done * self->outputs,
                              KZ_DOUBLE_TYPE,
                              self->outputs,
                              self->study->stop,
                              .progress = show_progress};
        if (!kz_trials_run(trials, &list, error))
            return false;
        self->done += (size_t)list.done;
        self->study->stopped_early = list.done < list.count;
    }
    return true;
}

/* `column` has room for every run. */
static bool find_indices(const sweep *self, size_t output, double *column, kz_sensitivity *indices,
                         kz_error *error) {
    const kz_sweep_spec *spec = self->spec;
    uint64_t seed = self->study->scenario->seed;
    size_t pooled = spec->grid ? 1 : self->replicates;
    memset(column, 0, self->runs * sizeof *column);
    for (size_t run = 0; run < self->runs; run++)
        column[run / pooled] += self->outcomes[run * self->outputs + output] / (double)pooled;
    if (!spec->grid)
        return kz_sobol_indices(column, spec->samples, (int)self->keys, seed, indices, error);
    int levels[KZ_MAX_VARIED_KEYS];
    for (size_t i = 0; i < self->keys; i++)
        levels[i] = (int)spec->parameters.entries[i].levels.count;
    return kz_factorial_indices(column,
                                (kz_factorial){(int)self->keys, levels, (int)self->replicates},
                                seed, indices, error);
}

static void add_indices(kz_arrays *arrays, const kz_sensitivity *indices) {
    static const char *const names[][2] = {
        {"sensitivity_first_order", "share of the variance that the key explains alone"},
        {"sensitivity_first_order_q05", "5% point of its bootstrap"},
        {"sensitivity_first_order_q95", "95% point of its bootstrap"},
        {"sensitivity_total", "share of the variance in which the key has a part"},
        {"sensitivity_total_q05", "5% point of its bootstrap"},
        {"sensitivity_total_q95", "95% point of its bootstrap"},
    };
    enum { NUMBERS = sizeof *indices / sizeof(double) };
    for (int i = 0; i < NUMBERS; i++)
        kz_arrays_numbers(arrays, names[i][0], names[i][1], "output", "parameter",
                          (const double *)indices + i, NUMBERS);
}

static bool add_findings(const sweep *self, kz_error *error) {
    const kz_sweep_spec *spec = self->spec;
    kz_arrays *arrays = self->study->findings;
    kz_describe_priors(arrays, &spec->parameters);
    kz_describe_zones(arrays, self->study->scenario, self->study->world);
    kz_arrays_axis(arrays, "output", "series", self->outputs, spec->outputs);
    kz_arrays_axis(arrays, "point", "point of the design", (size_t)spec->points, NULL);
    kz_arrays_axis(arrays, "replicate", "replicate", self->replicates, NULL);
    kz_arrays_numbers(arrays, "design", "value of each key", "point", "parameter", self->design, 1);
    double *column = kz_allocate(self->runs, sizeof *column, error);
    kz_sensitivity *indices = kz_allocate(self->outputs * self->keys, sizeof *indices, error);
    bool ok = column && indices;
    for (size_t i = 0; ok && i < self->outputs; i++) {
        kz_arrays_numbers(arrays, spec->outputs[i], self->fields[i].series.description, "point",
                          "replicate", self->outcomes + i, self->outputs);
        ok = find_indices(self, i, column, indices + i * self->keys, error);
    }
    if (ok)
        add_indices(arrays, indices);
    free(column);
    free(indices);
    return ok;
}

bool kz_sweep(kz_study *study, kz_error *error) {
    const kz_sweep_spec *spec = &study->scenario->sweep;
    sweep self = {study, spec, (size_t)spec->parameters.count, (size_t)spec->output_count,
                  .replicates = (size_t)study->scenario->replicates};
    self.runs = (size_t)spec->points * self.replicates;
    self.drawn = study->posterior ? (size_t)study->posterior->variation.key_count : 0;
    bool ok = set_up(&self, error);
    kz_trials *trials = kz_ranks_agree(study->ranks, ok, error) && ok
                            ? kz_study_trials(study, &spec->parameters, (int)self.runs, error)
                            : NULL;
    ok = trials && run_all(&self, trials, error) &&
         (study->ranks->rank > 0 || add_findings(&self, error));
    kz_trials_free(trials);
    free(self.fields);
    free(self.design);
    free(self.outcomes);
    free(self.values);
    free(self.replicate_numbers);
    return ok;
}
