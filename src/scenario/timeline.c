#include "scenario/timeline.h"

#include "scenario/layer_reader.h"

#include <stdlib.h>

static const kz_duration one_day = {1, 0};
static const kz_duration one_week = {7, 0};
static const kz_duration one_month = {0, 1};

/* Later than any run, and safe to add to. */
enum { FOR_EVER = 100000000 };

typedef struct {
    const kz_layer_spec *layer;
    const kz_notes *notes;
    kz_timeline *timeline;
} builder;

static bool make_room(kz_timeline *timeline, int more, kz_error *error) {
    kz_slice *longer = realloc(timeline->slices, (size_t)(timeline->count + more) * sizeof *longer);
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
    if (layer->first_date != KZ_NO_DATE)
        return kz_date_after(layer->first_date, layer->interval, i + 1);
    if (i == 0)
        return FOR_EVER;
    kz_civil before = kz_civil_of(layer->dates[i - 1]);
    kz_civil last = kz_civil_of(layer->dates[i]);
    if (before.day != last.day)
        return 2 * layer->dates[i] - layer->dates[i - 1];
    return kz_date_after(layer->dates[i], one_month,
                         (last.year - before.year) * 12 + last.month - before.month);
}

static void add_regular(builder *build, const char *file, int bands, kz_date first,
                        kz_duration interval) {
    /* Whole years of 365 daily bands have no leap day, and must not push the next year along. */
    bool no_leap = interval.days == 1 && bands % 365 == 0;
    bool stretched = false;
    kz_date day = first;
    for (int band = 1; band <= bands; band++) {
        kz_date next = no_leap ? day + 1 : kz_date_after(first, interval, band);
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
    add_regular(build, file, bands, first,
                bands == 12   ? one_month
                : bands == 52 ? one_week
                              : one_day);
    if (bands == 52)
        build->timeline->slices[build->timeline->count - 1].days.last =
            kz_date_after(first, one_month, 12) - 1;
    return true;
}

/* The bands of a file that has several; `index` is its place among the layer's files. */
static bool add_bands(builder *build, const kz_raster *raster, const char *file, int index,
                      kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    int bands = kz_raster_bands(raster);
    kz_period *periods = NULL;
    bool ok = kz_raster_periods(raster, &periods, error);
    for (int i = 0; ok && periods && i < bands; i++)
        add(build->timeline, periods[i].first, periods[i].last + 1, file, i + 1);
    bool done = !ok || periods;
    free(periods);
    if (done)
        return ok;
    if (layer->file_count > 0)
        return add_year(build, file, bands, layer->dates[index], error);
    if (layer->repeat)
        return add_year(build, file, bands,
                        kz_date_of((kz_civil){bands == 366 ? 2000 : 2001, 1, 1}), error);
    return kz_refuse(error,
                     "%s has %d bands. Choose one with band = 1, or give the layer a date for each",
                     file, bands);
}

static bool add_file(builder *build, const kz_raster *raster, const char *file, int index,
                     kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    kz_timeline *timeline = build->timeline;
    int bands = layer->band ? 1 : kz_raster_bands(raster);
    int band = layer->band ? layer->band : 1;
    bool by_rule = layer->first_date != KZ_NO_DATE;
    if (!make_room(timeline, bands, error))
        return false;
    if (layer->file_count == 0 && layer->date_count > 0) {
        if (layer->date_count != bands)
            return kz_refuse(error, "there are %d dates for the %d bands of %s. Give one for each",
                             layer->date_count, bands, file);
        for (int i = 0; i < bands; i++)
            add(timeline, layer->dates[i], end_of_date(layer, i), file, band + i);
    } else if (layer->file_count == 0 && by_rule && bands > 1) {
        add_regular(build, file, bands, layer->first_date, layer->interval);
    } else if (bands > 1) {
        return add_bands(build, raster, file, index, error);
    } else if (index < layer->date_count) {
        add(timeline, layer->dates[index], end_of_date(layer, index), file, band);
    } else if (by_rule) {
        add(timeline, layer->first_date, kz_date_after(layer->first_date, layer->interval, 1), file,
            band);
    } else {
        if (layer->repeat || layer->until != KZ_NO_DATE)
            kz_note(build->notes, KZ_WARNING,
                    "%s: `%s` has no effect, as the layer is one map with no date", layer->source,
                    layer->repeat ? "repeat" : "until");
        timeline->dated = false;
        add(timeline, -FOR_EVER, FOR_EVER, file, band);
    }
    return true;
}

static bool list_slices(builder *build, kz_error *error) {
    const kz_layer_spec *layer = build->layer;
    kz_timeline *timeline = build->timeline;
    bool ok = true;
    for (int i = 0; ok && (i == 0 || i < layer->file_count); i++) {
        const char *file = layer->file_count ? layer->files[i] : layer->file;
        kz_raster_source source = kz_layer_raster(layer, file);
        kz_raster *raster = kz_raster_open(&source, NULL, error);
        ok = raster && add_file(build, raster, file, i, error);
        kz_raster_close(raster);
    }
    if (!ok)
        return false;
    if (timeline->count == 0)
        return kz_refuse(error, "no band of %s falls on a real day", layer->file);
    char text[KZ_DATE_TEXT];
    for (int i = 1; i < timeline->count; i++) {
        kz_slice *slice = &timeline->slices[i];
        if (slice->days.first <= slice[-1].days.first)
            return kz_refuse(error,
                             "band %d of %s, of %s, is not later than the band before it. "
                             "List the files in order, and without overlap",
                             slice->band, slice->file, kz_date_text(slice->days.first, text));
    }
    return true;
}

static bool settle_end(kz_timeline *timeline, const kz_layer_spec *layer, kz_error *error) {
    kz_date first = timeline->slices[0].days.first;
    kz_period *last = &timeline->slices[timeline->count - 1].days;
    char text[KZ_DATE_TEXT];
    if (layer->until != KZ_NO_DATE) {
        if (layer->until < last->first)
            return kz_refuse(error, "until is before the layer's last date, %s",
                             kz_date_text(last->first, text));
        last->last = layer->until;
    }
    if (!layer->repeat)
        return true;
    /* Listed dates say when each map starts, so the last one lasts until the first comes round. */
    int years = 1;
    while (kz_date_after(first, one_month, 12 * years) <= last->first)
        years++;
    kz_date end = kz_date_after(first, one_month, 12 * years) - 1;
    bool listed = layer->date_count == timeline->count && layer->until == KZ_NO_DATE;
    if (listed || last->last >= end - 2)
        last->last = end;
    timeline->repeat_years = years;
    return true;
}

/* The same day of the year, among the years that the layer has. */
static kz_date repeated(const kz_timeline *timeline, kz_date day) {
    kz_date first = timeline->slices[0].days.first;
    int cycle = timeline->repeat_years;
    int years = kz_civil_of(day).year - kz_civil_of(first).year;
    int back = years - (years % cycle + cycle) % cycle;
    kz_date same = kz_date_after(day, one_month, -12 * back);
    return same >= first ? same : kz_date_after(day, one_month, 12 * (cycle - back));
}

int kz_timeline_slice(const kz_timeline *timeline, int step) {
    if (!timeline->dated)
        return 0;
    kz_date day = kz_first_day(&timeline->calendar, step > 0 ? step : 1);
    if (timeline->repeat_years)
        day = repeated(timeline, day);
    int low = 0;
    for (int high = timeline->count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (timeline->slices[middle].days.first <= day)
            low = middle;
        else
            high = middle;
    }
    const kz_period *days = &timeline->slices[low].days;
    return day >= days->first && day <= days->last ? low : -1;
}

static bool check_cover(kz_timeline *timeline, const kz_scenario *scenario,
                        const kz_layer_spec *layer, kz_error *error) {
    if (!scenario->calendar.given)
        return kz_refuse(error,
                         "%s changes with the date, and the scenario has no calendar. Give "
                         "time a start, end and step_length, or choose one band",
                         layer->file);
    int previous = -1;
    for (int step = 1; step == 1 || step <= scenario->steps; step++) {
        int slice = kz_timeline_slice(timeline, step);
        char text[3][KZ_DATE_TEXT];
        kz_date first = timeline->slices[0].days.first;
        kz_date last = timeline->slices[timeline->count - 1].days.last;
        if (slice < 0)
            return kz_refuse(
                error,
                "%s does not cover %s, the first day of step %d: its dates run from %s to %s. "
                "Add the dates that it lacks, or change the run's%s",
                layer->file, kz_date_text(kz_first_day(&scenario->calendar, step), text[0]), step,
                kz_date_text(first, text[1]),
                last == FOR_EVER - 1 ? "any later day" : kz_date_text(last, text[2]),
                layer->repeat ? "" : ", or set repeat = true to use its year again");
        timeline->used += slice != previous;
        previous = slice;
    }
    return true;
}

kz_timeline *kz_timeline_build(const kz_scenario *scenario, const kz_layer_spec *layer,
                               const kz_notes *notes, kz_error *error) {
    kz_timeline *timeline = kz_allocate(1, sizeof *timeline, error);
    if (!timeline)
        return NULL;
    *timeline = (kz_timeline){.dated = true, .calendar = scenario->calendar};
    builder build = {layer, notes, timeline};
    if (list_slices(&build, error) &&
        (!timeline->dated ||
         (settle_end(timeline, layer, error) && check_cover(timeline, scenario, layer, error))))
        return timeline;
    kz_timeline_free(timeline);
    return NULL;
}

void kz_timeline_free(kz_timeline *timeline) {
    if (timeline)
        free(timeline->slices);
    free(timeline);
}
