#include "world/accounts.h"

#include "base/text.h"
#include "base/utf8.h"
#include "scenario/quantity.h"
#include "world/trap_sites.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_REACH_CELLS = 1000, USUAL_NEIGHBOURHOOD_CELLS = 10 };

/* The first code that is not below the value. */
static int place_among_codes(const kz_zone_codes *codes, float value) {
    int first = 0;
    for (int end = codes->count; first < end;) {
        int middle = (first + end) / 2;
        if (codes->codes[middle] < value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

uint32_t kz_zone_bin(const kz_zone *zone, const kz_zone_codes *codes, float value) {
    if (value == 0 || isnan(value))
        return 0;
    return zone->by_code ? (uint32_t)place_among_codes(codes, value) + 1 : 1;
}

static bool add_code(const kz_zone *zone, kz_zone_codes *codes, float code, size_t row, size_t col,
                     kz_error *error) {
    int place = place_among_codes(codes, code);
    if (place < codes->count && codes->codes[place] == code)
        return true;
    if (code != floorf(code) || fabsf(code) >= 0x1p24F)
        return kz_refuse(
            error,
            "%s: its layer holds %.9g at row %zu, column %zu, but codes are whole "
            "numbers below 16777216. If the layer is warped, give it resample = \"mode\"",
            zone->source, code, row, col);
    if (codes->count == KZ_MAX_ZONE_CODES)
        return kz_refuse(error, "%s: its layer has more than %d codes; merge some with classes",
                         zone->source, KZ_MAX_ZONE_CODES);
    memmove(codes->codes + place + 1, codes->codes + place,
            (size_t)(codes->count++ - place) * sizeof code);
    codes->codes[place] = code;
    return true;
}

static bool find_codes(const kz_world *world, const kz_zone *zone, kz_zone_codes *codes,
                       kz_error *error) {
    const float *values = world->layers[zone->layer].values;
    size_t cols = (size_t)world->grid.cols;
    size_t cells = kz_grid_cells(&world->grid);
    codes->codes = kz_allocate(KZ_MAX_ZONE_CODES, sizeof *codes->codes, error);
    if (!codes->codes)
        return false;
    float last = 0;
    for (size_t i = 0; i < cells && (zone->by_code || codes->count == 0); i++) {
        if (values[i] == last || values[i] == 0 || isnan(values[i]))
            continue;
        last = values[i];
        if (!add_code(zone, codes, zone->by_code ? last : 1, i / cols, i % cols, error))
            return false;
    }
    return codes->count > 0 ||
           kz_refuse(error, "%s misses the map: its layer is 0 or has no data in every cell",
                     zone->source);
}

double kz_treatment_reach(const kz_treatment *treatment, const kz_grid *grid) {
    if (treatment->priority != KZ_OUTLIERS_FIRST)
        return treatment->buffer;
    double side = fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    return treatment->buffer + (treatment->neighbourhood > 0 ? treatment->neighbourhood
                                                             : USUAL_NEIGHBOURHOOD_CELLS * side);
}

static bool reach_fits(const char *source, double reach, const char *keys, const kz_grid *grid,
                       kz_error *error) {
    double most = MOST_REACH_CELLS * fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    return reach <= most ||
           kz_refuse(error,
                     "%s looks %.10g m around a detection, and the limit is %d cells, or %.10g m; "
                     "shrink its %s",
                     source, reach, MOST_REACH_CELLS, most, keys);
}

static bool treatment_fits(const kz_treatment *treatment, const kz_grid *grid, kz_error *error) {
    if (!reach_fits(treatment->source, kz_treatment_reach(treatment, grid),
                    "buffer or neighbourhood", grid, error))
        return false;
    const double *point = treatment->path.values;
    for (size_t i = 0; i < treatment->path.count; i += 2) {
        int row;
        int col;
        if (!kz_grid_cell_at(grid, point[i], point[i + 1], &row, &col))
            return kz_refuse(
                error,
                "%s: the point (%.10g, %.10g) of its path is off the map, where x runs "
                "from %.10g to %.10g and y from %.10g to %.10g",
                treatment->source, point[i], point[i + 1], grid->west,
                grid->west + grid->cols * grid->cell_width,
                grid->north - grid->rows * grid->cell_height, grid->north);
    }
    return true;
}

bool kz_plan_fits(const kz_management *plan, const kz_grid *grid, kz_error *error) {
    for (int i = 0; plan && i < plan->survey_count; i++) {
        const kz_survey_spec *survey = &plan->surveys[i];
        if (!reach_fits(survey->source, survey->buffer, "buffer", grid, error) ||
            !kz_half_distance_fits(survey->half_distance, grid, survey->source, error))
            return false;
    }
    for (int i = 0; plan && i < plan->treatment_count; i++)
        if (!treatment_fits(&plan->treatments[i], grid, error))
            return false;
    return true;
}

/* "county" by code and "county_7" would write the same series. */
static bool check_names(const kz_world *world, const kz_scenario *scenario, int coded,
                        kz_error *error) {
    const kz_management *management = scenario->management;
    const kz_zone_codes *codes = &world->zones[coded];
    for (int code = 1; management->zones[coded].by_code && code <= codes->count; code++) {
        kz_result_series series;
        kz_describe_account(scenario, world, codes->first_account + code, &series);
        for (int other = 0; other < management->zone_count; other++)
            if (strcmp(series.name + strlen("occupied_"), management->zones[other].name) == 0)
                return kz_refuse(error, "%s: a code of `%s` gives the same name; rename one",
                                 management->zones[other].source, management->zones[coded].name);
    }
    return true;
}

bool kz_accounts_open(kz_world *world, const kz_scenario *scenario, kz_error *error) {
    const kz_management *management = scenario->management;
    if (!management)
        return true;
    if (!kz_plan_fits(management, &world->grid, error))
        return false;
    world->zones = kz_allocate((size_t)management->zone_count, sizeof *world->zones, error);
    int account = KZ_ACCOUNT_IMPACTS + management->impact_count;
    for (int i = 0; world->zones && i < management->zone_count; i++) {
        kz_zone_codes *codes = &world->zones[world->zone_count++];
        codes->first_account = account;
        codes->names = world->layers[management->zones[i].layer].names;
        if (!find_codes(world, &management->zones[i], codes, error) ||
            !check_names(world, scenario, i, error))
            return false;
        account += 1 + codes->count;
    }
    return world->zones;
}

void kz_accounts_close(kz_world *world) {
    for (int i = 0; i < world->zone_count; i++)
        free(world->zones[i].codes);
    free(world->zones);
}

bool kz_same_zones(const kz_world *one, const kz_world *other) {
    bool same = one->zone_count == other->zone_count;
    for (int i = 0; same && i < one->zone_count; i++) {
        same = one->zones[i].count == other->zones[i].count;
        for (int code = 0; same && code < one->zones[i].count; code++)
            same = one->zones[i].codes[code] == other->zones[i].codes[code];
    }
    return same;
}

int kz_first_clear_account(const kz_scenario *scenario, const kz_world *world) {
    int count = KZ_ACCOUNT_IMPACTS + scenario->management->impact_count;
    for (int i = 0; world && i < world->zone_count; i++)
        count += 1 + world->zones[i].count;
    return count;
}

static int first_stopping_account(const kz_scenario *scenario, const kz_world *world) {
    return kz_first_clear_account(scenario, world) + kz_has_freedom(scenario) * KZ_FREEDOM_ACCOUNTS;
}

int kz_stopping_account(const kz_scenario *scenario, const kz_world *world, bool is_treatment,
                        int entry) {
    const kz_management *plan = scenario->management;
    int account = first_stopping_account(scenario, world);
    for (int i = 0; i < (is_treatment ? plan->survey_count : entry); i++)
        account += plan->surveys[i].stop_after_clear > 0;
    for (int i = 0; is_treatment && i < entry; i++)
        account += plan->treatments[i].stop_after_clear > 0;
    return account;
}

int kz_account_count(const kz_scenario *scenario, const kz_world *world) {
    const kz_management *plan = scenario->management;
    return plan ? first_stopping_account(scenario, world) + plan->stopping_count : 0;
}

/* `place` counts from the first of clear surveys. */
static kz_result_series describe_clear(const kz_scenario *scenario, int place) {
    static const kz_result_series of_freedom[KZ_FREEDOM_ACCOUNTS] = {
        [KZ_ACCOUNT_CLEAR] = {KZ_CLEAR_SERIES, "1 if surveys looked in the step, and found nothing",
                              true},
        [KZ_ACCOUNT_HAZARD] = {KZ_HAZARD_SERIES,
                               "minus the log of the chance that the step's surveys find nothing",
                               false},
    };
    int rule = place - kz_has_freedom(scenario) * KZ_FREEDOM_ACCOUNTS;
    if (rule < 0)
        return of_freedom[place];
    const kz_management *plan = scenario->management;
    int entry = -1;
    while (rule >= 0) {
        int treatment = ++entry - plan->survey_count;
        rule -= (treatment < 0 ? plan->surveys[entry].stop_after_clear
                               : plan->treatments[treatment].stop_after_clear) > 0;
    }
    const char *list = entry < plan->survey_count ? "surveys" : "treatments";
    entry -= entry < plan->survey_count ? 0 : plan->survey_count;
    kz_result_series series = {.whole = true};
    snprintf(series.name, sizeof series.name, KZ_STOPPING_SERIES "%s_%d", list, entry);
    snprintf(series.description, sizeof series.description,
             "clear survey steps still needed to stop %s.[%d]", list, entry);
    return series;
}

kz_zone_label kz_label_zone(const kz_zone *zone, const kz_zone_codes *codes, int place) {
    kz_zone_label label = {0};
    kz_append(label.key, sizeof label.key, "%s", zone->name);
    if (zone->by_code && place >= 0) {
        kz_append(label.key, sizeof label.key, "_%.0f", codes->codes[place]);
        label.name = kz_code_name_of(codes->names, codes->codes[place]);
    }
    return label;
}

static bool describe_zone(const kz_zone *zone, const kz_zone_codes *codes, int bin,
                          kz_result_series *series) {
    kz_zone_label label = kz_label_zone(zone, codes, bin - 1);
    *series = (kz_result_series){.whole = true};
    kz_append(series->name, sizeof series->name, "%s_%s", bin ? "occupied" : "escaped", label.key);
    kz_append(series->description, sizeof series->description, "occupied cells %s %s",
              bin ? "in" : "beyond", label.name ? label.name : label.key);
    kz_utf8_mend_end(series->description);
    return bin > 0 || zone->quarantine;
}

bool kz_describe_account(const kz_scenario *scenario, const kz_world *world, int account,
                         kz_result_series *series) {
    static const kz_result_series usual[KZ_ACCOUNT_IMPACTS] = {
        [KZ_ACCOUNT_REMOVED] = {"removed", "individuals removed by treatments in the step", true},
        [KZ_ACCOUNT_DETECTED] = {"detected", "individuals found by surveys in the step", true},
        [KZ_ACCOUNT_HOSTS_REMOVED] = {"hosts_removed", "hosts removed in the step", true},
        [KZ_ACCOUNT_COST] = {"cost", "", false},
        [KZ_ACCOUNT_TREATED] = {"treated_ha", "hectares treated in the step", false},
    };
    const kz_management *management = scenario->management;
    int first_clear = kz_first_clear_account(scenario, world);
    if (account >= first_clear) {
        *series = describe_clear(scenario, account - first_clear);
        return true;
    }
    *series = usual[account < KZ_ACCOUNT_IMPACTS ? account : KZ_ACCOUNT_COST];
    /* The releases are the last of the treatments. */
    int last = management->treatment_count - 1;
    bool releases = last >= 0 && management->treatments[last].release;
    if (account == KZ_ACCOUNT_COST)
        snprintf(series->description, sizeof series->description, "%scost of %s in the step",
                 management->discount > 0 ? "discounted " : "",
                 releases ? "surveys, treatments and releases" : "surveys and treatments");
    for (int i = world->zone_count - 1; i >= 0; i--)
        if (account >= world->zones[i].first_account)
            return describe_zone(&management->zones[i], &world->zones[i],
                                 account - world->zones[i].first_account, series);
    if (account >= KZ_ACCOUNT_IMPACTS) {
        const kz_impact *impact = &management->impacts[account - KZ_ACCOUNT_IMPACTS];
        snprintf(series->name, sizeof series->name, "impact_%s", impact->name);
        snprintf(series->description, sizeof series->description, "%sdamage in the step: %s",
                 impact->discount > 0 ? "discounted " : "", impact->name);
    }
    return true;
}
