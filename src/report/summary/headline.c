#include "report/summary/headline.h"

#include "report/outcomes.h"
#include "report/summary/design_summary.h"
#include "report/summary/figures.h"
#include "report/summary/findings.h"
#include "report/summary/forecast_headline.h"
#include "report/summary/forecast_text.h"
#include "report/summary/freedom_summary.h"
#include "result/warnings.h"
#include "stats/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

json_t *kz_json_grid(const kz_grid *grid) {
    return json_pack("{si si sf sf sf sf sf so}", "rows", grid->rows, "cols", grid->cols, "west",
                     grid->west, "north", grid->north, "cell_width", grid->cell_width,
                     "cell_height", grid->cell_height, "metres_per_unit", grid->metres_per_unit,
                     "crs", kz_json_text(grid->crs));
}

/* The means and medians over replicates at the first and last step, and the last step's extremes.
 */
static bool add_series(kz_result *result, const char *name, json_t *headline, kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, NULL);
    if (!series)
        return true;
    const kz_result_header *header = &result->header;
    size_t replicates = (size_t)header->replicates;
    double *firsts = kz_allocate(2 * replicates + (size_t)header->steps + 1, sizeof *firsts, error);
    if (!firsts)
        return false;
    double *lasts = firsts + replicates;
    double *values = lasts + replicates;
    bool ok = true;
    for (int replicate = 0; ok && replicate < header->replicates; replicate++) {
        ok = kz_result_read_series(result, series, replicate, values, error);
        firsts[replicate] = values[0];
        lasts[replicate] = values[header->steps];
    }
    kz_summary first = kz_summarise(firsts, replicates);
    kz_summary last = kz_summarise(lasts, replicates);
    json_object_set_new(headline, name,
                        json_pack("{so so so so}", "first", kz_json_number(first.mean), "last",
                                  kz_json_number(last.mean), "last_min", kz_json_number(lasts[0]),
                                  "last_max", kz_json_number(lasts[replicates - 1])));
    json_t *medians = json_pack("{s{s{so so}}}", "median", name, "first",
                                kz_json_number(first.median), "last", kz_json_number(last.median));
    json_object_update_recursive(headline, medians);
    json_decref(medians);
    free(firsts);
    return ok;
}

static bool add_trend(kz_result *result, json_t *headline, kz_error *error) {
    if (result->study)
        return true;
    json_t *trend = kz_trend(result, error);
    return trend && kz_json_extend(headline, trend, error);
}

static bool add_management(kz_result *result, json_t *headline, kz_error *error) {
    if (!kz_is_managed(result))
        return true;
    json_t *outcomes = kz_outcomes(result, error);
    return outcomes && kz_json_extend(headline, json_pack("{so}", "management", outcomes), error) &&
           kz_freedom_add(result, outcomes, error);
}

static json_t *json_date(const kz_result *result, int step) {
    char date[KZ_RESULT_DATE_SIZE];
    return kz_json_text(kz_result_date(result, step, date) ? date : NULL);
}

/* JSON libraries, this one included, stop at signed 64-bit integers. */
static json_t *json_seed(uint64_t seed) {
    return seed <= INT64_MAX ? json_integer((json_int_t)seed) : json_sprintf("%" PRIu64, seed);
}

static json_t *study_headline(const kz_result *result) {
    const kz_result_header *header = &result->header;
    return json_pack("{so so so so so sb}", "file",
                     kz_json_text(result->in_memory ? NULL : result->path), "study",
                     kz_json_text(result->study), "name", kz_json_text(header->name), "seed",
                     json_seed(header->seed), "backend", kz_json_text(header->backend),
                     "stopped_early", result->stopped_early);
}

static bool add_figures(kz_result *result, json_t *headline, kz_error *error) {
    if (result->is_design)
        return kz_design_add(result, headline, error);
    for (const kz_result_series *at = result->series; at < result->series + result->series_count;
         at++)
        if ((kz_species_of(at) || kz_host_kind_of(at)) &&
            !add_series(result, at->name, headline, error))
            return false;
    if (!add_series(result, "total", headline, error) ||
        !add_series(result, "occupied", headline, error) || !add_trend(result, headline, error) ||
        !add_management(result, headline, error))
        return false;
    kz_findings_add(result, headline);
    return true;
}

json_t *kz_headline(kz_result *result, kz_error *error) {
    const kz_result_header *header = &result->header;
    json_t *headline =
        !kz_result_has_grid(result)
            ? study_headline(result)
            : json_pack("{so so so so so si si sb so so}", "file",
                        kz_json_text(result->in_memory ? NULL : result->path), "name",
                        kz_json_text(header->name), "seed", json_seed(header->seed), "backend",
                        kz_json_text(header->backend), "grid", kz_json_grid(&header->grid), "steps",
                        header->steps, "replicates", header->replicates, "stopped_early",
                        result->stopped_early, "first_date", json_date(result, 0), "last_date",
                        json_date(result, header->steps));
    if ((headline || kz_fail(error, "out of memory")) &&
        (result->is_forecast ? kz_forecast_headline_add : add_figures)(result, headline, error)) {
        json_object_set_new(headline, "warnings", kz_result_warnings(result));
        return headline;
    }
    json_decref(headline);
    return NULL;
}

static void print_series(FILE *out, const char *label, const json_t *headline, const char *name,
                         double scale, int decimals, const char *unit, bool several) {
    const json_t *series = json_object_get(headline, name);
    const json_t *median = json_object_get(json_object_get(headline, "median"), name);
    if (!series)
        return;
    fprintf(out, "%-12s%.*f at first, %.*f%s at last", label, decimals,
            kz_json_get_number(median, "first") * scale, decimals,
            kz_json_get_number(median, "last") * scale, unit);
    if (several)
        fprintf(out, " (median; mean %.*f%s, from %.*f to %.*f)", decimals,
                kz_json_get_number(series, "last") * scale, unit, decimals,
                kz_json_get_number(series, "last_min") * scale, decimals,
                kz_json_get_number(series, "last_max") * scale);
    fputc('\n', out);
}

/* Gives whether there is another species. */
static bool print_populations(FILE *out, const kz_result *result, const json_t *headline) {
    bool several = result->header.replicates > 1;
    bool has_species = false;
    for (int i = 0; i < result->series_count; i++) {
        const kz_result_series *series = &result->series[i];
        const char *species = kz_species_of(series);
        const char *name = species ? species : kz_host_kind_of(series);
        if (!name)
            continue;
        char label[KZ_RESULT_NAME_SIZE];
        snprintf(label, sizeof label, "%-12s%.200s: ", species ? "species" : "on host", name);
        print_series(out, label, headline, series->name, 1, several, "", several);
        has_species |= species != NULL;
    }
    return has_species;
}

/* `whom` follows a count that takes in every species. */
static void print_trend(FILE *out, const json_t *headline, bool several, const char *whom) {
    double grows = kz_json_get_number(headline, "area_grows");
    double shrinks = kz_json_get_number(headline, "area_shrinks");
    const char *verbs[] = {"grows", "shrinks"};
    if (several && grows + shrinks > 0) {
        fprintf(out, "trend       the area %s in %s of replicates", verbs[shrinks > grows],
                kz_percent_figure(fmax(grows, shrinks)).text);
        if (grows > 0 && shrinks > 0)
            fprintf(out, ", and %s in %s", verbs[shrinks <= grows],
                    kz_percent_figure(fmin(grows, shrinks)).text);
        fputc('\n', out);
    }
    if (kz_json_get_number(headline, "lost_crowding") > 0)
        fprintf(out, "crowding    %s movers died for want of room%s%s\n",
                kz_plain_figure(kz_json_get_number(headline, "lost_crowding"), 4).text,
                several ? " (mean)" : "", whom);
}

/* Maps hold seven digits, so that decimals past those in a sum over them are rounding. */
static double without_false_decimals(double sum) {
    double scale = pow(10, fmax(0, 6 - floor(log10(fmax(sum, 1e-30)))));
    return round(sum * scale) / scale;
}

static void print_management(FILE *out, json_t *outcomes, bool several, const char *whom) {
    const char *name;
    json_t *value;
    const char *sum = several ? "in all (mean)" : "in all";
    fprintf(out, "cost        %s %s\n",
            kz_plain_figure(without_false_decimals(kz_json_get_number(outcomes, "cost")), 10).text,
            sum);
    fprintf(out, "removed     %.*f %s%s\n", several, kz_json_get_number(outcomes, "removed"), sum,
            whom);
    json_object_foreach(json_object_get(outcomes, "impacts"), name, value) {
        fprintf(out, "damage      %s: %s %s\n", name,
                kz_plain_figure(json_number_value(value), 6).text, sum);
    }
    if (several)
        fprintf(out, "eradicated  in %s of replicates\n",
                kz_percent_figure(kz_json_get_number(outcomes, "eradicated")).text);
    json_object_foreach(json_object_get(outcomes, "escapes"), name, value) {
        fprintf(out, "escape      from %s: ", name);
        kz_print_arrival(out, value, several);
        fputc('\n', out);
    }
    kz_freedom_print(out, outcomes, several);
}

static void print_run(FILE *out, const kz_result *result, const json_t *headline) {
    const kz_result_header *header = &result->header;
    char grid[256];
    kz_grid_describe(&header->grid, grid, sizeof grid);
    fprintf(out, "grid        %s\nsteps       %d", grid, header->steps);
    char first[KZ_RESULT_DATE_SIZE];
    char last[KZ_RESULT_DATE_SIZE];
    if (kz_result_date(result, 0, first) && kz_result_date(result, header->steps, last))
        fprintf(out, ", from %s to %s", first, last);
    fprintf(out, "\nreplicates  %d\n", header->replicates);

    bool several = header->replicates > 1;
    double square_km = kz_grid_cell_width(&header->grid) * kz_grid_cell_height(&header->grid) / 1e6;
    print_series(out, "total", headline, "total", 1, several, "", several);
    print_series(out, "occupied", headline, "occupied", 1, several, " cells", several);
    print_series(out, "area", headline, "occupied", square_km,
                 (int)fmax(several, ceil(-log10(square_km) - 1e-6)), " km2", several);
    const char *whom = print_populations(out, result, headline) ? ", of any species" : "";
    print_trend(out, headline, several, whom);
    if (json_object_get(headline, "management"))
        print_management(out, json_object_get(headline, "management"), several, whom);
}

void kz_headline_print(FILE *out, const kz_result *result, const json_t *headline) {
    const kz_result_header *header = &result->header;
    if (result->is_forecast)
        kz_forecast_print(out, headline);
    fprintf(out, "%-11s %s%s\n", result->study ? result->study : "result",
            result->in_memory ? "in memory" : result->path,
            result->stopped_early ? " (stopped early)" : "");
    const char *report = json_string_value(json_object_get(headline, "report"));
    const char *file = json_string_value(json_object_get(headline, "scenario_file"));
    const char *sites = json_string_value(json_object_get(headline, "sites"));
    if (sites)
        fprintf(out, "sites       %s\n", sites);
    if (report)
        fprintf(out, "report      %s\n", report);
    fprintf(out, "scenario    %s, seed %" PRIu64 ", on %s\n", file ? file : header->name,
            header->seed, header->backend);
    if (kz_result_has_grid(result))
        print_run(out, result, headline);
    if (result->is_design)
        kz_design_print(out, headline);
    if (result->is_forecast || result->is_design)
        return;
    kz_findings_print(out, headline);
    if (result->arrays.count)
        fputc('\n', out);
}
