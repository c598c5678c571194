#include "study/study.h"

static kz_variation variation_of(const kz_priors *priors, const kz_scenario *scenario,
                                 const kz_world *world) {
    return (kz_variation){scenario, world, priors->keys, .key_count = priors->count};
}

static bool try_ends(const kz_priors *priors, const kz_scenario *scenario, const kz_world *world,
                     kz_stop stop, kz_error *error) {
    kz_variation variation = variation_of(priors, scenario, world);
    for (int end = 0; end < 2 * priors->count && !kz_stop_is_asked(stop); end++) {
        double values[KZ_MAX_VARIED_KEYS];
        for (int i = 0; i < priors->count; i++)
            values[i] = kz_prior_value(&priors->entries[i], i == end / 2 ? end % 2 : 0.5);
        kz_variant *variant = kz_variant_create(&variation, values, error);
        if (!variant)
            return false;
        kz_variant_free(variant);
    }
    return true;
}

bool kz_priors_check(const kz_priors *priors, const kz_scenario *scenario, const kz_world *world,
                     kz_error *error) {
    return try_ends(priors, scenario, world, (kz_stop){0}, error);
}

bool kz_study_check_priors(const kz_study *study, const kz_priors *priors, kz_error *error) {
    return try_ends(priors, study->scenario, study->world, study->stop, error);
}

/* Later keys override earlier ones, so a key that the study varies is not drawn. */
static bool list_keys(kz_study *study, const kz_priors *priors, kz_variation *variation,
                      kz_error *error) {
    int drawn = study->posterior ? study->posterior->variation.key_count : 0;
    if (drawn + priors->count > KZ_MAX_VARIED_KEYS)
        return kz_refuse(error, "the posterior and the study together have more than %d keys",
                         KZ_MAX_VARIED_KEYS);
    for (int i = 0; i < drawn + priors->count; i++)
        study->keys[i] = i < drawn ? study->posterior->variation.keys[i] : priors->keys[i - drawn];
    variation->keys = study->keys;
    variation->key_count = drawn + priors->count;
    return true;
}

kz_trials *kz_study_trials(kz_study *study, const kz_priors *priors, int most, kz_error *error) {
    kz_variation variation = variation_of(priors, study->scenario, study->world);
    kz_trials *trials =
        list_keys(study, priors, &variation, error) && kz_study_check_priors(study, priors, error)
            ? kz_trials_create(&variation, study->backend, study->ranks, study->journal, most,
                               error)
            : NULL;
    if (kz_ranks_agree(study->ranks, trials, error))
        return trials;
    kz_trials_free(trials);
    return NULL;
}

void kz_describe_priors(kz_arrays *arrays, const kz_priors *priors) {
    const char *kinds[KZ_MAX_VARIED_KEYS];
    double ends[KZ_MAX_VARIED_KEYS][2];
    for (int i = 0; i < priors->count; i++) {
        kinds[i] = priors->entries[i].logarithmic ? "log-uniform" : "uniform";
        ends[i][0] = priors->entries[i].min;
        ends[i][1] = priors->entries[i].max;
    }
    kz_arrays_axis(arrays, "parameter", "key of the scenario", (size_t)priors->count, priors->keys);
    kz_arrays_texts(arrays, "prior", "how values were spread", "parameter", kinds);
    kz_arrays_numbers(arrays, "prior_min", "least value", "parameter", NULL, *ends, 2);
    kz_arrays_numbers(arrays, "prior_max", "greatest value", "parameter", NULL, *ends + 1, 2);
}
