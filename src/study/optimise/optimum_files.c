/* What a search leaves: the plans tried, as arrays and as a table, and each winner as a scenario.
 */
#include "base/numerics.h"
#include "base/units.h"
#include "ensemble/as_written.h"
#include "scenario/save.h"
#include "study/optimise/optimise.h"

#include <stdlib.h>

static void label_goal(const kz_optimise_spec *spec, char *label, size_t size) {
    static const char *const labels[] = {[KZ_LEAST_DAMAGE] = "damage",
                                         [KZ_LEAST_AREA] = "area at the end, km2",
                                         [KZ_LEAST_DAMAGE_AND_COST] = "damage and cost",
                                         [KZ_LEAST_COST] = "cost",
                                         [KZ_LEAST_PERSISTENCE] = "chance of persistence",
                                         [KZ_LEAST_ESCAPE] = "chance of escape"};
    char percent[KZ_NUMBER_TEXT];
    kz_write_decimal(100 * spec->tail, 6, percent, sizeof percent);
    if (spec->tail < 1)
        snprintf(label, size, "%s, worst %s%% of runs", labels[spec->goal], percent);
    else
        snprintf(label, size, "%s", labels[spec->goal]);
}

static bool is_best(const kz_optimum *optimum, int plan) {
    for (int i = 0; i < optimum->winner_count; i++)
        if (optimum->winners[i].best.plan == plan)
            return !optimum->winners[i].falls_short;
    return false;
}

static bool is_tie(const kz_optimum *optimum, int plan) {
    for (int i = 0; i < optimum->winner_count; i++)
        for (int tie = 0; tie < optimum->winners[i].tie_count; tie++)
            if (optimum->winners[i].ties[tie].plan == plan)
                return true;
    return false;
}

/* Keys have no commas or quotes, or they would have been refused. */
void kz_write_tried_plans(const kz_scenario *scenario, const kz_optimum *optimum, FILE *csv) {
    const kz_priors *parameters = &scenario->optimise.parameters;
    char text[KZ_NUMBER_TEXT];
    fputs("budget", csv);
    for (int key = 0; key < parameters->count; key++)
        fprintf(csv, ",%s", parameters->keys[key]);
    fputs(",replicates,outcome,cost,best,eradication,tie\n", csv);
    for (int i = 0; i < optimum->tried_count; i++) {
        const kz_tried_plan *plan = &optimum->tried[i];
        fputs(isfinite(plan->budget) ? kz_number_text(plan->budget, text) : "", csv);
        for (int key = 0; key < parameters->count; key++)
            fprintf(csv, ",%s", kz_number_text(plan->values[key], text));
        fprintf(csv, ",%d,%.10g,%.10g,%d,", plan->runs, plan->outcome, plan->cost,
                is_best(optimum, i));
        if (!isnan(plan->eradication))
            fprintf(csv, "%.10g", plan->eradication);
        fprintf(csv, ",%d\n", is_tie(optimum, i));
    }
}

static void describe_plans(const kz_priors *parameters, const kz_optimum *optimum, double *scratch,
                           kz_arrays *arrays) {
    const kz_tried_plan *tried = optimum->tried;
    size_t plans = (size_t)optimum->tried_count;
    size_t keys = (size_t)parameters->count;
    kz_arrays_axis(arrays, "parameter", "key of the scenario", keys, parameters->keys);
    kz_arrays_axis(arrays, "plan", "plan that was tried", plans, NULL);
    for (size_t i = 0; i < plans * keys; i++)
        scratch[i] = tried[i / keys].values[i % keys];
    kz_arrays_numbers(arrays, "plan_value", "its value of each key", "plan", "parameter", scratch,
                      1);
    for (size_t i = 0; i < plans; i++)
        scratch[i] = isfinite(tried[i].budget) ? tried[i].budget : NAN;
    kz_arrays_numbers(arrays, "plan_budget", "the budget that it kept to", "plan", NULL, scratch,
                      1);
    for (size_t i = 0; i < plans; i++)
        scratch[i] = tried[i].runs;
    kz_arrays_numbers(arrays, "plan_replicates", "replicates that the search gave it", "plan", NULL,
                      scratch, 1);
    for (size_t i = 0; i < plans; i++)
        scratch[i] = tried[i].outcome;
    kz_arrays_numbers(arrays, "plan_outcome", "the goal over those", "plan", NULL, scratch, 1);
    for (size_t i = 0; i < plans; i++)
        scratch[i] = tried[i].cost;
    kz_arrays_numbers(arrays, "plan_cost", "mean cost over those", "plan", NULL, scratch, 1);
    for (size_t i = 0; i < plans; i++)
        scratch[i] = tried[i].eradication;
    kz_arrays_numbers(arrays, "plan_eradication", "share of those that end with no pest", "plan",
                      NULL, scratch, 1);
}

enum { MOST_SCORED = KZ_MAX_BUDGETS * KZ_MAX_TIES };

/* Adds the array AXIS_COLUMN. */
static void add_column(kz_arrays *arrays, const char *axis, const char *column,
                       const char *description, const double *values) {
    char name[KZ_ARRAY_NAME];
    snprintf(name, sizeof name, "%s_%s", axis, column);
    kz_arrays_numbers(arrays, name, description, axis, NULL, values, 1);
}

static void describe_scores(const kz_scored_plan *const *plans, int count, const char *axis,
                            kz_arrays *arrays) {
    static const char *const columns[][2] = {
        {"plan", "which of the plans it is"},
        {"outcome", "the goal over the fresh replicates"},
        {"outcome_low", "lower end of its 95% interval"},
        {"outcome_high", "upper end of its 95% interval"},
        {"cost", "mean cost over the fresh replicates"},
        {"cost_low", "lower end of its 95% interval"},
        {"cost_high", "upper end of its 95% interval"},
        {"eradication", "share of the fresh replicates that end with no pest"},
        {"eradication_low", "lower end of its 95% interval"},
        {"eradication_high", "upper end of its 95% interval"}};
    for (size_t column = 0; column < sizeof columns / sizeof *columns; column++) {
        double values[MOST_SCORED];
        for (int i = 0; i < count; i++) {
            const kz_scored_plan *plan = plans[i];
            values[i] = (const double[]){plan->plan,
                                         plan->outcome.mean,
                                         plan->outcome.low,
                                         plan->outcome.high,
                                         plan->cost.mean,
                                         plan->cost.low,
                                         plan->cost.high,
                                         plan->eradication.mean,
                                         plan->eradication.low,
                                         plan->eradication.high}[column];
        }
        add_column(arrays, axis, columns[column][0], columns[column][1], values);
    }
}

static void describe_winners(const kz_scenario *scenario, const kz_optimum *optimum,
                             const char *const *texts, kz_arrays *arrays) {
    static const char *const columns[][2] = {
        {"replicates", "fresh replicates that it was scored on"},
        {"outcome_margin", "half the width of the goal's 95% interval"},
        {"cost_margin", "half the width of the cost's 95% interval"},
        {"falls_short", "1 if no plan reaches the target, and this is only the closest"},
        {"untested", "plans that came close in the search, and had no fresh replicates"}};
    const kz_scored_plan *plans[KZ_MAX_BUDGETS];
    for (int i = 0; i < optimum->winner_count; i++)
        plans[i] = &optimum->winners[i].best;
    kz_arrays_axis(arrays, "winner", "best plan for a budget", (size_t)optimum->winner_count, NULL);
    describe_scores(plans, optimum->winner_count, "winner", arrays);
    for (size_t column = 0; column < sizeof columns / sizeof *columns; column++) {
        double values[KZ_MAX_BUDGETS];
        for (int i = 0; i < optimum->winner_count; i++) {
            const kz_winner *winner = &optimum->winners[i];
            values[i] = (const double[]){scenario->optimise.replicates,
                                         (plans[i]->outcome.high - plans[i]->outcome.low) / 2,
                                         (plans[i]->cost.high - plans[i]->cost.low) / 2,
                                         winner->falls_short, winner->untested}[column];
        }
        add_column(arrays, "winner", columns[column][0], columns[column][1], values);
    }
    kz_arrays_texts(arrays, "winner_scenario", "the scenario that repeats its score", "winner",
                    texts);
}

static void describe_ties(const kz_optimum *optimum, kz_arrays *arrays) {
    const kz_scored_plan *plans[MOST_SCORED];
    double winners[MOST_SCORED];
    int count = 0;
    for (int i = 0; i < optimum->winner_count; i++)
        for (int tie = 0; tie < optimum->winners[i].tie_count; tie++) {
            winners[count] = i;
            plans[count++] = &optimum->winners[i].ties[tie];
        }
    if (!count)
        return;
    kz_arrays_axis(arrays, "tie", "plan that is not clearly worse than a winner", (size_t)count,
                   NULL);
    add_column(arrays, "tie", "winner", "which of the winners that is", winners);
    describe_scores(plans, count, "tie", arrays);
}

bool kz_describe_optimum(const kz_scenario *scenario, const kz_optimum *optimum,
                         const char *const *winner_texts, kz_arrays *arrays, kz_error *error) {
    const kz_priors *parameters = &scenario->optimise.parameters;
    double *scratch = kz_allocate((size_t)optimum->tried_count * (size_t)parameters->count,
                                  sizeof *scratch, error);
    if (!scratch)
        return false;
    char goal[KZ_ARRAY_NAME];
    label_goal(&scenario->optimise, goal, sizeof goal);
    kz_arrays_axis(arrays, "goal", "what was minimised", 1, (const char *[]){goal});
    if (scenario->optimise.eradication > 0)
        kz_arrays_numbers(arrays, "eradication_target", "the chance that a winner must reach",
                          "goal", NULL, &scenario->optimise.eradication, 1);
    kz_arrays_texts(arrays, "budget_key", "the key that a budget sets", "goal",
                    (const char *[]){kz_budget_key(scenario)});
    kz_arrays_numbers(arrays, "runs", "runs in the whole search", "goal", NULL,
                      &(double){optimum->runs}, 1);
    describe_plans(parameters, optimum, scratch, arrays);
    describe_winners(scenario, optimum, winner_texts, arrays);
    describe_ties(optimum, arrays);
    free(scratch);
    return kz_arrays_is_sound(arrays, error);
}

char *kz_write_winner(const kz_study *study, const kz_posterior *posterior,
                      const kz_optimum *optimum, int winner, const kz_temporary_file *temporary,
                      kz_error *error) {
    const kz_scenario *scenario = study->scenario;
    const kz_optimise_spec *spec = &scenario->optimise;
    const kz_tried_plan *plan = &optimum->tried[optimum->winners[winner].best.plan];
    kz_parameter parameters[KZ_MAX_PLAN_KEYS + 2] = {{"replicates", spec->replicates}};
    int count = 1;
    for (int key = 0; key < spec->parameters.count; key++)
        parameters[count++] = (kz_parameter){spec->parameters.keys[key], plan->values[key]};
    if (spec->budgets.count)
        parameters[count++] = (kz_parameter){kz_budget_key(scenario), plan->budget};
    char number[16] = "";
    if (optimum->winner_count > 1)
        snprintf(number, sizeof number, "-%d", winner + 1);
    char name[32];
    char file[64];
    snprintf(name, sizeof name, "name=\"best%s\"", number);
    snprintf(file, sizeof file, "output.file=\"output/best%s.h5\"", number);
    kz_scenario *varied = kz_scenario_vary(scenario, parameters, count, error);
    kz_overrides rest = {.settings = (const char *[]){name, file, "optimise="}, .count = 3};
    kz_scenario *best = varied ? kz_scenario_amend(varied, &rest, error) : NULL;
    kz_variation variation = {scenario, study->world, spec->parameters.keys,
                              .key_count = spec->parameters.count};
    kz_variant *variant = best ? kz_variant_create(&variation, plan->values, error) : NULL;
    const kz_variation *drawn = posterior->file ? &posterior->draws.variation : NULL;
    kz_scenario *runnable =
        variant ? kz_plan_as_it_runs(best, variant->world, drawn, study->notes, error) : NULL;
    kz_scenario *drawing = runnable && drawn ? kz_scenario_with_posterior(runnable, posterior,
                                                                          parameters, count, error)
                                             : NULL;
    kz_scenario *whole = drawn ? drawing : runnable;
    bool ok =
        whole && (!temporary || kz_scenario_write(whole, "The best plan that kudzu optimise found.",
                                                  temporary, error));
    char *text = ok ? kz_scenario_text(whole, error) : NULL;
    kz_scenario_free(drawing);
    kz_scenario_free(runnable);
    kz_variant_free(variant);
    kz_scenario_free(best);
    kz_scenario_free(varied);
    return text;
}
