#include "study/forecast/setup/region.h"

#include "geo/longitudes.h"
#include "study/forecast/input/origin.h"
#include "study/forecast/setup/invaded_range.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_LOCALITIES = 3, LEAST_STEPS = 3 };

static const double METRES_PER_DEGREE = 111e3, WIDEST_MARGIN = 1000e3;

/* The earliest few records may be misdated, or of introductions that failed. */
static const double EARLIEST_SHARE = 0.05;

typedef struct {
    kz_region *region;
    const kz_forecast_spec *spec;
    const kz_grid_template *like;
    const double *bounds; /* in the region's coordinates; or NULL */
    kz_records records;
} search;

static bool in_degrees(const kz_region *region) {
    return region->system.metres_per_unit == 0;
}

/* A longitude as near to the box as whole turns bring it. */
static double x_near(const kz_region *region, const double box[4], double x) {
    double middle = (box[0] + box[2]) / 2;
    return in_degrees(region) ? x - 360 * round((x - middle) / 360) : x;
}

static bool lies_in(const kz_region *region, const double box[4], double x, double y) {
    x = x_near(region, box, x);
    return x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];
}

static bool is_on_earth(const kz_grid *system, double x, double y) {
    return system->crs && kz_grid_unproject(system, KZ_LON_LAT, 1, &x, &y, &(kz_error){0});
}

/* Sets `metres` and `keeps_crs` for the box. */
static bool measure(kz_region *region, kz_error *error) {
    const double *box = region->box;
    double *metres = region->metres;
    if (in_degrees(region)) {
        metres[0] = METRES_PER_DEGREE * cos((box[1] + box[3]) / 2 * M_PI / 180);
        metres[1] = METRES_PER_DEGREE;
        return true;
    }
    kz_grid area = kz_grid_area(&region->system, box);
    metres[0] = metres[1] = region->system.metres_per_unit;
    region->keeps_crs = !region->on_earth || kz_grid_keeps_distances(&area);
    if (region->keeps_crs)
        return true;
    /* The equal-area grid that would replace one cell tells its size on the ground. */
    const double side = 1000;
    kz_grid cell = {1,         1,       (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, side, side,
                    metres[0], area.crs};
    kz_grid flat = {0};
    bool ok = kz_grid_equal_area_of(&cell, 0, &flat, error);
    metres[0] = metres[1] = flat.cell_width / side;
    kz_grid_free(&flat);
    return ok;
}

static void widen(double box[4], const kz_locality *to) {
    box[0] = fmin(box[0], to->x);
    box[1] = fmin(box[1], to->y);
    box[2] = fmax(box[2], to->x);
    box[3] = fmax(box[3], to->y);
}

/* The box of the localities, across the 180th meridian where that is shorter. */
static bool enclose_localities(kz_region *region, kz_error *error) {
    double *box = region->box;
    kz_localities *localities = &region->localities;
    kz_longitudes longitudes = KZ_NO_LONGITUDES;
    box[0] = box[1] = box[2] = box[3] = NAN;
    for (const kz_locality *locality = localities->items;
         locality < localities->items + localities->count; locality++) {
        kz_longitudes_add(&longitudes, locality->x, locality->x);
        widen(box, locality);
    }
    if (in_degrees(region)) {
        kz_longitudes_range(&longitudes, &box[0], &box[2]);
        for (size_t i = 0; i < localities->count; i++)
            localities->items[i].x = x_near(region, box, localities->items[i].x);
        kz_localities_sort(localities);
    }
    if (!measure(region, error))
        return false;
    region->span = kz_span_of(box, region->metres);
    return true;
}

static bool keep_one_continent(kz_region *region, kz_error *error) {
    if (!region->on_earth)
        return true;
    double *degrees =
        kz_localities_project(&region->localities, &region->system, KZ_LON_LAT, error);
    bool ok = degrees && kz_keep_invaded_range(&region->localities, degrees, region->file, error);
    free(degrees);
    return ok;
}

/* The box of the localities that lie near their core, without those far ahead of the front. */
static bool find_body(const kz_region *region, double body[4], kz_error *error) {
    double near[4];
    if (!kz_find_core(&region->localities, near, error))
        return false;
    memcpy(body, near, sizeof near);
    double reach = kz_span_of(near, region->metres) / 3;
    for (int i = 0; i < 4; i++)
        near[i] += (i < 2 ? -reach : reach) / region->metres[i % 2];
    for (size_t i = 0; i < region->localities.count; i++)
        if (lies_in(region, near, region->localities.items[i].x, region->localities.items[i].y))
            widen(body, &region->localities.items[i]);
    return true;
}

/* The body gets half as far again as it has spread in as many steps, and at least a quarter of its
 * span. Localities ahead of it get a third of that. */
static bool add_margin(const search *self, kz_date until, kz_error *error) {
    kz_region *region = self->region;
    kz_date start;
    double body[4];
    if (!kz_localities_date(&region->localities, EARLIEST_SHARE, &start, error) ||
        !find_body(region, body, error))
        return false;
    double steps =
        fmax((until - (double)start) / kz_duration_days(self->spec->step_length), LEAST_STEPS);
    double share = fmin(fmax(1.5 * self->spec->horizon / (2 * steps), 0.25), 2);
    double span = fmax(kz_span_of(body, region->metres), region->span / 3);
    for (int i = 0; i < 4; i++) {
        double margin = fmin(share * span, WIDEST_MARGIN) / region->metres[i % 2];
        region->box[i] = i < 2 ? fmin(body[i] - margin, region->box[i] - margin / 3)
                               : fmax(body[i] + margin, region->box[i] + margin / 3);
    }
    return true;
}

static void clip(const search *self) {
    kz_region *region = self->region;
    double *box = region->box;
    double limits[] = {-INFINITY, -INFINITY, INFINITY, INFINITY};
    if (self->like && !kz_grid_circles_earth(&self->like->grid)) {
        kz_grid_box(&self->like->grid, limits);
        double turns =
            x_near(region, box, (limits[0] + limits[2]) / 2) - (limits[0] + limits[2]) / 2;
        limits[0] += turns;
        limits[2] += turns;
    }
    limits[1] = in_degrees(region) ? fmax(limits[1], -90) : limits[1];
    limits[3] = in_degrees(region) ? fmin(limits[3], 90) : limits[3];
    for (int i = 0; i < 4; i++)
        box[i] = i < 2 ? fmax(box[i], limits[i]) : fmin(box[i], limits[i]);
}

static bool check_localities(const search *self, kz_date until, kz_error *error) {
    size_t count = self->region->localities.count;
    if (count >= LEAST_LOCALITIES)
        return true;
    bool is_table = self->spec->records.file;
    char where[PATH_MAX] = "";
    char date[KZ_DATE_TEXT];
    if (is_table && self->like)
        kz_append(where, sizeof where, " on %s", self->like->file);
    if (self->bounds)
        kz_append(where, sizeof where, " within --bounds");
    if (until < INT32_MAX)
        kz_append(where, sizeof where, " by %s", kz_date_text(until, date));
    char account[512] = "a map must hold each cell's first year, or 0";
    if (is_table)
        kz_records_describe(&self->records, account, sizeof account);
    return kz_refuse(error,
                     "%s has presences at %zu place%s%s, which is too few to show any spread: %s",
                     self->region->file, count, kz_plural(count), where, account);
}

static kz_date latest_of(const kz_localities *localities) {
    kz_date latest = KZ_NO_DATE;
    for (size_t i = 0; i < localities->count; i++)
        latest = localities->items[i].first > latest ? localities->items[i].first : latest;
    return latest;
}

static bool find_by(search *self, kz_date until, kz_error *error) {
    kz_region *region = self->region;
    free(region->localities.items);
    if (!kz_localities_list(&region->localities, &self->records, until, error) ||
        !check_localities(self, until, error))
        return false;
    if (self->bounds) {
        if (!enclose_localities(region, error))
            return false;
        double turns = x_near(region, region->box, self->bounds[0]) - self->bounds[0];
        for (int i = 0; i < 4; i++)
            region->box[i] = self->bounds[i] + (i % 2 ? 0 : turns);
    } else if (!keep_one_continent(region, error) || !check_localities(self, until, error) ||
               !enclose_localities(region, error) ||
               !kz_drop_strays(&region->localities, region->metres, error) ||
               !enclose_localities(region, error) ||
               !add_margin(self, until < INT32_MAX ? until : latest_of(&region->localities),
                           error)) {
        return false;
    }
    clip(self);
    return measure(region, error);
}

static void keep_records_in(search *self, const double box[4]) {
    kz_records *records = &self->records;
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++)
        if (lies_in(self->region, box, records->records[i].x, records->records[i].y))
            records->records[kept++] = records->records[i];
    records->dropped[KZ_DROPPED_OFF_MAP] += records->count - kept;
    records->count = kept;
}

/* As the history will, from the records in the region. */
static bool choose_until(const search *self, kz_date *until, kz_error *error) {
    const kz_records *records = &self->records;
    kz_loading loading = {.spec = self->spec, .error = error};
    loading.rows = kz_allocate(records->count, sizeof *loading.rows, error);
    for (const kz_record *at = records->records;
         loading.rows && at < records->records + records->count; at++)
        if (lies_in(self->region, self->region->box, at->x, at->y))
            loading.rows[loading.row_count++] = (kz_history_row){.when = at->when};
    bool ok = loading.rows && kz_choose_until(&loading, until);
    free(loading.rows);
    return ok;
}

static bool find_around_records(search *self, kz_error *error) {
    kz_date until = self->spec->until;
    if (self->bounds)
        keep_records_in(self, self->bounds);
    return (until != KZ_NO_DATE ||
            (find_by(self, INT32_MAX, error) && choose_until(self, &until, error))) &&
           find_by(self, until, error) &&
           kz_localities_list(&self->region->all_localities, &self->records, until, error);
}

static bool convert_bounds(const kz_region *region, const double given[4], double box[4],
                           kz_error *error) {
    memcpy(box, given, 4 * sizeof *box);
    if (!region->on_earth)
        return true;
    if (given[0] < -360 || given[2] > 360 || given[1] < -90 || given[3] > 90)
        return kz_refuse(error, "--bounds must be longitudes and latitudes, in degrees");
    if (in_degrees(region))
        return true;
    kz_grid degrees = {0};
    bool ok = kz_grid_set_crs(&degrees, KZ_LON_LAT, error);
    kz_grid area = kz_grid_area(&degrees, given);
    ok = ok && kz_grid_extent_of(&region->system, &area, box, error);
    kz_grid_free(&degrees);
    return ok;
}

static bool find_over_map(search *self, kz_error *error) {
    kz_region *region = self->region;
    kz_grid_box(&self->like->grid, region->box);
    if (self->bounds)
        memcpy(region->box, self->bounds, sizeof region->box);
    clip(self);
    return ((region->box[0] < region->box[2] && region->box[1] < region->box[3]) ||
            kz_refuse(error, "%s has no area%s", self->like->file,
                      self->bounds ? " within --bounds" : "")) &&
           measure(region, error);
}

/* In place of one map of first years. */
static bool has_dated_maps(const kz_scenario *scenario, const kz_grid_template *like) {
    if (scenario->forecast->first_year == KZ_NO_LAYER)
        return false;
    const kz_layer_spec *layer = &scenario->layers[scenario->forecast->first_year];
    return layer->file_count || (like->bands > 1 && !layer->band);
}

bool kz_region_find(kz_region *region, const kz_scenario *scenario, const kz_grid_template *like,
                    const double *bounds, const kz_notes *notes, kz_error *error) {
    const kz_forecast_spec *spec = scenario->forecast;
    const char *file = spec->records.file;
    *region = (kz_region){.file = file ? file : scenario->layers[spec->first_year].file};
    double box[4];
    search self = {region, spec, like, .bounds = bounds ? box : NULL};
    bool is_whole = like && (spec->regions != KZ_NO_LAYER || has_dated_maps(scenario, like));
    bool ok = is_whole
                  ? kz_grid_copy(&region->system, &like->grid, error)
                  : kz_presences_read(scenario, like, &self.records, &region->system, notes, error);
    region->crs = self.records.lonlat ? KZ_LON_LAT
                  : spec->records.crs ? spec->records.crs
                                      : "metres";
    region->on_earth =
        ok && is_on_earth(&region->system, region->system.west, region->system.north);
    ok = ok && (!bounds || convert_bounds(region, bounds, box, error)) &&
         (is_whole ? find_over_map : find_around_records)(&self, error);
    kz_records_free(&self.records);
    return ok;
}

bool kz_region_warn_of_left_out(const kz_region *region, const kz_grid *grid, const kz_notes *notes,
                                kz_error *error) {
    const kz_localities *all = &region->all_localities;
    double *x =
        kz_localities_project(all, &region->system, region->on_earth ? grid->crs : NULL, error);
    if (!x)
        return false;
    size_t records = 0;
    size_t beyond = 0;
    const kz_locality *example = NULL;
    for (size_t i = 0; i < all->count; i++) {
        const kz_locality *locality = &all->items[i];
        records += locality->records;
        if (kz_grid_cell_at(grid, x[i], x[all->count + i], &(int){0}, &(int){0}))
            continue;
        beyond += locality->records;
        example = example && example->records >= locality->records ? example : locality;
    }
    free(x);
    if (example)
        kz_note(notes, KZ_WARNING,
                "%s: %zu of %zu presences lie far from the invasion, as at %.8g, %.8g, and are "
                "left out as strays or a native range. --bounds WEST,SOUTH,EAST,NORTH chooses "
                "another region",
                region->file, beyond, records, example->x, example->y);
    return true;
}

void kz_region_free(kz_region *region) {
    free(region->localities.items);
    free(region->all_localities.items);
    kz_grid_free(&region->system);
}
