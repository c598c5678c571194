/* `calibrate`, `sweep` and `optimise`: which keys vary, and how. */
#include "base/text.h"
#include "scenario/management.h"
#include "scenario/reader.h"
#include "scenario/schema/key_path.h"
#include "scenario/schema/schema.h"

#include <math.h>
#include <string.h>

enum { MOST_OUTPUTS = 64, USUAL_PLAN_REPLICATES = 100 };

double kz_prior_value(const kz_prior *prior, double share) {
    if (share <= 0 || share >= 1)
        return share <= 0 ? prior->min : prior->max;
    double value = prior->logarithmic ? prior->min * pow(prior->max / prior->min, share)
                                      : prior->min + (prior->max - prior->min) * share;
    return fmin(value, prior->max);
}

bool kz_key_may_vary(const char *key) {
    char group[KZ_BARE_NAME];
    snprintf(group, sizeof group, "%.*s", (int)strcspn(key, ".["), key);
    if (strcmp(group, "observations") == 0)
        return strstr(key, "detect") != NULL;
    return !kz_is_among(
        group, "name|seed|replicates|rng|grid|time|analysis|output|calibrate|sweep|optimise");
}

static bool read_key(kz_reader *reader, const kz_value *group, kz_priors *priors) {
    const kz_value *key = kz_ask(group, "key");
    if (!kz_key_may_vary(key->text))
        return kz_refuse_value(reader->error, key,
                               "cannot vary: all runs share their grid, time, seed, observations "
                               "and output");
    for (int i = 0; i < priors->count; i++)
        if (kz_is_same_key(priors->keys[i], key->text))
            return kz_refuse_value(reader->error, key, "is listed twice");
    priors->keys[priors->count] = key->text;
    return true;
}

static bool read_range(kz_reader *reader, const kz_value *group, kz_prior *prior) {
    const kz_value *min = kz_ask(group, "min");
    const kz_value *max = kz_ask(group, "max");
    if (!min || !max)
        return kz_refuse_value(reader->error, group, "needs `min` and `max`");
    prior->min = min->number;
    prior->max = max->number;
    prior->logarithmic = kz_ask_number(group, "prior", 0) == 1;
    if (!(prior->max > prior->min && isfinite(prior->max - prior->min)))
        return kz_refuse_value(reader->error, max, "must be above `min`");
    return !prior->logarithmic || (prior->min > 0 && isfinite(prior->max / prior->min)) ||
           kz_refuse_value(reader->error, min, "must be above 0 for a log-uniform prior");
}

static bool read_levels(kz_reader *reader, const kz_value *group, kz_prior *prior) {
    kz_numbers *levels = &prior->levels;
    if (kz_given(group, "values")) {
        if (!kz_ask_numbers(reader, group, "values", levels))
            return false;
        prior->min = prior->max = levels->values[0];
        for (size_t i = 0; i < levels->count; i++) {
            prior->min = fmin(prior->min, levels->values[i]);
            prior->max = fmax(prior->max, levels->values[i]);
        }
        return true;
    }
    levels->count = (size_t)kz_ask_number(group, "points", 0);
    levels->values =
        kz_document_allocate(reader->document, levels->count, sizeof(double), reader->error);
    if (!levels->values || !read_range(reader, group, prior))
        return false;
    for (size_t i = 0; i < levels->count; i++)
        levels->values[i] = kz_prior_value(prior, (double)i / (double)(levels->count - 1));
    return true;
}

static bool read_priors(kz_reader *reader, const kz_value *list, bool grid, kz_priors *priors) {
    priors->entries =
        kz_allocate_entries(reader, list, KZ_MAX_VARIED_KEYS, sizeof *priors->entries);
    priors->keys =
        (const char **)kz_allocate_entries(reader, list, KZ_MAX_VARIED_KEYS, sizeof(char *));
    if (!priors->entries || !priors->keys)
        return false;
    KZ_EACH_VALUE (group, list) {
        kz_prior *prior = &priors->entries[priors->count];
        kz_value_source(group, prior->source, sizeof prior->source);
        if (!read_key(reader, group, priors) ||
            !(grid ? read_levels : read_range)(reader, group, prior) ||
            !kz_all_asked(reader, group, grid ? "a key with `values`" : "a Sobol design"))
            return false;
        priors->count++;
    }
    return priors->count > 0 || kz_refuse_value(reader->error, list, "the list is empty");
}

static bool ask_or_imply(kz_reader *reader, kz_value *group, const char *name, double otherwise,
                         int *value) {
    char text[32];
    snprintf(text, sizeof text, "%d", (int)otherwise);
    bool ok = kz_schema_imply(reader->document, group, name, KZ_WORD, text, reader->error);
    *value = (int)kz_ask_number(group, name, 0);
    return ok;
}

bool kz_read_calibrate(kz_reader *reader, kz_value *group) {
    kz_calibration_spec *spec = &reader->scenario->calibrate;
    if (!group)
        return true;
    spec->runs = (int)kz_ask_number(group, "runs", 0);
    if (!read_priors(reader, kz_ask(group, "parameters"), false, &spec->parameters) ||
        !ask_or_imply(reader, group, "generations", fmax(1, fmin(spec->runs / 500.0, 10)),
                      &spec->generations) ||
        !ask_or_imply(reader, group, "samples", fmax(100, fmin(spec->runs / 50.0, 1000)),
                      &spec->samples))
        return false;
    return spec->runs / spec->generations >= 2 * spec->samples ||
           kz_refuse_value(reader->error, group,
                           "keeping %d samples in each of %d generations takes at least %d runs",
                           spec->samples, spec->generations, 2 * spec->samples * spec->generations);
}

static bool read_outputs(kz_reader *reader, const kz_value *list, kz_sweep_spec *spec) {
    spec->outputs = (const char **)kz_allocate_entries(reader, list, MOST_OUTPUTS, sizeof(char *));
    if (!spec->outputs)
        return false;
    KZ_EACH_VALUE (name, list) {
        for (int i = 0; i < spec->output_count; i++)
            if (strcmp(spec->outputs[i], name->text) == 0)
                return kz_refuse_value(reader->error, name, "is listed twice");
        spec->outputs[spec->output_count++] = name->text;
    }
    kz_value_source(list, spec->outputs_source, sizeof spec->outputs_source);
    return true;
}

bool kz_read_sweep(kz_reader *reader, kz_value *group) {
    kz_scenario *scenario = reader->scenario;
    kz_sweep_spec *spec = &scenario->sweep;
    if (!group)
        return true;
    spec->grid = kz_ask_number(group, "design", 0) == 1;
    spec->samples = spec->grid ? 0 : (int)kz_ask_number(group, "samples", 0);
    if (!read_priors(reader, kz_ask(group, "parameters"), spec->grid, &spec->parameters) ||
        !read_outputs(reader, kz_ask(group, "outputs"), spec) ||
        !ask_or_imply(reader, group, "step", scenario->steps, &spec->step))
        return false;
    if (spec->step > scenario->steps && !kz_is_time_overridden(reader))
        return kz_refuse_value(reader->error, kz_ask(group, "step"),
                               "is after the run's last step, %d", scenario->steps);
    spec->step = spec->step < scenario->steps ? spec->step : scenario->steps;
    double points = spec->grid ? 1 : (double)spec->samples * (spec->parameters.count + 2);
    for (int i = 0; spec->grid && i < spec->parameters.count; i++)
        points *= (double)spec->parameters.entries[i].levels.count;
    if (points > KZ_MAX_SWEPT_RUNS)
        return kz_refuse_value(reader->error, group, "has %.0f points, and the limit is %d", points,
                               KZ_MAX_SWEPT_RUNS);
    spec->points = (int)points;
    return kz_all_asked(reader, group, "a grid");
}

static bool read_budgets(kz_reader *reader, const kz_value *group, kz_optimise_spec *spec) {
    const kz_value *list = kz_ask(group, "budgets");
    if (!list)
        return true;
    if (list->count > KZ_MAX_BUDGETS)
        return kz_refuse_value(reader->error, list, "has more than %d amounts", KZ_MAX_BUDGETS);
    KZ_EACH_VALUE (amount, list)
        if (amount->next && amount->next->number <= amount->number)
            return kz_refuse_value(reader->error, amount->next, "must be above the one before");
    for (int i = 0; i < spec->parameters.count; i++)
        if (strncmp(spec->parameters.keys[i], "budget.per_", strlen("budget.per_")) == 0)
            return kz_refuse_value(reader->error, list, "sets %s, which is also among `parameters`",
                                   spec->parameters.keys[i]);
    return kz_ask_numbers(reader, group, "budgets", &spec->budgets);
}

/* Damage and cost can only be added as values of the same date. */
static bool read_cost_discount(kz_reader *reader, const kz_value *group, kz_optimise_spec *spec) {
    const kz_management *plan = reader->scenario->management;
    if (spec->goal != KZ_LEAST_DAMAGE_AND_COST || !plan || !plan->impact_count ||
        kz_given(reader->document->root, "discount"))
        return true;
    spec->cost_discount = plan->impacts->discount;
    for (int i = 1; i < plan->impact_count; i++)
        if (plan->impacts[i].discount != spec->cost_discount)
            return kz_refuse_value(reader->error, group,
                                   "adds the cost to impacts that have different rates of "
                                   "`discount`; give the costs' rate as the top-level `discount`");
    return true;
}

bool kz_read_optimise(kz_reader *reader, kz_value *group) {
    kz_scenario *scenario = reader->scenario;
    kz_optimise_spec *spec = &scenario->optimise;
    if (!group)
        return true;
    const kz_value *top = reader->document->root;
    const kz_value *parameters = kz_ask(group, "parameters");
    kz_value_source(group, spec->source, sizeof spec->source);
    spec->goal = (kz_goal)kz_ask_number(
        group, "minimise", kz_value_find(top, "impacts")->count ? KZ_LEAST_DAMAGE : KZ_LEAST_AREA);
    spec->eradication = kz_ask_number(group, "eradication", 0);
    spec->tail = kz_ask_number(group, "tail", 1);
    if (spec->tail < 1 && (spec->goal == KZ_LEAST_PERSISTENCE || spec->goal == KZ_LEAST_ESCAPE))
        return kz_refuse_value(reader->error, kz_ask(group, "tail"),
                               "is for an amount, and a chance has no worst runs; leave it out, or "
                               "minimise the damage, area or cost");
    spec->plans = (int)kz_ask_number(group, "plans", 0);
    spec->replicates = kz_given(top, "replicates") ? scenario->replicates : USUAL_PLAN_REPLICATES;
    if (parameters->count > KZ_MAX_PLAN_KEYS)
        return kz_refuse_value(reader->error, parameters, "has more than %d keys",
                               KZ_MAX_PLAN_KEYS);
    return read_cost_discount(reader, group, spec) &&
           read_priors(reader, parameters, true, &spec->parameters) &&
           read_budgets(reader, group, spec);
}
