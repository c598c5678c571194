#include "study/posterior.h"

#include "io/checksum.h"
#include "study/dice.h"

#include <stdlib.h>

/* Later replicates go through the same draws again, with other luck. */
enum { MOST_DRAWS = 1 << 16 };

typedef struct {
    const kz_array *keys, *values, *weights;
} samples;

static bool find_samples(const kz_result *file, samples *found, kz_error *error) {
    if (!file->study || strcmp(file->study, "calibration") != 0)
        return kz_refuse(error, "%s holds no posterior; name the file that kudzu calibrate wrote",
                         file->path);
    const kz_array *keys = kz_annex_find(&file->annex, "parameter");
    const kz_array *values = kz_annex_find(&file->annex, "posterior");
    const kz_array *weights = kz_annex_find(&file->annex, "weight");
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
    *found = (samples){keys, values, weights};
    return true;
}

/* Each sample that is drawn is tried, so that none fails late in the run, and all can be stored
 * as widely as the one with the largest capacity. */
static bool try_sample(kz_variation *variation, const double *values, kz_error *error) {
    kz_variant *variant = kz_variant_create(variation, values, error);
    if (!variant)
        return false;
    variation->least_capacity = variant->world->max_capacity;
    kz_variant_free(variant);
    return true;
}

static bool draw(kz_posterior *self, const samples *from, kz_error *error) {
    kz_roster *roster = &self->roster;
    size_t keys = from->keys->rows;
    int count = (int)from->values->rows;
    double *cumulative = kz_allocate((size_t)count, sizeof *cumulative, error);
    bool *tried = kz_allocate((size_t)count, sizeof *tried, error);
    roster->values = self->values =
        kz_allocate((size_t)roster->count * keys, sizeof(double), error);
    bool ok = cumulative && tried && self->values;
    for (int i = 0; ok && i < count; i++)
        cumulative[i] = from->weights->numbers[i] + (i ? cumulative[i - 1] : 0);
    kz_dice dice = {roster->variation.scenario->seed, KZ_DICE_POSTERIOR, 0};
    for (int row = 0; ok && row < roster->count; row++) {
        int sample = kz_dice_pick(&dice, cumulative, count);
        double *values = self->values + row * keys;
        memcpy(values, from->values->numbers + sample * keys, keys * sizeof *values);
        ok = tried[sample] || try_sample(&roster->variation, values, error);
        tried[sample] = true;
    }
    free(cumulative);
    free(tried);
    return ok;
}

static bool add_input(kz_world *world, const char *path, kz_error *error) {
    int known = world->file_count;
    if (!kz_checksum_add(&world->files, &world->file_count, path, false, error))
        return false;
    kz_checksums *job = kz_checksums_begin(world->files + known, world->file_count - known, error);
    return job && kz_checksums_end(job, true, error);
}

bool kz_posterior_open(kz_posterior *posterior, const char *path, const kz_scenario *scenario,
                       kz_world *world, kz_error *error) {
    samples found;
    posterior->file = kz_result_or_study_open(path, error);
    if (!posterior->file || !find_samples(posterior->file, &found, error) ||
        !add_input(world, path, error))
        return false;
    posterior->roster = (kz_roster){
        {scenario, world, (const char *const *)found.keys->texts, (int)found.keys->rows, 0},
        .count = scenario->replicates < MOST_DRAWS ? scenario->replicates : MOST_DRAWS};
    if (draw(posterior, &found, error))
        return true;
    kz_error_prefix(error, "%s", path);
    return false;
}

void kz_posterior_close(kz_posterior *posterior) {
    kz_result_close(posterior->file);
    free(posterior->values);
    *posterior = (kz_posterior){0};
}

bool kz_describe_roster(kz_annex *annex, const kz_roster *roster, int replicates, kz_error *error) {
    size_t keys = (size_t)roster->variation.key_count;
    if (!keys)
        return true;
    double *values = kz_allocate((size_t)replicates * keys, sizeof *values, error);
    if (!values)
        return false;
    for (size_t i = 0; i < (size_t)replicates * keys; i++)
        values[i] = roster->values[i % ((size_t)roster->count * keys)];
    kz_annex_axis(annex, "replicate", "replicate", (size_t)replicates, NULL);
    kz_annex_axis(annex, "parameter", "key of the scenario", keys, roster->variation.keys);
    kz_annex_numbers(annex, "parameter_value", "drawn from the posterior", "replicate", "parameter",
                     values, 1);
    free(values);
    return true;
}
