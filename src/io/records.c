/* What is done with records once they are read. */
#include "io/records.h"

#include "base/text.h"
#include "io/places.h"

#include <stdio.h>
#include <stdlib.h>

bool kz_records_place(kz_records *records, const kz_records_spec *spec, const kz_grid *grid,
                      const kz_notes *notes, kz_error *error) {
    size_t count = records->count;
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    if (!x)
        return false;
    const char *crs = spec->crs ? spec->crs : records->crs;
    kz_places places = {x,          x + count,
                        count,      records->lonlat ? KZ_LON_LAT : crs,
                        spec->file, spec->lon && spec->lat};
    for (size_t i = 0; i < count; i++) {
        places.x[i] = records->records[i].x;
        places.y[i] = records->records[i].y;
    }
    bool ok = kz_places_project(&places, grid, notes, error);
    records->lonlat = false;
    records->count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        kz_record record = records->records[i];
        record.x = places.x[i];
        record.y = places.y[i];
        int row;
        int col;
        if (kz_grid_cell_at(grid, record.x, record.y, &row, &col))
            records->records[records->count++] = record;
        else
            records->dropped[KZ_DROPPED_OFF_MAP]++;
    }
    free(x);
    return ok;
}

bool kz_records_unproject(kz_records *records, kz_error *error) {
    size_t count = records->count;
    kz_grid system = {0};
    double *x = kz_allocate(count, 2 * sizeof *x, error);
    for (size_t i = 0; x && i < count; i++) {
        x[i] = records->records[i].x;
        x[count + i] = records->records[i].y;
    }
    records->lonlat = x && kz_grid_set_crs(&system, records->crs, error) &&
                      kz_grid_unproject(&system, KZ_LON_LAT, count, x, x + count, error);
    for (size_t i = 0; records->lonlat && i < count; i++) {
        records->records[i].x = x[i];
        records->records[i].y = x[count + i];
    }
    kz_grid_free(&system);
    free(x);
    return records->lonlat;
}

void kz_records_account(const kz_records *records, char *text, size_t size) {
    static const char *const REASONS[KZ_DROP_REASONS] = {
        [KZ_DROPPED_FILTER] = "by the filter",
        [KZ_DROPPED_SPECIES] = "of other species",
        [KZ_DROPPED_NO_PLACE] = "without coordinates",
        [KZ_DROPPED_CAPTIVE] = "captive or cultivated",
        [KZ_DROPPED_NO_STATUS] = "neither present nor absent",
        [KZ_DROPPED_NO_DATE] = "without a date",
        [KZ_DROPPED_DATE] = "from other dates",
        [KZ_DROPPED_VAGUE_DATE] = "dated too vaguely",
        [KZ_DROPPED_OFF_MAP] = "off the map",
        [KZ_DROPPED_OUTSIDE] = "on cells without data",
        [KZ_DROPPED_VAGUE_PLACE] = "vaguer than a cell",
        [KZ_DROPPED_ABSENT] = "absent",
    };
    size_t used = records->rows;
    for (int i = 0; i < KZ_DROP_REASONS; i++)
        used -= records->dropped[i];
    snprintf(text, size, "%zu of %zu records used", used, records->rows);
    const char *joint = "; dropped:";
    for (int i = 0; i < KZ_DROP_REASONS; i++)
        if (records->dropped[i]) {
            kz_append(text, size, "%s %zu %s", joint, records->dropped[i], REASONS[i]);
            joint = ",";
        }
}

bool kz_is_present_on(const kz_record *record, kz_date day) {
    return record->present && (record->gone == KZ_NO_DATE || record->gone > day);
}

void kz_records_free(kz_records *records) {
    free(records->records);
    free(records->crs);
    *records = (kz_records){0};
}
