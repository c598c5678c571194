/* The keys of `forecast`. */
#include "base/path.h"
#include "scenario/forecast_spec.h"
#include "scenario/reader.h"

#include <math.h>
#include <string.h>

enum { USUAL_YEARS = 5 };

static bool read_layer(kz_reader *reader, const kz_value *group, const char *name, int *layer) {
    const kz_value *value = kz_ask(group, name);
    *layer = KZ_NO_LAYER;
    return !value || kz_find_layer(reader, value, layer);
}

static bool check_length(kz_reader *reader, const kz_value *list, int most) {
    return list->count <= most ||
           kz_refuse_value(reader->error, list, "has %d entries, and the limit is %d", list->count,
                           most);
}

static bool read_layer_list(kz_reader *reader, const kz_value *list, int most, int *layers,
                            int *count) {
    if (!list)
        return true;
    if (!check_length(reader, list, most))
        return false;
    KZ_EACH_VALUE (name, list) {
        if (!kz_find_layer(reader, name, &layers[*count]))
            return false;
        for (int i = 0; i < *count; i++)
            if (layers[i] == layers[*count])
                return kz_refuse_value(reader->error, name, "is listed twice");
        ++*count;
    }
    return true;
}

static bool read_related(kz_reader *reader, const kz_value *group, int year_starts,
                         kz_effort_spec *effort) {
    effort->layer = KZ_NO_LAYER;
    if (!kz_read_records(reader, group, &effort->records))
        return false;
    effort->records.any_species = true;
    if (!kz_given(group, "year_starts"))
        effort->records.year_starts = year_starts;
    const char *file = kz_file_name(effort->records.file);
    effort->name = kz_given(group, "name")
                       ? kz_ask_text(group, "name")
                       : kz_document_format(reader->document, reader->error, "%.*s",
                                            (int)strcspn(file, "."), file);
    return effort->name != NULL;
}

static bool read_effort(kz_reader *reader, const kz_value *list, kz_forecast_spec *forecast) {
    if (!list)
        return true;
    if (!check_length(reader, list, KZ_MAX_EFFORT_LAYERS))
        return false;
    KZ_EACH_VALUE (entry, list) {
        kz_effort_spec *effort = &forecast->effort[forecast->effort_count++];
        effort->name = entry->text;
        if (entry->form == KZ_GROUP ? !read_related(reader, entry, forecast->year_starts, effort)
                                    : !kz_find_layer(reader, entry, &effort->layer))
            return false;
        for (const kz_effort_spec *other = forecast->effort; other < effort; other++)
            if (strcmp(other->name, effort->name) == 0)
                return kz_refuse_value(reader->error, entry,
                                       "\"%s\" is listed twice; records can be given a `name`",
                                       effort->name);
    }
    return true;
}

static bool read_dates(kz_reader *reader, const kz_value *group, kz_forecast_spec *forecast) {
    const kz_value *start = kz_ask(group, "start");
    const kz_value *until = kz_ask(group, "until");
    forecast->year_starts = (int)kz_ask_number(group, "year_starts", 1);
    forecast->start =
        start ? kz_shift_year(start->period, forecast->year_starts).first : KZ_NO_DATE;
    forecast->until = until ? kz_shift_year(until->period, forecast->year_starts).last : KZ_NO_DATE;
    return !start || !until || forecast->start <= forecast->until ||
           kz_refuse_value(reader->error, until, "is before `start`");
}

static bool read_steps(kz_reader *reader, const kz_value *group, const kz_value *time,
                       kz_forecast_spec *forecast) {
    const kz_value *length = kz_ask(group, "step_length");
    length = length || !time ? length : kz_ask(time, "step_length");
    forecast->step_length = (kz_duration){.months = 12};
    if (length && !kz_read_interval(reader, length, &forecast->step_length))
        return false;
    const kz_value *years = kz_ask(group, "years");
    /* The margin lets 52 weeks be a year. */
    double steps = fmax(1, ceil((years ? years->number : USUAL_YEARS) * 365.25 * 0.995 /
                                kz_duration_days(forecast->step_length)));
    if (years && steps > KZ_MAX_HORIZON)
        return kz_refuse_value(reader->error, years, "takes more than %d steps, which is the limit",
                               KZ_MAX_HORIZON);
    if (steps > KZ_MAX_HORIZON)
        kz_note(reader->notes, KZ_NOTE, "%s looks %d steps ahead, which is the limit",
                forecast->source, KZ_MAX_HORIZON);
    forecast->horizon = (int)fmin(steps, KZ_MAX_HORIZON);
    return true;
}

static bool read_source(kz_reader *reader, kz_value *group, kz_forecast_spec *forecast) {
    if (!kz_at_most_one(reader, group, "records|first_year") ||
        !read_layer(reader, group, "first_year", &forecast->first_year) ||
        !read_layer(reader, group, "regions", &forecast->regions))
        return false;
    if (forecast->first_year != KZ_NO_LAYER)
        return true;
    if (!kz_given(group, "records"))
        return kz_refuse_value(reader->error, group, "needs `records`, or a layer as `first_year`");
    if (forecast->regions != KZ_NO_LAYER)
        kz_ask(kz_ask(group, "columns"), "region");
    if (!kz_read_records(reader, group, &forecast->records))
        return false;
    forecast->records.has_until = false;
    forecast->visits = (kz_visits_choice)(kz_ask_number(group, "visits", -1) + 1);
    return true;
}

bool kz_read_forecast(kz_reader *reader, const kz_value *top) {
    kz_value *group = kz_ask(top, "forecast");
    kz_forecast_spec *forecast = reader->scenario->forecast;
    if (!group)
        return true;
    kz_value_source(group, forecast->source, sizeof forecast->source);
    return read_dates(reader, group, forecast) &&
           read_steps(reader, group, kz_value_find(top, "time"), forecast) &&
           read_source(reader, group, forecast) &&
           read_layer(reader, group, "habitat", &forecast->habitat) &&
           read_layer_list(reader, kz_ask(group, "covariates"), KZ_MAX_COVARIATES,
                           forecast->covariates, &forecast->covariate_count) &&
           read_effort(reader, kz_ask(group, "effort"), forecast) &&
           read_layer_list(reader, kz_ask(group, "treated"), KZ_MAX_TREATED_LAYERS,
                           forecast->treated, &forecast->treated_count) &&
           kz_all_asked(reader, group, "a forecast from `first_year`");
}
