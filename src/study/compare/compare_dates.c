#include "study/compare/compare_dates.h"

#include "base/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A share of the time since the start, so that 52 weeks may stand for a year. */
static const double date_tolerance = 0.01;

enum { LONGEST_YEAR = 366 };

static kz_date day_of(const kz_result *result, int snapshot) {
    return result->header.days[result->snapshot_steps[snapshot]];
}

/* -1 if none is near enough. */
static int snapshot_near(const kz_result *result, kz_date day) {
    int nearest = -1;
    double least = date_tolerance * ((double)day - day_of(result, 0));
    for (int snapshot = 0; snapshot < result->snapshot_count; snapshot++) {
        double gap = fabs((double)day_of(result, snapshot) - day);
        if (gap <= least) {
            least = gap;
            nearest = snapshot;
        }
    }
    return nearest;
}

int kz_snapshot_for(const kz_result *result, kz_date day) {
    for (int snapshot = 0; snapshot < result->snapshot_count; snapshot++) {
        int step = result->snapshot_steps[snapshot];
        const int32_t *days = result->header.days;
        if (day <= days[step] && (step ? day > days[step - 1] : day == days[0]))
            return snapshot;
    }
    return snapshot_near(result, day);
}

static bool refuse_date(const kz_result *result, const kz_map_source *other, kz_date day,
                        kz_error *error) {
    int last = result->snapshot_count - 1;
    int after = 0;
    while (after < last && day_of(result, after) < day)
        after++;
    after += after == 0 && last > 0;
    int before = after - (after > 0);
    char dates[3][KZ_DATE_TEXT];
    bool within = day > day_of(result, 0) && day < day_of(result, last);
    /* Without --until, a step leaves out the records that follow it. */
    bool cuts = kz_map_source_has_records(other) && !other->spec.records.has_until;
    return kz_refuse(error,
                     "%s is of %s, and %s has no snapshot then: the nearest are step %d, of %s, "
                     "and step %d, of %s. Choose one with --step%s%s, or run again with %s",
                     other->spec.path, kz_date_text(day, dates[0]), result->path,
                     result->snapshot_steps[before], kz_date_text(day_of(result, before), dates[1]),
                     result->snapshot_steps[after], kz_date_text(day_of(result, after), dates[2]),
                     cuts ? " and --until " : "", cuts ? dates[0] : "",
                     within ? "output.every = 1" : "a `time` that takes in that date");
}

/* Leaves `latest` at the last day of the records that remain. */
static bool drop_later_records(kz_map_source *map, const kz_grid *grid, kz_date end, bool chosen,
                               kz_date *latest, const kz_notes *notes, kz_error *error) {
    kz_records_spec *records = &map->spec.records;
    if (!kz_map_source_has_records(map) || records->has_until || *latest <= end)
        return true;
    char dates[2][KZ_DATE_TEXT];
    kz_date_text(end, dates[0]);
    kz_date_text(*latest, dates[1]);
    records->has_until = true;
    records->until = end - 1;
    if (!kz_map_source_date(map, grid, latest, error))
        return false;
    if (*latest == KZ_NO_DATE && chosen)
        return kz_refuse(
            error,
            "%s has no record from before %s, the date of the snapshot that is "
            "compared; choose a later --step, or score it all the same with --until %s",
            map->spec.path, dates[0], dates[1]);
    if (*latest == KZ_NO_DATE)
        return kz_refuse(error,
                         "%s has no record from before %s, where the result ends; run it on to %s, "
                         "or score it all the same with --step and --until",
                         map->spec.path, dates[0], dates[1]);
    kz_note(notes, KZ_NOTE, "%s goes on to %s; its records from %s on are left out", map->spec.path,
            dates[1], dates[0]);
    return true;
}

static bool drop_later_mask_records(kz_map_source *mask, const kz_grid *grid, kz_date end,
                                    kz_error *error) {
    kz_date latest = KZ_NO_DATE;
    if (!mask->spec.path || mask->spec.kind != KZ_MAP_SOURCE_RECORDS ||
        mask->spec.records.has_until)
        return true;
    return kz_map_source_date(mask, grid, &latest, error) &&
           drop_later_records(mask, grid, end, true, &latest, NULL, error);
}

/* An undated map goes with the last snapshot, unless its name has an earlier year of the run. */
static bool check_name(const kz_result *result, const kz_map_source *other, kz_error *error) {
    int last = result->snapshot_count - 1;
    int first_year = kz_civil_of(day_of(result, 0)).year;
    int last_year = kz_civil_of(day_of(result, last) - 1).year;
    long named = 0;
    for (const char *at = kz_file_name(other->spec.path); *at;) {
        size_t digits = strspn(at, "0123456789");
        long year = digits == 4 ? strtol(at, NULL, 10) : 0;
        named = year > named && year <= last_year + 1 ? year : named;
        at += digits ? digits : 1;
    }
    if (!named || named < first_year || named >= last_year)
        return true;
    int step = 0;
    while (step < result->snapshot_steps[last] &&
           kz_civil_of(result->header.days[step]).year <= named)
        step++;
    return kz_refuse(
        error,
        "%s states no date, but by its name it may be of %ld, and %s runs to the end of %d. "
        "Choose a snapshot with --step: %ld ends at step %d, and the last is %d",
        other->spec.path, named, result->path, last_year, named, step,
        result->snapshot_steps[last]);
}

static bool match_result_to_map(kz_map_source *map, kz_map_source *other, const kz_grid *grid,
                                const kz_notes *notes, kz_error *error) {
    const kz_result *result = map->result;
    bool chosen = map->spec.step != KZ_LAST_SNAPSHOT;
    kz_date day = other->spec.records.until;
    if (!(kz_map_source_has_records(other) && other->spec.records.has_until) &&
        !(kz_map_source_date(other, grid, &day, error) &&
          drop_later_records(other, grid, day_of(result, map->snapshot),
                             map->snapshot < result->snapshot_count - 1, &day, notes, error)))
        return false;
    if (day == KZ_NO_DATE)
        return chosen || check_name(result, other, error);
    char dates[2][KZ_DATE_TEXT];
    kz_date_text(day_of(result, map->snapshot), dates[0]);
    int fitting = kz_snapshot_for(result, day);
    if (chosen && fitting != map->snapshot)
        kz_note(notes, KZ_WARNING, "--step %d is %s, and %s is of %s", map->spec.step, dates[0],
                other->spec.path, kz_date_text(day, dates[1]));
    if (!chosen && fitting < 0)
        return refuse_date(result, other, day, error);
    map->snapshot = chosen ? map->snapshot : fitting;
    return true;
}

/* Takes the latest time that both hold: a date if both have a calendar, or else a step. */
static bool match_results(kz_map_source *forecast, kz_map_source *truth, kz_error *error) {
    const kz_result *a = forecast->result;
    const kz_result *b = truth->result;
    bool dated = a->header.days && b->header.days;
    bool chosen = forecast->spec.step != KZ_LAST_SNAPSHOT;
    int earliest = chosen ? forecast->snapshot : a->snapshot_count > 1 && b->snapshot_count > 1;
    for (; forecast->snapshot >= earliest; forecast->snapshot--) {
        kz_error absent;
        truth->snapshot =
            dated ? snapshot_near(b, day_of(a, forecast->snapshot))
                  : kz_result_find_snapshot(b, a->snapshot_steps[forecast->snapshot], &absent);
        if (truth->snapshot >= 0)
            return true;
    }
    return kz_refuse(error,
                     "%s has no snapshot of the same %s as %s %s. Run both with output.every = 1 "
                     "over the same time, or export B to an .asc and choose A's --step",
                     b->path, dated ? "date" : "step", chosen ? "that --step of" : "any of",
                     a->path);
}

/* A raster has one date. It may be earlier than the records, as a forecast of no change is. */
static bool check_raster(const kz_map_source *forecast, const kz_map_source *truth,
                         const kz_grid *grid, kz_error *error) {
    kz_date own = KZ_NO_DATE;
    kz_date day = truth->spec.records.until;
    if (!forecast->raster || !kz_map_source_has_records(truth))
        return true;
    if (!kz_map_source_date(forecast, grid, &own, error) ||
        (own != KZ_NO_DATE && !truth->spec.records.has_until &&
         !kz_map_source_date(truth, grid, &day, error)))
        return false;
    char dates[2][KZ_DATE_TEXT];
    return own == KZ_NO_DATE || day == KZ_NO_DATE || own - day <= LONGEST_YEAR ||
           kz_refuse(error,
                     "%s is of %s, and %s ends on %s. Give the map of that date or, if the records "
                     "are complete up to the map's, add --until %s",
                     forecast->spec.path, kz_date_text(own, dates[0]), truth->spec.path,
                     kz_date_text(day, dates[1]), dates[0]);
}

static bool changes_with_time(const kz_map_source *map) {
    return map->result && map->map->timed;
}

bool kz_match_dates(kz_map_source maps[KZ_ROLES], const kz_grid *grid, const kz_notes *notes,
                    kz_error *error) {
    kz_map_source *forecast = &maps[KZ_FORECAST];
    kz_map_source *truth = &maps[KZ_TRUTH];
    kz_map_source *map = changes_with_time(forecast) ? forecast : truth;
    if (!changes_with_time(map))
        return check_raster(forecast, truth, grid, error);
    if (!kz_map_source_seek(map, error))
        return false;
    bool dated = map->result->header.days;
    bool ok = map == forecast && changes_with_time(truth)
                  ? match_results(forecast, truth, error)
                  : !dated || match_result_to_map(map, map == truth ? forecast : truth, grid, notes,
                                                  error);
    return ok && (!dated || drop_later_mask_records(&maps[KZ_MASK], grid,
                                                    day_of(map->result, map->snapshot), error));
}
