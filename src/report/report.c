#include "report/report.h"

#include "report/picture/palette.h"
#include "report/report_overlay.h"
#include "result/warnings.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static const struct {
    const char *path, *text;
} page_files[] = {
#include "page_files.inc"
};

static kz_report_part *const run_parts[] = {kz_report_series, kz_report_spread, kz_report_plans,
                                            kz_report_findings, NULL};
static kz_report_part *const forecast_parts[] = {kz_report_series, kz_report_findings,
                                                 kz_report_headlines, NULL};

static kz_report_part *const design_parts[] = {kz_report_findings, kz_report_headlines,
                                               kz_report_sites, NULL};

enum { RAMP_COLOURS = 64 };

json_t *kz_report_moment(const kz_result *result, int step) {
    const int32_t *days = result->header.days;
    return json_pack("{si so}", "step", step, "day", days ? json_integer(days[step]) : json_null());
}

int kz_report_pick(int i, int picked, int count) {
    return picked > 1 ? (int)((int64_t)i * (count - 1) / (picked - 1)) : count - 1;
}

/* A colour's top byte is how much of the habitat shows through it. */
static json_t *describe_ramps(void) {
    json_t *ramps = json_array();
    for (int ramp = 0; ramp < KZ_RAMP_COUNT; ramp++) {
        kz_colour colours[RAMP_COLOURS];
        kz_ramp_table((kz_ramp)ramp, RAMP_COLOURS, colours);
        json_t *list = json_array();
        for (int i = 0; i < RAMP_COLOURS; i++) {
            double clear = 1 - kz_ramp_opacity((kz_ramp)ramp, i / (RAMP_COLOURS - 1.0));
            json_array_append_new(list, json_integer(lround(255 * clear) << 24 | colours[i]));
        }
        json_array_append_new(ramps, list);
    }
    return ramps;
}

static json_t *describe_run(const kz_result *result) {
    const kz_result_header *header = &result->header;
    json_t *inputs = json_array();
    for (int i = 0; i < header->input_count; i++)
        json_array_append_new(inputs,
                              json_pack("{so so}", "path", kz_json_text(header->inputs[i].path),
                                        "sha256", kz_json_text(header->inputs[i].sha256)));
    char grid[256];
    kz_grid_describe(&header->grid, grid, sizeof grid);
    /* JavaScript's numbers would round it. */
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, header->seed);
    double square_km = kz_grid_cell_width(&header->grid) * kz_grid_cell_height(&header->grid) / 1e6;
    return json_pack("{so so so so so so ss si sb sb so sf}", "name", kz_json_text(header->name),
                     "path", kz_json_text(result->path), "version", kz_json_text(result->version),
                     "backend", kz_json_text(header->backend), "scenario",
                     kz_json_text(header->scenario), "grid", kz_json_text(grid), "seed", seed,
                     "replicates", header->replicates, "dated", header->days != NULL,
                     "stopped_early", result->stopped_early, "inputs", inputs, "cell_area",
                     square_km);
}

typedef struct {
    kz_result *items[KZ_MAX_REPORTED];
    int count;
} result_list;

static bool describe_results(const result_list *list, kz_report_part *const *parts,
                             const struct kz_overlay_options *overlay, json_t *entries,
                             kz_error *error) {
    bool ok = true;
    for (int i = 0; ok && i < list->count; i++)
        ok = kz_json_append(entries, describe_run(list->items[i]), error);
    for (; ok && list->count && *parts; parts++)
        ok = (*parts)(list->items, list->count, entries, error);
    return ok && kz_report_maps(list->items, list->count, overlay, entries, error);
}

static json_t *list_warnings(kz_result *const *results, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{so so}", "path", kz_json_text(results[i]->path),
                                              "warnings", kz_result_warnings(results[i])));
    return list;
}

/* With no "<" in it, nothing in the data can end its script element. */
static int write_data(const char *text, size_t size, void *file) {
    for (size_t i = 0; i < size; i++)
        if (text[i] == '<')
            fputs("\\u003c", file);
        else
            fputc(text[i], file);
    return 0;
}

static const char *page_file(const char *name, size_t length) {
    for (size_t i = 0; i < sizeof page_files / sizeof *page_files; i++) {
        const char *own = page_files[i].path + strlen("src/report/page/");
        if (strlen(own) == length && strncmp(own, name, length) == 0)
            return page_files[i].text;
    }
    return NULL;
}

/* {{NAME}} in the page stands for the file of that name, and {{data}} for the data. */
static bool write_page(FILE *file, const json_t *data) {
    const char *page = page_file("report.html", strlen("report.html"));
    bool ok = true;
    for (const char *open; ok && (open = strstr(page, "{{"));) {
        fwrite(page, 1, (size_t)(open - page), file);
        size_t length = strcspn(open + 2, "}");
        const char *part = page_file(open + 2, length);
        ok = part ? fputs(part, file) >= 0
                  : json_dump_callback(data, write_data, file,
                                       JSON_COMPACT | JSON_REAL_PRECISION(12)) == 0;
        page = open + length + strlen("{{}}");
    }
    return ok && fputs(page, file) >= 0 && !ferror(file);
}

static bool save_page(const kz_temporary_file *temporary, const json_t *data, kz_error *error) {
    FILE *file = fopen(temporary->path, "w");
    bool ok = file && write_page(file, data);
    return (file && fclose(file) == 0 && ok) ||
           kz_fail(error, "cannot write %s: %s", temporary->target, strerror(errno));
}

bool kz_report(kz_result *const *results, int count, const kz_report_words *words,
               kz_temporary_file *temporary, kz_error *error) {
    result_list runs = {0};
    result_list forecasts = {0};
    result_list designs = {0};
    result_list studies = {0};
    for (int i = 0; i < count; i++) {
        result_list *list = results[i]->is_forecast ? &forecasts
                            : results[i]->is_design ? &designs
                            : results[i]->study     ? &studies
                                                    : &runs;
        list->items[list->count++] = results[i];
    }
    json_t *chosen =
        kz_report_choose_words(words ? words : &(kz_report_words){0}, results, count, error);
    if (!chosen)
        return false;
    json_t *data = json_pack("{so si si s[] s[] s[] s[]}", "ramps", describe_ramps(),
                             "habitat_ramp", KZ_RAMP_HABITAT, "outside", KZ_COLOUR_OUTSIDE,
                             "results", "forecasts", "designs", "studies");
    const struct kz_overlay_options *overlay = words ? words->overlay : NULL;
    json_object_set_new(data, "overlay_styles", kz_report_overlay_styles());
    json_object_set_new(data, "words", chosen);
    json_object_set_new(data, "warnings", list_warnings(results, count));
    bool ok =
        describe_results(&runs, run_parts, overlay, json_object_get(data, "results"), error) &&
        describe_results(&forecasts, forecast_parts, overlay, json_object_get(data, "forecasts"),
                         error) &&
        describe_results(&designs, design_parts, overlay, json_object_get(data, "designs"),
                         error) &&
        kz_report_studies(studies.items, studies.count, json_object_get(data, "studies"), error) &&
        save_page(temporary, data, error) && kz_temporary_file_commit(temporary, error);
    json_decref(data);
    return ok;
}
