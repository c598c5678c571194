#include "api/commands/record_options.h"
#include "base/text.h"
#include "base/units.h"
#include "io/temporary_file.h"
#include "study/starter/habitat_values.h"
#include "study/starter/starter.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_habitat(const kz_call *call, kz_starter *starter, kz_error *error) {
    const char *path = kz_call_text(call, "habitat");
    starter->habitat = (kz_raster_source){.path = path,
                                          .memory = call->memory,
                                          .variable = kz_call_text(call, "variable"),
                                          .crs = kz_call_text(call, "habitat-crs")};
    return kz_call_check_use(call, "variable", path, "--habitat", error) &&
           kz_call_check_use(call, "band", path, "--habitat", error) &&
           kz_call_check_use(call, "habitat-crs", path, "--habitat", error) &&
           kz_call_integer(call, "band", 1, INT_MAX, &starter->band, error);
}

static bool read_meaning(const kz_call *call, double codes[KZ_MOST_CODES], kz_starter *starter,
                         kz_error *error) {
    const char *word = kz_call_text(call, "holds");
    starter->holds = (kz_habitat_meaning)(word ? kz_place_among(word, "hosts|suitability") + 1 : 0);
    starter->codes = codes;
    if (word && starter->holds == KZ_HOLDS_UNSET)
        return kz_refuse(error,
                         "--holds is \"%s\", but must be hosts or suitability. For land cover, "
                         "name the codes that are habitat with --codes A,B,C",
                         word);
    if (word && kz_call_has(call, "codes"))
        return kz_refuse(error, "--codes says that the map holds codes, so leave out --holds");
    return kz_call_check_use(call, "holds", starter->habitat.path, "--habitat", error) &&
           kz_call_check_use(call, "codes", starter->habitat.path, "--habitat", error) &&
           kz_call_numbers(call, "codes", KZ_MOST_CODES, codes, &starter->code_count, error);
}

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

static bool read_cell_size(const kz_call *call, double *metres, kz_error *error) {
    const char *text = kz_call_text(call, "cell-size");
    return !text || (kz_parse_distance(text, metres) && *metres > 0) ||
           kz_refuse(error, "--cell-size is \"%s\", but must be a distance such as 250m or 1km",
                     text);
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
    bool ok = starter.path && read_habitat(call, &starter, error) &&
              read_meaning(call, codes, &starter, error) &&
              read_records(call, &records, &starter, error) &&
              read_cell_size(call, &starter.cell_size, error) &&
              write_starter(call, &starter, error);
    kz_record_options_free(&records);
    return ok && kz_call_wrote(call, starter.path, error);
}

static const kudzu_option_help options[] = {
    {"habitat", "RASTER", "a map of suitability, hosts or land cover, which gives the grid"},
    {"holds", "WORD", "habitat: what its values are, hosts or suitability"},
    {"codes", "A,B,C", "habitat: it holds land-cover codes, and these are habitat"},
    {"variable", "NAME", "habitat: that of a netCDF or HDF5 file"},
    {"band", "N", "habitat: that of a file with several, from 1"},
    {"habitat-crs", "CRS", "habitat: its coordinate system, if it states none"},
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
