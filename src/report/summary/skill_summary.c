#include "report/summary/skill_summary.h"

#include "report/summary/figures.h"
#include "report/summary/tables.h"

#include <string.h>

static const char *const forecasts[] = {"model", "distance", "blur"};
enum { FORECASTS = sizeof forecasts / sizeof *forecasts };

static const char *forecast_name(const json_t *arrays, size_t index) {
    return kz_table_text(kz_table_at(arrays, "forecast", index));
}

static json_t *list_scores(json_t *arrays) {
    json_t *list = json_array();
    for (size_t i = 0; i < kz_table_length(arrays, "observation"); i++) {
        json_t *entry = kz_tables_gather(arrays, "observation_", i, 0);
        for (size_t own = 0; own < kz_table_length(arrays, "forecast"); own++)
            json_object_set_new(entry, forecast_name(arrays, own),
                                kz_tables_gather(arrays, "score_", i, own));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *list_reliability(json_t *arrays) {
    json_t *by_forecast = json_object();
    for (size_t own = 0; own < kz_table_length(arrays, "forecast"); own++) {
        json_t *bins = json_array();
        for (size_t bin = 0; bin < kz_table_length(arrays, "reliability_bin"); bin++) {
            json_t *sums = kz_tables_gather(arrays, "reliability_", bin, own);
            json_object_del(sums, "bin");
            json_array_append_new(bins, sums);
        }
        json_object_set_new(by_forecast, forecast_name(arrays, own), bins);
    }
    return by_forecast;
}

void kz_skill_add(json_t *arrays, json_t *summary) {
    if (!kz_table_length(arrays, "forecast"))
        return;
    json_object_set_new(summary, "observations", list_scores(arrays));
    if (kz_table_length(arrays, "reliability_bin"))
        json_object_set_new(summary, "reliability", list_reliability(arrays));
}

static double number(const json_t *figures, const char *name) {
    return json_number_value(json_object_get(figures, name));
}

static bool has(const json_t *figures, const char *name) {
    return json_is_number(json_object_get(figures, name));
}

static void print_row_name(FILE *out, const json_t *entry, int own) {
    const char *use = json_string_value(json_object_get(entry, "use"));
    fprintf(out, "%-11s %-8s %-9s", own ? "" : kz_table_text(json_object_get(entry, "time")),
            own || !use ? "" : use, forecasts[own]);
}

static void print_ranking(FILE *out, const json_t *list) {
    fputs("\nOnly the cells that were not known to be invaded at the start:\n", out);
    fprintf(out, "%-20s %-9s %7s %7s %8s %7s %7s %7s %12s\n", "observation", "forecast", "AUC",
            "MCC", "best MCC", "Brier", "hits", "misses", "false alarms");
    for (size_t row = 0; row < json_array_size(list); row++)
        for (int own = 0; own < FORECASTS; own++) {
            const json_t *scores = json_object_get(json_array_get(list, row), forecasts[own]);
            if (!has(scores, "hits"))
                continue;
            print_row_name(out, json_array_get(list, row), own);
            kz_print_figure(out, scores, "auc", 7, true);
            kz_print_figure(out, scores, "mcc", 7, true);
            kz_print_figure(out, scores, "best_mcc", 8, true);
            kz_print_figure(out, scores, "brier", 7, true);
            kz_print_figure(out, scores, "hits", 7, false);
            kz_print_figure(out, scores, "misses", 7, false);
            kz_print_figure(out, scores, "false_alarms", 12, false);
            fputc('\n', out);
        }
    fputs("MCC, hits, misses and false alarms are at a chance of 50%, but `distance` gets the\n"
          "buffer that proves best in hindsight. Compare its MCC with the others' best MCC.\n",
          out);
}

static void print_new_cells(FILE *out, const json_t *list) {
    fprintf(out, "\n%-20s %-9s %9s %9s %9s %18s %5s\n", "observation", "forecast", "log loss",
            "new cells", "expected", "90% interval", "held");
    for (size_t row = 0; row < json_array_size(list); row++)
        for (int own = 0; own < FORECASTS; own++) {
            const json_t *entry = json_array_get(list, row);
            const json_t *scores = json_object_get(entry, forecasts[own]);
            if (!has(scores, "log_loss"))
                continue;
            char interval[64] = "-";
            if (has(scores, "held"))
                snprintf(interval, sizeof interval, "%.0f to %.0f", number(scores, "low"),
                         number(scores, "high"));
            print_row_name(out, entry, own);
            fprintf(out, " %9s %9.0f %9.1f %18s %5s\n",
                    kz_plain_figure(number(scores, "log_loss"), 3).text, number(entry, "new_cells"),
                    number(scores, "expected_cells"), interval,
                    !has(scores, "held")          ? "-"
                    : number(scores, "held") != 0 ? "yes"
                                                  : "no");
        }
}

/* Once for each run of observations with the same account. */
static void print_accounts(FILE *out, const json_t *list) {
    const char *last = NULL;
    for (size_t row = 0; row < json_array_size(list); row++) {
        const json_t *entry = json_array_get(list, row);
        const char *account = kz_table_text(json_object_get(entry, "rivals"));
        if (!last)
            fprintf(out, "The rivals were %s.\n", account);
        else if (strcmp(account, last) != 0)
            fprintf(out, "From row %zu on, they were %s.\n", row + 1, account);
        last = account;
    }
}

static void print_reliability(FILE *out, const json_t *bins) {
    fprintf(out, "\n%-20s %9s %9s %9s\n", "the model's chance", "cells", "expected", "observed");
    for (size_t bin = 0; bin < json_array_size(bins); bin++) {
        const json_t *sums = json_array_get(bins, bin);
        char range[64];
        snprintf(range, sizeof range, "%g%% to %g%%", 100 * number(sums, "from"),
                 100 * number(sums, "to"));
        if (number(sums, "cells") > 0)
            fprintf(out, "%-20s %9.0f %9.1f %9.0f\n", range, number(sums, "cells"),
                    number(sums, "expected"), number(sums, "observed"));
    }
}

void kz_skill_print(FILE *out, const json_t *summary) {
    const json_t *list = json_object_get(summary, "observations");
    const json_t *reliability = json_object_get(summary, "reliability");
    if (list)
        print_ranking(out, list);
    if (!list || !reliability)
        return;
    print_new_cells(out, list);
    print_accounts(out, list);
    print_reliability(out, json_object_get(reliability, "model"));
}
