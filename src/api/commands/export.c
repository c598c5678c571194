#include "report/export.h"
#include "api/commands/overlay_options.h"
#include "base/path.h"
#include "base/text.h"
#include "io/temporary_file.h"
#include "report/csv/export_table.h"
#include "report/export_sites.h"
#include "report/picture/export.h"
#include "result/ensemble.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

typedef enum { GEOTIFF, ASCII, PNG, GIF, CSV } file_format;

static bool find_format(const char *path, file_format *format, kz_error *error) {
    static const struct {
        const char *extension;
        file_format format;
    } formats[] = {{".tif", GEOTIFF}, {".tiff", GEOTIFF}, {".asc", ASCII},
                   {".png", PNG},     {".gif", GIF},      {".csv", CSV}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        *format = formats[i].format;
        if (kz_has_extension(path, formats[i].extension))
            return true;
    }
    return kz_refuse(error,
                     "-o %s: the name must end in .tif, .asc, .png or .gif for a map, or in .csv "
                     "for series and tables",
                     path);
}

static bool export_csv(const kz_call *call, kz_result *result, const char *path, kz_error *error) {
    const char *variable = call->operands[1];
    if (kz_call_has(call, "step"))
        return kz_refuse(error, "--step does not go with .csv, which holds every step");
    if (kz_result_find_map(result, variable, NULL))
        return kz_refuse(error, "%s is a map: write it to .tif, .asc, .png or .gif", variable);
    bool all = strcmp(variable, "series") == 0 && result->series_count > 0;
    const kz_result_series *series =
        all ? result->series : kz_result_find_series(result, variable, NULL);
    if (!series && !kz_has_table(result, variable))
        return kz_refuse_table(result, variable, error);
    kz_temporary_file temporary = {0};
    bool ok = kz_call_begin_temporary(call, &temporary, path, error) &&
              (series ? kz_export_series(result, series, all ? result->series_count : 1, &temporary,
                                         error)
                      : kz_export_table(result, variable, &temporary, error));
    kz_temporary_file_free(&temporary);
    return ok;
}

static bool begin_projection(const kz_call *call, const kz_grid *grid, const char *path,
                             kz_temporary_file *temporary, kz_error *error) {
    char projection[PATH_MAX];
    kz_projection_path(path, projection, sizeof projection);
    if (!kz_call_spare_inputs(call, projection, error))
        return false;
    if (!kz_call_has(call, "overwrite") && access(projection, F_OK) == 0)
        return kz_refuse(error, "%s exists, and belongs with %s; pass --overwrite to replace it",
                         projection, path);
    if (grid->cell_width != grid->cell_height)
        kz_note(&call->notes, KZ_NOTE,
                "the cells are not square: GDAL and QGIS read such an .asc, but other programs "
                "may need a .tif");
    return kz_call_begin_temporary(call, temporary, projection, error);
}

static bool choose_form(const kz_call *call, kz_exported_map *from, file_format format,
                        kz_error *error) {
    const char *word = kz_call_text(call, "as");
    bool has_dates = kz_is_arrival_map(from->map->name) && from->result->header.days;
    if (!word && has_dates && (format == GEOTIFF || format == ASCII))
        kz_note(&call->notes, KZ_NOTE, "%s holds steps; --as year or --as date gives those instead",
                from->map->name);
    int form = word ? kz_place_among(word, "step|year|date") : KZ_AS_STORED;
    if (form < 0)
        return kz_refuse(error, "--as %s: choose step, year or date", word);
    from->form = (kz_arrival_form)form;
    return kz_call_check_use(call, "as", kz_is_arrival_map(from->map->name), "a map of arrival",
                             error) &&
           kz_call_check_use(call, "as", has_dates || form == KZ_AS_STORED,
                             "a run with a calendar: give its scenario time.start", error);
}

static bool write_map(const kz_call *call, kz_result *result, const kz_result_map *map,
                      int snapshot, file_format format, const char *path, kz_error *error) {
    kz_exported_map from = {result, map, snapshot, KZ_AS_STORED};
    kz_temporary_file temporary = {0};
    kz_temporary_file projection = {0};
    kz_overlay_request overlay = {0};
    bool ok = kz_overlay_request_read(&overlay, call, error) &&
              choose_form(call, &from, format, error) &&
              kz_call_begin_temporary(call, &temporary, path, error);
    if (ok && format == GEOTIFF)
        ok = kz_export_geotiff(&from, &temporary, error);
    else if (ok && format == ASCII)
        ok = begin_projection(call, &result->header.grid, path, &projection, error) &&
             kz_export_ascii(&from, &temporary, &projection, error);
    else if (ok)
        ok = (format == PNG
                  ? kz_picture_png(result, map->name, snapshot, &overlay.options, temporary.path,
                                   error)
                  : kz_picture_gif(result, map->name, &overlay.options, temporary.path, error)) &&
             kz_temporary_file_commit(&temporary, error);
    kz_overlay_request_free(&overlay);
    kz_temporary_file_free(&projection);
    kz_temporary_file_free(&temporary);
    return ok;
}

static bool export_map(const kz_call *call, kz_result *result, file_format format, const char *path,
                       kz_error *error) {
    const char *variable = call->operands[1];
    if (strcmp(variable, "series") == 0 || kz_result_find_series(result, variable, NULL) ||
        kz_has_table(result, variable))
        return kz_refuse(error, "%s is not a map: write it to .csv", variable);
    if (!kz_result_has_grid(result))
        return kz_refuse(error, "%s holds a %s, which has no maps; its tables go to .csv",
                         result->path, result->study);
    const kz_result_map *map = kz_result_find_map(result, variable, error);
    int step = -1;
    if (!map || !kz_call_integer(call, "step", 0, INT_MAX, &step, error))
        return false;
    if (step >= 0 && format == GIF)
        return kz_refuse(error, "--step does not go with .gif, which holds every snapshot");
    if (step >= 0 && !map->timed)
        return kz_refuse(error, "--step does not go with %s, which is one map for the whole run",
                         variable);
    int snapshot =
        step >= 0 ? kz_result_find_snapshot(result, step, error) : result->snapshot_count - 1;
    if (step >= 0 && snapshot < 0)
        return false;
    if (kz_is_first_replicate_map(&result->header, map))
        kz_note(&call->notes, KZ_NOTE,
                "%s is replicate 0 alone; probability, abundance_mean and arrival_median are of "
                "all %d",
                variable, result->header.replicates);
    return write_map(call, result, map, snapshot, format, path, error);
}

static bool export_sites(const kz_call *call, const char *path, kz_error *error) {
    kz_result *result = kz_result_or_study_open_among(call->memory, call->operands[0], error);
    kz_temporary_file temporary = {0};
    bool ok = result &&
              (result->is_design ||
               kz_refuse(error, "%s has no sites; kudzu design makes them", result->path)) &&
              kz_check_sites_path(path, &result->header.grid, error) &&
              kz_call_check_use(call, "step", false, "a map", error) &&
              kz_call_check_use(call, "as", false, "a .tif or .asc", error) &&
              kz_call_refuse_group(call, KZ_OPTIONS_OVERLAY | KZ_OPTIONS_RECORDS, "a .png or .gif",
                                   error) &&
              kz_call_begin_temporary(call, &temporary, path, error) &&
              kz_write_sites(&result->arrays, &result->header.grid, &temporary, error) &&
              kz_temporary_file_commit(&temporary, error);
    kz_temporary_file_free(&temporary);
    kz_result_close(result);
    return ok && kz_call_wrote(call, path, error);
}

static bool run_export(const kz_call *call, kz_error *error) {
    const char *path = kz_call_output(call, NULL, error);
    if (path && strcmp(call->operands[1], "sites") == 0)
        return export_sites(call, path, error);
    file_format format = GEOTIFF;
    if (!path || !find_format(path, &format, error) ||
        !kz_call_check_use(call, "as", format == GEOTIFF || format == ASCII, "a .tif or .asc",
                           error))
        return false;
    if (format != PNG && format != GIF &&
        !kz_call_refuse_group(call, KZ_OPTIONS_OVERLAY | KZ_OPTIONS_RECORDS, "a .png or .gif",
                              error))
        return false;
    kz_result *result = kz_result_or_study_open_among(call->memory, call->operands[0], error);
    bool ok = result && (format == CSV ? export_csv(call, result, path, error)
                                       : export_map(call, result, format, path, error));
    kz_result_close(result);
    return ok && kz_call_wrote(call, path, error);
}

const kz_command kz_export_command = {
    .help = {"export", "RESULT VARIABLE",
             "Write a map to .tif, .asc, .png or .gif, or series and tables to .csv."},
    .min_operands = 2,
    .max_operands = 2,
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_OVERLAY | KZ_OPTIONS_RECORDS,
    .options =
        (const kudzu_option_help[]){{"step", "N", "the snapshot to write (default: the last)"},
                                    {"as", "FORM", "arrival as a step (the default), year or date"},
                                    {0}},
    .run = run_export,
};
