#include "cli/compare_flags.h"

#include <float.h>
#include <limits.h>
#include <string.h>

const kz_flag kz_compare_flag_table[] = {
    {"threshold", "P", "A is occupied from P up (default: 0.5 for probabilities, else above 0)"},
    {"range", "LOW,HIGH", "map these values of A to 0 and 1, as 0,1000 for runs in a thousand"},
    {"counts", NULL, "the raster A holds individuals, not chances"},
    {"nodata", "VALUE", "a further value that means no data in each raster, or none"},
    {"gaps", "WORD", "what no data means in a raster of presences: empty, or unknown"},
    {"mask", "MAP", "score only the cells that are above 0 in it, or that have any record"},
    {"baseline", "MAP", "leave out its occupied cells; if it is B, those recorded before --from"},
    {"step", "N", "the snapshot of a result in A or B (default: at the other's date, or the last)"},
    {"baseline-step", "N", "that of the baseline (default: the last; the first if it is A)"},
    {"variable", "NAME", "the map of A (default: probability, or else abundance)"},
    {"band", "N", "that of each raster with several, from 1"},
    {0},
};

static bool read_range(const kz_cli *cli, kz_compare_request *request, kz_error *error) {
    size_t count = 0;
    request->has_range = kz_cli_has(cli, "range");
    if (!kz_cli_numbers(cli, "range", 2, request->range, &count, error))
        return false;
    request->counts = kz_cli_has(cli, "counts");
    if (request->counts && request->has_range)
        return kz_refuse(error,
                         "--range says that A holds chances, so it does not go with --counts");
    return !request->has_range || (count == 2 && request->range[0] != request->range[1]) ||
           kz_refuse(error, "--range needs two different numbers, such as 0,1000");
}

static bool read_gaps(const kz_cli *cli, kz_gaps *gaps, kz_error *error) {
    const char *word = kz_cli_text(cli, "gaps");
    if (word && strcmp(word, "empty") != 0 && strcmp(word, "unknown") != 0)
        return kz_refuse(error, "--gaps is \"%s\", but must be empty or unknown", word);
    *gaps = !word ? KZ_GAPS_UNSTATED : strcmp(word, "empty") == 0 ? KZ_GAPS_EMPTY : KZ_GAPS_UNKNOWN;
    return true;
}

/* Leaves it NaN for `none`. */
static bool read_nodata(const kz_cli *cli, double *nodata, kz_error *error) {
    const char *text = kz_cli_text(cli, "nodata");
    return !text || strcmp(text, "none") == 0 ||
           kz_cli_number(cli, "nodata", -DBL_MAX, DBL_MAX, nodata, error);
}

static bool is_kind(const kz_map_source_spec *spec, kz_map_source_kind kind) {
    return spec->path && spec->kind == kind;
}

static bool check_uses(const kz_cli *cli, const kz_map_source_spec *maps, kz_error *error) {
    bool records = false;
    bool rasters = false;
    for (int role = 0; role < KZ_ROLES; role++) {
        records = records || is_kind(&maps[role], KZ_MAP_SOURCE_RECORDS);
        rasters = rasters || is_kind(&maps[role], KZ_MAP_SOURCE_RASTER);
    }
    if (!records && !kz_cli_refuse_group(cli, KZ_FLAGS_RECORDS,
                                         "records: a table, or a layer of points", error))
        return false;
    const kz_map_source_spec *forecast = &maps[KZ_FORECAST];
    bool result = is_kind(forecast, KZ_MAP_SOURCE_RESULT);
    return kz_cli_check_use(cli, "step", result || is_kind(&maps[KZ_TRUTH], KZ_MAP_SOURCE_RESULT),
                            "a result as A or B", error) &&
           kz_cli_check_use(cli, "baseline-step", is_kind(&maps[KZ_BASELINE], KZ_MAP_SOURCE_RESULT),
                            "a result as --baseline", error) &&
           kz_cli_check_use(cli, "counts", is_kind(forecast, KZ_MAP_SOURCE_RASTER), "a raster as A",
                            error) &&
           kz_cli_check_use(cli, "nodata", rasters, "a raster", error) &&
           kz_cli_check_use(cli, "gaps", rasters, "a raster", error) &&
           kz_cli_check_use(cli, "variable", result || is_kind(forecast, KZ_MAP_SOURCE_RASTER),
                            "a result or a netCDF file as A", error);
}

/* A baseline is what was there before: A's own start, or B's earlier records. */
static bool read_baseline(const kz_cli *cli, kz_map_source_spec *maps, kz_error *error) {
    kz_map_source_spec *baseline = &maps[KZ_BASELINE];
    if (!baseline->path)
        return true;
    if (kz_disk_same_file(baseline->path, maps[KZ_FORECAST].path))
        baseline->step = 0;
    kz_records_spec *records = &baseline->records;
    bool earlier = baseline->kind == KZ_MAP_SOURCE_RECORDS &&
                   kz_disk_same_file(baseline->path, maps[KZ_TRUTH].path);
    if (earlier && !records->has_from)
        return kz_refuse(error, "%s is both truth and baseline; split it with --from DATE",
                         baseline->path);
    records->has_from = false;
    records->has_until = earlier;
    records->until = records->from - 1;
    return kz_cli_integer(cli, "baseline-step", 0, INT_MAX, &baseline->step, error);
}

bool kz_compare_flags_read(kz_compare_flags *flags, const kz_cli *cli, kz_error *error) {
    kz_compare_request *request = &flags->request;
    int step = KZ_LAST_SNAPSHOT;
    int band = 0;
    double nodata = NAN;
    request->threshold = NAN;
    if (!kz_cli_number(cli, "threshold", 0, FLT_MAX, &request->threshold, error) ||
        !kz_cli_integer(cli, "step", 0, INT_MAX, &step, error) ||
        !kz_cli_integer(cli, "band", 1, INT_MAX, &band, error) ||
        !read_gaps(cli, &request->gaps, error) || !read_nodata(cli, &nodata, error) ||
        !read_range(cli, request, error) || !kz_record_flags_read(&flags->records, cli, error))
        return false;
    const char *paths[KZ_ROLES] = {[KZ_FORECAST] = cli->operands[0],
                                   [KZ_TRUTH] = cli->operands[1],
                                   [KZ_MASK] = kz_cli_text(cli, "mask"),
                                   [KZ_BASELINE] = kz_cli_text(cli, "baseline")};
    for (int role = 0; role < KZ_ROLES; role++)
        if (paths[role])
            request->maps[role] = (kz_map_source_spec){.path = paths[role],
                                                       .kind = kz_map_source_kind_of(paths[role]),
                                                       .step = KZ_LAST_SNAPSHOT,
                                                       .band = band,
                                                       .has_nodata = kz_cli_has(cli, "nodata"),
                                                       .nodata = nodata,
                                                       .records = flags->records.spec};
    request->maps[KZ_FORECAST].step = request->maps[KZ_TRUTH].step = step;
    request->maps[KZ_FORECAST].variable = kz_cli_text(cli, "variable");
    return check_uses(cli, request->maps, error) && read_baseline(cli, request->maps, error);
}
