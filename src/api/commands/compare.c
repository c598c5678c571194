#include "api/commands/compare_options.h"
#include "report/summary/figures.h"
#include "report/summary/skill_summary.h"
#include "report/summary/tables.h"
#include "result/arrays_json.h"

#include <stdio.h>

typedef struct {
    const char *key, *meaning;
    long double value;
    bool count; /* whole where the maps are */
} measure;

static json_t *measure_json(const measure *score) {
    bool whole = score->count && score->value == floorl(score->value) && fabsl(score->value) < 9e18;
    return whole ? json_integer((json_int_t)score->value) : kz_json_number((double)score->value);
}

static void print_measure(FILE *out, const measure *score) {
    char text[64] = "undefined";
    if (score->count && score->value == floorl(score->value))
        snprintf(text, sizeof text, "%.20Lg", score->value);
    else if (!isnan(score->value))
        snprintf(text, sizeof text, "%s", kz_plain_figure((double)score->value, 6).text);
    fprintf(out, "%-23s %12s  %s\n", score->key, text, score->meaning);
}

static void add_time(FILE *out, const kz_compare_result *result, json_t *object) {
    if (result->step < 0)
        return;
    char text[KZ_DATE_TEXT];
    const char *date = result->date == KZ_NO_DATE ? NULL : kz_date_text(result->date, text);
    fprintf(out, "%-23s %12d  the snapshot scored%s%s\n", "step", result->step, date ? ", of " : "",
            date ? date : "");
    json_object_set_new(object, "step", json_integer(result->step));
    if (date)
        json_object_set_new(object, "date", json_string(date));
}

static bool print_scores(const kz_call *call, const kz_compare_result *result, kz_error *error) {
    const kz_scores *scores = &result->scores;
    const measure measures[] = {
        {"cells", "scored", scores->cells, true},
        {"cells_left_out", "masked, in the baseline, or without data", result->left_out, true},
        {"threshold", "the least occupied value of A; at 0, anything above", result->threshold,
         false},
        {"hits", "forecast and observed", scores->hits, true},
        {"misses", "observed but not forecast", scores->misses, true},
        {"false_alarms", "forecast but not observed", scores->false_alarms, true},
        {"correct_absences", "neither", scores->correct_absences, true},
        {"precision", "share of forecast cells that were observed", scores->precision, false},
        {"recall", "share of observed cells that were forecast", scores->recall, false},
        {"specificity", "share of empty cells forecast as empty", scores->specificity, false},
        {"mcc", "Matthews correlation: 0 is chance, 1 is perfect", scores->mcc, false},
        {"jaccard", "hits over cells occupied in either", scores->jaccard, false},
        {"quantity_disagreement", "share of cells wrong from too many or too few",
         scores->quantity_disagreement, false},
        {"allocation_disagreement", "share of cells wrong from being misplaced",
         scores->allocation_disagreement, false},
        {"overlap", "sum of min(a, b)", scores->overlap, true},
        {"squared_error", "sum of (a - b)^2", scores->squared_error, true},
        {"mean_distance", "metres from an observed cell to the nearest forecast",
         scores->mean_distance, false},
        {"max_distance", "the largest of those", scores->max_distance, false},
        {"auc", "chance that an observed cell outranks an empty one", scores->auc, false},
        {"brier", "mean squared error of a forecast within 0 to 1", scores->brier, false},
        {"log_loss", "mean of -ln(the chance given to what happened)", result->log_loss, false},
    };
    json_t *object = json_object();
    FILE *out = call->out;
    json_t *arrays = kz_arrays_json(&result->skill, SIZE_MAX, SIZE_MAX);
    if (kz_table_length(arrays, "forecast"))
        fputs("All cells but those left out, even if known at the start (--baseline leaves those "
              "out):\n",
              out);
    add_time(out, result, object);
    for (size_t i = 0; i < sizeof measures / sizeof *measures; i++) {
        json_object_set_new(object, measures[i].key, measure_json(&measures[i]));
        print_measure(out, &measures[i]);
    }
    kz_skill_add(arrays, object);
    json_decref(arrays);
    kz_skill_print(out, object);
    return kz_call_summarise(call, object, error);
}

static bool run_compare(const kz_call *call, kz_error *error) {
    kz_compare_options options = {0};
    kz_compare_result result = {0};
    bool ok = kz_compare_options_read(&options, call, error) &&
              kz_compare(&options.request, &result, &call->notes, error) &&
              print_scores(call, &result, error);
    kz_arrays_free(&result.skill);
    kz_record_options_free(&options.records);
    return ok;
}

const kz_command kz_compare_command = {
    .help = {"compare", "A B", "Score forecast A against truth B: results, rasters or records."},
    .min_operands = 2,
    .max_operands = 2,
    .shared_options = KZ_OPTIONS_RECORDS,
    .options = kz_compare_option_table,
    .run = run_compare,
};
