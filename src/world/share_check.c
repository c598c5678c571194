#include "world/share_check.h"

#include <math.h>

enum { RUN = 1024 };

static const double SLACK = 1e-6;
static const double HIGHEST_DEVIATE = 4.2;

typedef struct {
    const kz_world *world;
    const kz_landscape *landscape;
    int step;
    kz_error *error;
} checker;

/* The most by which a draw may multiply a chance that has its mean as a factor. */
static double highest_ratio(const kz_modifier *modifier, double mean, double sd) {
    if (!(mean > 0 && sd > 0))
        return 1;
    double spread = sqrt(log1p(sd * sd / (mean * mean)));
    kz_draw_distribution distribution = modifier->random->distribution;
    double highest = distribution == KZ_BETA_DRAWS ? 1
                     : distribution == KZ_NORMAL_DRAWS
                         ? mean + HIGHEST_DEVIATE * sd
                         : mean * exp(spread * (HIGHEST_DEVIATE - spread / 2));
    if (modifier->rescaling == KZ_AS_GIVEN)
        return highest / mean;
    kz_factor per = {1, .rescaling = modifier->rescaling, .periods = modifier->periods};
    return kz_factor_value(&per, fmin(highest, 1)) / kz_factor_value(&per, mean);
}

static void add_highest(const kz_landscape *landscape, const kz_quantity *share, size_t first,
                        size_t length, double *sums) {
    double values[RUN];
    kz_landscape_values(landscape, share, first, length, values);
    for (const kz_modifier *at = share->modifiers; at; at = at->next) {
        if (!at->random || kz_landscape_is_idle(landscape, at))
            continue;
        double means[RUN];
        double sds[RUN];
        kz_landscape_values(landscape, &at->random->mean, first, length, means);
        kz_landscape_values(landscape, &at->random->sd, first, length, sds);
        for (size_t i = 0; i < length; i++)
            values[i] *= highest_ratio(at, means[i], sds[i]);
    }
    for (size_t i = 0; i < length; i++)
        sums[i] += fmin(values[i], 1);
}

/* What a list's shares have in common. */
typedef struct {
    double fixed;
    int given;                  /* that are above 0 */
    const kz_quantity *varying; /* one of them */
    bool has_rest, has_maps, has_modifiers;
} shares;

static shares shares_of(const kz_kernels *list) {
    shares all = {0};
    for (const kz_kernel *entry = list->entries; entry < list->entries + list->count; entry++) {
        const kz_quantity *share = entry->varying_share;
        all.has_rest |= entry->takes_rest;
        all.given += !entry->takes_rest && entry->share > 0;
        all.fixed += entry->share_varies ? 0 : entry->share;
        if (!share)
            continue;
        all.varying = share;
        all.has_maps |= kz_has_layer(share);
        all.has_modifiers |= share->modifiers != NULL;
        for (const kz_modifier *at = share->modifiers; at; at = at->next)
            all.has_maps |= at->random && kz_has_layer(&at->random->sd);
    }
    return all;
}

static bool refuse_sum(checker check, shares all, size_t cell, double sum) {
    size_t cols = (size_t)check.world->grid.cols;
    return kz_refuse(
        check.error,
        "%s: the shares of its list %s to %.7g at row %zu, column %zu in step %d, %s%s",
        all.varying->source, all.has_modifiers ? "may sum" : "sum", sum, cell / cols, cell % cols,
        check.step,
        sum > 1 ? "which is above 1; lower them"
                : "and not to 1; leave one out to give it the rest",
        all.has_modifiers ? ". A curve of density or a random layer counts as its "
                            "highest value, which for a beta layer is 1"
                          : "");
}

static bool check_list(checker check, const kz_kernels *list, bool of_dispersal) {
    shares all = shares_of(list);
    bool must_be_whole = of_dispersal && !all.has_rest;
    if (!all.varying || (all.given < 2 && !must_be_whole))
        return true;
    if (must_be_whole && all.has_modifiers)
        return kz_refuse(check.error,
                         "%s: shares that are random cannot sum to 1; leave one out to give it the "
                         "rest",
                         all.varying->source);
    const uint8_t *inside = check.world->inside;
    size_t cells = kz_grid_cells(&check.world->grid);
    for (size_t first = 0; first < cells; first += RUN) {
        size_t length = cells - first < RUN ? cells - first : RUN;
        double sums[RUN] = {0};
        for (int i = 0; i < list->count; i++)
            if (list->entries[i].varying_share)
                add_highest(check.landscape, list->entries[i].varying_share, first, length, sums);
        for (size_t i = 0; i < length; i++) {
            double sum = all.fixed + sums[i];
            if (inside && !inside[first + i])
                continue;
            if (sum > 1 + SLACK || (must_be_whole && sum < 1 - SLACK))
                return refuse_sum(check, all, first + i, sum);
            if (!all.has_maps)
                return true;
        }
    }
    return true;
}

bool kz_check_shares(const kz_scenario *scenario, const kz_world *world,
                     const kz_landscape *landscape, int step, kz_error *error) {
    checker check = {world, landscape, step, error};
    bool ok = true;
    KZ_EACH_POPULATION (population, scenario) {
        ok = ok && check_list(check, &population->dispersal, true);
        for (int i = 0; ok && !population->is_host_kind && i < population->stage_count; i++)
            ok = check_list(check, &population->stages[i].movement, false);
    }
    return ok;
}
