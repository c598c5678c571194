#include "api/commands/record_options.h"
#include "api/commands/starter_options.h"
#include "io/temporary_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_records(const kz_call *call, kz_record_options *options, kz_starter *starter,
                         kz_error *error) {
    const char *path = kz_call_text(call, "records");
    if (!path)
        return kz_call_refuse_group(call, KZ_OPTIONS_RECORDS, "--records", error);
    if (!kz_record_options_read(options, call, error))
        return false;
    starter->records = options->spec;
    starter->records.file = path;
    return true;
}

static bool write_starter(const kz_call *call, const kz_starter *starter, kz_error *error) {
    kz_temporary_file temporary = {0};
    char *text = kz_call_begin_temporary(call, &temporary, starter->path, error)
                     ? kz_starter_text(starter, &call->notes, error)
                     : NULL;
    FILE *stream = text ? fopen(temporary.path, "w") : NULL;
    bool written = stream && fputs(text, stream) >= 0;
    written = stream && fclose(stream) == 0 && written;
    bool ok = text &&
              (written || kz_fail(error, "cannot write %s: %s", starter->path, strerror(errno))) &&
              kz_temporary_file_commit(&temporary, error);
    free(text);
    kz_temporary_file_free(&temporary);
    return ok;
}

static bool init(const kz_call *call, kz_error *error) {
    kz_starter starter = {.path = kz_call_output(call, "scenario.cfg", error)};
    kz_record_options records = {0};
    double codes[KZ_MOST_CODES];
    bool ok = starter.path && kz_starter_options_read(&starter, codes, call, error) &&
              read_records(call, &records, &starter, error) && write_starter(call, &starter, error);
    kz_record_options_free(&records);
    return ok && kz_call_wrote(call, starter.path, error);
}

static const kudzu_option_help options[] = {
    {"habitat", "RASTER", "a map of suitability, hosts or land cover, which gives the grid"},
    KZ_HABITAT_OPTIONS,
    {"cell-size", "DISTANCE", "the side of a cell, such as 1km (default: the habitat's)"},
    {"records", "FILE", "a table of sightings to start from"},
    {0},
};

const kz_command kz_init_command = {
    .help = {"init", "", "Write a commented starter scenario, to -o or else scenario.cfg."},
    .shared_options = KZ_OPTIONS_OUTPUT | KZ_OPTIONS_RECORDS,
    .options = options,
    .run = init,
    .writes = KZ_FILE_SCENARIO,
};
