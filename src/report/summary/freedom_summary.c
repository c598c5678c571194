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

typedef struct {
    const double *mean, *low, *high;
} chances;

static const double *column_of(const kz_result *result, const char *name, const char *suffix,
                               size_t rows) {
    char whole[KZ_RESULT_NAME_SIZE];
    snprintf(whole, sizeof whole, "%s%s", name, suffix);
    const kz_array *array = kz_arrays_find(&result->arrays, whole);
    return array && array->rows * array->cols == rows ? array->numbers : NULL;
}

static bool find_chances(const kz_result *result, const char *name, size_t rows, chances *found) {
    *found = (chances){column_of(result, name, "", rows), column_of(result, name, "_low", rows),
                       column_of(result, name, "_high", rows)};
    return found->mean && found->low && found->high;
}

static json_t *json_chance(chances of, size_t k) {
    return json_interval((kz_interval){of.mean[k], of.low[k], of.high[k]});
}

/* `count` if there is none. The values are chances of being right or, if `are_errors`, wrong. */
static size_t first_to_reach(const double *values, size_t count, bool are_errors, int percent) {
    size_t k = 0;
    while (k < count && !((are_errors ? 1 - values[k] : values[k]) >= percent / 100.0))
        k++;
    return k;
}

/* The whole interval must reach the aim, or a few lucky replicates would prove freedom. */
static void add_needed(json_t *freedom, const char *name, chances of, size_t count,
                       bool are_errors) {
    for (int percent = 95; percent <= 99; percent += 4) {
        char key[KZ_RESULT_NAME_SIZE];
        snprintf(key, sizeof key, "%s_for_%d", name, percent);
        size_t k = first_to_reach(are_errors ? of.high : of.low, count, are_errors, percent);
        json_object_set_new(freedom, key, k < count ? json_integer((json_int_t)k) : json_null());
        if (k == count && first_to_reach(of.mean, count, are_errors, percent) < count)
            json_array_append_new(json_object_get(freedom, "too_few_replicates"), json_string(key));
    }
}

static json_t *describe_freedom(const kz_result *result, bool by_rule) {
    const kz_array *axis = kz_arrays_find(&result->arrays, "clear");
    size_t rows = axis ? axis->rows : 0;
    const double *all_clear = column_of(result, "all_clear", "", rows);
    chances gone;
    chances wrongly;
    if (!rows || !all_clear || !find_chances(result, "freedom", rows, &gone) ||
        !find_chances(result, "declared_wrongly", rows, &wrongly))
        return NULL;
    /* Leaves out what would not happen once in so many replicates. */
    size_t last = rows - 1;
    while (last > 0 && !(all_clear[last] * result->header.replicates > 0.999))
        last--;
    json_t *freedom = json_pack("{sI sb so so s[]}", "survey_steps", (json_int_t)last,
                                "by_stopping_rule", by_rule, "none", json_chance(gone, 0), "all",
                                json_chance(gone, last), "too_few_replicates");
    /* A rule that waits for k clear steps makes the fewer ones look as good. So under one, the
     * answer is by what it would have declared with another k. */
    add_needed(freedom, "clear", by_rule ? wrongly : gone, by_rule ? rows : last + 1, by_rule);
    add_needed(freedom, "in_a_row", wrongly, rows, true);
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

static void print_chance(FILE *out, const json_t *chance) {
    fputs(kz_percent_figure(kz_json_get_number(chance, "mean")).text, out);
    if (json_is_number(json_object_get(chance, "low")))
        fprintf(out, " (%s to %s)", kz_percent_figure(kz_json_get_number(chance, "low")).text,
                kz_percent_figure(kz_json_get_number(chance, "high")).text);
}

static bool lacks_replicates(const json_t *freedom, const char *key) {
    const json_t *keys = json_object_get(freedom, "too_few_replicates");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (strcmp(json_string_value(json_array_get(keys, i)), key) == 0)
            return true;
    return false;
}

static void print_needed(FILE *out, const json_t *freedom, const char *name, const char *when) {
    fprintf(out, "            to declare it %s: ", when);
    for (int percent = 95; percent <= 99; percent += 4) {
        char key[KZ_RESULT_NAME_SIZE];
        snprintf(key, sizeof key, "%s_for_%d", name, percent);
        double count = kz_json_get_number(freedom, key);
        if (json_is_number(json_object_get(freedom, key)))
            fprintf(out, "%d%% takes %.0f clear survey%s", percent, count, count == 1 ? "" : "s");
        else
            fprintf(out, "%d%% %s", percent,
                    lacks_replicates(freedom, key) ? "needs more replicates" : "is not reached");
        fputs(percent == 95 ? "; " : "\n", out);
    }
}

static void print_freedom(FILE *out, const json_t *freedom) {
    double steps = kz_json_get_number(freedom, "survey_steps");
    fputs("freedom     ", out);
    print_chance(out, json_object_get(freedom, "none"));
    if (steps > 0) {
        fputs(", or ", out);
        print_chance(out, json_object_get(freedom, "all"));
        if (steps == 1)
            fputs(" if the last survey is clear", out);
        else
            fprintf(out, " if the last %.0f surveys are clear", steps);
    }
    fputc('\n', out);
    print_needed(out, freedom, "in_a_row", "at any time");
    if (!json_is_true(json_object_get(freedom, "by_stopping_rule")))
        print_needed(out, freedom, "clear", "at the end");
}

void kz_freedom_print(FILE *out, json_t *outcomes, bool several) {
    const char *entry;
    json_t *stop;
    json_object_foreach(json_object_get(outcomes, "stops"), entry, stop) {
        const json_t *present = json_object_get(stop, "still_present");
        fprintf(out, "stop        of %s: ", entry);
        kz_print_arrival(out, stop, several);
        if (several && kz_json_get_number(stop, "probability") > 0) {
            fputs("\n            still present then in ", out);
            print_chance(out, present);
        } else if (kz_json_get_number(stop, "probability") > 0) {
            fputs(kz_json_get_number(present, "mean") > 0 ? ", while still present"
                                                          : ", with none left",
                  out);
        }
        fputc('\n', out);
    }
    if (json_object_get(outcomes, "freedom"))
        print_freedom(out, json_object_get(outcomes, "freedom"));
}
