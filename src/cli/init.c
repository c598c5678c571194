#include "base/units.h"
#include "cli/record_flags.h"
#include "io/draft.h"
#include "study/starter.h"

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
    kz_draft draft = {0};
    char *text = kz_cli_begin_draft(cli, &draft, starter->path, error)
                     ? kz_starter_text(starter, &cli->notes, error)
                     : NULL;
    FILE *stream = text ? fopen(draft.path, "w") : NULL;
    bool written = stream && fputs(text, stream) >= 0;
    written = stream && fclose(stream) == 0 && written;
    bool ok = text &&
              (written || kz_fail(error, "cannot write %s: %s", starter->path, strerror(errno))) &&
              kz_draft_commit(&draft, error);
    free(text);
    kz_draft_free(&draft);
    return ok;
}

static bool init(const kz_cli *cli, kz_error *error) {
    kz_starter starter = {.path = kz_cli_output(cli, "scenario.cfg", error)};
    kz_record_flags records = {0};
    bool ok = starter.path && read_habitat(cli, &starter, error) &&
              read_records(cli, &records, &starter, error) &&
              read_cell_size(cli, &starter.cell_size, error) && write_starter(cli, &starter, error);
    kz_record_flags_free(&records);
    return ok && kz_cli_wrote(cli, starter.path, error);
}

static const kz_flag flags[] = {
    {"habitat", "RASTER", "a map of suitability or of hosts, which gives the grid"},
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
};
