#include "api/commands/forecast_scenario.h"

#include "api/commands/forecast_job.h"
#include "api/commands/forecast_options.h"
#include "base/path.h"
#include "scenario/schema/document.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

static const char HEADING[] =
    "# Written by `kudzu forecast`. Give it this file in place of the records to repeat the\n"
    "# forecast, with any changes. forecast.md, in kudzu's manual, explains the keys.\n\n";

#define CHECKSUM_LINE "\n# By this checksum kudzu tells that the file was not edited: %08x\n"

enum { CHECKSUM_LENGTH = sizeof CHECKSUM_LINE - 1 + 4, LONGEST_WRITTEN = 1 << 20 };

/* `line` has room for CHECKSUM_LENGTH bytes and a zero. */
static void spell_checksum(const char *text, size_t length, char *line) {
    snprintf(line, CHECKSUM_LENGTH + 1, CHECKSUM_LINE, libdeflate_crc32(0, text, length));
}

static bool is_as_written(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = file ? malloc(LONGEST_WRITTEN) : NULL;
    size_t length = text ? fread(text, 1, LONGEST_WRITTEN, file) : 0;
    char line[CHECKSUM_LENGTH + 1];
    bool same = length > CHECKSUM_LENGTH && length < LONGEST_WRITTEN;
    if (same)
        spell_checksum(text, length - CHECKSUM_LENGTH, line);
    same = same && memcmp(text + length - CHECKSUM_LENGTH, line, CHECKSUM_LENGTH) == 0;
    free(text);
    if (file)
        fclose(file);
    return same;
}

bool kz_written_scenario_name(kz_written_scenario *self, const kz_call *call, const char *result,
                              kz_error *error) {
    const char *base = call->in_memory ? kz_file_name(result) : result;
    const char *path = self->path;
    snprintf(self->path, sizeof self->path, "%.*s.cfg", kz_stem_length(base), base);
    self->seen = kz_disk_stamp(path);
    if (call->in_memory || access(path, F_OK) != 0)
        return true;
    if (!is_as_written(path))
        return kz_refuse(error,
                         "%s is your own scenario, or has been edited, so even --overwrite spares "
                         "it. Run it with kudzu forecast %s, or name another result with -o",
                         path, path);
    return kz_call_has(call, "overwrite") ||
           kz_refuse(error,
                     "%s is from an earlier forecast. Replace it, its result and its report with "
                     "--overwrite, or name another result with -o",
                     path);
}

typedef struct {
    const kz_call *call;
    const char *path;
    kz_forecast_options_given options;
    kz_forecast_choices choices;
    kz_chosen_grid chosen;
    kz_scenario *draft; /* of the user's files, before it has a grid */
} maker;

static const char *find_setting(const kz_call *call, const char *start) {
    for (int i = 0; i < call->given_count; i++)
        if (strcmp(call->given[i].name, "set") == 0 &&
            strncmp(call->given[i].value, start, strlen(start)) == 0)
            return call->given[i].value;
    return NULL;
}

/* Of the request and the choices so far, with --set, --seed and --replicates. */
static kz_scenario *parse(const maker *self, const kz_notes *notes, kz_error *error) {
    char *body = kz_forecast_scenario_text(&self->options.request, &self->choices, error);
    size_t size = body ? sizeof HEADING + strlen(body) : 0;
    char *text = body ? kz_allocate(size, 1, error) : NULL;
    if (text)
        snprintf(text, size, "%s%s", HEADING, body);
    kz_scenario *scenario =
        text ? kz_call_scenario(self->call, self->path, text, NULL, notes, error) : NULL;
    free(body);
    free(text);
    return scenario;
}

static bool choose_grid(maker *self, kz_error *error) {
    const kz_call *call = self->call;
    kz_forecast_choices *choices = &self->choices;
    const kz_grid_spec no_grid_yet = {
        .crs = "metres", .bounds = {(double[]){0, 0, 1, 1}, 4}, .cell_size = 1};
    bool is_given = find_setting(call, "grid");
    if (is_given && (kz_call_has(call, "cell-size") || kz_call_has(call, "bounds")))
        return kz_refuse(error,
                         "--set %.100s gives the grid, so leave out --cell-size and --bounds",
                         find_setting(call, "grid"));
    choices->grid = is_given ? NULL : &no_grid_yet;
    self->draft = parse(self, &(kz_notes){0}, error);
    choices->grid = is_given ? NULL : &self->chosen.spec;
    if (!self->draft || is_given)
        return self->draft;
    if (!kz_choose_forecast_grid(&self->chosen, self->draft, self->options.wishes, &call->notes,
                                 error))
        return false;
    self->draft->grid = self->chosen.spec;
    int like = self->chosen.spec.like;
    choices->like = like == KZ_NO_LAYER ? NULL : self->draft->layers[like].name;
    choices->zones = self->chosen.zones;
    return true;
}

/* Settings cannot be worked into the commented text, so with them the file has the keys as run. */
static bool keep_text(kz_written_scenario *self, const kz_call *call, const kz_scenario *scenario,
                      kz_error *error) {
    bool as_run = kz_call_has(call, "set") || scenario->seed_was_picked;
    char *keys = as_run ? kz_scenario_text(scenario, error) : NULL;
    const char *body = as_run ? keys : scenario->document->text;
    size_t size = body ? sizeof HEADING + strlen(body) + CHECKSUM_LENGTH : 0;
    self->text = body ? kz_allocate(size, 1, error) : NULL;
    if (self->text) {
        size_t length = (size_t)snprintf(self->text, size, "%s%s", as_run ? HEADING : "", body);
        spell_checksum(self->text, length, self->text + length);
    }
    free(keys);
    return self->text;
}

/* Paths are found from the scenario's folder, and a place that cannot be written is known early. */
static bool make_folder(const char *path, kz_error *error) {
    kz_temporary_file trial = {0};
    bool ok = kz_temporary_file_begin(&trial, path, error);
    kz_temporary_file_free(&trial);
    return ok;
}

static kz_scenario *make(maker *self, kz_error *error) {
    const kz_call *call = self->call;
    kz_starter *starter = &self->options.request.starter;
    starter->path = self->path;
    if (!kz_forecast_options_read(&self->options, call, error) ||
        (!call->in_memory && !make_folder(self->path, error)) || !choose_grid(self, error) ||
        !kz_sample_habitat(self->draft, starter->holds != KZ_HOLDS_UNSET, &self->choices.nodata,
                           error))
        return NULL;
    self->choices.seed = self->draft->seed;
    self->choices.replicates = self->draft->replicates;
    return parse(self, &call->notes, error);
}

kz_scenario *kz_written_scenario_make(kz_written_scenario *self, const kz_call *call,
                                      kz_error *error) {
    maker *work = kz_allocate(1, sizeof *work, error);
    if (!work)
        return NULL;
    work->call = call;
    work->path = self->path;
    work->choices = (kz_forecast_choices){.seed = 1, .replicates = KZ_USUAL_FORECAST_REPLICATES};
    kz_scenario *scenario = make(work, error);
    kz_scenario_free(work->draft);
    kz_record_options_free(&work->options.records);
    free(work);
    if (scenario && keep_text(self, call, scenario, error))
        return scenario;
    kz_scenario_free(scenario);
    return NULL;
}

void kz_written_scenario_advise(const kz_written_scenario *self, kz_error *error) {
    size_t length = strlen(self->path);
    char *message = error->message;
    if (length && strstr(message, "no header names a column `longitude`"))
        kz_append(message, sizeof error->message, ". A table by county or state needs --regions");
    if (length && strstr(message, "`columns.region`"))
        kz_append(message, sizeof error->message, " (--set forecast.columns.region=NAME)");
    if (!length || strncmp(message, self->path, length) != 0 || message[length] != ':')
        return;
    char *rest = message + length + strspn(message + length, ":0123456789 ");
    memmove(message, rest, strlen(rest) + 1);
    int key = (int)strcspn(message, ": ");
    char group[64];
    snprintf(group, sizeof group, "%.*s", key, message);
    if (strcmp(group, "forecast") == 0 || strncmp(group, "layers.", strlen("layers.")) == 0)
        kz_append(message, sizeof error->message, " (--set %s.KEY=VALUE gives it a key)", group);
}

bool kz_written_scenario_save(const kz_written_scenario *self, kz_error *error) {
    kz_temporary_file temporary = {0};
    bool ok = kz_temporary_file_begin(&temporary, self->path, error) &&
              kz_temporary_file_check_target(&temporary, self->seen, error);
    FILE *file = ok ? fopen(temporary.path, "w") : NULL;
    if (file)
        fputs(self->text, file);
    ok = ok && kz_close_written(file, self->path, error) &&
         kz_temporary_file_commit(&temporary, error);
    kz_temporary_file_free(&temporary);
    return ok;
}
