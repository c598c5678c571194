#include "report/summary/findings.h"

#include "report/summary/figures.h"
#include "report/summary/winners.h"
#include "result/arrays_json.h"
#include "result/zones.h"

#include <math.h>
#include <stdio.h>

/* No axis of a headline is longer. */
enum { MOST = 256 };

static json_t *at(const json_t *arrays, const char *name, size_t row) {
    return json_array_get(json_object_get(arrays, name), row);
}

static size_t length(const json_t *arrays, const char *name) {
    return json_array_size(json_object_get(arrays, name));
}

static const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "?";
}

/* The arrays whose names begin with `prefix`, at one place, by the rest of their names. */
static json_t *gather(json_t *arrays, const char *prefix, size_t row, size_t col) {
    json_t *figures = json_object();
    const char *name;
    json_t *rows;
    json_object_foreach(arrays, name, rows) {
        json_t *value = json_array_get(rows, row);
        if (strncmp(name, prefix, strlen(prefix)) == 0)
            json_object_set(figures, name + strlen(prefix),
                            json_is_array(value) ? json_array_get(value, col) : value);
    }
    return figures;
}

static json_t *list_scores(json_t *arrays) {
    json_t *list = json_array();
    for (size_t i = 0; i < length(arrays, "observation"); i++) {
        json_t *entry = gather(arrays, "observation_", i, 0);
        for (size_t forecast = 0; forecast < length(arrays, "forecast"); forecast++)
            json_object_set_new(entry, text_of(at(arrays, "forecast", forecast)),
                                gather(arrays, "score_", i, forecast));
        json_array_append_new(list, entry);
    }
    return list;
}

static void add_posterior(json_t *arrays, json_t *headline) {
    json_t *parameters = json_object();
    for (size_t i = 0; i < length(arrays, "parameter"); i++) {
        json_t *entry = gather(arrays, "parameter_", i, 0);
        double pressed = json_number_value(at(arrays, "pressed_bound", i));
        json_object_update_new(entry, gather(arrays, "prior_", i, 0));
        json_object_set_new(entry, "presses_against",
                            pressed == 0 ? json_null() : json_string(pressed < 0 ? "min" : "max"));
        json_object_set_new(parameters, text_of(at(arrays, "parameter", i)), entry);
    }
    size_t generations = length(arrays, "generation");
    json_object_update_new(
        headline,
        json_pack(
            "{sI sI sO? so}", "runs",
            (json_int_t)fmin(fabs(json_number_value(at(arrays, "runs", generations - 1))), 1e15),
            "generations", (json_int_t)generations, "effective_samples",
            at(arrays, "effective_samples", generations - 1), "parameters", parameters));
}

static json_t *list_sensitivities(json_t *arrays) {
    json_t *outputs = json_object();
    for (size_t output = 0; output < length(arrays, "output"); output++) {
        json_t *keys = json_object();
        for (size_t i = 0; i < length(arrays, "parameter"); i++)
            json_object_set_new(keys, text_of(at(arrays, "parameter", i)),
                                gather(arrays, "sensitivity_", output, i));
        json_object_set_new(outputs, text_of(at(arrays, "output", output)), keys);
    }
    return outputs;
}

void kz_findings_add(const kz_result *result, json_t *headline) {
    json_t *arrays = kz_arrays_json(&result->arrays, MOST, MOST);
    if (length(arrays, "forecast"))
        json_object_set_new(headline, "observations", list_scores(arrays));
    if (length(arrays, "posterior"))
        add_posterior(arrays, headline);
    if (length(arrays, "design") && length(arrays, "zone"))
        json_object_set_new(headline, "zone_names", kz_zone_names(result));
    if (length(arrays, "design"))
        json_object_set_new(headline, "sensitivity", list_sensitivities(arrays));
    kz_winners_add(result, headline);
    json_decref(arrays);
}

static void print_figure(FILE *out, const json_t *figures, const char *name, int width,
                         bool share) {
    const json_t *value = json_object_get(figures, name);
    if (!json_is_number(value))
        fprintf(out, " %*s", width, "-");
    else if (share)
        fprintf(out, " %*.3f", width, json_number_value(value));
    else
        fprintf(out, " %*s", width, kz_plain_figure(json_number_value(value), 5).text);
}

static void print_scores(FILE *out, const json_t *list) {
    fprintf(out, "\n%-20s %-9s %7s %7s %8s %7s %7s %7s %12s\n", "observation", "forecast", "AUC",
            "MCC", "best MCC", "Brier", "hits", "misses", "false alarms");
    for (size_t row = 0; row < 2 * json_array_size(list); row++) {
        const json_t *entry = json_array_get(list, row / 2);
        const char *forecast = row % 2 ? "distance" : "model";
        const json_t *scores = json_object_get(entry, forecast);
        fprintf(out, "%-11s %-8s %-9s", row % 2 ? "" : text_of(json_object_get(entry, "time")),
                row % 2 ? "" : text_of(json_object_get(entry, "use")), forecast);
        print_figure(out, scores, "auc", 7, true);
        print_figure(out, scores, "mcc", 7, true);
        print_figure(out, scores, "best_mcc", 8, true);
        print_figure(out, scores, "brier", 7, true);
        print_figure(out, scores, "hits", 7, false);
        print_figure(out, scores, "misses", 7, false);
        print_figure(out, scores, "false_alarms", 12, false);
        fputc('\n', out);
    }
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
        print_figure(out, figures, "median", 11, false);
        print_figure(out, figures, "q05", 11, false);
        print_figure(out, figures, "q95", 11, false);
        const char *bound = json_string_value(json_object_get(figures, "presses_against"));
        fprintf(out, "%s%s\n", bound ? "  near its " : "", bound ? bound : "");
    }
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
            print_figure(out, figures, columns[i], i % 3 ? 6 : 11, true);
        fputc('\n', out);
    }
}

void kz_findings_print(FILE *out, const json_t *headline) {
    if (json_object_get(headline, "observations"))
        print_scores(out, json_object_get(headline, "observations"));
    if (json_object_get(headline, "parameters"))
        print_posterior(out, headline);
    const char *output;
    json_t *keys;
    json_object_foreach(json_object_get(headline, "sensitivity"), output, keys) {
        print_zone_name(out, output, json_object_get(headline, "zone_names"));
        print_sensitivity(out, output, keys);
    }
    kz_winners_print(out, headline);
}
