#include "base/text.h"
#include "base/units.h"
#include "cli/record_flags.h"
#include "io/temporary_file.h"
#include "study/starter/habitat_values.h"
#include "study/starter/starter.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool read_habitat(const kz_cli *cli, kz_starter *starter, kz_error *error) {
    const char *path = kz_cli_text(cli, "habitat");
    starter->habitat = (kz_raster_source){.path = path,
                                          .variable = kz_cli_text(cli, "variable"),
                                          .crs = kz_cli_text(cli, "habitat-crs")};
    return kz_cli_check_use(cli, "variable", path, "--habitat", error) &&
           kz_cli_check_use(cli, "band", path, "--habitat", error) &&
           kz_cli_check_use(cli, "habitat-crs", path, "--habitat", error) &&
           kz_cli_integer(cli, "band", 1, INT_MAX, &starter->band, error) &&
           (!path || kz_cli_spare_input(starter->path, path, error));
}

static bool read_meaning(const kz_cli *cli, double codes[KZ_MOST_CODES], kz_starter *starter,
                         kz_error *error) {
    const char *word = kz_cli_text(cli, "holds");
    starter->holds = (kz_habitat_meaning)(word ? kz_place_among(word, "hosts|suitability") + 1 : 0);
    starter->codes = codes;
    if (word && starter->holds == KZ_HOLDS_UNSAID)
        return kz_refuse(error,
                         "--holds is \"%s\", but must be hosts or suitability. For land cover, "
                         "name the codes that are habitat with --codes A,B,C",
                         word);
    if (word && kz_cli_has(cli, "codes"))
        return kz_refuse(error, "--codes says that the map holds codes, so leave out --holds");
    return kz_cli_check_use(cli, "holds", starter->habitat.path, "--habitat", error) &&
           kz_cli_check_use(cli, "codes", starter->habitat.path, "--habitat", error) &&
           kz_cli_numbers(cli, "codes", KZ_MOST_CODES, codes, &starter->code_count, error);
}

static bool read_records(const kz_cli *cli, kz_record_flags *flags, kz_starter *starter,
                         kz_error *error) {
    const char *path = kz_cli_text(cli, "records");
    if (!path)
        return kz_cli_refuse_group(cli, KZ_FLAGS_RECORDS, "--records", error);
    if (!kz_record_flags_read(flags, cli, error))
        return false;
    starter->records = flags->spec;
    starter->records.file = path;
    return kz_cli_spare_input(starter->path, path, error);
}

static bool read_cell_size(const kz_cli *cli, double *metres, kz_error *error) {
    const char *text = kz_cli_text(cli, "cell-size");
    return !text || (kz_parse_distance(text, metres) && *metres > 0) ||
           kz_refuse(error, "--cell-size is \"%s\", but must be a distance such as 250m or 1km",
                     text);
}

static bool write_starter(const kz_cli *cli, const kz_starter *starter, kz_error *error) {
    kz_temporary_file temporary = {0};
    char *text = kz_cli_begin_temporary(cli, &temporary, starter->path, error)
                     ? kz_starter_text(starter, &cli->notes, error)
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

static bool init(const kz_cli *cli, kz_error *error) {
    kz_starter starter = {.path = kz_cli_output(cli, "scenario.cfg", error)};
    kz_record_flags records = {0};
    double codes[KZ_MOST_CODES];
    bool ok = starter.path && read_habitat(cli, &starter, error) &&
              read_meaning(cli, codes, &starter, error) &&
              read_records(cli, &records, &starter, error) &&
              read_cell_size(cli, &starter.cell_size, error) && write_starter(cli, &starter, error);
    kz_record_flags_free(&records);
    return ok && kz_cli_wrote(cli, starter.path, error);
}

static const kz_flag flags[] = {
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
    .name = "init",
    .operands = "",
    .summary = "Write a commented starter scenario, to -o or else scenario.cfg.",
    .shared_flags = KZ_FLAGS_OUTPUT | KZ_FLAGS_RECORDS,
    .flags = flags,
    .run = init,
    .writes = KZ_FILE_SCENARIO,
};
