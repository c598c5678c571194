#include "report/summary/forecast_text.h"

#include "report/summary/tables.h"

#include <math.h>
#include <string.h>

enum { MOST_FREE_ZONES = 10, MOST_RECORDED_ZONES = 5, NAME_WIDTH = 34 };

static double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? json_string_value(value) : "?";
}

static void print_number(FILE *out, int width, int decimals, double value) {
    if (isnan(value))
        fprintf(out, " %*s", width, "-");
    else
        fprintf(out, " %*.*f", width, decimals, value);
}

static void print_backtests(FILE *out, const json_t *backtests) {
    static const char *const methods[][2] = {{"model", "model"},
                                             {"pooled", "pooled with the rivals"},
                                             {"distance", "rival: distance"},
                                             {"blur", "rival: distance and blur"}};
    const json_t *rows = json_object_get(backtests, "rows");
    size_t count = json_array_size(rows);
    if (!count)
        return;
    const char *first = text(json_array_get(rows, 0), "origin");
    const char *last = text(json_array_get(rows, count - 1), "origin");
    bool several = strcmp(first, last) != 0;
    char title[80];
    snprintf(title, sizeof title, "%zu backtest%s, from %s%s%s", count, count > 1 ? "s" : "", first,
             several ? " to " : "", several ? last : "");
    fprintf(out, "%-*s %9s %9s %7s  90%% intervals that held\n", NAME_WIDTH + 2, title, "log loss",
            "Brier", "AUC");
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++) {
        const json_t *scores = json_object_get(backtests, methods[i][0]);
        fprintf(out, "  %-*s", NAME_WIDTH, methods[i][1]);
        print_number(out, 9, 4, number(scores, "log_loss"));
        print_number(out, 9, 4, number(scores, "brier"));
        print_number(out, 7, 3, number(scores, "auc"));
        if (number(scores, "intervals_made") > 0)
            fprintf(out, "  %.0f of %.0f", number(scores, "intervals_held"),
                    number(scores, "intervals_made"));
        fputc('\n', out);
    }
    fputc('\n', out);
}

static void print_count(FILE *out, const char *meaning, const json_t *count) {
    char label[80];
    snprintf(label, sizeof label, "%s %s", meaning, text(count, "by"));
    fprintf(out, "  %-*s %9.0f  %.0f to %.0f\n", NAME_WIDTH, label, number(count, "median"),
            number(count, "q05"), number(count, "q95"));
}

static void print_counts(FILE *out, const json_t *headline) {
    const json_t *today = json_array_get(json_object_get(headline, "undetected_cells"), 0);
    const json_t *later = json_object_get(headline, "new_cells");
    fprintf(out, "%-*s %9s  90%% interval\n  recorded by %-*s %9.0f\n", NAME_WIDTH + 2,
            text(headline, "counted"), "median", NAME_WIDTH - (int)strlen("recorded by "),
            text(today, "by"), number(headline, "recorded_cells"));
    print_count(out, "undetected on", today);
    for (size_t i = 0; i < json_array_size(later); i++)
        print_count(out, "newly recorded by", json_array_get(later, i));
    fputs("Backtests see only records, so they cannot check the undetected figure.\n", out);
    fputc('\n', out);
}

/* printf pads by bytes, and names have accents. */
static void print_name(FILE *out, const char *name) {
    int letters = 0;
    fputs("  ", out);
    for (; *name; name++) {
        fputc((unsigned char)*name < ' ' ? ' ' : *name, out);
        letters += (*name & 0xc0) != 0x80;
    }
    fprintf(out, "%*s", letters < NAME_WIDTH ? NAME_WIDTH - letters : 0, "");
}

/* A forecast is never certain, so it does not round to 0% or 100%. */
static void print_chance(FILE *out, int width, double chance) {
    if (chance < 0.01 || chance > 0.99)
        fprintf(out, " %*s", width, chance < 0.01 ? "<1%" : ">99%");
    else
        fprintf(out, " %*.0f%%", width - 1, 100 * chance);
}

static void print_free_zones(FILE *out, const json_t *zones, const char *date) {
    int shown = 0;
    for (size_t i = 0; i < json_array_size(zones) && shown < MOST_FREE_ZONES; i++) {
        const json_t *zone = json_array_get(zones, i);
        if (json_is_true(json_object_get(zone, "recorded")) ||
            !(number(zone, "probability") >= 0.01))
            continue;
        if (!shown++)
            fprintf(out, "%-*s present now  present by %10s  recorded by then\n", NAME_WIDTH + 2,
                    "most at risk, with no record yet", date);
        print_name(out, text(zone, "name"));
        print_chance(out, 11, number(zone, "probability_now"));
        print_chance(out, 22, number(zone, "probability"));
        print_chance(out, 17, number(zone, "probability_recorded"));
        fputc('\n', out);
    }
    fputs(shown ? "\n" : "", out);
}

static void print_recorded_zones(FILE *out, const json_t *zones, const char *date) {
    int shown = 0;
    for (size_t i = 0; i < json_array_size(zones) && shown < MOST_RECORDED_ZONES; i++) {
        const json_t *zone = json_array_get(zones, i);
        if (!json_is_true(json_object_get(zone, "recorded")) ||
            !(number(zone, "cells_gained") >= 1))
            continue;
        if (!shown++)
            fprintf(out, "%-*s more cells by %10s\n", NAME_WIDTH + 2,
                    "most at risk, of those with records", date);
        print_name(out, text(zone, "name"));
        fprintf(out, " %24.0f\n", number(zone, "cells_gained"));
    }
    fputs(shown ? "\n" : "", out);
}

void kz_forecast_print(FILE *out, const json_t *headline) {
    kz_print_paragraph(out, text(headline, "verdict"));
    fputc('\n', out);
    print_backtests(out, json_object_get(headline, "backtest"));
    print_counts(out, headline);
    const json_t *steps = json_object_get(headline, "new_cells");
    const char *date = text(json_array_get(steps, json_array_size(steps) - 1), "by");
    print_free_zones(out, json_object_get(headline, "zones"), date);
    print_recorded_zones(out, json_object_get(headline, "zones"), date);
}
