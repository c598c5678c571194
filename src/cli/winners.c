#include "cli/winners.h"

#include "cli/figures.h"

static json_t *json_estimate(kz_estimate estimate) {
    return json_pack("{so so so}", "mean", kz_json_number(estimate.mean), "low",
                     kz_json_number(estimate.mean - estimate.margin), "high",
                     kz_json_number(estimate.mean + estimate.margin));
}

static bool print_json(const kz_search_outcome *self, kz_error *error) {
    const kz_optimise_spec *spec = &self->scenario->optimise;
    json_t *best = json_array();
    for (int i = 0; i < self->optimum->winner_count; i++) {
        const kz_winner *winner = &self->optimum->winners[i];
        const kz_tried_plan *plan = &self->optimum->tried[winner->plan];
        json_t *values = json_object();
        for (int key = 0; key < spec->parameters.count; key++)
            json_object_set_new(values, spec->parameters.keys[key], json_real(plan->values[key]));
        json_array_append_new(
            best, json_pack("{so so so so so}", "budget", kz_json_number(plan->budget),
                            "parameters", values, "outcome", json_estimate(winner->outcome), "cost",
                            json_estimate(winner->cost), "file", kz_json_text(self->winners[i])));
    }
    return kz_cli_print_json(json_pack("{so si si si so so sf}", "best", best, "plans",
                                       self->optimum->tried_count, "runs", self->optimum->runs,
                                       "replicates", spec->replicates, "table",
                                       kz_json_text(self->table), "plot", kz_json_text(self->plot),
                                       "seconds", self->seconds),
                             error);
}

static void print_estimate(const char *label, kz_estimate estimate) {
    printf("  %-30s %s", label, kz_plain_figure(estimate.mean, 6).text);
    if (estimate.margin > 0)
        printf(" (%s to %s)", kz_plain_figure(estimate.mean - estimate.margin, 6).text,
               kz_plain_figure(estimate.mean + estimate.margin, 6).text);
    putchar('\n');
}

static void print_text(const kz_search_outcome *self) {
    const kz_scenario *scenario = self->scenario;
    const kz_priors *parameters = &scenario->optimise.parameters;
    for (int i = 0; i < self->optimum->winner_count; i++) {
        const kz_winner *winner = &self->optimum->winners[i];
        const kz_tried_plan *plan = &self->optimum->tried[winner->plan];
        puts(self->winners[i]);
        if (isfinite(plan->budget))
            printf("  %-30s %s\n", kz_budget_key(scenario), kz_plain_figure(plan->budget, 10).text);
        for (int key = 0; key < parameters->count; key++)
            printf("  %-30s %s\n", parameters->keys[key],
                   kz_plain_figure(plan->values[key], 6).text);
        print_estimate(kz_goal_label(scenario), winner->outcome);
        print_estimate("cost", winner->cost);
    }
    printf("scores      means of %d fresh replicates, with 95%% intervals\n"
           "tried       %d plans in %d runs: %s, %s\ntook        %.2f s\n",
           scenario->optimise.replicates, self->optimum->tried_count, self->optimum->runs,
           self->table, self->plot, self->seconds);
}

bool kz_print_winners(const kz_cli *cli, const kz_search_outcome *outcome, kz_error *error) {
    if (cli->json)
        return print_json(outcome, error);
    print_text(outcome);
    return true;
}
