/* What a search leaves: a table of the plans tried, a plot, and each winner as a scenario. */
#include "base/units.h"
#include "ensemble/as_written.h"
#include "report/picture/scale.h"
#include "scenario/save.h"
#include "study/optimise/optimise.h"

const char *kz_goal_label(const kz_scenario *scenario) {
    static const char *const labels[] = {[KZ_LEAST_DAMAGE] = "damage",
                                         [KZ_LEAST_AREA] = "area at the end, km2",
                                         [KZ_LEAST_DAMAGE_AND_COST] = "damage and cost"};
    return labels[scenario->optimise.goal];
}

/* Keys have no commas or quotes, or they would have been refused. */
void kz_write_tried_plans(const kz_scenario *scenario, const kz_optimum *optimum, FILE *csv) {
    const kz_priors *parameters = &scenario->optimise.parameters;
    char text[KZ_NUMBER_TEXT];
    fputs("budget", csv);
    for (int key = 0; key < parameters->count; key++)
        fprintf(csv, ",%s", parameters->keys[key]);
    fputs(",replicates,outcome,cost,best\n", csv);
    for (int i = 0; i < optimum->tried_count; i++) {
        const kz_tried_plan *plan = &optimum->tried[i];
        bool best = false;
        for (int winner = 0; winner < optimum->winner_count; winner++)
            best = best || optimum->winners[winner].plan == i;
        fputs(isfinite(plan->budget) ? kz_number_text(plan->budget, text) : "", csv);
        for (int key = 0; key < parameters->count; key++)
            fprintf(csv, ",%s", kz_number_text(plan->values[key], text));
        fprintf(csv, ",%d,%.10g,%.10g,%d\n", plan->runs, plan->outcome, plan->cost, best);
    }
}

enum { LEFT = 76, RIGHT = 616, TOP = 48, BOTTOM = 368 };

typedef struct {
    double tick;
    int ticks, from, to; /* pixels at 0 and at the last tick */
} axis;

static axis axis_up_to(double most, int from, int to) {
    double tick = kz_round_figure((most > 0 ? most : 1) / 3);
    return (axis){tick, (int)fmax(1, ceil(most / tick)), from, to};
}

static double pixel_of(axis along, double value) {
    return along.from + (along.to - along.from) * fmax(value, 0) / (along.tick * along.ticks);
}

static void draw_axes(axis cost, axis outcome, const char *goal, FILE *svg) {
    char label[KZ_LABEL_SIZE];
    for (int i = 0; i <= outcome.ticks; i++) {
        double y = pixel_of(outcome, i * outcome.tick);
        fprintf(svg,
                "<path d='M%d %.1fH%d' stroke='#d9dee5'/>"
                "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
                LEFT, y, RIGHT, LEFT - 8, y + 4, kz_label_brief(i * outcome.tick, label));
    }
    for (int i = 0; i <= cost.ticks; i++)
        fprintf(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                pixel_of(cost, i * cost.tick), BOTTOM + 20, kz_label_brief(i * cost.tick, label));
    fprintf(svg,
            "<text x='%d' y='%d' text-anchor='middle'>Mean cost of the whole run</text>\n"
            "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle'>Mean %s</text>\n"
            "<text x='%d' y='24'><tspan fill='#0072b2' font-weight='bold'>The best plan for each "
            "budget</tspan>, with its 95%% interval, among the plans tried</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 44, (TOP + BOTTOM) / 2, goal, LEFT);
}

static void draw_winners(axis cost, axis outcome, const kz_optimum *optimum, FILE *svg) {
    fputs("<g stroke='#0072b2' stroke-width='2' fill='#0072b2'>\n<polyline fill='none' points='",
          svg);
    for (int i = 0; i < optimum->winner_count; i++)
        fprintf(svg, "%.1f,%.1f ", pixel_of(cost, optimum->winners[i].cost.mean),
                pixel_of(outcome, optimum->winners[i].outcome.mean));
    fputs("'/>\n", svg);
    for (int i = 0; i < optimum->winner_count; i++) {
        kz_estimate harm = optimum->winners[i].outcome;
        double x = pixel_of(cost, optimum->winners[i].cost.mean);
        double margin = fmax(harm.margin, 0);
        fprintf(svg, "<path d='M%.1f %.1fV%.1f'/><circle cx='%.1f' cy='%.1f' r='4'/>\n", x,
                pixel_of(outcome, harm.mean - margin), pixel_of(outcome, harm.mean + margin), x,
                pixel_of(outcome, harm.mean));
    }
    fputs("</g>\n", svg);
}

void kz_draw_outcome_against_cost(const kz_scenario *scenario, const kz_optimum *optimum,
                                  FILE *svg) {
    double most_cost = 0;
    double most_harm = 0;
    for (int i = 0; i < optimum->tried_count; i++) {
        most_cost = fmax(most_cost, optimum->tried[i].cost);
        most_harm = fmax(most_harm, optimum->tried[i].outcome);
    }
    for (int i = 0; i < optimum->winner_count; i++) {
        const kz_winner *winner = &optimum->winners[i];
        most_cost = fmax(most_cost, winner->cost.mean);
        most_harm = fmax(most_harm, winner->outcome.mean + fmax(winner->outcome.margin, 0));
    }
    axis cost = axis_up_to(most_cost, LEFT, RIGHT);
    axis outcome = axis_up_to(most_harm, BOTTOM, TOP);
    fputs("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 640 428' font-family='sans-serif' "
          "font-size='13' fill='#566272'>\n<rect width='640' height='428' fill='#fff'/>\n",
          svg);
    draw_axes(cost, outcome, kz_goal_label(scenario), svg);
    for (int i = 0; i < optimum->tried_count; i++)
        fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='2.5' opacity='0.3'/>\n",
                pixel_of(cost, optimum->tried[i].cost),
                pixel_of(outcome, optimum->tried[i].outcome));
    draw_winners(cost, outcome, optimum, svg);
    fputs("</svg>\n", svg);
}

bool kz_write_winner(const kz_study *study, const kz_posterior *posterior,
                     const kz_optimum *optimum, int winner, const kz_temporary_file *temporary,
                     kz_error *error) {
    const kz_scenario *scenario = study->scenario;
    const kz_optimise_spec *spec = &scenario->optimise;
    const kz_tried_plan *plan = &optimum->tried[optimum->winners[winner].plan];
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
    bool ok = whole && kz_scenario_write(whole, "The best plan that kudzu optimise found.",
                                         temporary, error);
    kz_scenario_free(drawing);
    kz_scenario_free(runnable);
    kz_variant_free(variant);
    kz_scenario_free(best);
    kz_scenario_free(varied);
    return ok;
}
