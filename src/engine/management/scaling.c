#include "engine/management/scaling.h"

#include "engine/passes.h"
#include "scenario/quantity.h"

/* In place of an entry of dispersal. */
enum { FECUNDITY = -2, ESTABLISHMENT = -1 };

static double factor_of(const kz_treatment *treatment, const kz_population *population, int rate) {
    const kz_scale_factors *scale = &treatment->scale;
    if (!scale->steps || !kz_is_targeted(treatment->target, population))
        return 1;
    return rate == FECUNDITY       ? scale->fecundity
           : rate == ESTABLISHMENT ? scale->establishment
                                   : scale->dispersal[rate];
}

void kz_want_scaling(kz_state *state, const kz_scenario *scenario,
                     const kz_population *population) {
    const kz_management *plan = scenario->management;
    if (!plan || !plan->scaling_count)
        return;
    if (population->index == 0)
        kz_state_want_maps(state, KZ_STATE_SCALED_CELLS, KZ_UINT32,
                           2 * (size_t)plan->scaling_count);
    if (kz_scaled_entries(plan, population))
        kz_state_want_map(state, KZ_STATE_DISPERSAL_FACTORS, KZ_FLOAT32);
    for (int i = 0; !population->host_kinds && i < plan->treatment_count; i++) {
        if (factor_of(&plan->treatments[i], population, ESTABLISHMENT) != 1)
            kz_state_want_map(state, KZ_STATE_SCALED_ESTABLISHMENT, KZ_FLOAT32);
        for (int stage = 0; stage < population->stage_count; stage++)
            if (factor_of(&plan->treatments[i], population, FECUNDITY) != 1 &&
                !kz_is_written_zero(&population->stages[stage].fecundity, scenario))
                kz_state_want_map(state, KZ_STATE_FECUNDITY + stage, KZ_FLOAT32);
    }
}

kz_scaled_cells kz_scaled_cells_of(const kz_run *run, const kz_treatment *treatment) {
    size_t cells = kz_padded_cells(&run->state.shape);
    uint32_t *maps = kz_state_memory(&run->top->state, KZ_STATE_SCALED_CELLS);
    for (const kz_treatment *at = run->scenario->management->treatments; at < treatment; at++)
        maps += at->scale.steps ? 2 * cells : 0;
    return (kz_scaled_cells){maps, (float *)(void *)(maps + cells)};
}

/* Gives the map of the scaled rate, which is `from` if nothing scales it. */
static const float *scale_rate(kz_run *run, int rate, const float *from, int field) {
    const kz_management *plan = run->scenario->management;
    float *to = kz_state_memory(&run->state, field);
    for (int i = 0; to && i < plan->treatment_count; i++) {
        double factor = factor_of(&plan->treatments[i], run->population, rate);
        if (factor == 1)
            continue;
        run->pass.with.scaling =
            (kz_scaling){{from, to}, kz_scaled_cells_of(run, &plan->treatments[i]), (float)factor};
        kz_run_pass(run, KZ_PASS_SCALE, rate != ESTABLISHMENT);
        from = to;
    }
    return from;
}

void kz_scale_rates(kz_run *run) {
    if (!kz_state_memory(&run->top->state, KZ_STATE_SCALED_CELLS))
        return;
    kz_population_state *population = &run->pass.population;
    for (int stage = 0; stage < population->stage_count; stage++) {
        kz_field *fecundity = &population->stages[stage].rates.fecundity;
        if (fecundity->number > 0)
            fecundity->map = scale_rate(run, FECUNDITY, fecundity->map, KZ_STATE_FECUNDITY + stage);
    }
    kz_field *establishment = &population->habitat.establishment;
    if (kz_is_breeding(population) || run->population->is_host_kind)
        establishment->map =
            scale_rate(run, ESTABLISHMENT, establishment->map, KZ_STATE_SCALED_ESTABLISHMENT);
}

const float *kz_dispersal_factors(kz_run *run, int entry) {
    return scale_rate(run, entry, NULL, KZ_STATE_DISPERSAL_FACTORS);
}
