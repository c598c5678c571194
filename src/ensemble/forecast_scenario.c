#include "ensemble/forecast_scenario.h"

#include "result/memory.h"
#include "scenario/schema/syntax.h"

#include <stdio.h>

enum { LENGTH_TEXT = 32 };

static bool has_dates_of(const kz_calendar *calendar, const kz_result_header *header) {
    for (int step = 0; step <= header->steps; step++)
        if (kz_first_day(calendar, step + 1) != header->days[step])
            return false;
    return true;
}

/* In months if those give the forecast's dates, and else in days. */
static void describe_step_length(const kz_result_header *header, char text[LENGTH_TEXT]) {
    int days = header->steps ? header->days[1] - header->days[0] : 365;
    int months = (int)lround(days * 12 / 365.25);
    if (!has_dates_of(&(kz_calendar){true, header->days[0], .step_length.months = months}, header))
        snprintf(text, LENGTH_TEXT, "%d day%s", days, days == 1 ? "" : "s");
    else if (months % 12)
        snprintf(text, LENGTH_TEXT, "%d month%s", months, months == 1 ? "" : "s");
    else
        snprintf(text, LENGTH_TEXT, "%d year%s", months / 12, months == 12 ? "" : "s");
}

static kz_value *member_of(kz_document *document, kz_value *group, const char *name,
                           kz_error *error) {
    kz_value *member = kz_value_find(group, name);
    return member ? member : kz_value_add(document, group, name, error);
}

static kz_value *set_text(kz_document *document, kz_value *group, const char *name,
                          const char *text, kz_error *error) {
    kz_value *old = kz_value_find(group, name);
    if (old)
        kz_value_remove(old);
    kz_value *value = kz_value_add(document, group, name, error);
    if (!value || !(value->text = kz_document_format(document, error, "%s", text)))
        return NULL;
    value->form = KZ_STRING;
    return value;
}

static bool fill_in(kz_document *document, kz_value *group, const char *name, const char *text,
                    kz_error *error) {
    return kz_value_find(group, name) || set_text(document, group, name, text, error);
}

/* A key of the wrong form is left for the schema to refuse. */
static bool fill_in_time(kz_document *document, const kz_result_header *header, kz_error *error) {
    kz_value *time = member_of(document, document->root, "time", error);
    if (!time || time->form != KZ_GROUP)
        return time;
    char text[LENGTH_TEXT];
    if (header->days) {
        describe_step_length(header, text);
        char start[KZ_DATE_TEXT];
        if (!fill_in(document, time, "start", kz_date_text(header->days[0], start), error) ||
            !fill_in(document, time, "step_length", text, error))
            return false;
    }
    if (kz_value_find(time, "steps") || kz_value_find(time, "end"))
        return true;
    snprintf(text, sizeof text, "%d", header->steps);
    kz_value *steps = set_text(document, time, "steps", text, error);
    if (steps)
        steps->form = KZ_WORD;
    return steps;
}

static bool name_forecast(kz_document *document, const char *path, kz_error *error) {
    kz_value *group = member_of(document, document->root, "posterior", error);
    if (!group || group->form != KZ_GROUP)
        return group;
    kz_value *file = path ? set_text(document, group, "file", path, error) : NULL;
    if (file)
        file->file = NULL;
    return (!path || file) && set_text(document, group, "kind", "forecast", error);
}

/* As the schema will find it. NULL if the scenario names none. */
static const char *own_path(kz_document *document, const kz_value *group, kz_error *error) {
    const kz_value *file = group ? kz_value_find(group, "file") : NULL;
    if (!file || !file->text || !*file->text)
        return NULL;
    return kz_memory_find(document->memory, file->text)
               ? file->text
               : kz_document_join(document, file->file ? file->file : "", file->text, error);
}

kz_scenario *kz_scenario_with_forecast(kz_document *document, const char *path,
                                       const kz_notes *notes, kz_error *error) {
    if (!document)
        return NULL;
    kz_value *group = kz_value_find(document->root, "posterior");
    kz_value *kind = group ? kz_value_find(group, "kind") : NULL;
    if (kind)
        kz_value_remove(kind);
    kz_error unopened = {0};
    const char *found = path ? path : own_path(document, group, &unopened);
    kz_result *file =
        found ? kz_result_or_study_open_among(document->memory, found, &unopened) : NULL;
    if (file && !file->study)
        kz_error_set(&unopened, KZ_BAD_INPUT, KZ_NO_POSTERIOR, file->path);
    bool ok =
        !file || !file->is_forecast ||
        (name_forecast(document, path, error) && fill_in_time(document, &file->header, error));
    document->has_posterior = file != NULL;
    kz_result_close(file);
    if (!ok) {
        kz_document_free(document);
        return NULL;
    }
    kz_scenario *scenario = kz_scenario_of(document, notes, error);
    /* What the scenario lacks may be what the file should have given. */
    if (!scenario && unopened.status != KZ_OK)
        *error = unopened;
    return scenario;
}

static bool check_time(const kz_scenario *scenario, const kz_result *file, kz_error *error) {
    const kz_result_header *header = &file->header;
    const kz_value *time = kz_value_find(scenario->document->root, "time");
    if (!header->days || !scenario->calendar.given)
        return true;
    char text[LENGTH_TEXT];
    if (scenario->calendar.start != header->days[0])
        return kz_refuse_value(error, kz_value_find(time, "start"),
                               "the states in %s are those at the start of %s, so the run begins "
                               "there. Take `start` out, or forecast with another `until`",
                               file->path, kz_date_text(header->days[0], text));
    describe_step_length(header, text);
    return has_dates_of(&scenario->calendar, header) ||
           kz_refuse_value(error, kz_value_find(time, "step_length"),
                           "the rates in %s are for steps of %s. Take `step_length` out, or "
                           "forecast with this one",
                           file->path, text);
}

kz_result *kz_scenario_forecast_file(const kz_scenario *scenario, kz_error *error) {
    const kz_value *group = kz_value_find(scenario->document->root, "posterior");
    kz_result *file =
        kz_result_or_study_open_among(scenario->memory, kz_value_find(group, "file")->path, error);
    if (file && (file->is_forecast || kz_refuse(error, KZ_NO_POSTERIOR, file->path)) &&
        check_time(scenario, file, error))
        return file;
    kz_result_close(file);
    return NULL;
}
