/* The zones and impacts of a step. */
#include "engine/manager.h"

static double discount_factor(const kz_run *run, double rate) {
    const kz_calendar *calendar = &run->scenario->calendar;
    double periods = calendar->given ? kz_duration_days(calendar->step_length) / 365.25 : 1;
    return pow(1 + rate, -periods * run->step);
}

static bool sum_impact(kz_run *run, int entry, kz_error *error) {
    kz_manager *manager = run->manager;
    const kz_impact *impact = &manager->plan->impacts[entry];
    kz_field value = kz_field_now(&run->fields, &impact->value);
    if (!kz_fields_are_sound(&run->fields, error) ||
        !kz_figures_of(run, &impact->value, &manager->values[entry], error))
        return false;
    int exponent;
    frexp(manager->values[entry].most, &exponent);
    double to_whole = ldexp(1, 60 - exponent);
    kz_management_pass *pass = kz_begin_entry(run, entry);
    uint64_t *sums = manager->slate->value;
    pass->with.valuation = (kz_valuation){
        .values = value.map,
        .to_whole = to_whole,
        .stages = impact->stages,
        .by_occupancy = impact->by_occupancy,
        .worth = kz_landscape_read(run->landscape, &impact->value).number *
                 discount_factor(run, impact->discount) / to_whole,
        .sums = sums,
        .impact = &kz_accounts_now(run)[KZ_ACCOUNT_IMPACTS + entry].amount,
    };
    run->backend->clear(run->backend, sums, sizeof manager->slate->value);
    for (int i = 0; i < KZ_SUMS; i++)
        pass->totals.sums[i] = sums + i;
    kz_run_management(run, KZ_MANAGE_VALUE, pass->community.live);
    kz_run_management(run, KZ_MANAGE_CLOSE_VALUATION, NULL);
    return true;
}

bool kz_appraise(kz_run *run, kz_error *error) {
    const kz_manager *manager = run->manager;
    if (!manager)
        return true;
    for (int entry = 0; entry < manager->plan->zone_count; entry++) {
        kz_management_pass *pass = kz_begin_entry(run, entry);
        pass->with.zoning = (kz_zoning){kz_run_plane(run, KZ_MAP_ABUNDANCE), manager->zones[entry]};
        pass->totals.bins = &kz_accounts_now(run)[run->world->zones[entry].first_account].count;
        kz_run_management(run, KZ_MANAGE_ZONES, pass->community.live);
    }
    for (int entry = 0; entry < manager->plan->impact_count; entry++)
        if (!sum_impact(run, entry, error))
            return false;
    return true;
}
