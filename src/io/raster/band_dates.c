#include "io/raster/band_dates.h"

#include "base/text.h"
#include "io/raster/band_names.h"
#include "io/raster/cf_calendar.h"

#include <cpl_conv.h>
#include <cpl_string.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void drop(kz_time_axis *axis) {
    free(axis->times);
    free(axis->bounds);
    memset(axis, 0, sizeof *axis);
}

/* Starts an axis in these units, with room for bounds. */
static bool begin(kz_time_axis *axis, const char *units, size_t count) {
    *axis = (kz_time_axis){.calendar = "proleptic_gregorian",
                           .times = calloc(count, sizeof(double)),
                           .bounds = calloc(2 * count, sizeof(double))};
    CPLStrlcpy(axis->units, units, sizeof axis->units);
    return axis->times && axis->bounds;
}

static void set_period(kz_time_axis *axis, size_t band, double first, double end) {
    axis->times[band] = axis->bounds[2 * band] = first;
    axis->bounds[2 * band + 1] = end;
}

static void drop_bounds(kz_time_axis *axis) {
    free(axis->bounds);
    axis->bounds = NULL;
}

static bool are_whole(const kz_time_axis *axis, int count, double least, double most) {
    for (const double *time = axis->times; time < axis->times + count; time++)
        if (!(*time >= least && *time <= most && *time == floor(*time)))
            return false;
    return true;
}

/* As xarray's groupby and the Copernicus store write them. */
static bool take_whole_numbers(const kz_time_axis *plain, const char *name, bool in_years,
                               int count, kz_time_axis *axis) {
    bool years = in_years && are_whole(plain, count, 1000, 9999);
    bool months = kz_is_among(name, "month") && are_whole(plain, count, 1, 12);
    bool days = kz_is_among(name, "date") && are_whole(plain, count, 1e7, 1e8);
    bool ok = (years || months || days) && begin(axis,
                                                 years    ? "years since 0000-01-01"
                                                 : months ? "months since 0000-01-01"
                                                          : KZ_CF_DIGITS,
                                                 (size_t)count);
    for (size_t i = 0; ok && i < (size_t)count; i++)
        set_period(axis, i, plain->times[i] - months, plain->times[i] - months + 1);
    if (days)
        drop_bounds(axis);
    return ok;
}

static bool take_days_of_year(const kz_time_axis *plain, int count, kz_time_axis *axis) {
    if (!are_whole(plain, count, 1, 366) || !begin(axis, "days since 2000-01-01", (size_t)count))
        return false;
    drop_bounds(axis);
    /* Twelve are the months, and the first days of those are mostly a common year's. */
    bool months = count == 12;
    for (int i = 0; i < count; i++)
        axis->times[i] = plain->times[i] - 1 + (months && plain->times[i] >= 60);
    axis->climatology = true;
    axis->days_of_year = !months;
    return true;
}

/* 2021.125 is mid-February to those who count in twelfths, and a day to the others. */
static bool take_decimal_years(const kz_time_axis *plain, int count, kz_time_axis *axis) {
    const double *years = plain->times;
    bool twelfths = true;
    for (int i = 0; i < count; i++) {
        if (!(years[i] >= 1000 && years[i] < 9999))
            return false;
        twelfths &= fabs(remainder(years[i] * 24, 1)) < 0.02 &&
                    (i == 0 || fabs(years[i] - years[i - 1]) > 1.0 / 13);
    }
    if (!begin(axis, twelfths ? "years since 0000-01-01" : "days since 1970-01-01", (size_t)count))
        return false;
    drop_bounds(axis);
    for (int i = 0; i < count; i++) {
        int year = (int)years[i];
        kz_date first = kz_date_of((kz_civil){year, 1, 1});
        double length = kz_date_of((kz_civil){year + 1, 1, 1}) - first;
        /* Four decimals, or single precision, may fall just short of midnight. */
        axis->times[i] =
            twelfths ? round(years[i] * 24) / 24 : first + (years[i] - year) * length + 0.1;
    }
    return true;
}

void kz_interpret_time_axis(kz_time_axis *axis, const char *name, int count) {
    if (axis->times && kz_cf_are_date_units(axis->units))
        return;
    kz_time_axis plain = *axis;
    *axis = (kz_time_axis){0};
    char bare[2][KZ_BARE_NAME];
    const char *const words[] = {kz_bare_name(name, bare[0]), kz_bare_name(plain.units, bare[1])};
    bool years = false;
    bool days = false;
    for (int i = 0; i < 2; i++) {
        years |= kz_is_among(words[i], "year|years|yr|decimalyear|decimalyears|yearad");
        days |= kz_is_among(words[i], "dayofyear|dayoftheyear|doy|yday|yearday|julianday");
    }
    if (!plain.times || !(take_whole_numbers(&plain, name, years, count, axis) ||
                          (days && take_days_of_year(&plain, count, axis)) ||
                          (years && take_decimal_years(&plain, count, axis))))
        drop(axis);
    drop(&plain);
}

static const char *of_band(GDALDatasetH dataset, size_t index, const char *key) {
    return GDALGetMetadataItem(GDALGetRasterBand(dataset, (int)index + 1), key, NULL);
}

static double number_of_band(GDALDatasetH dataset, size_t index, const char *key) {
    const char *text = of_band(dataset, index, key);
    return text ? CPLAtof(text) : NAN;
}

static const char *of_dimension(GDALDatasetH dataset, const char *name, const char *attribute) {
    const char *text = GDALGetMetadataItem(dataset, CPLSPrintf("%s#%s", name, attribute), NULL);
    return text ? text : "";
}

static bool read_dimension(GDALDatasetH dataset, const char *key, const char *name, size_t count,
                           kz_time_axis *axis) {
    if (!begin(axis, of_dimension(dataset, name, "units"), count))
        return false;
    drop_bounds(axis);
    for (size_t i = 0; i < count; i++)
        axis->times[i] = number_of_band(dataset, i, key);
    CPLStrlcpy(axis->calendar, of_dimension(dataset, name, "calendar"), sizeof axis->calendar);
    axis->names_bounds = *of_dimension(dataset, name, "bounds");
    axis->climatology = *of_dimension(dataset, name, "climatology");
    kz_interpret_time_axis(axis, name, (int)count);
    return axis->times;
}

static bool read_netcdf_dates(GDALDatasetH dataset, size_t count, kz_time_axis *axis) {
    static const char prefix[] = "NETCDF_DIM_";
    char **items = CSLDuplicate(GDALGetMetadata(GDALGetRasterBand(dataset, 1), NULL));
    bool found = false;
    for (char **key = items; !found && key && *key; key++) {
        (*key)[strcspn(*key, "=")] = '\0';
        drop(axis);
        found = STARTS_WITH(*key, prefix) &&
                read_dimension(dataset, *key, *key + strlen(prefix), count, axis);
    }
    CSLDestroy(items);
    return found;
}

static bool read_grib_dates(GDALDatasetH dataset, size_t count, kz_time_axis *axis) {
    /* GDAL writes a time of 0 where it has none. */
    if (!(fabs(number_of_band(dataset, 0, "GRIB_VALID_TIME")) > 0) ||
        !begin(axis, "seconds since 1970-01-01", count))
        return false;
    /* A mean or a sum is valid at the end of its interval, and these templates give its start. */
    bool intervals = true;
    for (size_t i = 0; i < count; i++) {
        double template = number_of_band(dataset, i, "GRIB_PDS_PDTN");
        double valid = number_of_band(dataset, i, "GRIB_VALID_TIME");
        double start = number_of_band(dataset, i, "GRIB_REF_TIME") +
                       number_of_band(dataset, i, "GRIB_FORECAST_SECONDS");
        set_period(axis, i, start, valid);
        axis->times[i] = valid;
        intervals &= template >= 8 && template <= 14 && start < valid;
    }
    if (!intervals)
        drop_bounds(axis);
    return true;
}

/* A date without a day lasts its month or year. Gives whether it is one. */
static bool set_date(kz_time_axis *axis, size_t band, kz_civil date) {
    kz_date first =
        kz_date_of((kz_civil){date.year, date.month ? date.month : 1, date.day ? date.day : 1});
    set_period(axis, band, first, kz_date_after(first, (kz_duration){0, date.month ? 1 : 12}, 1));
    return date.day == 0;
}

/* terra writes a year as 2020-00-00, and a month of every year as 0000-05-00. */
static bool read_terra_date(const char *text, size_t band, kz_time_axis *axis, bool *lasts) {
    long parts[3] = {0};
    for (int i = 0; text && i < 3 && (i == 0 || *text == '-'); i++) {
        char *end = NULL;
        parts[i] = strtol(text + (i > 0), &end, 10);
        text = end == text + (i ? 3 : 4) ? end : NULL;
    }
    if (!text || parts[0] < 0 || parts[1] < 0 || parts[1] > 12 || parts[2] < 0 || parts[2] > 31)
        return false;
    *lasts &= set_date(axis, band, (kz_civil){(int)parts[0], (int)parts[1], (int)parts[2]});
    return true;
}

/* Its earlier versions keep them in a side file. */
static bool read_terra_dates(GDALDatasetH dataset, const char *path, size_t count,
                             kz_time_axis *axis) {
    bool in_bands = of_band(dataset, 0, "DATE_TIME");
    json_t *side = in_bands ? NULL : json_load_file(CPLSPrintf("%s.aux.json", path), 0, NULL);
    json_t *dates = json_object_get(side, "time");
    const char *step = json_string_value(json_object_get(side, "timestep"));
    bool ok = (in_bands || (json_array_size(dates) == count && !(step && EQUAL(step, "raw")))) &&
              begin(axis, "days since 1970-01-01", count);
    bool lasts = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_terra_date(in_bands ? of_band(dataset, i, "DATE_TIME")
                                      : json_string_value(json_array_get(dates, i)),
                             i, axis, &lasts);
    if (!lasts)
        drop_bounds(axis);
    json_decref(side);
    return ok;
}

typedef enum { UNDATED, DATED, ON_ONE_DAY_OF_THE_MONTH } naming;

static naming read_names(char *const *names, size_t count, bool month_first, kz_time_axis *axis) {
    if (!begin(axis, "days since 1970-01-01", count))
        return UNDATED;
    kz_civil first = {0};
    bool one_day = true;
    for (size_t i = 0; i < count; i++) {
        kz_civil date;
        if (!names[i] || !kz_date_in_name(names[i], month_first, &date))
            return UNDATED;
        first = i == 0 ? date : first;
        if (!date.year != !first.year || !date.month != !first.month || !date.day != !first.day)
            return UNDATED;
        one_day &= date.day == first.day;
        set_date(axis, i, date);
    }
    if (first.day)
        drop_bounds(axis);
    /* The year in a lone map's name is often that of its edition, and "mar" may be rainfall. */
    return count == 1 && !(first.year && first.month) ? UNDATED
           : one_day                                  ? ON_ONE_DAY_OF_THE_MONTH
                                                      : DATED;
}

/* Names such as 01/04/2021 count only if one order of day and month suits them better. */
void kz_read_named_dates(char *const *names, size_t count, kz_time_axis *axis) {
    kz_time_axis other = {0};
    naming day_first = read_names(names, count, false, axis);
    naming month_first = read_names(names, count, true, &other);
    bool settled = day_first != UNDATED || month_first != UNDATED;
    for (size_t i = 0; settled && day_first == month_first && i < count; i++)
        settled = axis->times[i] == other.times[i];
    drop(month_first > day_first ? axis : &other);
    if (month_first > day_first)
        *axis = other;
    /* Several bands of one date are different things, and no series. */
    kz_period *periods = settled ? calloc(count, sizeof *periods) : NULL;
    if (!periods || !kz_time_axis_periods(axis, (int)count, periods, &(kz_error){0}))
        drop(axis);
    free(periods);
}

void kz_read_band_dates(GDALDatasetH dataset, const char *path, kz_time_axis *axis) {
    size_t count = (size_t)GDALGetRasterCount(dataset);
    if (read_terra_dates(dataset, path, count, axis))
        return;
    drop(axis);
    if (read_netcdf_dates(dataset, count, axis))
        return;
    drop(axis);
    if (read_grib_dates(dataset, count, axis))
        return;
    drop(axis);
    char **names = NULL;
    for (int band = 1; band <= (int)count; band++)
        names = CSLAddString(names, GDALGetDescription(GDALGetRasterBand(dataset, band)));
    kz_read_named_dates(names, count, axis);
    CSLDestroy(names);
}
