#include "engine/management/appraisal.h"

#include "engine/update.h"

/* The step's sum of what has the same value everywhere, if the series has that; or NULL. */
static const uint64_t *count_in_series(const kz_run *run, const kz_valuation *valuation) {
    const kz_population *population = run->population;
    for (int stage = 0; stage < population->stage_count; stage++)
        if (population->stages[stage].analysed != (valuation->stages >> stage & 1))
            return NULL;
    const kz_sums *sums = kz_sums_of(run);
    return valuation->values ? NULL : valuation->by_occupancy ? &sums->occupied : &sums->total;
}

static void add_valuation(kz_run *population, kz_valuation valuation) {
    kz_run *run = population->top;
    kz_management_pass *pass = kz_begin_pass(run, NULL);
    kz_turn_pass_to(population, NULL);
    valuation.sums = run->manager->event_sums->value;
    valuation.count = count_in_series(population, &valuation);
    pass->with.valuation = valuation;
    if (!valuation.count) {
        for (int i = 0; i < KZ_SUMS; i++)
            pass->totals.sums[i] = valuation.sums + i;
        kz_run_management(run, KZ_MANAGE_VALUE, pass->population.live);
    }
    kz_run_management(run, KZ_MANAGE_CLOSE_VALUATION, NULL);
}

static bool sum_impact(kz_run *run, int entry, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_impact *impact = &manager->plan->impacts[entry];
    kz_field value = kz_field_now(run->quantities, &impact->value);
    if (!kz_quantity_maps_are_sound(run->quantities, error) ||
        !kz_summarise_map(run, &impact->value, &manager->values[entry], error))
        return false;
    if (isinf(manager->values[entry].sum))
        return kz_refuse(error,
                         "%s: the product of its layers is above 3.4e38 in a cell; scale one of "
                         "them with times",
                         impact->value.source);
    double worth = kz_reading_now(run->quantities, &impact->value).number *
                   kz_discount_factor(run->scenario, impact->discount, run->step);
    for (uint32_t magnitude = 0; magnitude < KZ_MAGNITUDES; magnitude++) {
        double to_whole = ldexp(1, kz_fraction_bits(magnitude));
        if (!(manager->values[entry].magnitudes >> magnitude & 1))
            continue;
        kz_valuation valuation = {
            .values = value.map,
            .magnitude = magnitude,
            .to_whole = to_whole,
            .stages = impact->target.stages,
            .by_occupancy = impact->by_occupancy,
            .worth = worth / to_whole,
            .impact = &kz_accounts_now(run)[KZ_ACCOUNT_IMPACTS + entry].amount,
        };
        KZ_EACH_RUN (each, run)
            if (impact->target.hosts
                    ? each != run && kz_is_targeted(impact->target, each->population)
                    : each->population->index == impact->target.population)
                add_valuation(each, valuation);
    }
    return true;
}

bool kz_appraise(kz_run *run, kz_error *error) {
    const kz_manager *manager = run->manager;
    if (!manager)
        return true;
    for (int entry = 0; entry < manager->plan->zone_count; entry++) {
        kz_management_pass *pass = kz_begin_pass(run, NULL);
        pass->with.zoning = (kz_zoning){
            kz_state_plane(&run->state, kz_abundance_field(&run->state)), manager->zones[entry]};
        pass->totals.bins = &kz_accounts_now(run)[run->world->zones[entry].first_account].count;
        kz_run_management(run, KZ_MANAGE_ZONES, pass->population.live);
    }
    for (int entry = 0; entry < manager->plan->impact_count; entry++)
        if (!sum_impact(run, entry, error))
            return false;
    return true;
}

void kz_clear_appraisal(kz_run *run) {
    int count =
        run->manager ? kz_first_clear_account(run->scenario, run->world) - KZ_ACCOUNT_IMPACTS : 0;
    if (count > 0)
        run->backend->clear(run->backend, kz_accounts_now(run) + KZ_ACCOUNT_IMPACTS,
                            (size_t)count * sizeof(kz_account));
}
