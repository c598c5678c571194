#include "dispersal/mixture.h"

#include "scenario/management.h"
#include "world/layers/step_product.h"
#include "world/layers/timeline.h"
#include "world/winds.h"

#include <math.h>

static const kz_wind_series *series_of(const kz_kernel *entry) {
    return entry->toward_series ? entry->toward_series : entry->concentration_series;
}

/* One of its directions or concentrations that change, or NULL. */
static const kz_wind_series *series_in(const kz_entry_group *group) {
    for (int i = 0; i < group->count; i++)
        if (series_of(group->entries[i]))
            return series_of(group->entries[i]);
    return NULL;
}

static bool are_propagules(kz_travellers who) {
    return who.list == &who.population->dispersal;
}

uint32_t kz_scaled_entries_of(kz_travellers who) {
    return are_propagules(who) ? kz_scaled_entries(who.scenario->management, who.population) : 0;
}

bool kz_kernels_change(kz_travellers who) {
    const kz_kernels *list = who.list;
    bool change = kz_scaled_entries_of(who);
    for (const kz_kernel *entry = list->entries; entry < list->entries + list->count; entry++)
        change |= entry->share_varies || series_of(entry);
    return change;
}

/* Cuts `days` short where it may change. */
static kz_wind wind_on(const kz_entry_group *group, const kz_world *world, int month,
                       kz_period *days) {
    kz_wind wind = {{0}, {0}};
    for (int i = 0; i < group->count; i++) {
        const kz_kernel *entry = group->entries[i];
        wind.concentration[i] = entry->concentration_series
                                    ? kz_wind_value(entry->concentration_series, world, month, days)
                                    : entry->concentration;
        /* Calm days are alike, whatever their direction. */
        if (wind.concentration[i] > 0)
            wind.toward[i] = entry->toward_series
                                 ? kz_wind_value(entry->toward_series, world, month, days)
                                 : entry->toward;
    }
    return wind;
}

bool kz_is_same_wind(const kz_wind *one, const kz_wind *other) {
    for (int i = 0; i < KZ_MAX_KERNELS; i++)
        if (one->toward[i] != other->toward[i] || one->concentration[i] != other->concentration[i])
            return false;
    return true;
}

/* False if there is no room for it. */
static bool add_wind(kz_winds *winds, const kz_wind *wind, double weight) {
    int at = 0;
    while (at < winds->count && !kz_is_same_wind(&winds->winds[at], wind))
        at++;
    if (at == KZ_MOST_WINDS_IN_STEP)
        return false;
    if (at == winds->count) {
        winds->winds[winds->count++] = *wind;
        winds->weights[at] = 0;
    }
    winds->weights[at] += weight;
    return true;
}

/* An entry's share in a month, as far as numbers give it. */
static double season_of_share(const kz_kernels *list, const kz_kernel *entry, int month) {
    if (entry->varying_share)
        return kz_quantity_in_month(entry->varying_share, month).number;
    double rest = entry->share_varies ? entry->share : 1;
    for (int i = 0; entry->share_varies && i < list->count; i++) {
        const kz_quantity *other = list->entries[i].varying_share;
        if (other && kz_quantity_in_month(other, month).term_count == 0)
            rest -= kz_quantity_in_month(other, month).number;
    }
    return fmax(rest, 0);
}

/* Steps of months count each alike, so that a long one is the same as monthly ones. */
static double weight_of_day(kz_travellers who, const kz_entry_group *group, kz_civil day) {
    double weight = season_of_share(who.list, group->entries[0], day.month);
    if (are_propagules(who))
        weight *= kz_season_of_fecundity(who.population, day.month);
    return who.scenario->calendar.step_length.months > 0
               ? weight / kz_days_in_month(day.year, day.month)
               : weight;
}

bool kz_winds_of_step(kz_winds *winds, kz_travellers who, const kz_entry_group *group, int step,
                      kz_error *error) {
    kz_period whole = series_in(group) ? kz_days_of_step(who.scenario, step) : (kz_period){0, 0};
    bool spans_months = kz_steps_span_months(who.scenario);
    int first_month = kz_civil_of(whole.first).month;
    double sum = 0;
    winds->count = 0;
    for (kz_period days = whole; days.first <= whole.last; days.first = days.last + 1) {
        kz_civil day = kz_civil_of(days.first);
        kz_date end_of_month = days.first - day.day + kz_days_in_month(day.year, day.month);
        days.last = spans_months && end_of_month < whole.last ? end_of_month : whole.last;
        kz_wind wind = wind_on(group, who.world, spans_months ? day.month : first_month, &days);
        double weight =
            (days.last - days.first + 1) * (spans_months ? weight_of_day(who, group, day) : 1);
        sum += weight;
        if (weight > 0 && !add_wind(winds, &wind, weight))
            return kz_refuse(error,
                             "%s: step %d has more than %d different winds; use shorter steps, or "
                             "fewer dates, or round the directions to compass points",
                             series_in(group)->source, step, KZ_MOST_WINDS_IN_STEP);
    }
    for (int i = 0; i < winds->count; i++)
        winds->weights[i] /= sum;
    if (winds->count == 0) {
        kz_wind first = wind_on(group, who.world, first_month, &whole);
        add_wind(winds, &first, 1);
    }
    return true;
}

static void list_groups(kz_mixture *mixture, const kz_kernels *list, uint32_t scaled) {
    kz_entry_group fixed = {0};
    kz_entry_group rest = {0};
    for (const kz_kernel *entry = list->entries; entry < list->entries + list->count; entry++) {
        kz_entry_group *shared = entry->share_varies ? &rest : &fixed;
        bool is_scaled = scaled >> (entry - list->entries) & 1;
        mixture->in_portions |= entry->share_varies || is_scaled;
        if (entry->varying_share || (is_scaled && !entry->share_varies && entry->share > 0))
            mixture->groups[mixture->group_count++] = (kz_entry_group){{entry}, 1};
        else
            shared->entries[shared->count++] = entry;
    }
    if (kz_share_of_group(&fixed) > 0)
        mixture->groups[mixture->group_count++] = fixed;
    if (rest.count)
        mixture->groups[mixture->group_count++] = rest;
}

bool kz_mixture_of(kz_mixture *mixture, kz_travellers who, const kz_notes *notes, kz_error *error) {
    *mixture = (kz_mixture){0};
    list_groups(mixture, who.list, kz_scaled_entries_of(who));
    const kz_wind_series *mixed = NULL;
    for (int index = 0; index < mixture->group_count; index++) {
        const kz_entry_group *group = &mixture->groups[index];
        kz_winds all = {.count = 0};
        kz_winds own;
        for (int step = 1; step == 1 || (step <= who.scenario->steps && series_in(group)); step++) {
            if (!kz_winds_of_step(&own, who, group, step, error))
                return false;
            mixed = own.count > 1 ? series_in(group) : mixed;
            for (int i = 0; i < own.count && all.count < KZ_MOST_WINDS_IN_STEP; i++)
                add_wind(&all, &own.winds[i], 0);
        }
        mixture->wind_counts[index] = all.count;
    }
    mixture->in_portions |= mixed != NULL;
    return !notes || !mixed || !are_propagules(who) || !kz_steps_span_months(who.scenario) ||
           !kz_has_dated_fecundity(who.population, who.world) ||
           kz_refuse_doubtful(
               notes, error,
               "%s: a step spans several winds and several dates of `fecundity`. Use "
               "steps of a month, so that each wind meets the fecundity of its own "
               "days",
               mixed->source);
}

double kz_share_of_group(const kz_entry_group *group) {
    double share = 0;
    for (int i = 0; i < group->count; i++)
        share += group->entries[i]->share;
    return share;
}

bool kz_fix_entries(kz_kernels *fixed, const kz_entry_group *group, const kz_wind *wind,
                    bool in_portions, kz_error *error) {
    *fixed =
        (kz_kernels){kz_allocate((size_t)group->count, sizeof(kz_kernel), error), group->count};
    for (int i = 0; fixed->entries && i < group->count; i++) {
        kz_kernel *entry = &fixed->entries[i];
        *entry = *group->entries[i];
        entry->original = group->entries[i];
        entry->toward = wind->toward[i];
        entry->concentration = wind->concentration[i];
        if (in_portions)
            entry->share = entry->share_varies ? 1 : entry->share / kz_share_of_group(group);
    }
    return fixed->entries;
}
