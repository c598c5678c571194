#include "report/summary/winners.h"

#include "report/summary/figures.h"

/* NaN where the result lacks it. */
static double number_at(const kz_result *result, const char *name, size_t row, size_t col) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    bool has = array && array->numbers && row < array->rows && col < array->cols;
    return has ? array->numbers[row * array->cols + col] : NAN;
}

static const char *text_at(const kz_result *result, const char *name, size_t row) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    return array && array->texts && row < array->rows ? array->texts[row] : "?";
}

static size_t length_of(const kz_result *result, const char *axis) {
    const kz_array *array = kz_arrays_find(&result->arrays, axis);
    return array ? array->rows : 0;
}

static json_int_t count_at(const kz_result *result, const char *name, size_t row) {
    return (json_int_t)fmin(fmax(number_at(result, name, row, 0), 0), 1e15);
}

static json_t *estimate_at(const kz_result *result, const char *name, size_t winner) {
    char margin_name[KZ_ARRAY_NAME];
    snprintf(margin_name, sizeof margin_name, "%s_margin", name);
    double mean = number_at(result, name, winner, 0);
    double margin = number_at(result, margin_name, winner, 0);
    return json_pack("{so so so}", "mean", kz_json_number(mean), "low",
                     kz_json_number(mean - margin), "high", kz_json_number(mean + margin));
}

static json_t *describe_winner(const kz_result *result, size_t winner) {
    size_t plan = (size_t)count_at(result, "winner_plan", winner);
    json_t *values = json_object();
    for (size_t key = 0; key < length_of(result, "parameter"); key++)
        json_object_set_new(values, text_at(result, "parameter", key),
                            kz_json_number(number_at(result, "plan_value", plan, key)));
    return json_pack("{so so so so}", "budget",
                     kz_json_number(number_at(result, "plan_budget", plan, 0)), "parameters",
                     values, "outcome", estimate_at(result, "winner_outcome", winner), "cost",
                     estimate_at(result, "winner_cost", winner));
}

void kz_winners_add(const kz_result *result, json_t *summary) {
    if (!length_of(result, "winner"))
        return;
    json_t *best = json_array();
    for (size_t winner = 0; winner < length_of(result, "winner"); winner++)
        json_array_append_new(best, describe_winner(result, winner));
    json_object_update_new(
        summary, json_pack("{so so so sI sI sI}", "goal", kz_json_text(text_at(result, "goal", 0)),
                           "budget_key", kz_json_text(text_at(result, "budget_key", 0)), "best",
                           best, "plans", (json_int_t)length_of(result, "plan"), "runs",
                           count_at(result, "runs", 0), "replicates",
                           count_at(result, "winner_replicates", 0)));
}

static double figure(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static void print_estimate(FILE *out, const char *label, const json_t *estimate) {
    fprintf(out, "  %-30s %s", label, kz_plain_figure(figure(estimate, "mean"), 6).text);
    if (figure(estimate, "high") > figure(estimate, "low"))
        fprintf(out, " (%s to %s)", kz_plain_figure(figure(estimate, "low"), 6).text,
                kz_plain_figure(figure(estimate, "high"), 6).text);
    fputc('\n', out);
}

static void print_winner(FILE *out, const json_t *summary, size_t index) {
    const json_t *winner = json_array_get(json_object_get(summary, "best"), index);
    const char *file = json_string_value(json_object_get(winner, "file"));
    if (file)
        fprintf(out, "%s\n", file);
    else
        fprintf(out, "winner %zu\n", index + 1);
    if (json_is_number(json_object_get(winner, "budget")))
        fprintf(out, "  %-30s %s\n", json_string_value(json_object_get(summary, "budget_key")),
                kz_plain_figure(figure(winner, "budget"), 10).text);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(winner, "parameters"), key, value) {
        fprintf(out, "  %-30s %s\n", key, kz_plain_figure(json_number_value(value), 6).text);
    }
    print_estimate(out, json_string_value(json_object_get(summary, "goal")),
                   json_object_get(winner, "outcome"));
    print_estimate(out, "cost", json_object_get(winner, "cost"));
}

void kz_winners_print(FILE *out, const json_t *summary) {
    size_t count = json_array_size(json_object_get(summary, "best"));
    for (size_t i = 0; i < count; i++)
        print_winner(out, summary, i);
    if (count)
        fprintf(out,
                "scores      means of %.0f fresh replicates, with 95%% intervals\n"
                "tried       %.0f plans in %.0f runs\n",
                figure(summary, "replicates"), figure(summary, "plans"), figure(summary, "runs"));
}
