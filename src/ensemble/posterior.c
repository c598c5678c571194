#include "ensemble/posterior.h"

#include "base/text.h"
#include "ensemble/forecast_scenario.h"
#include "result/memory.h"
#include "scenario/schema/document.h"
#include "scenario/schema/key_path.h"
#include "stats/generator.h"
#include "world/added_inputs.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

/* Later replicates go through the same draws again, with other random numbers. */
enum { MOST_DRAWS = 1 << 16 };

typedef struct {
    const kz_array *keys, *values, *weights;
    size_t columns[KZ_MAX_VARIED_KEYS]; /* of the keys that are drawn */
} samples;

static bool find_samples(const kz_result *file, samples *found, kz_error *error) {
    if (!file->study || strcmp(file->study, "calibration") != 0)
        return kz_refuse(error, KZ_NO_POSTERIOR, file->path);
    const kz_array *keys = kz_arrays_find(&file->arrays, "parameter");
    const kz_array *values = kz_arrays_find(&file->arrays, "posterior");
    const kz_array *weights = kz_arrays_find(&file->arrays, "weight");
    bool whole = keys && keys->texts && keys->rows <= KZ_MAX_VARIED_KEYS && values &&
                 values->numbers && values->cols == keys->rows && values->rows <= INT32_MAX &&
                 weights && weights->numbers && weights->rows == values->rows;
    double total = 0;
    for (size_t i = 0; whole && i < weights->rows; i++)
        total += weights->numbers[i] >= 0 ? weights->numbers[i] : NAN;
    if (!whole || !(total > 0 && isfinite(total)))
        return kz_refuse(error, "%s is damaged: its posterior is unreadable; calibrate again",
                         file->path);
    for (size_t i = 0; i < keys->rows; i++)
        if (!kz_key_may_vary(keys->texts[i]))
            return kz_refuse(error, "%s: %.200s cannot differ between replicates", file->path,
                             keys->texts[i]);
    *found = (samples){keys, values, .weights = weights};
    return true;
}

/* A member of the scenario's `posterior`, or NULL. */
static const kz_value *setting_of(const kz_scenario *scenario, const char *name) {
    const kz_value *group = kz_value_find(scenario->document->root, "posterior");
    return group ? kz_value_find(group, name) : NULL;
}

static bool is_in_list(const char *key, const char *list) {
    return strncmp(key, list, strlen(list)) == 0;
}

static int entries_of(const kz_scenario *scenario, const char *list) {
    const kz_value *entries = kz_value_find(scenario->document->root, list);
    return entries ? entries->count : 0;
}

/* What was fitted for an observation, its `detect`, means nothing to a forecast without it, nor
 * what was fitted for introductions, surveys or treatments to one that has none. */
static bool is_of_absent_entry(const kz_scenario *scenario, const char *key) {
    if (is_in_list(key, "observations"))
        return strtol(key + strcspn(key, "0123456789"), NULL, 10) >=
               entries_of(scenario, "observations");
    return (is_in_list(key, "introductions") && !entries_of(scenario, "introductions")) ||
           (is_in_list(key, "surveys") && !entries_of(scenario, "surveys")) ||
           (is_in_list(key, "treatments") && !entries_of(scenario, "treatments"));
}

/* A run that starts from a state has left the calibration's start behind. */
static bool is_of_past_start(const kz_world *world, const char *key) {
    return world->start && !world->start->step && is_in_list(key, "introductions") &&
           !strstr(key, ".rate");
}

static bool choose_keys(kz_posterior *self, samples *from, kz_error *error) {
    kz_variation *variation = &self->draws.variation;
    const kz_value *except = setting_of(variation->scenario, "except");
    bool excepted[KZ_MAX_VARIED_KEYS] = {0};
    for (const kz_value *key = except ? except->first : NULL; key; key = key->next) {
        size_t column = 0;
        while (column < from->keys->rows && !kz_is_same_key(from->keys->texts[column], key->text))
            column++;
        if (column == from->keys->rows)
            return kz_refuse_value(error, key,
                                   "was not fitted; kudzu info %s lists the keys that were",
                                   self->file->path);
        excepted[column] = true;
    }
    for (size_t column = 0; column < from->keys->rows; column++) {
        const char *key = from->keys->texts[column];
        if (excepted[column] || is_of_absent_entry(variation->scenario, key) ||
            is_of_past_start(variation->world, key))
            continue;
        from->columns[variation->key_count] = column;
        self->keys[variation->key_count++] = key;
    }
    return true;
}

/* Each sample that is drawn is tried, so that none fails late in the run, and all can be stored
 * as widely as the one with the largest capacity. */
static bool try_sample(kz_variation *variation, const double *values, kz_error *error) {
    kz_variant *variant = kz_variant_create(variation, values, error);
    if (!variant)
        return false;
    for (int i = 0; i < KZ_MAX_POPULATIONS; i++)
        variation->least_capacities[i] = variant->world->capacities[i].most;
    kz_variant_free(variant);
    return true;
}

static bool draw(kz_posterior *self, const samples *from, kz_error *error) {
    kz_parameter_draws *draws = &self->draws;
    size_t keys = (size_t)draws->variation.key_count;
    int count = (int)from->values->rows;
    double *cumulative = kz_allocate((size_t)count, sizeof *cumulative, error);
    bool *tried = kz_allocate((size_t)count, sizeof *tried, error);
    draws->values = self->values = kz_allocate((size_t)draws->count * keys, sizeof(double), error);
    bool ok = cumulative && tried && self->values;
    for (int i = 0; ok && i < count; i++)
        cumulative[i] = from->weights->numbers[i] + (i ? cumulative[i - 1] : 0);
    kz_generator generator = {draws->variation.scenario->seed, KZ_STREAM_POSTERIOR, 0};
    for (int row = 0; ok && row < draws->count; row++) {
        int sample = self->samples[row] = kz_generator_pick(&generator, cumulative, count);
        double *values = self->values + row * keys;
        for (size_t i = 0; i < keys; i++)
            values[i] = from->values->numbers[sample * from->keys->rows + from->columns[i]];
        ok = tried[sample] || try_sample(&draws->variation, values, error);
        tried[sample] = true;
    }
    free(cumulative);
    free(tried);
    return ok;
}

/* Its checksum covers what is drawn from, so that the same calibration made again has the same. */
static bool add_memory_input(kz_world *world, const char *name, const samples *from,
                             kz_error *error) {
    char *content = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&content, &bytes);
    if (!stream)
        return kz_fail(error, "out of memory");
    for (size_t i = 0; i < from->keys->rows; i++)
        fprintf(stream, "%s\n", from->keys->texts[i]);
    fwrite(from->values->numbers, sizeof(double), from->values->rows * from->values->cols, stream);
    fwrite(from->weights->numbers, sizeof(double), from->weights->rows, stream);
    bool ok = (fclose(stream) == 0 || kz_fail(error, "out of memory")) &&
              kz_world_add_memory_input(world, name, content, bytes, error);
    free(content);
    return ok;
}

static bool hand_on_states(kz_posterior *self, const kz_scenario *scenario, kz_world *world,
                           const kz_notes *notes, kz_error *error) {
    const kz_value *only = setting_of(scenario, "parameters_only");
    bool wanted = !only || only->number == 0;
    if (wanted && !kz_fitted_states_read(&self->states, self->file, error))
        return false;
    if (self->states.count) {
        if (self->states.samples != (int)kz_arrays_find(&self->file->arrays, "weight")->rows)
            return kz_refuse(error,
                             "%s is damaged: its states are not those of its samples; "
                             "calibrate again",
                             self->file->path);
        kz_fitted_start_init(&self->start, &self->states, scenario, self->samples,
                             self->draws.count);
        if (!kz_fitted_start_offer(&self->start, self->file, scenario, world, notes, error))
            return false;
    } else if (wanted) {
        kz_note(notes, KZ_NOTE,
                "%s has no fitted states, so the run starts from its own introductions. A "
                "calibration that this version finishes has them%s",
                self->file->path,
                kz_can_be_a_state(scenario) ? "" : ", unless a stage has a `duration`");
    }
    KZ_EACH_POPULATION (population, scenario)
        if (population->name && !population->is_host_kind && !population->introduction_count &&
            (!world->start || world->start->left_out >> population->index & 1))
            kz_note(notes, KZ_WARNING,
                    "species.%s has no `introductions`, and takes no state from %s, so there are "
                    "none of it",
                    population->name, self->file->path);
    return world->start || scenario->population.introduction_count ||
           kz_refuse(error, "the scenario has no `introductions`, and takes no state from %s",
                     self->file->path);
}

bool kz_posterior_open(kz_posterior *posterior, const char *path, const kz_scenario *scenario,
                       kz_world *world, const kz_notes *notes, kz_error *error) {
    const kz_value *named = setting_of(scenario, "file");
    const kz_value *except = setting_of(scenario, "except");
    if (!path && !named)
        return !except || kz_refuse_value(error, except, "needs `file`, or --posterior");
    path = path ? path : named->path;
    samples found;
    posterior->file = kz_result_or_study_open_among(scenario->memory, path, error);
    if (!posterior->file || !find_samples(posterior->file, &found, error) ||
        !(posterior->file->in_memory ? add_memory_input(world, path, &found, error)
                                     : kz_world_add_input(world, posterior->file->path, error)))
        return false;
    posterior->draws = (kz_parameter_draws){
        {scenario, world, .keys = posterior->keys},
        .count = scenario->replicates < MOST_DRAWS ? scenario->replicates : MOST_DRAWS};
    posterior->samples = kz_allocate((size_t)posterior->draws.count, sizeof(int), error);
    if (!posterior->samples || !hand_on_states(posterior, scenario, world, notes, error) ||
        !choose_keys(posterior, &found, error))
        return false;
    if (draw(posterior, &found, error))
        return true;
    kz_error_prefix(error, "%s", path);
    if (error->status == KZ_BAD_INPUT)
        kz_append(error->message, sizeof error->message,
                  ". To leave a fitted key undrawn, add --set 'posterior.except=KEY'");
    return false;
}

void kz_posterior_close(kz_posterior *posterior) {
    kz_result_close(posterior->file);
    free(posterior->values);
    free(posterior->samples);
    kz_fitted_states_free(&posterior->states);
    *posterior = (kz_posterior){0};
}

bool kz_scenario_has_no_posterior(const kz_scenario *scenario, const char *user, kz_error *error) {
    const kz_value *group = kz_value_find(scenario->document->root, "posterior");
    return !group ||
           kz_refuse_value(
               error, group,
               "is for run, sweep, optimise and design, and %s would draw nothing from "
               "it. To use the scenario's own numbers, take it out, as --set posterior= does",
               user);
}

static bool is_drawn(const kz_posterior *posterior, const char *key) {
    for (int i = 0; i < posterior->draws.variation.key_count; i++)
        if (kz_is_same_key(posterior->keys[i], key))
            return true;
    return false;
}

kz_scenario *kz_scenario_with_posterior(const kz_scenario *scenario, const kz_posterior *posterior,
                                        const kz_parameter *own, int count, kz_error *error) {
    kz_document *texts = scenario->document;
    const kz_value *except = setting_of(scenario, "except");
    int excepted = except ? except->count : 0;
    const char *settings[1 + KZ_MAX_VARIED_KEYS];
    kz_overrides overrides = {.settings = settings};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", posterior->file->path);
    if (!posterior->file->in_memory && !realpath(posterior->file->path, path)) {
        kz_error_set(error, KZ_FAILED, "%s: %s", posterior->file->path, strerror(errno));
        return NULL;
    }
    settings[overrides.count++] = kz_document_format(texts, error, "posterior.file=%s", path);
    for (int i = 0; i < count; i++)
        if (is_drawn(posterior, own[i].key))
            settings[overrides.count++] = kz_document_format(
                texts, error, "posterior.except.[%d]=%s", excepted++, own[i].key);
    bool ok = true;
    for (int i = 0; i < overrides.count; i++)
        ok = ok && settings[i];
    return ok ? kz_scenario_amend(scenario, &overrides, error) : NULL;
}

bool kz_describe_draws(kz_arrays *arrays, const kz_parameter_draws *draws, int replicates,
                       kz_error *error) {
    size_t keys = (size_t)draws->variation.key_count;
    if (!keys)
        return true;
    double *values = kz_allocate((size_t)replicates * keys, sizeof *values, error);
    if (!values)
        return false;
    for (size_t i = 0; i < (size_t)replicates * keys; i++)
        values[i] = draws->values[i % ((size_t)draws->count * keys)];
    kz_arrays_axis(arrays, "replicate", "replicate", (size_t)replicates, NULL);
    kz_arrays_axis(arrays, "parameter", "key of the scenario", keys, draws->variation.keys);
    kz_arrays_numbers(arrays, "parameter_value", "drawn from the posterior", "replicate",
                      "parameter", values, 1);
    free(values);
    return true;
}
