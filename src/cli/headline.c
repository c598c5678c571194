#include "cli/headline.h"

#include "cli/findings.h"
#include "study/outcomes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

json_t *kz_json_grid(const kz_grid *grid) {
    return json_pack("{si si sf sf sf sf sf so}", "rows", grid->rows, "cols", grid->cols, "west",
                     grid->west, "north", grid->north, "cell_width", grid->cell_width,
                     "cell_height", grid->cell_height, "metres_per_unit", grid->metres_per_unit,
                     "crs", kz_json_text(grid->crs));
}

/* The means over replicates at the first and last step, and the last step's extremes. */
static bool add_series(kz_result *result, const char *name, json_t *headline, kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, NULL);
    if (!series)
        return true;
    const kz_result_header *header = &result->header;
    double *values = kz_allocate((size_t)header->steps + 1, sizeof *values, error);
    bool ok = values;
    double first = 0;
    double last = 0;
    double least = INFINITY;
    double most = 0;
    for (int replicate = 0; ok && replicate < header->replicates; replicate++) {
        ok = kz_result_read_series(result, series, replicate, values, error);
        first += values[0];
        last += values[header->steps];
        least = fmin(least, values[header->steps]);
        most = fmax(most, values[header->steps]);
    }
    free(values);
    json_object_set_new(headline, name,
                        json_pack("{so so so so}", "first",
                                  kz_json_number(first / header->replicates), "last",
                                  kz_json_number(last / header->replicates), "last_min",
                                  kz_json_number(least), "last_max", kz_json_number(most)));
    return ok;
}

static bool add_management(kz_result *result, json_t *headline, kz_error *error) {
    if (!kz_is_managed(result))
        return true;
    json_t *outcomes = kz_outcomes(result, error);
    return outcomes && kz_json_extend(headline, json_pack("{so}", "management", outcomes), error);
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
    return json_pack("{so so so so so sb}", "file", kz_json_text(result->path), "study",
                     kz_json_text(result->study), "name", kz_json_text(header->name), "seed",
                     json_seed(header->seed), "backend", kz_json_text(header->backend),
                     "stopped_early", result->stopped_early);
}

json_t *kz_headline(kz_result *result, kz_error *error) {
    const kz_result_header *header = &result->header;
    json_t *headline =
        result->study
            ? study_headline(result)
            : json_pack("{so so so so so si si sb so so}", "file", kz_json_text(result->path),
                        "name", kz_json_text(header->name), "seed", json_seed(header->seed),
                        "backend", kz_json_text(header->backend), "grid",
                        kz_json_grid(&header->grid), "steps", header->steps, "replicates",
                        header->replicates, "stopped_early", result->stopped_early, "first_date",
                        json_date(result, 0), "last_date", json_date(result, header->steps));
    if ((headline || kz_fail(error, "out of memory")) &&
        add_series(result, "total", headline, error) &&
        add_series(result, "occupied", headline, error) &&
        add_management(result, headline, error)) {
        kz_findings_add(result, headline);
        return headline;
    }
    json_decref(headline);
    return NULL;
}

static double figure(const json_t *series, const char *name) {
    return json_number_value(json_object_get(series, name));
}

static void print_series(const char *label, const json_t *series, double scale, int decimals,
                         const char *unit, bool several) {
    if (!series)
        return;
    printf("%-12s%.*f at first, %.*f%s at last", label, decimals, figure(series, "first") * scale,
           decimals, figure(series, "last") * scale, unit);
    if (several)
        printf(" (mean; from %.*f to %.*f)", decimals, figure(series, "last_min") * scale, decimals,
               figure(series, "last_max") * scale);
    putchar('\n');
}

void kz_print_arrival(const json_t *arrival, bool several) {
    const char *date = json_string_value(json_object_get(arrival, "date"));
    if (figure(arrival, "probability") == 0) {
        fputs("never", stdout);
        return;
    }
    if (several)
        printf("in %.3g%% of replicates, half of them by ", 100 * figure(arrival, "probability"));
    printf("step %.0f%s%s", figure(arrival, "step"), date ? ", " : "", date ? date : "");
}

static void print_management(json_t *outcomes, bool several) {
    const char *name;
    json_t *value;
    const char *sum = several ? "in all (mean)" : "in all";
    printf("cost        %.10g %s\n", figure(outcomes, "cost"), sum);
    printf("removed     %.*f %s\n", several, figure(outcomes, "removed"), sum);
    json_object_foreach(json_object_get(outcomes, "impacts"), name, value) {
        printf("damage      %s: %.6g %s\n", name, json_number_value(value), sum);
    }
    if (several)
        printf("eradicated  in %.3g%% of replicates\n", 100 * figure(outcomes, "eradicated"));
    json_object_foreach(json_object_get(outcomes, "escapes"), name, value) {
        printf("escape      from %s: ", name);
        kz_print_arrival(value, several);
        putchar('\n');
    }
}

static void print_run(const kz_result *result, const json_t *headline) {
    const kz_result_header *header = &result->header;
    char grid[256];
    kz_grid_describe(&header->grid, grid, sizeof grid);
    printf("grid        %s\nsteps       %d", grid, header->steps);
    char first[KZ_RESULT_DATE_SIZE];
    char last[KZ_RESULT_DATE_SIZE];
    if (kz_result_date(result, 0, first) && kz_result_date(result, header->steps, last))
        printf(", from %s to %s", first, last);
    printf("\nreplicates  %d\n", header->replicates);

    bool several = header->replicates > 1;
    const json_t *occupied = json_object_get(headline, "occupied");
    double square_km = kz_grid_cell_width(&header->grid) * kz_grid_cell_height(&header->grid) / 1e6;
    print_series("total", json_object_get(headline, "total"), 1, several, "", several);
    print_series("occupied", occupied, 1, several, " cells", several);
    print_series("area", occupied, square_km, (int)fmax(several, ceil(-log10(square_km) - 1e-6)),
                 " km2", several);
    if (json_object_get(headline, "management"))
        print_management(json_object_get(headline, "management"), several);
}

void kz_headline_print(const kz_result *result, const json_t *headline) {
    const kz_result_header *header = &result->header;
    printf("%-11s %s%s\n", result->study ? result->study : "result", result->path,
           result->stopped_early ? " (stopped early)" : "");
    printf("scenario    %s, seed %" PRIu64 ", on %s\n", header->name, header->seed,
           header->backend);
    if (!result->study)
        print_run(result, headline);
    kz_findings_print(headline);
    if (result->annex.count)
        putchar('\n');
}
