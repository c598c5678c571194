/* The entries of `introductions`, and the keys beside `records`. */
#include "kernels/model/random/random.h"
#include "scenario/from_forecast.h"
#include "scenario/reader.h"
#include "scenario/schema/schema.h"

#include <math.h>

static bool read_words(kz_reader *reader, const kz_value *list, kz_words *words) {
    if (!list)
        return true;
    words->words = kz_allocate_entries(reader, list, KZ_MAX_WORDS, sizeof *words->words);
    if (!words->words)
        return false;
    KZ_EACH_VALUE (value, list)
        words->words[words->count++] = value->text;
    return true;
}

static bool read_bounds(kz_reader *reader, const kz_value *column, const kz_value *bounds,
                        kz_filter *filter) {
    filter->bounded = true;
    filter->min = kz_ask_number(bounds, "min", -INFINITY);
    filter->max = kz_ask_number(bounds, "max", INFINITY);
    filter->blank = kz_ask_number(bounds, "blank", 0) != 0;
    return (column->count == 1 && (isfinite(filter->min) || isfinite(filter->max)) &&
            filter->min <= filter->max) ||
           kz_refuse_value(reader->error, column,
                           "must be values, or one group with a `min`, a `max` or both, in order");
}

static bool read_filters(kz_reader *reader, const kz_value *group, kz_records_spec *records) {
    if (group->count > KZ_MAX_FILTERS)
        return kz_refuse_value(reader->error, group, "has more than %d columns", KZ_MAX_FILTERS);
    KZ_EACH_VALUE (column, group) {
        kz_filter *filter = &records->filters[records->filter_count++];
        filter->column = column->name;
        KZ_EACH_VALUE (value, column)
            if (value->form == KZ_GROUP && !read_bounds(reader, column, value, filter))
                return false;
        kz_words values = {0};
        if (!filter->bounded && !read_words(reader, column, &values))
            return false;
        filter->values = values.words;
        filter->value_count = values.count;
    }
    return true;
}

bool kz_read_records(kz_reader *reader, const kz_value *group, kz_records_spec *records) {
    const kz_value *columns = kz_ask(group, "columns");
    const kz_value *from = kz_ask(group, "from");
    const kz_value *until = kz_ask(group, "until");
    int year_starts = (int)kz_ask_number(group, "year_starts", 1);
    const kz_value *region = kz_value_find(columns, "region");
    if (region && !region->used)
        return kz_refuse_value(
            reader->error, region,
            "applies only to a forecast with `regions`, or an observation with them");
    bool old = reader->scenario->begun_by_0_1;
    *records = (kz_records_spec){
        .file = kz_ask(group, "records")->path,
        .memory = reader->scenario->memory,
        .table = kz_ask_text(group, "table"),
        .crs = kz_ask_text(group, "crs"),
        .lon = kz_ask_text(columns, "lon"),
        .lat = kz_ask_text(columns, "lat"),
        .date = kz_ask_text(columns, "date"),
        .present = kz_ask_text(columns, "present"),
        .species_column = kz_ask_text(columns, "species"),
        .uncertainty = kz_ask_text(columns, "uncertainty"),
        .region = kz_ask_text(columns, "region"),
        .date_format = kz_ask_text(group, "date_format"),
        .species = kz_ask_text(group, "species"),
        .captive = kz_ask_number(group, "captive", old) != 0,
        .private_coordinates = kz_ask_number(group, "private_coordinates", old) != 0,
        .begun_by_0_1 = old,
        .has_from = from != NULL,
        .has_until = until != NULL,
        .from = from ? kz_shift_year(from->period, year_starts).first : 0,
        .until = until ? kz_shift_year(until->period, year_starts).last : 0,
        .year_starts = year_starts,
    };
    if (from && until && records->until < records->from)
        return kz_refuse_value(reader->error, until, "is before `from`");
    return read_words(reader, kz_ask(group, "synonyms"), &records->synonyms) &&
           read_words(reader, kz_ask(group, "distinct"), &records->distinct) &&
           read_words(reader, kz_ask(group, "present"), &records->present_words) &&
           read_words(reader, kz_ask(group, "absent"), &records->absent_words) &&
           read_words(reader, kz_ask(group, "eradicated"), &records->eradicated_words) &&
           read_words(reader, kz_ask(columns, "count"), &records->counts) &&
           read_filters(reader, kz_ask(group, "filter"), records);
}

kz_records_spec *kz_read_points(kz_reader *reader, const kz_value *group, const char *name) {
    static const char *none[] = {""};
    kz_records_spec *points =
        kz_document_allocate(reader->document, 1, sizeof *points, reader->error);
    if (!points)
        return NULL;
    const kz_value *columns = kz_ask(group, "columns");
    const kz_value *filter = kz_ask(group, "filter");
    *points = (kz_records_spec){.file = kz_ask(group, name)->path,
                                .memory = reader->scenario->memory,
                                .table = kz_ask_text(group, "table"),
                                .crs = kz_ask_text(group, "crs"),
                                .lon = columns ? kz_ask_text(columns, "lon") : NULL,
                                .lat = columns ? kz_ask_text(columns, "lat") : NULL,
                                .date = "",
                                .present = "",
                                .species_column = "",
                                .uncertainty = "",
                                .counts = {none, 1},
                                .places_only = true};
    return !filter || read_filters(reader, filter, points) ? points : NULL;
}

static bool read_place(kz_reader *reader, kz_value *group, kz_introduction *entry) {
    static const char *const POINTS[][2] = {
        [KZ_BY_CELL] = {"col", "row"}, [KZ_BY_XY] = {"x", "y"}, [KZ_BY_LONLAT] = {"lon", "lat"}};
    kz_place *place = &entry->place;
    for (int kind = KZ_BY_CELL; kind <= KZ_BY_LONLAT; kind++) {
        const char *const *names = POINTS[kind];
        if (!kz_given(group, names[0]) && !kz_given(group, names[1]))
            continue;
        *place = (kz_place){.kind = (kz_place_kind)kind,
                            .x = kz_ask_number(group, names[0], 0),
                            .y = kz_ask_number(group, names[1], 0),
                            .radius = kz_ask_number(group, "radius", 0)};
        if (kind == KZ_BY_LONLAT && fabs(place->y) > 90)
            return kz_refuse_value(reader->error, kz_ask(group, "lat"),
                                   "must be from -90 to 90; are `lon` and `lat` swapped?");
        return kz_needs(reader, group, names[0], names[1]) &&
               kz_needs(reader, group, names[1], names[0]);
    }
    if (kz_given(group, "records")) {
        place->kind = KZ_BY_RECORDS;
        place->radius = kz_ask_number(group, "radius", 0);
        place->counts_from_records = !kz_given(group, "count") && place->radius == 0;
        return kz_read_records(reader, group, &place->records);
    }
    entry->kind = kz_given(group, "fraction") ? KZ_AT_FRACTION : KZ_AT_LAYER;
    if (entry->kind == KZ_AT_FRACTION)
        return kz_read_quantity(reader, group, "fraction", KZ_CHANCE, &entry->amount);
    if (kz_given(group, "layer"))
        return kz_read_quantity(reader, group, "layer", KZ_AMOUNT, &entry->amount);
    entry->amount =
        (kz_quantity){.factors = {{.number = 1, .layer = KZ_NO_LAYER}}, .factor_count = 1};
    kz_value_source(group, entry->amount.source, sizeof entry->amount.source);
    return kz_given(group, "rate") || kz_given(group, "where") ||
           kz_refuse_value(reader->error, group,
                           "needs a place: `row` and `col`, `x` and `y`, `lon` and `lat`, `layer`, "
                           "`records` or `fraction`");
}

static bool read_time(kz_reader *reader, kz_value *group, kz_introduction *entry) {
    const kz_scenario *scenario = reader->scenario;
    if (!kz_at_most_one(reader, group, "step|date"))
        return false;
    bool dated = kz_given(group, "date");
    const kz_value *when = kz_ask(group, dated ? "date" : "step");
    if (dated && !kz_needs_calendar(reader, when))
        return false;
    entry->step = dated ? kz_step_of(&scenario->calendar, when->period.first) : (int)when->number;
    entry->day = dated ? when->period.first : KZ_NO_DATE;
    char start[KZ_DATE_TEXT];
    if (entry->step < 0)
        return kz_refuse_value(reader->error, when,
                               "is before the run starts on %s; leave it out for step 0",
                               kz_date_text(scenario->calendar.start, start));
    if (entry->step <= scenario->steps)
        return true;
    if (!kz_is_time_overridden(reader))
        return kz_refuse_value(reader->error, when, "is after the run's last step, %d",
                               scenario->steps);
    kz_warn(reader, when, "is after the run's last step, so nobody comes");
    return true;
}

static bool read_entry(kz_reader *reader, kz_value *group, kz_introduction *entry) {
    const kz_population *population = kz_population_being_read(reader);
    kz_value_source(group, entry->source, sizeof entry->source);
    entry->population = population->index + (population->host_kinds > 0);
    if (!kz_at_most_one(reader, group, "row|x|lon|layer|records|fraction") ||
        !read_place(reader, group, entry) || !read_time(reader, group, entry) ||
        !kz_read_quantity(reader, group, "rate", KZ_RATE, &entry->rate))
        return false;
    if (!entry->place.counts_from_records &&
        !kz_schema_imply(reader->document, group, "count", KZ_WORD, "1", reader->error))
        return false;
    entry->count = (uint32_t)kz_ask_number(group, "count", 1);
    const kz_value *stage = kz_ask(group, "stage");
    return (!stage || kz_find_stage(reader, population, stage, &entry->stage)) &&
           (population->name
                ? kz_read_release(reader, group, entry)
                : kz_find_population(reader, kz_ask(group, "host"), true, &entry->population)) &&
           kz_all_asked(reader, group,
                        population->name ? "this kind of release"
                                         : "this kind of introduction of the top-level population");
}

/* `number` counts the entries of all lists. */
static bool read_list(kz_reader *reader, const kz_value *list, int *number) {
    kz_population *population = kz_population_being_read(reader);
    population->introduction_count = 0;
    population->introductions =
        kz_allocate_entries(reader, list, KZ_MAX_ENTRIES, sizeof(kz_introduction));
    if (!population->introductions)
        return false;
    KZ_EACH_VALUE (group, list) {
        kz_introduction *entry = &population->introductions[population->introduction_count++];
        entry->number = (*number)++;
        if (!read_entry(reader, group, entry))
            return false;
    }
    if (list->count == 0 && !reader->scenario->forecast && !kz_is_from_forecast(reader->document) &&
        !reader->document->has_posterior)
        kz_warn(reader, list,
                population->name ? "there are none, so this species never comes"
                                 : "there are none, so the map stays empty");
    return true;
}

bool kz_read_introductions(kz_reader *reader, const kz_value *top) {
    int number = 0;
    bool ok = read_list(reader, kz_ask(top, "introductions"), &number);
    KZ_EACH_POPULATION (population, reader->scenario) {
        if (!population->name || population->is_host_kind)
            continue;
        kz_reader own = *reader;
        own.population = population;
        const kz_value *group = kz_ask(kz_ask(top, "species"), population->name);
        ok = ok && read_list(&own, kz_ask(group, "introductions"), &number);
    }
    return ok;
}
