#include "api/commands/compare_options.h"

#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const kudzu_option_help kz_compare_option_table[] = {
    {"threshold", "P", "A is occupied from P up (default: 0.5 for probabilities, else above 0)"},
    {"range", "LOW,HIGH", "map these values of A to 0 and 1, as 0,1000 for runs in a thousand"},
    {"counts", NULL, "the raster A holds individuals, not chances"},
    {"replicates", "N",
     "the raster A holds shares of N runs, whose ties are broken as in a result"},
    {"truth", "WORD",
     "the raster B holds years of first record, or amounts (default: by its values)"},
    {"nodata", "VALUE", "a further value that means no data in each raster, or none"},
    {"gaps", "WORD", "what no data means in a raster of presences: empty, or unknown"},
    {"mask", "MAP", "score only the cells that are above 0 in it, or that have any record"},
    {"baseline", "MAP", "leave out its occupied cells; if it is B, those recorded before --from"},
    {"step", "N", "the snapshot of a result in A or B (default: at the other's date, or the last)"},
    {"baseline-step", "N", "that of the baseline (default: the last; the first if it is A)"},
    {"variable", "NAME", "the map of A (default: probability_recorded, probability or abundance)"},
    {"band", "N", "that of each raster with several, from 1"},
    {0},
};

static bool read_range(const kz_call *call, kz_compare_request *request, kz_error *error) {
    size_t count = 0;
    request->has_range = kz_call_has(call, "range");
    if (!kz_call_numbers(call, "range", 2, request->range, &count, error))
        return false;
    request->counts = kz_call_has(call, "counts");
    if (request->counts && request->has_range)
        return kz_refuse(error,
                         "--range says that A holds chances, so it does not go with --counts");
    return !request->has_range || (count == 2 && request->range[0] != request->range[1]) ||
           kz_refuse(error, "--range needs two different numbers, such as 0,1000");
}

static bool read_gaps(const kz_call *call, kz_gaps *gaps, kz_error *error) {
    const char *word = kz_call_text(call, "gaps");
    if (word && strcmp(word, "empty") != 0 && strcmp(word, "unknown") != 0)
        return kz_refuse(error, "--gaps is \"%s\", but must be empty or unknown", word);
    *gaps = !word ? KZ_GAPS_UNSTATED : strcmp(word, "empty") == 0 ? KZ_GAPS_EMPTY : KZ_GAPS_UNKNOWN;
    return true;
}

static bool read_truth(const kz_call *call, kz_truth_values *truth, kz_error *error) {
    const char *word = kz_call_text(call, "truth");
    if (word && strcmp(word, "years") != 0 && strcmp(word, "amounts") != 0)
        return kz_refuse(error, "--truth is \"%s\", but must be years or amounts", word);
    *truth = !word                        ? KZ_TRUTH_UNSTATED
             : strcmp(word, "years") == 0 ? KZ_TRUTH_YEARS
                                          : KZ_TRUTH_AMOUNTS;
    return true;
}

/* Leaves it NaN for `none`. */
static bool read_nodata(const kz_call *call, double *nodata, kz_error *error) {
    const char *text = kz_call_text(call, "nodata");
    return !text || strcmp(text, "none") == 0 ||
           kz_call_number(call, "nodata", -DBL_MAX, DBL_MAX, nodata, error);
}

static bool is_kind(const kz_map_source_spec *spec, kz_map_source_kind kind) {
    return spec->path && spec->kind == kind;
}

/* Without records, only the options of dates can be of use: if B turns out to hold years. */
static bool check_record_options(const kz_call *call, kz_compare_request *request,
                                 kz_error *error) {
    kz_call others = *call;
    others.given = kz_allocate((size_t)call->given_count, sizeof *others.given, error);
    if (!others.given)
        return false;
    others.given_count = 0;
    for (int i = 0; i < call->given_count; i++)
        if (is_kind(&request->maps[KZ_TRUTH], KZ_MAP_SOURCE_RASTER) &&
            kz_is_among(call->given[i].name, "from|until|year-starts"))
            request->date_option = call->given[i].name;
        else
            others.given[others.given_count++] = call->given[i];
    bool ok = kz_call_refuse_group(&others, KZ_OPTIONS_RECORDS,
                                   "records: a table, or a layer of points", error);
    free(others.given);
    return ok;
}

static bool check_uses(const kz_call *call, kz_compare_request *request, kz_error *error) {
    const kz_map_source_spec *maps = request->maps;
    bool records = false;
    bool rasters = false;
    for (int role = 0; role < KZ_ROLES; role++) {
        records = records || is_kind(&maps[role], KZ_MAP_SOURCE_RECORDS);
        rasters = rasters || is_kind(&maps[role], KZ_MAP_SOURCE_RASTER);
    }
    if (!records && !check_record_options(call, request, error))
        return false;
    const kz_map_source_spec *forecast = &maps[KZ_FORECAST];
    bool result = is_kind(forecast, KZ_MAP_SOURCE_RESULT);
    return kz_call_check_use(call, "step", result || is_kind(&maps[KZ_TRUTH], KZ_MAP_SOURCE_RESULT),
                             "a result as A or B", error) &&
           kz_call_check_use(call, "baseline-step",
                             is_kind(&maps[KZ_BASELINE], KZ_MAP_SOURCE_RESULT),
                             "a result as --baseline", error) &&
           kz_call_check_use(call, "counts", is_kind(forecast, KZ_MAP_SOURCE_RASTER),
                             "a raster as A", error) &&
           kz_call_check_use(call, "replicates", is_kind(forecast, KZ_MAP_SOURCE_RASTER),
                             "a raster as A", error) &&
           kz_call_check_use(call, "truth", is_kind(&maps[KZ_TRUTH], KZ_MAP_SOURCE_RASTER),
                             "a raster as B", error) &&
           kz_call_check_use(call, "nodata", rasters, "a raster", error) &&
           kz_call_check_use(call, "gaps", rasters, "a raster", error) &&
           kz_call_check_use(call, "variable", result || is_kind(forecast, KZ_MAP_SOURCE_RASTER),
                             "a result or a netCDF file as A", error);
}

static bool is_same_input(const kz_map_source_spec *a, const kz_map_source_spec *b) {
    const kz_memory_input *first = kz_memory_find(a->memory, a->path);
    const kz_memory_input *second = kz_memory_find(b->memory, b->path);
    return first || second ? first == second : kz_disk_same_file(a->path, b->path);
}

/* A baseline is what was there before: A's own start, or B's earlier records. */
static bool read_baseline(const kz_call *call, kz_compare_request *request, kz_error *error) {
    kz_map_source_spec *maps = request->maps;
    kz_map_source_spec *baseline = &maps[KZ_BASELINE];
    if (!baseline->path)
        return true;
    if (is_same_input(baseline, &maps[KZ_FORECAST]))
        baseline->step = 0;
    kz_records_spec *records = &baseline->records;
    bool earlier = (baseline->kind == KZ_MAP_SOURCE_RECORDS ||
                    (baseline->kind == KZ_MAP_SOURCE_RASTER && records->has_from)) &&
                   is_same_input(baseline, &maps[KZ_TRUTH]);
    request->baseline_is_earlier = earlier;
    if (earlier && !records->has_from)
        return kz_refuse(error, "%s is both truth and baseline; split it with --from DATE",
                         baseline->path);
    records->has_from = false;
    records->has_until = earlier;
    records->until = records->from - 1;
    return kz_call_integer(call, "baseline-step", 0, INT_MAX, &baseline->step, error);
}

bool kz_compare_options_read(kz_compare_options *options, const kz_call *call, kz_error *error) {
    kz_compare_request *request = &options->request;
    int step = KZ_LAST_SNAPSHOT;
    int band = 0;
    double nodata = NAN;
    request->threshold = NAN;
    if (!kz_call_number(call, "threshold", 0, FLT_MAX, &request->threshold, error) ||
        !kz_call_integer(call, "step", 0, INT_MAX, &step, error) ||
        !kz_call_integer(call, "band", 1, INT_MAX, &band, error) ||
        !kz_call_integer(call, "replicates", 1, INT_MAX - 1, &request->replicates, error) ||
        !read_truth(call, &request->truth, error) || !read_gaps(call, &request->gaps, error) ||
        !read_nodata(call, &nodata, error) || !read_range(call, request, error) ||
        !kz_record_options_read(&options->records, call, error))
        return false;
    const char *paths[KZ_ROLES] = {[KZ_FORECAST] = call->operands[0],
                                   [KZ_TRUTH] = call->operands[1],
                                   [KZ_MASK] = kz_call_text(call, "mask"),
                                   [KZ_BASELINE] = kz_call_text(call, "baseline")};
    for (int role = 0; role < KZ_ROLES; role++)
        if (paths[role])
            request->maps[role] =
                (kz_map_source_spec){.path = paths[role],
                                     .memory = call->memory,
                                     .kind = kz_map_source_kind_of(call->memory, paths[role]),
                                     .step = KZ_LAST_SNAPSHOT,
                                     .band = band,
                                     .has_nodata = kz_call_has(call, "nodata"),
                                     .nodata = nodata,
                                     .records = options->records.spec};
    request->maps[KZ_FORECAST].step = request->maps[KZ_TRUTH].step = step;
    request->maps[KZ_FORECAST].variable = kz_call_text(call, "variable");
    return check_uses(call, request, error) && read_baseline(call, request, error);
}
