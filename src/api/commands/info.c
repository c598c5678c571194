#include "api/call.h"
#include "report/outcomes.h"
#include "report/summary/figures.h"
#include "report/summary/headline.h"
#include "result/ensemble.h"

#include <stdio.h>

static const char *const type_names[] = {
    [KZ_UINT8] = "uint8", [KZ_UINT16] = "uint16", [KZ_UINT32] = "uint32",
    [KZ_INT16] = "int16", [KZ_INT32] = "int32",   [KZ_FLOAT32] = "float32"};

static void add_contents(const kz_result *result, json_t *info) {
    json_t *steps = json_array();
    for (int i = 0; i < result->snapshot_count; i++)
        json_array_append_new(steps, json_integer(result->snapshot_steps[i]));
    json_t *maps = json_array();
    for (int i = 0; i < result->map_count; i++)
        json_array_append_new(maps, kz_json_text(result->maps[i].name));
    json_t *series = json_array();
    for (int i = 0; i < result->series_count; i++)
        json_array_append_new(series, kz_json_text(result->series[i].name));
    json_t *inputs = json_array();
    for (int i = 0; i < result->header.input_count; i++) {
        const kz_input_file *input = &result->header.inputs[i];
        json_array_append_new(inputs, json_pack("{so so}", "path", kz_json_text(input->path),
                                                "sha256", kz_json_text(input->sha256)));
    }
    json_object_update_new(info, json_pack("{so so so so so so}", "kudzu_version",
                                           kz_json_text(result->version), "snapshot_steps", steps,
                                           "maps", maps, "series", series, "inputs", inputs,
                                           "scenario", kz_json_text(result->header.scenario)));
}

static void print_warnings(FILE *out, const json_t *warnings) {
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(out, "warning     %s\n", json_string_value(json_array_get(warnings, i)));
}

static void print_snapshots(FILE *out, const kz_result *result) {
    enum { SHOWN = 8 };
    fprintf(out, "snapshots   %d", result->snapshot_count);
    for (int i = 0; i < result->snapshot_count; i++)
        if (i < SHOWN || i == result->snapshot_count - 1)
            fprintf(out, "%s%s%d", i ? ", " : ", of steps ", i > SHOWN ? "..., " : "",
                    result->snapshot_steps[i]);
    fputc('\n', out);
}

static void print_contents(FILE *out, const kz_result *result) {
    if (kz_result_has_grid(result))
        print_snapshots(out, result);
    fprintf(out, "written by  kudzu %s\n", result->version);
    for (int i = 0; i < result->map_count; i++) {
        const kz_result_map *map = &result->maps[i];
        fprintf(out, "%s  %-22s %-11s %-8s %s%s\n", i ? "" : "\nmaps\n", map->name,
                map->timed ? "time, y, x" : "y, x", type_names[map->type], map->description,
                kz_is_first_replicate_map(&result->header, map) ? " (replicate 0 alone)" : "");
    }
    for (int i = 0; i < result->series_count; i++)
        fprintf(out, "%s  %-22s %s\n", i ? "" : "\nseries, by replicate and step\n",
                result->series[i].name, result->series[i].description);
    for (int i = 0; i < result->arrays.count; i++) {
        const kz_array *array = &result->arrays.items[i];
        char axes[sizeof array->axes + 2];
        snprintf(axes, sizeof axes, "%s%s%s", array->axes[0], *array->axes[1] ? ", " : "",
                 array->axes[1]);
        fprintf(out, "%s  %-28s %-23s %s\n", i ? "" : "\ntables\n", array->name, axes,
                array->description);
    }
    for (int i = 0; i < result->header.input_count; i++)
        fprintf(out, "%s  %s  %s\n", i ? "" : "\ninputs, with their SHA-256\n",
                result->header.inputs[i].sha256, result->header.inputs[i].path);
    if (result->map_count && !result->in_memory)
        fprintf(out, "\nGDAL and QGIS find the CRS only under a .nc name, or as NETCDF:\"%s\":%s\n",
                result->path, result->maps[0].name);
}

static void print_zones(FILE *out, const kz_result *result, json_t *zones) {
    const char *name;
    json_t *zone;
    json_object_foreach(zones, name, zone) {
        const char *called = json_string_value(json_object_get(zone, "name"));
        if (called && strcmp(called, name) != 0)
            fprintf(out, "zone        %s (%s)", called, name);
        else
            fprintf(out, "zone        %s", name);
        fprintf(out, ": %s km2 at last, reached ",
                kz_plain_figure(json_number_value(json_object_get(zone, "area")), 4).text);
        kz_print_arrival(out, zone, result->header.replicates > 1);
        fputc('\n', out);
    }
}

static bool info(const kz_call *call, kz_error *error) {
    kz_result *result = kz_result_or_study_open_among(call->memory, call->operands[0], error);
    json_t *headline = result ? kz_headline(result, error) : NULL;
    json_t *zones = headline ? kz_zone_arrivals(result, error) : NULL;
    bool ok = zones;
    json_object_set(json_object_get(headline, "management"), "zones", zones);
    if (ok) {
        FILE *out = call->out;
        print_warnings(out, json_object_get(headline, "warnings"));
        kz_headline_print(out, result, headline);
        print_zones(out, result, zones);
        print_contents(out, result);
        add_contents(result, headline);
        ok = kz_call_summarise(call, json_incref(headline), error);
    }
    json_decref(zones);
    json_decref(headline);
    kz_result_close(result);
    return ok;
}

const kz_command kz_info_command = {
    .help = {"info", "RESULT", "Show what a result holds, and its headline figures."},
    .min_operands = 1,
    .max_operands = 1,
    .run = info,
};
