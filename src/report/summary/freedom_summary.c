#include "report/summary/freedom_summary.h"

#include "report/outcomes.h"
#include "report/summary/figures.h"
#include "stats/intervals.h"
#include "stats/summary.h"

#include <stdlib.h>

static json_t *json_interval(kz_interval interval) {
    return json_pack("{so so so}", "mean", kz_json_number(interval.mean), "low",
                     kz_json_number(interval.low), "high", kz_json_number(interval.high));
}

/* Of any stage of the top-level population. */
static bool add_present(kz_result *result, int replicate, int step, double *row, double *count,
                        kz_error *error) {
    bool present = false;
    for (const kz_result_series *at = result->series; at < result->series + result->series_count;
         at++) {
        if (!kz_is_total_of_pest(at))
            continue;
        if (!kz_result_read_series(result, at, replicate, row, error))
            return false;
        present |= row[step] > 0;
    }
    *count += present;
    return true;
}

static json_t *describe_stop(kz_result *result, const kz_result_series *series, kz_error *error) {
    const kz_result_header *header = &result->header;
    double *row = kz_allocate((size_t)header->steps + 1 + header->replicates, sizeof *row, error);
    if (!row)
        return NULL;
    double *steps = row + header->steps + 1;
    size_t stopped = 0;
    double present = 0;
    bool ok = true;
    for (int replicate = 0; ok && replicate < header->replicates; replicate++) {
        ok = kz_result_read_series(result, series, replicate, row, error);
        int step = 0;
        while (step <= header->steps && row[step] > 0)
            step++;
        if (ok && step <= header->steps) {
            steps[stopped++] = step;
            ok = add_present(result, replicate, step, row, &present, error);
        }
    }
    json_t *stop = ok ? kz_median_moment(result, steps, stopped) : NULL;
    json_object_set_new(stop, "still_present",
                        json_interval(kz_share_interval(present, (double)stopped)));
    free(row);
    return stop;
}

static const double *column_of(const kz_result *result, const char *name, size_t rows) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    return array && array->rows * array->cols == rows ? array->numbers : NULL;
}

/* A rule that waits for k clear steps makes the fewer ones look as good. So under one, the answer
 * is by what it would have declared with another k. */
static json_t *describe_freedom(const kz_result *result, bool by_rule) {
    const kz_array *axis = kz_arrays_find(&result->arrays, "clear");
    size_t rows = axis ? axis->rows : 0;
    const double *mean = column_of(result, "freedom", rows);
    const double *low = column_of(result, "freedom_low", rows);
    const double *high = column_of(result, "freedom_high", rows);
    const double *wrongly = column_of(result, "declared_wrongly", rows);
    if (!rows || !mean || !low || !high || !wrongly)
        return NULL;
    size_t last = rows - 1;
    while (last > 0 && isnan(by_rule ? wrongly[last] : mean[last]))
        last--;
    json_t *freedom =
        json_pack("{sI sb so so}", "survey_steps", (json_int_t)last, "by_stopping_rule", by_rule,
                  "none", json_interval((kz_interval){*mean, *low, *high}), "all",
                  json_interval((kz_interval){mean[last], low[last], high[last]}));
    for (int percent = 95; percent <= 99; percent += 4) {
        size_t k = by_rule;
        while (k <= last && !((by_rule ? 1 - wrongly[k] : mean[k]) >= percent / 100.0 - 1e-9))
            k++;
        json_object_set_new(freedom, percent == 95 ? "clear_for_95" : "clear_for_99",
                            k <= last ? json_integer((json_int_t)k) : json_null());
    }
    return freedom;
}

bool kz_freedom_add(kz_result *result, json_t *outcomes, kz_error *error) {
    json_t *stops = json_object();
    bool ok = true;
    bool by_rule = false;
    for (const kz_result_series *at = result->series;
         ok && at < result->series + result->series_count; at++) {
        if (strncmp(at->name, KZ_STOPPING_SERIES, strlen(KZ_STOPPING_SERIES)) != 0)
            continue;
        const char *entry = at->name + strlen(KZ_STOPPING_SERIES);
        int list = (int)strcspn(entry, "_");
        char key[KZ_RESULT_NAME_SIZE];
        snprintf(key, sizeof key, "%.*s.[%.8s]", list < 16 ? list : 16, entry,
                 entry + list + !!entry[list]);
        by_rule |= strncmp(entry, "surveys", strlen("surveys")) == 0;
        json_t *stop = describe_stop(result, at, error);
        ok = stop;
        json_object_set_new(stops, key, stop);
    }
    if (json_object_size(stops))
        json_object_set(outcomes, "stops", stops);
    json_decref(stops);
    json_t *freedom = describe_freedom(result, by_rule);
    if (freedom)
        json_object_set_new(outcomes, "freedom", freedom);
    return ok;
}

static double figure(const json_t *object, const char *name) {
    return json_number_value(json_object_get(object, name));
}

static void print_chance(FILE *out, const json_t *chance) {
    fputs(kz_percent_figure(figure(chance, "mean")).text, out);
    if (json_is_number(json_object_get(chance, "low")))
        fprintf(out, " (%s to %s)", kz_percent_figure(figure(chance, "low")).text,
                kz_percent_figure(figure(chance, "high")).text);
}

static void print_needed(FILE *out, const json_t *freedom, const char *key, int percent) {
    double count = figure(freedom, key);
    if (!json_is_number(json_object_get(freedom, key)))
        fprintf(out, "%d%% is not reached", percent);
    else
        fprintf(out, "%d%% takes %.0f clear survey%s", percent, count, count == 1 ? "" : "s");
}

static void print_freedom(FILE *out, const json_t *freedom) {
    double steps = figure(freedom, "survey_steps");
    fprintf(out, "freedom     %s",
            kz_percent_figure(figure(json_object_get(freedom, "none"), "mean")).text);
    if (steps > 0) {
        fputs(", or ", out);
        print_chance(out, json_object_get(freedom, "all"));
        fprintf(out, " if the last %.0f survey step%s nothing", steps,
                steps == 1 ? " finds" : "s find");
    }
    fputs("\n            ", out);
    print_needed(out, freedom, "clear_for_95", 95);
    fputs("; ", out);
    print_needed(out, freedom, "clear_for_99", 99);
    fputs(json_is_true(json_object_get(freedom, "by_stopping_rule")) ? " (as `stop_after_clear`)\n"
                                                                     : "\n",
          out);
}

void kz_freedom_print(FILE *out, json_t *outcomes, bool several) {
    const char *entry;
    json_t *stop;
    json_object_foreach(json_object_get(outcomes, "stops"), entry, stop) {
        const json_t *present = json_object_get(stop, "still_present");
        fprintf(out, "stop        of %s: ", entry);
        kz_print_arrival(out, stop, several);
        if (several && figure(stop, "probability") > 0) {
            fputs("\n            still present then in ", out);
            print_chance(out, present);
        } else if (figure(stop, "probability") > 0) {
            fputs(figure(present, "mean") > 0 ? ", while still present" : ", with none left", out);
        }
        fputc('\n', out);
    }
    if (json_object_get(outcomes, "freedom"))
        print_freedom(out, json_object_get(outcomes, "freedom"));
}
