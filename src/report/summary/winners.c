#include "report/summary/winners.h"

#include "report/summary/figures.h"

static const char *text_at(const kz_result *result, const char *name, size_t row) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    return array && array->texts && row < array->rows ? array->texts[row] : "?";
}

static size_t length_of(const kz_result *result, const char *axis) {
    const kz_array *array = kz_arrays_find(&result->arrays, axis);
    return array ? array->rows : 0;
}

static json_int_t count_at(const kz_result *result, const char *name, size_t row) {
    return (json_int_t)fmin(fmax(kz_arrays_at(&result->arrays, name, row, 0), 0), 1e15);
}

/* AXIS_COLUMN, or AXIS_COLUMN_PART. */
static double column_at(const kz_result *result, const char *axis, const char *column,
                        const char *part, size_t row) {
    char name[KZ_ARRAY_NAME];
    snprintf(name, sizeof name, "%s_%s%s%s", axis, column, *part ? "_" : "", part);
    return kz_arrays_at(&result->arrays, name, row, 0);
}

/* A result may give the interval as a margin alone. */
static json_t *estimate_at(const kz_result *result, const char *axis, const char *column,
                           size_t row) {
    double mean = column_at(result, axis, column, "", row);
    double margin = column_at(result, axis, column, "margin", row);
    double low = column_at(result, axis, column, "low", row);
    double high = column_at(result, axis, column, "high", row);
    return json_pack("{so so so}", "mean", kz_json_number(mean), "low",
                     kz_json_number(isnan(low) ? mean - margin : low), "high",
                     kz_json_number(isnan(high) ? mean + margin : high));
}

static json_t *describe_plan(const kz_result *result, const char *axis, size_t row) {
    size_t plan = (size_t)fmin(fmax(column_at(result, axis, "plan", "", row), 0), 1e15);
    json_t *values = json_object();
    for (size_t key = 0; key < length_of(result, "parameter"); key++)
        json_object_set_new(values, text_at(result, "parameter", key),
                            kz_json_number(kz_arrays_at(&result->arrays, "plan_value", plan, key)));
    return json_pack("{so so so so so}", "budget",
                     kz_json_number(kz_arrays_at(&result->arrays, "plan_budget", plan, 0)),
                     "parameters", values, "outcome", estimate_at(result, axis, "outcome", row),
                     "cost", estimate_at(result, axis, "cost", row), "eradication",
                     estimate_at(result, axis, "eradication", row));
}

static json_t *describe_winner(const kz_result *result, size_t winner) {
    json_t *ties = json_array();
    for (size_t tie = 0; tie < length_of(result, "tie"); tie++)
        if (kz_arrays_at(&result->arrays, "tie_winner", tie, 0) == (double)winner)
            json_array_append_new(ties, describe_plan(result, "tie", tie));
    json_t *plan = describe_plan(result, "winner", winner);
    json_object_update_new(plan,
                           json_pack("{sI so sI}", "number", (json_int_t)winner + 1, "ties", ties,
                                     "untested", count_at(result, "winner_untested", winner)));
    return plan;
}

void kz_winners_add(const kz_result *result, json_t *summary) {
    if (!length_of(result, "winner"))
        return;
    json_t *best = json_array();
    json_t *closest = json_array();
    for (size_t winner = 0; winner < length_of(result, "winner"); winner++)
        json_array_append_new(count_at(result, "winner_falls_short", winner) ? closest : best,
                              describe_winner(result, winner));
    json_object_update_new(
        summary, json_pack("{so so so sI sI sI}", "goal", kz_json_text(text_at(result, "goal", 0)),
                           "budget_key", kz_json_text(text_at(result, "budget_key", 0)), "best",
                           best, "plans", (json_int_t)length_of(result, "plan"), "runs",
                           count_at(result, "runs", 0), "replicates",
                           count_at(result, "winner_replicates", 0)));
    double target = kz_arrays_at(&result->arrays, "eradication_target", 0, 0);
    if (target > 0)
        json_object_update_new(summary, json_pack("{so sO}", "eradication_target",
                                                  kz_json_number(target), "closest", closest));
    json_decref(closest);
}

static kz_figure shown(const char *label, const json_t *estimate, const char *name) {
    double value = kz_json_get_number(estimate, name);
    bool is_chance = strncmp(label, "chance", strlen("chance")) == 0;
    return is_chance ? kz_percent_figure(value) : kz_plain_figure(value, 6);
}

typedef struct {
    const char *label;
    const json_t *estimate;
} score;

enum { MOST_SCORES = 3 };

/* Those of the plan that are worth showing. Gives their number. */
static int scores_of(const json_t *summary, const json_t *plan, score scores[MOST_SCORES]) {
    const char *goal = json_string_value(json_object_get(summary, "goal"));
    const json_t *eradication = json_object_get(plan, "eradication");
    int count = 0;
    if (goal && strcmp(goal, "cost") != 0)
        scores[count++] = (score){goal, json_object_get(plan, "outcome")};
    scores[count++] = (score){"cost", json_object_get(plan, "cost")};
    if (kz_json_get_number(summary, "eradication_target") > 0 ||
        kz_json_get_number(eradication, "mean") > 0)
        scores[count++] = (score){"chance of eradication", eradication};
    return count;
}

static void print_plan(FILE *out, const json_t *summary, const json_t *plan) {
    if (json_is_number(json_object_get(plan, "budget")))
        fprintf(out, "  %-30s %s\n", json_string_value(json_object_get(summary, "budget_key")),
                kz_plain_figure(kz_json_get_number(plan, "budget"), 10).text);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(plan, "parameters"), key, value) {
        fprintf(out, "  %-30s %s\n", key, kz_plain_figure(json_number_value(value), 6).text);
    }
    score scores[MOST_SCORES];
    for (int i = 0, count = scores_of(summary, plan, scores); i < count; i++) {
        const char *label = scores[i].label;
        const json_t *estimate = scores[i].estimate;
        fprintf(out, "  %-30s %s", label, shown(label, estimate, "mean").text);
        if (kz_json_get_number(estimate, "high") > kz_json_get_number(estimate, "low"))
            fprintf(out, " (%s to %s)", shown(label, estimate, "low").text,
                    shown(label, estimate, "high").text);
        fputc('\n', out);
    }
}

/* With the values in which it differs from the winner. */
static void print_tie(FILE *out, const json_t *summary, const json_t *winner, const json_t *tie) {
    fputs("  tie", out);
    const char *joint = " with";
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(tie, "parameters"), key, value) {
        if (json_equal(value, json_object_get(json_object_get(winner, "parameters"), key)))
            continue;
        fprintf(out, "%s %s = %s", joint, key, kz_plain_figure(json_number_value(value), 6).text);
        joint = " and";
    }
    score scores[MOST_SCORES];
    for (int i = 0, count = scores_of(summary, tie, scores); i < count; i++)
        fprintf(out, "%s %s %s", i ? ";" : ":", scores[i].label,
                shown(scores[i].label, scores[i].estimate, "mean").text);
    fputc('\n', out);
}

static void print_certainty(FILE *out, double target, const json_t *eradication) {
    kz_figure percent = kz_percent_figure(target);
    if (target == 1)
        fputs("  every run eradicated, but no number of replicates can show that all will\n", out);
    else if (kz_json_get_number(eradication, "low") >= target)
        fprintf(out, "  the whole interval is above the target of %s\n", percent.text);
    else
        fprintf(out,
                "  the interval reaches below the target of %s; raise --replicates to be sure\n",
                percent.text);
}

static void print_winner(FILE *out, const json_t *summary, const json_t *winner) {
    const char *file = json_string_value(json_object_get(winner, "file"));
    if (file)
        fprintf(out, "%s\n", file);
    else
        fprintf(out, "winner %.0f\n", kz_json_get_number(winner, "number"));
    print_plan(out, summary, winner);
    double target = kz_json_get_number(summary, "eradication_target");
    if (target > 0)
        print_certainty(out, target, json_object_get(winner, "eradication"));
    const json_t *ties = json_object_get(winner, "ties");
    for (size_t i = 0; i < json_array_size(ties); i++)
        print_tie(out, summary, winner, json_array_get(ties, i));
    double untested = kz_json_get_number(winner, "untested");
    if (untested > 0)
        fprintf(out, "  %.0f more that came close in the search %s not tested\n", untested,
                untested == 1 ? "was" : "were");
}

void kz_winners_print(FILE *out, const json_t *summary) {
    const json_t *best = json_object_get(summary, "best");
    const json_t *closest = json_object_get(summary, "closest");
    for (size_t i = 0; i < json_array_size(closest); i++) {
        fprintf(out, "no plan reaches a chance of eradication of %s; the closest is\n",
                kz_percent_figure(kz_json_get_number(summary, "eradication_target")).text);
        print_plan(out, summary, json_array_get(closest, i));
    }
    for (size_t i = 0; i < json_array_size(best); i++)
        print_winner(out, summary, json_array_get(best, i));
    if (json_array_size(best) + json_array_size(closest) > 0)
        fprintf(out,
                "scores      from %.0f fresh replicates, with 95%% intervals\n"
                "tried       %.0f plans in %.0f runs\n",
                kz_json_get_number(summary, "replicates"), kz_json_get_number(summary, "plans"),
                kz_json_get_number(summary, "runs"));
}
