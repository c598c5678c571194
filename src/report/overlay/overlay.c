#include "report/overlay/overlay.h"

#include "io/vector/vector.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* On a smaller map, shores that are a kilometre out would mislead. */
#define LEAST_BASEMAP_METRES 20000

bool kz_overlay_add_mark(kz_overlay *overlay, kz_mark_kind kind, size_t cell, int step,
                         kz_error *error) {
    kz_marks *marks = &overlay->marks[kind];
    if (marks->count == marks->room) {
        size_t room = 2 * marks->room + 64;
        kz_result_introduction *cells = realloc(marks->cells, room * sizeof *cells);
        if (!cells)
            return kz_fail(error, "out of memory for %zu marks", room);
        marks->cells = cells;
        marks->room = room;
    }
    size_t cols = (size_t)overlay->grid->cols;
    marks->cells[marks->count++] =
        (kz_result_introduction){(int)(cell / cols), (int)(cell % cols), step};
    return true;
}

void kz_overlay_drop_range(kz_overlay *overlay, size_t first) {
    enum { MOST_PLACES = 2000 };
    kz_marks *marks = &overlay->marks[KZ_MARK_SIGHTING];
    if (marks->count - first > MOST_PLACES)
        marks->count = first;
}

static int by_step(const void *first, const void *second) {
    const kz_result_introduction *a = first;
    const kz_result_introduction *b = second;
    if (a->step != b->step)
        return a->step - b->step;
    return a->row != b->row ? a->row - b->row : a->col - b->col;
}

static bool add_introductions(kz_overlay *overlay, const kz_result_header *header,
                              kz_error *error) {
    for (size_t i = 0; i < header->introduction_count; i++) {
        kz_result_introduction place = header->introductions[i];
        size_t cell = (size_t)place.row * (size_t)header->grid.cols + (size_t)place.col;
        if (!kz_overlay_add_mark(overlay, KZ_MARK_INTRODUCTION, cell, place.step, error))
            return false;
    }
    kz_marks *marks = &overlay->marks[KZ_MARK_INTRODUCTION];
    if (marks->count)
        qsort(marks->cells, marks->count, sizeof *marks->cells, by_step);
    return true;
}

static bool add_sightings(kz_overlay *overlay, const kz_records_spec *spec, const kz_notes *notes,
                          kz_error *error) {
    const kz_grid *grid = overlay->grid;
    kz_records records = {0};
    bool ok = kz_records_read(&records, spec, notes, error) &&
              kz_records_place(&records, spec, grid, NULL, notes, error);
    size_t count = records.count;
    records.count = 0;
    for (const kz_record *record = records.records; ok && count--; record++) {
        int row;
        int col;
        if (!record->present || !kz_grid_cell_at(grid, record->x, record->y, &row, &col)) {
            records.dropped[KZ_DROPPED_ABSENT]++;
            continue;
        }
        records.count++;
        ok = kz_overlay_add_mark(overlay, KZ_MARK_SIGHTING,
                                 (size_t)row * (size_t)grid->cols + (size_t)col, 0, error);
    }
    char account[512];
    kz_records_describe(&records, account, sizeof account);
    if (ok && !records.count)
        ok = kz_refuse(error, "%s has no sighting to show: %s", spec->file, account);
    else if (ok)
        kz_note(notes, KZ_NOTE, "%s: %s", spec->file, account);
    kz_records_free(&records);
    return ok;
}

static void place_on_earth(kz_overlay *overlay) {
    kz_error nowhere;
    const char *crs = overlay->grid->crs;
    overlay->to_degrees = crs ? kz_coordinate_transform_find(crs, KZ_LON_LAT, &nowhere) : NULL;
    if (overlay->to_degrees)
        overlay->from_degrees = kz_coordinate_transform_find(KZ_LON_LAT, crs, &nowhere);
}

/* The maps are worth having without it, so a failure is only a note. */
static void add_basemap(kz_overlay *overlay, const kz_notes *notes) {
    const kz_grid *grid = overlay->grid;
    kz_polylines *lines = overlay->lines;
    if (!overlay->from_degrees ||
        fmax(grid->cols * kz_grid_cell_width(grid), grid->rows * kz_grid_cell_height(grid)) <
            LEAST_BASEMAP_METRES)
        return;
    kz_error why;
    int towns = KZ_MOST_TOWNS;
    overlay->has_basemap = kz_basemap_lines(KZ_BASEMAP_LAND, grid, &lines[KZ_LINE_COAST], &why);
    if (overlay->has_basemap &&
        kz_basemap_lines(KZ_BASEMAP_COUNTRY_BORDERS, grid, &lines[KZ_LINE_COUNTRY], &why) &&
        kz_basemap_lines(KZ_BASEMAP_STATE_BORDERS, grid, &lines[KZ_LINE_STATE], &why) &&
        kz_basemap_towns(grid, overlay->towns, &towns, &why))
        overlay->town_count = towns;
    else
        kz_note(notes, KZ_NOTE, "the maps lack coasts or borders: %s", why.message);
}

kz_overlay *kz_overlay_open(const kz_result_header *header, const kz_overlay_options *options,
                            kz_error *error) {
    static const kz_overlay_options usual = {0};
    options = options ? options : &usual;
    kz_overlay *overlay = kz_allocate(1, sizeof *overlay, error);
    if (!overlay)
        return NULL;
    overlay->grid = &header->grid;
    overlay->plain = options->plain;
    kz_polylines *outlines = &overlay->lines[KZ_LINE_OUTLINE];
    bool ok =
        add_introductions(overlay, header, error) &&
        (options->plain ||
         kz_polylines_append(outlines, &header->outlines, &header->grid, error)) &&
        (!options->sightings || add_sightings(overlay, options->sightings, options->notes, error));
    for (int i = 0; ok && i < options->outline_count; i++)
        ok = kz_outlines_read(options->outlines[i], &header->grid, outlines, options->notes, error);
    if (!ok) {
        kz_overlay_free(overlay);
        return NULL;
    }
    place_on_earth(overlay);
    if (!options->plain)
        add_basemap(overlay, options->notes);
    return overlay;
}

void kz_overlay_free(kz_overlay *overlay) {
    if (!overlay)
        return;
    kz_coordinate_transform_free(overlay->to_degrees);
    kz_coordinate_transform_free(overlay->from_degrees);
    for (int kind = 0; kind < KZ_LINE_KINDS; kind++)
        kz_polylines_free(&overlay->lines[kind]);
    for (int kind = 0; kind < KZ_MARK_KINDS; kind++)
        free(overlay->marks[kind].cells);
    free(overlay);
}

bool kz_overlay_place_text(const kz_overlay *overlay, int row, int col, char *text, size_t size) {
    const double degree_metres = 111000;
    double lon = kz_grid_x(overlay->grid, col);
    double lat = kz_grid_y(overlay->grid, row);
    kz_coordinate_transform_apply(overlay->to_degrees, 1, &lon, &lat);
    if (!overlay->to_degrees || isnan(lon))
        return false;
    int digits =
        (int)fmin(fmax(ceil(log10(degree_metres / kz_grid_cell_width(overlay->grid))), 2), 7);
    snprintf(text, size, "%.*f°%c, %.*f°%c", digits, fabs(lat), lat < 0 ? 'S' : 'N', digits,
             fabs(lon), lon < 0 ? 'W' : 'E');
    return true;
}
