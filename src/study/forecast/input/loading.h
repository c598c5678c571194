/* Shared by the files that turn a scenario's records and layers into a history. */
#pragma once

#include "study/forecast/input/loaded_history.h"
#include "world/world.h"

/* A row of the records, or a cell of `first_year`. */
typedef struct {
    size_t cell; /* in a table by region, the region until regions have their cells */
    kz_period when;
    kz_date gone; /* as in kz_record */
    int period;   /* that of `when.last` */
    bool present;
    uint32_t line; /* of a table, or else 0 */
} kz_history_row;

typedef struct {
    const kz_scenario *scenario;
    const kz_forecast_spec *spec;
    const kz_world *world;
    size_t cells;
    kz_loaded_history *loaded;
    const kz_notes *notes;
    kz_error *error;

    kz_history_row *rows; /* by period, once they have periods */
    size_t row_count;
    size_t known;         /* the rows up to the origin */
    kz_records records;   /* those of the rows, in the order of the file, if they are points */
    bool by_region;       /* the table gives regions, not coordinates */
    bool last_is_partial; /* the rows after the origin are those of an incomplete period */
    uint8_t *inside;      /* never NULL */
    int32_t *regions;     /* NULL without `regions` */
    int oldest_used;      /* earlier periods share the maps of this one */
} kz_loading;

/* Zeroed memory that lasts as long as the loaded history. */
void *kz_loading_keep(kz_loading *self, size_t count, size_t size);

/* A cell's region, or else the cell; and how many of those there are. */
size_t kz_unit_of(const kz_loading *self, size_t cell);
size_t kz_unit_count(const kz_loading *self);

static inline const char *kz_plural(size_t count) {
    return count == 1 ? "" : "s";
}
