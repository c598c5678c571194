/* From a scenario file to checked parameters: the order of reading, and the small groups. */
#include "scenario/read_scenario.h"

#include "base/path.h"
#include "base/text.h"
#include "kernels/model/random/random.h"
#include "scenario/forecast_spec.h"
#include "scenario/from_forecast.h"
#include "scenario/layer_roles.h"
#include "scenario/schema/schema.h"
#include "scenario/schema/syntax.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static bool read_name(kz_reader *reader, kz_value *top) {
    char stem[256];
    snprintf(stem, sizeof stem, "%s", kz_file_name(reader->document->path));
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
    bool ok = kz_schema_imply(reader->document, top, "name", KZ_STRING, stem, reader->error);
    reader->scenario->name = kz_ask_text(top, "name");
    return ok;
}

static bool read_seed(kz_reader *reader, kz_value *seed) {
    if (kz_is_among(seed->text, "random")) {
        uint64_t bits;
        if (getentropy(&bits, sizeof bits) != 0)
            return kz_fail(reader->error, "cannot pick a seed: %s", strerror(errno));
        /* Few enough bits for R and JavaScript to hold exactly. */
        seed->text = kz_document_format(reader->document, reader->error, "%" PRIu64, bits >> 16);
        seed->form = KZ_WORD;
        if (!seed->text)
            return false;
        reader->scenario->seed_was_picked = true;
        kz_note(reader->notes, KZ_NOTE, "picked the seed %s", seed->text);
    }
    reader->scenario->seed = strtoull(seed->text, NULL, 10);
    return true;
}

static bool read_end(kz_reader *reader, const kz_value *end) {
    kz_scenario *scenario = reader->scenario;
    if (end->period.last < scenario->calendar.start)
        return kz_refuse_value(reader->error, end, "is before `start`");
    scenario->last_day = end->period.last;
    scenario->steps = kz_step_of(&scenario->calendar, end->period.last);
    if (scenario->steps > KZ_MAX_STEPS)
        return kz_refuse_value(reader->error, end, "takes %d steps, and the limit is %d",
                               scenario->steps, KZ_MAX_STEPS);
    kz_date last = kz_first_day(&scenario->calendar, scenario->steps + 1) - 1;
    char text[KZ_DATE_TEXT];
    if (last != end->period.last)
        kz_note(reader->notes, KZ_NOTE, "time.end falls within step %d, so the run ends on %s",
                scenario->steps, kz_date_text(last, text));
    return true;
}

static bool read_time(kz_reader *reader, kz_value *group) {
    kz_scenario *scenario = reader->scenario;
    if (!kz_at_most_one(reader, group, "steps|end") || !kz_needs(reader, group, "end", "start") ||
        !kz_needs(reader, group, "start", "step_length") ||
        !kz_needs(reader, group, "step_length", "start") ||
        !kz_needs(reader, group, "restart_yearly", "start"))
        return false;
    const kz_value *start = kz_ask(group, "start");
    if (start) {
        scenario->calendar = (kz_calendar){.given = true, .start = start->period.first};
        if (!kz_read_steps(reader, group, &scenario->calendar))
            return false;
    }
    if (kz_given(group, "end"))
        return read_end(reader, kz_ask(group, "end"));
    const kz_value *steps = kz_ask(group, "steps");
    if (!steps)
        return kz_refuse_value(reader->error, group,
                               "needs `steps`, or `start`, `end` and `step_length`");
    scenario->steps = (int)steps->number;
    return steps->number * kz_step_days(&scenario->calendar) <= 20000 * 365.25 ||
           kz_refuse_value(reader->error, steps, "a calendar spans at most 20,000 years");
}

/* A forecast needs no `time`, and may take its `step_length` alone from there. */
static bool read_time_if_needed(kz_reader *reader, const kz_value *top) {
    kz_scenario *scenario = reader->scenario;
    kz_value *time = kz_ask(top, "time");
    scenario->last_day = INT32_MAX;
    bool is_plan = !kz_given(top, "population") && !kz_given(top, "dispersal");
    if (!kz_given(top, "forecast"))
        return time ? read_time(reader, time)
                    : kz_refuse_value(reader->error, top,
                                      "`time` is missing. The length of the run, as in `time = { "
                                      "steps = 10; };`%s",
                                      is_plan ? ". If this is a plan for a forecast, give the "
                                                "forecast's result as --posterior FILE"
                                              : "");
    scenario->forecast =
        kz_document_allocate(reader->document, 1, sizeof *scenario->forecast, reader->error);
    if (!scenario->forecast)
        return false;
    scenario->forecast->has_run = time && time->count > kz_given(time, "step_length");
    return !scenario->forecast->has_run || read_time(reader, time);
}

static bool read_analysed_stages(kz_reader *reader, const kz_value *group) {
    kz_population *population = &reader->scenario->population;
    uint32_t stages;
    bool ok = kz_ask_stages(reader, group, UINT32_MAX, &stages);
    for (int kind = 0; kind <= population->host_kinds; kind++)
        for (int i = 0; i < population->stage_count; i++)
            kz_population_at(reader->scenario, kind)->stages[i].analysed = stages >> i & 1;
    return ok;
}

static bool read_analysis(kz_reader *reader, const kz_value *group) {
    kz_analysis *analysis = &reader->scenario->analysis;
    analysis->window = (int)kz_ask_number(group, "window", 0);
    if (analysis->window && analysis->window % 2 == 0)
        return kz_refuse_value(reader->error, kz_ask(group, "window"),
                               "must be odd, so that it has a centre: try %d",
                               analysis->window + 1);
    const kz_value *levels = kz_ask(group, "levels");
    if (levels && levels->count > KZ_MAX_LEVELS)
        return kz_refuse_value(reader->error, levels, "has more than %d levels", KZ_MAX_LEVELS);
    for (const kz_value *level = levels ? levels->first : NULL; level; level = level->next)
        if (level->next && level->next->number <= level->number)
            return kz_refuse_value(reader->error, level->next,
                                   "levels must be sorted, each above the one before");
    return kz_ask_numbers(reader, group, "levels", &analysis->levels) &&
           read_analysed_stages(reader, group);
}

static bool read_outlines(kz_reader *reader, const kz_value *files, kz_output *output) {
    if (!files)
        return true;
    output->outlines = (const char **)kz_allocate_entries(reader, files, KZ_MAX_OUTLINES,
                                                          sizeof *output->outlines);
    if (!output->outlines)
        return false;
    KZ_EACH_VALUE (file, files)
        output->outlines[output->outline_count++] = file->path;
    return true;
}

static bool read_output(kz_reader *reader, kz_value *group) {
    kz_scenario *scenario = reader->scenario;
    char *file = kz_document_format(reader->document, reader->error, "output/%s.%s", scenario->name,
                                    kz_is_forecast_alone(scenario) ? "nc" : "h5");
    if (!file)
        return false;
    /* A name must not lead out of the folder. */
    for (char *c = file + strlen("output/"); *c; c++)
        if (*c == '/' || *c == '\\')
            *c = '_';
    char every[16];
    snprintf(every, sizeof every, "%d",
             scenario->replicates > 1 && scenario->steps > 10 ? (scenario->steps + 5) / 10 : 1);
    if (!kz_schema_imply(reader->document, group, "file", KZ_STRING, file, reader->error) ||
        !kz_schema_imply(reader->document, group, "every", KZ_WORD, every, reader->error))
        return false;
    scenario->output =
        (kz_output){.file = kz_ask_text(group, "file"),
                    .every = (int)kz_ask_number(group, "every", 1),
                    .maps = kz_ask_number(group, "maps", 1) != 0,
                    .checkpoint_every = (int)kz_ask_number(group, "checkpoint_every", 0)};
    if (!read_outlines(reader, kz_ask(group, "outlines"), &scenario->output))
        return false;
    return *scenario->output.file ||
           kz_refuse_value(reader->error, kz_ask(group, "file"), "must name a file");
}

static bool read_groups(kz_reader *reader) {
    kz_scenario *scenario = reader->scenario;
    kz_value *top = reader->document->root;
    scenario->replicates = (int)kz_ask_number(top, "replicates", 1);
    scenario->begun_by_0_1 = reader->document->begun_by_0_1;
    scenario->memory = reader->document->memory;
    scenario->xorwow = kz_ask_number(top, "rng", 0) == 1;
    return read_name(reader, top) && read_seed(reader, kz_ask(top, "seed")) &&
           read_time_if_needed(reader, top) && kz_read_layers(reader, kz_ask(top, "layers")) &&
           kz_read_grid(reader, kz_ask(top, "grid")) &&
           kz_read_population(reader, kz_ask(top, "population")) &&
           kz_read_dispersal(reader, kz_ask(top, "dispersal"), &scenario->population.dispersal) &&
           kz_read_other_populations(reader, top) && kz_read_from_forecast(reader, top) &&
           read_analysis(reader, kz_ask(top, "analysis")) &&
           read_output(reader, kz_ask(top, "output")) && kz_read_introductions(reader, top) &&
           kz_read_management(reader, top) &&
           kz_read_observations(reader, kz_ask(top, "observations")) &&
           kz_read_calibrate(reader, kz_ask(top, "calibrate")) &&
           kz_read_sweep(reader, kz_ask(top, "sweep")) &&
           kz_read_optimise(reader, kz_ask(top, "optimise")) && kz_read_design(reader, top) &&
           kz_read_forecast(reader, top) && kz_assign_layer_roles(reader);
}

/* Takes over the document, which is freed unless it is `whole` and proves right. */
static kz_scenario *scenario_of(kz_document *document, bool whole, const kz_notes *notes,
                                kz_error *error) {
    bool ok = whole && kz_schema_check(document, error);
    kz_scenario *scenario = ok ? kz_document_allocate(document, 1, sizeof *scenario, error) : NULL;
    if (!scenario || !read_groups(&(kz_reader){scenario, document, notes, error, NULL})) {
        kz_document_free(document);
        return NULL;
    }
    scenario->document = document;
    return scenario;
}

kz_scenario *kz_scenario_of(kz_document *document, const kz_notes *notes, kz_error *error) {
    return scenario_of(document, document != NULL, notes, error);
}

kz_document *kz_document_read(const char *text, const char *path, const kz_overrides *overrides,
                              kz_error *error) {
    kz_document *document = kz_document_new(path, error);
    if (document && !text)
        text = kz_document_load(document, path, error);
    bool ok = document && text && kz_document_parse(document, text, error);
    if (ok && overrides) {
        document->begun_by_0_1 = overrides->begun_by_0_1;
        document->memory = overrides->memory;
    }
    for (int i = 0; ok && overrides && i < overrides->count; i++)
        ok = kz_document_set(document, overrides->settings[i], error);
    if (ok)
        return document;
    kz_document_free(document);
    return NULL;
}

kz_scenario *kz_scenario_parse(const char *text, const char *path, const kz_overrides *overrides,
                               const kz_notes *notes, kz_error *error) {
    return kz_scenario_of(kz_document_read(text, path, overrides, error), notes, error);
}

kz_scenario *kz_scenario_vary(const kz_scenario *base, const kz_parameter *parameters, int count,
                              kz_error *error) {
    kz_document *document = kz_document_copy(base->document, error);
    bool ok = document != NULL;
    for (int i = 0; ok && i < count; i++)
        ok = kz_document_set_number(document, parameters[i].key, parameters[i].value, error);
    return scenario_of(document, ok, NULL, error);
}

kz_scenario *kz_scenario_amend(const kz_scenario *base, const kz_overrides *overrides,
                               kz_error *error) {
    kz_document *document = kz_document_copy(base->document, error);
    bool ok = document != NULL;
    if (ok && overrides->memory)
        document->memory = overrides->memory;
    for (int i = 0; ok && i < overrides->count; i++)
        ok = kz_document_set(document, overrides->settings[i], error);
    return scenario_of(document, ok, NULL, error);
}

kz_scenario *kz_scenario_read(const char *path, const kz_overrides *overrides,
                              const kz_notes *notes, kz_error *error) {
    return kz_scenario_parse(NULL, path, overrides, notes, error);
}

char *kz_scenario_text(const kz_scenario *scenario, kz_error *error) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        kz_value_print(scenario->document->root, stream);
    if (stream && fclose(stream) == 0)
        return text;
    free(text);
    kz_error_set(error, KZ_FAILED, "out of memory");
    return NULL;
}

void kz_scenario_free(kz_scenario *scenario) {
    if (scenario)
        kz_document_free(scenario->document);
}
