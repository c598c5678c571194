/* Sightings: downloads from GBIF, iNaturalist and EDDMapS, and plain tables. */
#pragma once

#include "base/dates.h"
#include "base/text.h"
#include "geo/grid.h"
#include "io/table/table.h"

enum { KZ_MAX_RECORDS = 50000000, KZ_MAX_FILTERS = 16, KZ_MAX_WORDS = 1000 };

#define KZ_LONG_AGO (KZ_NO_DATE + 1)

typedef struct {
    const char **words;
    int count;
} kz_words;

/* Keeps the rows that hold one of the values in the column, or a number within the bounds. */
typedef struct {
    const char *column;
    const char **values;
    int value_count;
    bool bounded;
    double min, max; /* both included */
    bool blank;      /* whether a blank is within the bounds */
} kz_filter;

/* All but `file` may be left 0. */
typedef struct {
    const char *file;
    const kz_memory_input *memory; /* a list, in which `file` is looked up first */
    const char *table;             /* a sheet, layer or member of it */
    const char *crs; /* of the coordinates; NULL for longitude and latitude, or else the grid's */
    const char *lon, *lat, *date, *present; /* columns; NULL to find them by name */
    const char *species_column, *uncertainty;
    /* With `find_region`, rows give a region in this column, and no coordinates. A record's x is
     * the `place` that the function gives for it, or NaN for one that is off the map. */
    const char *region;
    bool (*find_region)(void *regions, const kz_row *row, const char *text, double *place,
                        kz_error *error);
    void *regions;
    kz_words counts; /* columns that add up, or "" for none */
    const char *date_format;
    const char *species;
    bool any_species; /* several may be taken together */
    kz_words synonyms;
    kz_words distinct; /* values that are no misspelling of the species, or of a filter's */
    kz_words present_words, absent_words; /* the user's own, which come before the usual ones */
    kz_words eradicated_words;
    bool captive, private_coordinates; /* whether to use those */
    bool places_only;                  /* the rows are no sightings, so none has a status */
    bool several_dates; /* leaves it to kz_is_present_on whether a presence is gone */
    bool begun_by_0_1;
    bool has_from, has_until;
    kz_date from, until; /* both included */
    bool has_results_until;
    kz_date results_until; /* a later row is kept as an absence, whatever was found */
    int year_starts;       /* the month in which a bare year begins; 0 is January too */
    kz_filter filters[KZ_MAX_FILTERS];
    int filter_count;
} kz_records_spec;

typedef struct {
    double x, y;       /* longitude and latitude if `lonlat` */
    kz_period when;    /* may be KZ_NO_DATE unless `from` or `until` asked for dates */
    kz_date gone;      /* when it was eradicated or failed, or else KZ_NO_DATE */
    uint32_t count;    /* 0 if not stated */
    float uncertainty; /* how far from x and y it may be, in metres; 0 if not stated */
    uint32_t line;     /* of the file, for messages */
    bool present;      /* false: looked for and not found */
    bool unitless;     /* the uncertainty is a bare number, taken as metres */
} kz_record;

typedef enum {
    KZ_DROPPED_FILTER,
    KZ_DROPPED_SPECIES,
    KZ_DROPPED_NO_PLACE,
    KZ_DROPPED_CAPTIVE,
    KZ_DROPPED_NO_STATUS,
    KZ_DROPPED_NO_DATE,
    KZ_DROPPED_NEVER, /* a region that is listed without a year */
    KZ_DROPPED_DATE,
    KZ_DROPPED_IMPRECISE_DATE,
    /* The rest are counted by whoever puts the records on a grid. */
    KZ_DROPPED_OFF_MAP,
    KZ_DROPPED_OUTSIDE,
    KZ_DROPPED_IMPRECISE_PLACE,
    KZ_DROPPED_ABSENT,
    KZ_DROP_REASONS
} kz_drop_reason;

typedef struct {
    kz_record *records; /* absences included */
    size_t count;
    bool lonlat;
    char *crs;   /* that a layer of points states, unless `lonlat`; the spec's overrides it */
    size_t rows; /* in the file */
    size_t dropped[KZ_DROP_REASONS];
    int utm_zone;                    /* that the table states for x and y, or 0 */
    char unitless[64];               /* the heading of uncertainties that have no unit */
    bool unitless_fractions;         /* they are all below 1, as degrees would be */
    char count_column[KZ_BARE_NAME]; /* as a `filter` names it */
} kz_records;

bool kz_records_read(kz_records *records, const kz_records_spec *spec, const kz_notes *notes,
                     kz_error *error);

/* Whether the table has columns of coordinates, or is a layer of points. */
bool kz_records_have_coordinates(const kz_records_spec *spec);

/* Turns x and y into the grid's coordinates, and drops the records that are off the map.
 * `replaced_crs` is as in kz_places. */
bool kz_records_place(kz_records *records, const kz_records_spec *spec, const kz_grid *grid,
                      const char *replaced_crs, const kz_notes *notes, kz_error *error);

/* Turns the points of a layer that states its own CRS into longitude and latitude. */
bool kz_records_unproject(kz_records *records, kz_error *error);

bool kz_is_present_on(const kz_record *record, kz_date day);

void kz_records_free(kz_records *records);

/* "12 of 40 records used; dropped: 8 off the map, 20 absent" */
void kz_records_describe(const kz_records *records, char *text, size_t size);
