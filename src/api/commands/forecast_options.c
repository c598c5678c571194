#include "api/commands/forecast_options.h"

#include "base/path.h"
#include "base/units.h"
#include "study/compare/map_source.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

const kudzu_option_help kz_forecast_option_table[] = {
    {"years", "N", "how far to look ahead (default 5)"},
    {"habitat", "MAP", "suitability, hosts or land cover; its gaps are left out"},
    KZ_HABITAT_OPTIONS,
    {"covariate", "MAP", "something that may speed colonisation; may be repeated"},
    {"effort", "FILE", "a map, or related species' records, of where people look; may be repeated"},
    {"treated", "MAP", "the year in which each place was cleared; may be repeated"},
    {"visits", "yes|no", "whether each row is a visit (default: if a fifth are absences)"},
    {"regions", "MAP", "the counties or states that the records stand for"},
    {"region-names", "NAME", "regions: their polygons' attribute, or a raster's table of names"},
    {"zones", "MAP", "the areas to rank by risk (default: states or countries)"},
    {"zone-names", "NAME", "zones: their polygons' attribute, or a raster's table of names"},
    {"cell-size", "DISTANCE", "the side of a cell, such as 5km (default: to suit the records)"},
    {"bounds", "W,S,E,N", "the region, in degrees (default: around the records)"},
    {"start", "DATE", "count earlier records as of this date"},
    {"step-length", "TIME", "such as \"3 months\" (default: a year)"},
    {"outline", "FILE", "draw a vector file's lines on the maps; may be repeated"},
    {"title", "TEXT", "the report's title"},
    {"scenario-only", NULL, "write the scenario, and leave the fit for later"},
    {0},
};

bool kz_forecast_takes_scenario(const kz_call *call) {
    const char *path = call->operands[0];
    if (kz_inputs_have(&call->run->inputs, path))
        return kz_inputs_scenario(&call->run->inputs, path);
    struct stat file;
    bool is_pipe = stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
    return is_pipe || kz_is_among(path + kz_stem_length(path), ".cfg|.conf|.inc");
}

bool kz_forecast_options_refuse(const kz_call *call, kz_error *error) {
    const char *need = "a file of records in place of the scenario; to change a key of that, use "
                       "--set, as in --set forecast.years=3";
    for (const kudzu_option_help *option = kz_forecast_option_table; option->name; option++)
        if (!kz_call_check_use(call, option->name, false, need, error))
            return false;
    return kz_call_refuse_group(call, KZ_OPTIONS_RECORDS, need, error);
}

static bool check_readable(const kz_call *call, const char *path, kz_error *error) {
    return !path || kz_memory_find(call->memory, path) || strstr(path, "://") ||
           access(path, R_OK) == 0 || kz_refuse(error, "cannot read %s: %s", path, strerror(errno));
}

static bool opens_as_raster(const kz_call *call, const char *path, kz_error *why) {
    kz_raster *raster =
        kz_raster_open(&(kz_raster_source){.path = path, .memory = call->memory}, NULL, why);
    kz_raster_close(raster);
    return raster;
}

/* A table may have any extension, so a file is a map only if it opens or is named as one. */
static bool read_operand(kz_forecast_request *request, const kz_call *call, kz_error *error) {
    const char *path = call->operands[0];
    if (!check_readable(call, path, error))
        return false;
    kz_map_source_kind kind = kz_map_source_kind_of(call->memory, path);
    if (kind == KZ_MAP_SOURCE_RESULT)
        return kz_refuse(error,
                         "%s is a result, and forecast takes records or a scenario; kudzu info "
                         "and kudzu report show a result",
                         path);
    if (kind == KZ_MAP_SOURCE_VECTOR)
        return kz_refuse(error,
                         "%s holds lines or polygons, not records. For records by county or "
                         "state, give a table of their years, and this file as --regions",
                         path);
    bool is_map = kind == KZ_MAP_SOURCE_RASTER &&
                  (kz_is_among(path + kz_stem_length(path), ".tif|.tiff|.asc|.nc|.h5|.vrt|.img") ||
                   opens_as_raster(call, path, &(kz_error){0}));
    *(is_map ? &request->first_year : &request->starter.records.file) = path;
    return true;
}

static bool read_files(const kz_call *call, const char *option, kz_words *files, int most,
                       kz_error *error) {
    for (int i = 0; i < call->given_count; i++) {
        if (strcmp(call->given[i].name, option) != 0)
            continue;
        if (files->count == most)
            return kz_refuse(error, "--%s can be given at most %d times", option, most);
        if (!check_readable(call, call->given[i].value, error))
            return false;
        files->words[files->count++] = call->given[i].value;
    }
    return true;
}

static bool read_named_map(const kz_call *call, const char *option, const char *names_option,
                           kz_named_map *map, kz_error *error) {
    char need[32];
    snprintf(need, sizeof need, "--%s", option);
    *map = (kz_named_map){kz_call_text(call, option), kz_call_text(call, names_option)};
    return kz_call_check_use(call, names_option, map->file, need, error) &&
           check_readable(call, map->file, error);
}

static bool read_maps(kz_forecast_options_given *options, const kz_call *call, kz_error *error) {
    kz_forecast_request *request = &options->request;
    request->covariates.words = options->covariates;
    request->effort.words = options->effort;
    request->treated.words = options->treated;
    request->outlines.words = options->outlines;
    return kz_starter_options_read(&request->starter, options->codes, call, error) &&
           check_readable(call, request->starter.habitat.path, error) &&
           read_files(call, "covariate", &request->covariates, KZ_MAX_COVARIATES, error) &&
           read_files(call, "effort", &request->effort, KZ_MAX_EFFORT_LAYERS, error) &&
           read_files(call, "treated", &request->treated, KZ_MAX_TREATED_LAYERS, error) &&
           read_files(call, "outline", &request->outlines, KZ_MAX_OUTLINES, error) &&
           read_named_map(call, "regions", "region-names", &request->regions, error) &&
           read_named_map(call, "zones", "zone-names", &request->zones, error);
}

static bool read_time(kz_forecast_request *request, const kz_call *call, kz_error *error) {
    const char *start = request->start = kz_call_text(call, "start");
    const char *length = request->step_length = kz_call_text(call, "step-length");
    const char *years = kz_call_text(call, "years");
    if (start && !kz_parse_date(start, NULL, &(kz_period){0}))
        return kz_refuse(error, "--start is \"%s\", but must be a year or a date", start);
    if (length && !kz_parse_duration(length, &(kz_duration){0}))
        return kz_refuse(error, "--step-length is \"%s\", but must be a time such as \"3 months\"",
                         length);
    return !years || (kz_parse_number(years, &request->years) && request->years > 0) ||
           kz_refuse(error, "--years is \"%s\", but must be a number above 0", years);
}

static bool read_visits(kz_forecast_request *request, const kz_call *call, kz_error *error) {
    const char *word = kz_call_text(call, "visits");
    int place = word ? kz_place_among(word, "no|yes|false|true") : -1;
    request->visits = place < 0 ? KZ_VISITS_BY_ABSENCES : place % 2 ? KZ_VISITS_YES : KZ_VISITS_NO;
    return !word || place >= 0 ||
           kz_refuse(error, "--visits is \"%s\", but must be yes or no", word);
}

static bool read_bounds(kz_forecast_options_given *options, const kz_call *call, kz_error *error) {
    double *box = options->bounds;
    size_t count = 0;
    if (!kz_call_has(call, "bounds"))
        return true;
    options->wishes.bounds = box;
    return kz_call_numbers(call, "bounds", 4, box, &count, error) &&
           ((count == 4 && box[0] < box[2] && box[1] < box[3]) ||
            kz_refuse(error, "--bounds must be WEST,SOUTH,EAST,NORTH, with west below east and "
                             "south below north; across 180 degrees, write 190 for -170"));
}

bool kz_forecast_options_read(kz_forecast_options_given *options, const kz_call *call,
                              kz_error *error) {
    kz_forecast_request *request = &options->request;
    if (!kz_record_options_read(&options->records, call, error))
        return false;
    request->starter.records = options->records.spec;
    request->title = kz_call_text(call, "title");
    bool ok = read_operand(request, call, error) && read_maps(options, call, error) &&
              read_time(request, call, error) && read_visits(request, call, error) &&
              read_bounds(options, call, error);
    options->wishes.cell_size = request->starter.cell_size;
    return ok;
}
