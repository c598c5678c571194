#include "report/summary/findings.h"

#include "report/summary/skill_summary.h"
#include "report/summary/tables.h"
#include "report/summary/winners.h"
#include "result/arrays_json.h"
#include "result/zones.h"

#include <math.h>
#include <stdio.h>

/* No axis of a headline is longer. */
enum { MOST = 256 };

static void add_posterior(json_t *arrays, json_t *headline) {
    json_t *parameters = json_object();
    for (size_t i = 0; i < kz_table_length(arrays, "parameter"); i++) {
        json_t *entry = kz_tables_gather(arrays, "parameter_", i, 0);
        double pressed = json_number_value(kz_table_at(arrays, "pressed_bound", i));
        json_object_update_new(entry, kz_tables_gather(arrays, "prior_", i, 0));
        json_object_set_new(entry, "presses_against",
                            pressed == 0 ? json_null() : json_string(pressed < 0 ? "min" : "max"));
        json_object_set_new(parameters, kz_table_text(kz_table_at(arrays, "parameter", i)), entry);
    }
    size_t generations = kz_table_length(arrays, "generation");
    json_object_update_new(
        headline,
        json_pack("{sI sI sO? so}", "runs",
                  (json_int_t)fmin(
                      fabs(json_number_value(kz_table_at(arrays, "runs", generations - 1))), 1e15),
                  "generations", (json_int_t)generations, "effective_samples",
                  kz_table_at(arrays, "effective_samples", generations - 1), "parameters",
                  parameters));
}

static void add_backtest(json_t *arrays, json_t *headline) {
    json_object_set(headline, "verdict", kz_table_at(arrays, "verdict", 0));
    json_object_set(headline, "verdict_kind", kz_table_at(arrays, "verdict_kind", 0));
    if (!kz_table_length(arrays, "backtest"))
        return;
    json_t *backtest = json_pack("{sO? sO? sO?}", "time", kz_table_at(arrays, "backtest_time", 0),
                                 "cells", kz_table_at(arrays, "backtest_cells", 0), "new_cells",
                                 kz_table_at(arrays, "backtest_new_cells", 0));
    for (size_t method = 0; method < kz_table_length(arrays, "method"); method++) {
        json_t *scores = kz_tables_gather(arrays, "backtest_", 0, method);
        json_object_del(scores, "time");
        json_object_del(scores, "cells");
        json_object_del(scores, "new_cells");
        json_object_set_new(backtest, kz_table_text(kz_table_at(arrays, "method", method)), scores);
    }
    json_object_set_new(headline, "backtest", backtest);
}

static json_t *list_sensitivities(json_t *arrays) {
    json_t *outputs = json_object();
    for (size_t output = 0; output < kz_table_length(arrays, "output"); output++) {
        json_t *keys = json_object();
        for (size_t i = 0; i < kz_table_length(arrays, "parameter"); i++)
            json_object_set_new(keys, kz_table_text(kz_table_at(arrays, "parameter", i)),
                                kz_tables_gather(arrays, "sensitivity_", output, i));
        json_object_set_new(outputs, kz_table_text(kz_table_at(arrays, "output", output)), keys);
    }
    return outputs;
}

void kz_findings_add(const kz_result *result, json_t *headline) {
    json_t *arrays = kz_arrays_json(&result->arrays, MOST, MOST);
    kz_skill_add(arrays, headline);
    if (kz_table_length(arrays, "posterior"))
        add_posterior(arrays, headline);
    if (kz_table_length(arrays, "verdict"))
        add_backtest(arrays, headline);
    if (kz_table_length(arrays, "design") && kz_table_length(arrays, "zone"))
        json_object_set_new(headline, "zone_names", kz_zone_names(result));
    if (kz_table_length(arrays, "design"))
        json_object_set_new(headline, "sensitivity", list_sensitivities(arrays));
    kz_winners_add(result, headline);
    json_decref(arrays);
}

static void print_posterior(FILE *out, const json_t *headline) {
    fprintf(out, "runs        %.0f in %.0f generations, leaving %.0f effective samples\n",
            json_number_value(json_object_get(headline, "runs")),
            json_number_value(json_object_get(headline, "generations")),
            json_number_value(json_object_get(headline, "effective_samples")));
    fprintf(out, "\n%-40s %11s %11s %11s\n", "parameter", "median", "5%", "95%");
    const char *key;
    json_t *figures;
    json_object_foreach(json_object_get(headline, "parameters"), key, figures) {
        fprintf(out, "%-40s", key);
        kz_print_figure(out, figures, "median", 11, false);
        kz_print_figure(out, figures, "q05", 11, false);
        kz_print_figure(out, figures, "q95", 11, false);
        const char *bound = json_string_value(json_object_get(figures, "presses_against"));
        fprintf(out, "%s%s\n", bound ? "  near its " : "", bound ? bound : "");
    }
}

static void print_backtest(FILE *out, const json_t *headline) {
    static const char *const counts[] = {"expected", "low", "high"};
    json_t *backtest = json_object_get(headline, "backtest");
    if (backtest)
        fprintf(out, "\nbacktest of %-16s %9s %7s %9s %7s %7s %7s\n",
                kz_table_text(json_object_get(backtest, "time")), "log loss", "AUC", "expected",
                "5%", "95%", "found");
    const char *method;
    json_t *scores;
    json_object_foreach(backtest, method, scores) {
        if (!json_is_object(scores))
            continue;
        fprintf(out, "%-28s %9.4f", method, json_number_value(json_object_get(scores, "log_loss")));
        kz_print_figure(out, scores, "auc", 7, true);
        for (int i = 0; i < 3; i++) {
            const json_t *count = json_object_get(scores, counts[i]);
            if (json_is_number(count))
                fprintf(out, " %*.0f", i ? 7 : 9, json_number_value(count));
            else
                fprintf(out, " %*s", i ? 7 : 9, "-");
        }
        kz_print_figure(out, backtest, "new_cells", 7, false);
        fputc('\n', out);
    }
    fputc('\n', out);
    kz_print_paragraph(out, kz_table_text(json_object_get(headline, "verdict")));
}

static void print_zone_name(FILE *out, const char *output, const json_t *names) {
    const char *prefix = "occupied_";
    const char *zone = strncmp(output, prefix, strlen(prefix)) == 0 ? output + strlen(prefix) : "";
    const char *name = json_string_value(json_object_get(names, zone));
    if (name && strcmp(name, zone) != 0)
        fprintf(out, "\noccupied cells in %s", name);
}

static void print_sensitivity(FILE *out, const char *output, json_t *keys) {
    static const char *const columns[] = {"first_order", "first_order_q05", "first_order_q95",
                                          "total",       "total_q05",       "total_q95"};
    fprintf(out, "\n%-40s %11s %6s %6s %11s %6s %6s\n", output, "first order", "5%", "95%", "total",
            "5%", "95%");
    const char *key;
    json_t *figures;
    json_object_foreach(keys, key, figures) {
        fprintf(out, "  %-38s", key);
        for (int i = 0; i < 6; i++)
            kz_print_figure(out, figures, columns[i], i % 3 ? 6 : 11, true);
        fputc('\n', out);
    }
}

void kz_findings_print(FILE *out, const json_t *headline) {
    kz_skill_print(out, headline);
    if (json_object_get(headline, "parameters"))
        print_posterior(out, headline);
    if (json_object_get(headline, "verdict"))
        print_backtest(out, headline);
    const char *output;
    json_t *keys;
    json_object_foreach(json_object_get(headline, "sensitivity"), output, keys) {
        print_zone_name(out, output, json_object_get(headline, "zone_names"));
        print_sensitivity(out, output, keys);
    }
    kz_winners_print(out, headline);
}
