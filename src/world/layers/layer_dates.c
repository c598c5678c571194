#include "world/layers/layer_dates.h"

#include "io/raster/cf_time.h"
#include "world/layers/layer_reader.h"

#include <stdlib.h>

static const kz_duration one_day = {1, 0};
static const kz_duration one_week = {7, 0};
static const kz_duration one_month = {0, 1};

typedef struct {
    const kz_layer_spec *layer;
    const kz_notes *notes;
    kz_timeline *timeline;
    int room;
    bool climatology; /* all files so far are, and are dated by their own axis */
    bool lone_days;   /* each file so far is one map, dated by its own day */
    kz_grid first_grid;
} builder;

static bool make_room(builder *build, int more, kz_error *error) {
    kz_timeline *timeline = build->timeline;
    if (timeline->count + more <= build->room)
        return true;
    build->room = 2 * timeline->count + more;
    kz_slice *longer = realloc(timeline->slices, (size_t)build->room * sizeof *longer);
    if (!longer)
        return kz_fail(error, "out of memory");
    timeline->slices = longer;
    return true;
}

static void add(kz_timeline *timeline, kz_date first, kz_date next, const char *file, int band) {
    if (next > first)
        timeline->slices[timeline->count++] = (kz_slice){{first, next - 1}, file, band};
}

/* Without a rule, the last of the listed dates lasts as long as the one before it did. */
static kz_date end_of_date(const kz_layer_spec *layer, int i) {
    if (i + 1 < layer->date_count)
        return layer->dates[i + 1];
    if (layer->rule.given)
        return kz_first_day(&layer->rule, i + 2);
    if (i == 0)
        return KZ_FOR_EVER;
    kz_civil before = kz_civil_of(layer->dates[i - 1]);
    kz_civil last = kz_civil_of(layer->dates[i]);
    if (before.day != last.day)
        return 2 * layer->dates[i] - layer->dates[i - 1];
    return kz_date_after(layer->dates[i], one_month,
                         (last.year - before.year) * 12 + last.month - before.month);
}

static void add_regular(builder *build, const char *file, int bands, const kz_calendar *rule) {
    /* Whole years of 365 daily bands have no leap day, and must not push the next year along. */
    bool no_leap = rule->step_length.days == 1 && bands % 365 == 0;
    bool stretched = false;
    kz_date day = rule->start;
    for (int band = 1; band <= bands; band++) {
        kz_date next = no_leap ? day + 1 : kz_first_day(rule, band + 1);
        if (no_leap && kz_civil_of(next).month == 2 && kz_civil_of(next).day == 29) {
            next++;
            stretched = true;
        }
        add(build->timeline, day, next, file, band);
        day = next;
    }
    if (stretched)
        kz_note(build->notes, KZ_NOTE,
                "%s has 365 bands a year, so 29 February reads the band of the 28th", file);
}

/* A year of bands, where nothing else says how long each lasts. */
static bool add_year(builder *build, const char *file, int bands, kz_date first, kz_error *error) {
    if (bands != 12 && bands != 52 && bands != 365 && bands != 366)
        return kz_refuse(error,
                         "%s has %d bands and no dates for them. Choose one with band = 1, or "
                         "give the layer a date for each",
                         file, bands);
    kz_duration length = bands == 12 ? one_month : bands == 52 ? one_week : one_day;
    add_regular(build, file, bands, &(kz_calendar){true, first, .step_length = length});
    if (bands == 52)
        build->timeline->slices[build->timeline->count - 1].days.last =
            kz_date_after(first, one_month, 12) - 1;
    return true;
}

static bool overlap(kz_period a, kz_period b) {
    return a.first <= b.last && b.first <= a.last;
}

static bool overlap_in_some_year(kz_period own, kz_period given) {
    int years = kz_civil_of(given.first).year - kz_civil_of(own.first).year;
    bool met = false;
    for (int shift = years - 1; shift <= years + 1; shift++)
        met |= overlap(kz_years_later(own, shift), given);
    return met;
}

/* The days of the same numbers in another year. A common year has none for the 366th. */
static kz_period same_days_of(kz_period days, int year) {
    kz_date shift = kz_date_of((kz_civil){year, 1, 1}) -
                    kz_date_of((kz_civil){kz_civil_of(days.first).year, 1, 1});
    kz_date last = kz_date_of((kz_civil){year, 12, 31});
    return (kz_period){days.first + shift, days.last + shift < last ? days.last + shift : last};
}

/* The slices from `first` on have their dates from the layer's keys. */
static bool check_own_dates(const builder *build, const kz_raster *raster, int first,
                            kz_error *error) {
    kz_period *periods = NULL;
    /* Dates are also given for a file whose own cannot be read. */
    bool dated = !build->layer->ignore_file_dates &&
                 kz_raster_periods(raster, &periods, &(kz_error){0}) && periods;
    bool any_year = build->layer->repeat || kz_raster_is_climatology(raster);
    const kz_slice *slice = build->timeline->slices + first;
    const kz_slice *end = dated ? build->timeline->slices + build->timeline->count : slice;
    kz_period own = {0};
    for (; slice < end && slice->band <= kz_raster_bands(raster); slice++) {
        own = periods[slice->band - 1];
        if (kz_raster_has_days_of_year(raster)) {
            own = same_days_of(own, kz_civil_of(slice->days.first).year);
            if (own.first > own.last)
                continue;
        }
        if (!(any_year ? overlap_in_some_year(own, slice->days) : overlap(own, slice->days)))
            break;
    }
    free(periods);
    char text[2][KZ_DATE_TEXT];
    return slice == end || slice->band > kz_raster_bands(raster) ||
           kz_refuse_doubtful(
               build->notes, error,
               "band %d of %s is dated %s in the file, but %s by its place among the layer's "
               "dates. Leave out `dates`, `start` and `step_length` to go by the files' own, with "
               "repeat = true to use them in other years; or, if the file's date is wrong, set "
               "ignore_file_dates = true",
               slice->band, slice->file, kz_date_text(own.first, text[0]),
               kz_date_text(slice->days.first, text[1]));
}

/* Bands that name no year take their file's, where the layer dates several files. Days of the
 * year are otherwise laid on four years, which repeat with their leap day. */
static bool add_own_dates(builder *build, const kz_raster *raster, const kz_period *periods,
                          const char *file, int index, kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    int bands = kz_raster_bands(raster);
    bool by_day = kz_raster_has_days_of_year(raster);
    bool climatology = kz_raster_is_climatology(raster);
    bool given = climatology && layer->file_count > 1 && index < layer->date_count;
    int years = by_day && !given ? 4 : 1;
    build->climatology &= climatology && !given;
    if (!make_room(build, years * bands, error))
        return false;
    for (int i = 0; i < years * bands; i++) {
        int band = i % bands + 1;
        kz_period days = periods[band - 1];
        int year = given ? kz_civil_of(layer->dates[index]).year : 2001 + i / bands;
        if (by_day) {
            days = same_days_of(days, year);
        } else if (given) {
            days = kz_years_later(days, year - kz_civil_of(days.first).year);
            days = kz_years_later(days, days.last < layer->dates[index]);
        }
        if (!layer->band || layer->band == band)
            add(build->timeline, days.first, days.last + 1, file, band);
    }
    return true;
}

/* By the file's own dates, or else as a year of bands; `index` is its place among the files. */
static bool add_bands(builder *build, const kz_raster *raster, const char *file, int index,
                      kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    int bands = kz_raster_bands(raster);
    kz_period *periods = NULL;
    bool ok = layer->ignore_file_dates || kz_raster_periods(raster, &periods, error);
    ok = ok && (!periods || add_own_dates(build, raster, periods, file, index, error));
    bool done = !ok || periods;
    build->climatology &= periods != NULL;
    build->lone_days &= ok && periods && bands == 1 && periods->first == periods->last;
    free(periods);
    if (done)
        return ok;
    if (index < layer->date_count)
        return add_year(build, file, bands, layer->dates[index], error);
    if (layer->file_count > 0)
        return kz_refuse(
            error, "%s states no date. Give the layer `dates`, or `start` and `step_length`", file);
    if (layer->repeat)
        return add_year(build, file, bands,
                        kz_date_of((kz_civil){bands == 366 ? 2000 : 2001, 1, 1}), error);
    return kz_refuse(
        error,
        "%s has %d bands and no dates for them. If they are times, give the layer `start` "
        "and `step_length`, or `dates`, or repeat = true for one year of them. If not, "
        "choose one, as with band = 1",
        file, bands);
}

static bool add_file(builder *build, const kz_raster *raster, const char *file, int index,
                     kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    kz_timeline *timeline = build->timeline;
    int bands = layer->band ? 1 : kz_raster_bands(raster);
    int band = layer->band ? layer->band : 1;
    int first = timeline->count;
    bool by_rule = layer->rule.given;
    bool given = by_rule || layer->date_count > 0;
    if (!make_room(build, bands, error))
        return false;
    if (layer->file_count > 0 ? bands > 1 || !given : bands > 1 && !given)
        return add_bands(build, raster, file, index, error);
    build->climatology = build->lone_days = false;
    if (!given) {
        timeline->dated = false;
        add(timeline, -KZ_FOR_EVER, KZ_FOR_EVER, file, band);
        return true;
    }
    if (layer->file_count > 0) {
        add(timeline, layer->dates[index], end_of_date(layer, index), file, band);
    } else if (by_rule) {
        add_regular(build, file, bands, &layer->rule);
    } else if (layer->date_count == bands) {
        for (int i = 0; i < bands; i++)
            add(timeline, layer->dates[i], end_of_date(layer, i), file, band + i);
    } else {
        return kz_refuse(error, "there are %d dates for the %d bands of %s. Give one for each",
                         layer->date_count, bands, file);
    }
    return check_own_dates(build, raster, first, error);
}

/* A vector file is one map, and has no bands. */
static bool add_features(builder *build, const char *file, int index, kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    build->climatology = build->lone_days = false;
    build->timeline->dated = layer->date_count || layer->rule.given;
    if (layer->file_count ? !layer->date_count : layer->date_count > 1)
        return kz_refuse(error, "%s holds features; give the layer one date for each file", file);
    kz_date first = layer->date_count ? layer->dates[index] : layer->rule.start;
    if (!make_room(build, 1, error))
        return false;
    if (build->timeline->dated)
        add(build->timeline, first, end_of_date(layer, index), file, 0);
    else
        add(build->timeline, -KZ_FOR_EVER, KZ_FOR_EVER, file, 0);
    return true;
}

static bool add_raster(builder *build, const char *file, int index, kz_error *error) {
    kz_raster_source source = kz_layer_raster(build->layer, file);
    kz_raster *raster = kz_raster_open(&source, NULL, error);
    bool ok = raster && add_file(build, raster, file, index, error);
    if (ok && build->first_grid.rows == 0)
        ok = kz_grid_copy(&build->first_grid, kz_raster_grid(raster), error);
    if (ok && !kz_is_same_file_grid(&build->first_grid, kz_raster_grid(raster)))
        build->timeline->mixed_grids = true;
    kz_temperature_unit unit = ok ? kz_raster_temperature_unit(raster) : KZ_UNIT_UNSTATED;
    kz_temperature_unit *so_far = &build->timeline->unit;
    if (unit && unit != *so_far)
        *so_far = *so_far ? KZ_UNITS_DIFFER : unit;
    kz_raster_close(raster);
    return ok;
}

static int by_first_day(const void *a, const void *b) {
    kz_date first = ((const kz_slice *)a)->days.first;
    kz_date second = ((const kz_slice *)b)->days.first;
    return (first > second) - (first < second);
}

static bool sort_slices(kz_timeline *timeline, kz_error *error) {
    qsort(timeline->slices, (size_t)timeline->count, sizeof *timeline->slices, by_first_day);
    char text[KZ_DATE_TEXT];
    for (kz_slice *slice = timeline->slices + 1; slice < timeline->slices + timeline->count;
         slice++) {
        if (slice->days.first == slice[-1].days.first)
            return kz_refuse(error,
                             "band %d of %s and band %d of %s are both of %s. List files that do "
                             "not overlap",
                             slice[-1].band, slice[-1].file, slice->band, slice->file,
                             kz_date_text(slice->days.first, text));
        if (slice[-1].days.last >= slice->days.first)
            slice[-1].days.last = slice->days.first - 1;
    }
    return true;
}

/* Files of one map each get the periods that their dates would have on one time axis. */
static bool widen_lone_days(kz_timeline *timeline, kz_error *error) {
    size_t count = (size_t)timeline->count;
    kz_time_axis axis = {.units = "days since 1970-01-01",
                         .calendar = "proleptic_gregorian",
                         .times = kz_allocate(count, sizeof(double), error)};
    kz_period *periods = axis.times ? kz_allocate(count, sizeof *periods, error) : NULL;
    for (size_t i = 0; periods && i < count; i++)
        axis.times[i] = timeline->slices[i].days.first;
    bool ok = periods && kz_time_axis_periods(&axis, timeline->count, periods, error);
    for (size_t i = 0; ok && i < count; i++)
        timeline->slices[i].days = periods[i];
    free(axis.times);
    free(periods);
    return ok;
}

bool kz_list_slices(kz_timeline *timeline, const kz_layer_spec *layer, kz_period wanted,
                    const kz_notes *notes, kz_error *error) {
    builder build = {layer, notes, timeline, .climatology = true, .lone_days = true};
    timeline->dated = true;
    timeline->opened = kz_allocate((size_t)layer->file_count + 1, sizeof(bool), error);
    bool ok = timeline->opened;
    bool is_vector = kz_layer_is_vector(layer);
    for (int i = 0; ok && (i == 0 || i < layer->file_count); i++) {
        if (layer->file_count && layer->date_count &&
            !overlap((kz_period){layer->dates[i], end_of_date(layer, i) - 1}, wanted))
            continue;
        const char *file = layer->file_count ? layer->files[i] : layer->file;
        ok = (is_vector ? add_features : add_raster)(&build, file, i, error);
        timeline->opened[i] = true;
    }
    kz_grid_free(&build.first_grid);
    if (ok && timeline->count == 0)
        return kz_refuse(error, "no band of %s falls on a real day", layer->file);
    timeline->repeat_years = timeline->dated && (layer->repeat || build.climatology);
    return ok && sort_slices(timeline, error) &&
           (!build.lone_days || widen_lone_days(timeline, error));
}
