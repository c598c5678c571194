#include "study/compare/map_source.h"

#include "base/path.h"
#include "base/text.h"
#include "io/records/records_screening.h"
#include "io/table/table_file.h"
#include "io/vector/vector.h"
#include "result/ensemble.h"
#include "result/memory.h"
#include "result/values.h"
#include "study/compare/map_source_raster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* GBIF names its tables .txt, and ArcGIS its ASCII grids. */
static bool is_ascii_grid(const char *path) {
    FILE *file = fopen(path, "r");
    char word[8] = "";
    bool read = file && fscanf(file, "%7s", word) == 1;
    if (file)
        fclose(file);
    return read && strcasecmp(word, "ncols") == 0;
}

kz_map_source_kind kz_map_source_kind_of(const kz_memory_input *memory, const char *path) {
    const kz_memory_input *input = kz_memory_find(memory, path);
    if (input && input->raster.cells)
        return KZ_MAP_SOURCE_RASTER;
    if (input)
        return input->table.text ? KZ_MAP_SOURCE_RECORDS : KZ_MAP_SOURCE_RESULT;
    if (kz_is_table(path) && !is_ascii_grid(path))
        return KZ_MAP_SOURCE_RECORDS;
    if (kz_is_result(path))
        return KZ_MAP_SOURCE_RESULT;
    return kz_is_vector(path) ? KZ_MAP_SOURCE_VECTOR : KZ_MAP_SOURCE_RASTER;
}

static bool check_amounts(const char *path, const char *map, kz_error *error) {
    return !kz_is_arrival_map(map) || kz_refuse(error,
                                                "%s: %s holds steps, not amounts; compare a "
                                                "result's abundance or probability at a --step",
                                                path, map);
}

static bool open_result(kz_map_source *source, kz_error *error) {
    const kz_map_source_spec *spec = &source->spec;
    kz_result *result = source->result = kz_result_open_among(spec->memory, spec->path, error);
    if (!result)
        return false;
    const kz_result_map *usual = result->is_forecast && spec->of_records
                                     ? kz_result_find_map(result, "probability_recorded", NULL)
                                     : kz_result_state_map(result);
    source->map =
        usual && !spec->variable
            ? usual
            : kz_result_find_map(result, spec->variable ? spec->variable : "abundance", error);
    return source->map && check_amounts(spec->path, source->map->name, error);
}

bool kz_map_source_seek(kz_map_source *source, kz_error *error) {
    const kz_map_source_spec *spec = &source->spec;
    const kz_result *result = source->result;
    source->snapshot = spec->step == KZ_LAST_SNAPSHOT
                           ? result->snapshot_count - 1
                           : kz_result_find_snapshot(result, spec->step, error);
    return spec->step == KZ_LAST_SNAPSHOT || source->snapshot >= 0;
}

bool kz_map_source_open(kz_map_source *source, const kz_notes *notes, kz_error *error) {
    if (source->spec.kind == KZ_MAP_SOURCE_RESULT)
        return open_result(source, error);
    return source->spec.kind != KZ_MAP_SOURCE_RASTER ||
           (kz_map_source_open_raster(source, notes, error) &&
            check_amounts(source->spec.path, source->labels.name, error));
}

bool kz_map_source_is_probability(const kz_map_source *source) {
    const char *name = source->raster ? source->labels.name : source->map ? source->map->name : "";
    return kz_is_among(name, "probability|probability_recorded");
}

void kz_map_source_close(kz_map_source *source) {
    kz_raster_close(source->raster);
    kz_result_close(source->result);
}

const kz_grid *kz_map_source_grid(const kz_map_source *source) {
    if (source->result)
        return &source->result->header.grid;
    return source->raster ? kz_raster_grid(source->raster) : NULL;
}

static bool read_result(kz_map_source *source, const kz_grid *grid, double *values,
                        kz_error *error) {
    kz_result *result = source->result;
    if (!kz_grid_same(grid, &result->header.grid)) {
        char own[128];
        char wanted[128];
        kz_grid_describe(&result->header.grid, own, sizeof own);
        kz_grid_describe(grid, wanted, sizeof wanted);
        return kz_refuse(error,
                         "%s (%s) does not lie on the grid of the comparison (%s); export it to a "
                         ".tif, which can be warped",
                         result->path, own, wanted);
    }
    return kz_result_read_doubles(result, source->map, source->snapshot, 0, grid->rows, values,
                                  error);
}

static bool check_counts(const kz_records *records, const char *path, kz_error *error) {
    uint32_t least;
    if (!kz_records_find_outlier(records, &least, error))
        return false;
    const kz_record *largest = records->records;
    for (size_t i = 0; least && i < records->count; i++)
        if (records->records[i].count > largest->count)
            largest = &records->records[i];
    return !least || kz_refuse(error,
                               "%s:%u: the count of %u is far above the others. Correct it, count "
                               "each record as 1 with --column count=, or leave it out with "
                               "--filter '%s<=%u' --filter %s=",
                               path, largest->line, largest->count, records->count_column,
                               least - 1, records->count_column);
}

static bool read_records(const kz_map_source_spec *spec, const kz_grid *grid, double *values,
                         const kz_notes *notes, kz_error *error) {
    kz_records_spec wanted = spec->records;
    wanted.file = spec->path;
    kz_records records = {0};
    bool ok = kz_records_read(&records, &wanted, notes, error) &&
              kz_records_place(&records, &wanted, grid, NULL, notes, error) &&
              kz_records_drop_imprecise(&records, spec->path, grid, error) &&
              (!spec->uses_counts || check_counts(&records, spec->path, error));
    for (size_t i = 0; ok && i < records.count; i++) {
        const kz_record *record = &records.records[i];
        int row = 0;
        int col = 0;
        if (!record->present && !spec->count_absences)
            records.dropped[KZ_DROPPED_ABSENT]++;
        else if (kz_grid_cell_at(grid, record->x, record->y, &row, &col))
            values[(size_t)row * (size_t)grid->cols + (size_t)col] +=
                record->count ? record->count : 1;
    }
    if (ok) {
        char account[512];
        kz_records_describe(&records, account, sizeof account);
        kz_note(notes, KZ_NOTE, "%s: %s", spec->path, account);
    }
    kz_records_free(&records);
    return ok;
}

bool kz_map_source_date(const kz_map_source *source, const kz_grid *grid, kz_date *date,
                        kz_error *error) {
    *date = source->holds_years ? kz_map_source_last_year(source) : KZ_NO_DATE;
    if (source->raster)
        return source->holds_years || kz_map_source_raster_date(source, date, error);
    if (source->spec.kind != KZ_MAP_SOURCE_RECORDS)
        return true;
    kz_records_spec wanted = source->spec.records;
    wanted.file = source->spec.path;
    wanted.until = wanted.has_until ? wanted.until : INT32_MAX;
    wanted.has_until = true;
    kz_records records = {0};
    if (!kz_records_read(&records, &wanted, NULL, error))
        return strstr(error->message, "has no column of dates");
    bool ok = kz_records_place(&records, &wanted, grid, NULL, NULL, error);
    for (size_t i = 0; ok && i < records.count; i++)
        *date = records.records[i].when.last > *date ? records.records[i].when.last : *date;
    kz_records_free(&records);
    return ok;
}

bool kz_map_source_has_records(const kz_map_source *source) {
    return source->holds_years || source->spec.kind == KZ_MAP_SOURCE_RECORDS;
}

bool kz_map_source_add_dates(kz_map_source *source, bool visits, kz_dated_cells *dated,
                             kz_error *error) {
    if (source->holds_years)
        return visits || kz_map_source_date_by_years(source, dated, error);
    kz_dating_records records = {source->spec.records, .as_presences = !visits,
                                 .as_visits = visits};
    records.spec.file = source->spec.path;
    return source->spec.kind != KZ_MAP_SOURCE_RECORDS || kz_date_by_records(dated, &records, error);
}

static bool read_vector(const char *path, const kz_grid *grid, double *values,
                        const kz_notes *notes, kz_error *error) {
    size_t cells = kz_grid_cells(grid);
    float *rasterised = kz_allocate(cells, sizeof *rasterised, error);
    bool ok = rasterised &&
              kz_vector_burn(&(kz_vector_source){.path = path}, grid, rasterised, notes, error);
    for (size_t cell = 0; ok && cell < cells; cell++)
        values[cell] = !isnan(rasterised[cell]);
    free(rasterised);
    return ok;
}

double *kz_map_source_read(kz_map_source *source, const kz_grid *grid, const kz_notes *notes,
                           kz_error *error) {
    double *values = kz_allocate(kz_grid_cells(grid), sizeof *values, error);
    if (!values)
        return NULL;
    bool ok;
    if (source->result)
        ok = read_result(source, grid, values, error);
    else if (source->holds_years)
        ok = kz_map_source_read_years(source, grid, values, notes, error);
    else if (source->raster)
        ok = kz_map_source_read_raster(source, grid, values, notes, error);
    else if (source->spec.kind == KZ_MAP_SOURCE_RECORDS)
        ok = read_records(&source->spec, grid, values, notes, error);
    else
        ok = read_vector(source->spec.path, grid, values, notes, error);
    if (ok)
        return values;
    free(values);
    return NULL;
}
