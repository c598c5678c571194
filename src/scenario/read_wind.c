/* An entry's `toward` or `wind_from`, and its `concentration`. */
#include "scenario/reader.h"

#include <math.h>

enum { NORTH_OF_GRID = 1 };

static bool read_dated(kz_reader *reader, const kz_value *group, kz_wind_series *series) {
    const kz_value *dates = kz_ask(group, "dates");
    const kz_value *values = kz_ask(group, "values");
    if (dates->count != values->count)
        return kz_refuse_value(reader->error, values, "has %d values for %d `dates`", values->count,
                               dates->count);
    if (dates->first->period.first > reader->scenario->calendar.start)
        return kz_refuse_value(reader->error, dates->first,
                               "is after the start of the run; give a value for its first day too");
    kz_date *day = series->dates =
        kz_document_allocate(reader->document, (size_t)dates->count, sizeof *day, reader->error);
    if (!day)
        return false;
    KZ_EACH_VALUE (date, dates) {
        if (date->next && date->next->period.first <= date->period.first)
            return kz_refuse_value(reader->error, date->next, "dates must rise");
        *day++ = date->period.first;
    }
    return kz_ask_numbers(reader, group, "values", &series->values);
}

static bool read_season(kz_reader *reader, const kz_value *group, kz_numbers *values) {
    *values =
        (kz_numbers){kz_document_allocate(reader->document, 12, sizeof(double), reader->error), 12};
    unsigned season = kz_months_of(kz_ask(group, "months"));
    double in_season = kz_ask_number(group, "value", 0);
    double otherwise = kz_ask_number(group, "otherwise", 0);
    for (int month = 0; values->values && month < 12; month++)
        values->values[month] = season >> month & 1 ? in_season : otherwise;
    return values->values;
}

static bool read_values(kz_reader *reader, kz_value *group, kz_wind_series *series) {
    if (!kz_needs_calendar(reader, group) ||
        !kz_at_most_one(reader, group, "layer|monthly|value|dates") ||
        !kz_needs(reader, group, "dates", "values") ||
        !kz_needs(reader, group, "value", "months") ||
        !kz_needs(reader, group, "value", "otherwise"))
        return false;
    if (kz_given(group, "layer"))
        return kz_find_layer(reader, kz_ask(group, "layer"), &series->layer);
    if (kz_given(group, "dates"))
        return read_dated(reader, group, series);
    if (kz_given(group, "value"))
        return read_season(reader, group, &series->values);
    const kz_value *monthly = kz_ask(group, "monthly");
    if (!monthly)
        return kz_refuse_value(reader->error, group,
                               "needs `monthly`, `dates` with `values`, `value` with `months`, or "
                               "a `layer`");
    if (monthly->count != 12)
        return kz_refuse_value(reader->error, monthly, "has %d values and needs 12",
                               monthly->count);
    return kz_ask_numbers(reader, group, "monthly", &series->values);
}

/* Leaves `read` NULL where the key is one number. */
static bool read_series(kz_reader *reader, kz_value *value, kz_wind_series like,
                        const kz_wind_series **read) {
    if (!value || value->form != KZ_GROUP)
        return true;
    kz_wind_series *series = kz_document_allocate(reader->document, 1, sizeof like, reader->error);
    if (!series)
        return false;
    *series = like;
    series->layer = KZ_NO_LAYER;
    kz_value_source(value, series->source, sizeof series->source);
    *read = series;
    return read_values(reader, value, series) && kz_all_asked(reader, value, "this form of wind");
}

bool kz_read_wind(kz_reader *reader, kz_value *group, kz_kernel *kernel) {
    if (!kz_at_most_one(reader, group, "toward|wind_from"))
        return false;
    bool from = kz_given(group, "wind_from");
    const char *name = from ? "wind_from" : "toward";
    if (!read_series(reader, kz_ask(group, name),
                     (kz_wind_series){.is_direction = true, .is_opposite = from},
                     &kernel->toward_series) ||
        !read_series(reader, kz_ask(group, "concentration"), (kz_wind_series){0},
                     &kernel->concentration_series))
        return false;
    if (!kernel->toward_series)
        kernel->toward = fmod(kz_ask_number(group, name, 0) + (from ? 540 : 360), 360);
    if (!kernel->concentration_series)
        kernel->concentration = kz_ask_number(group, "concentration", 0);
    kernel->by_compass =
        kz_ask_number(group, "north", reader->scenario->grid.own_north) != NORTH_OF_GRID;
    return kz_needs(reader, group, name, "concentration") &&
           kz_needs(reader, group, "north", name) &&
           ((kernel->concentration == 0 && !kernel->concentration_series) ||
            kz_needs(reader, group, "concentration", name));
}
