#include "engine/ecology/density.h"

#include "engine/passes.h"

_Static_assert((int)KZ_MAX_DENSITY_POINTS == (int)KZ_CURVE_SLOTS, "a pass holds a whole curve");

static kz_density_curve curve_of(const kz_modifier *modifier) {
    const double *points = modifier->curve.values;
    kz_density_curve curve = {.points = (int)modifier->curve.count / 2,
                              .peak = (float)modifier->peak,
                              .per = kz_period_rule_of(modifier)};
    for (int i = 0; i < curve.points; i++, points += 2) {
        curve.x[i] = (float)points[0];
        curve.y[i] = (float)points[1];
        if (i + 1 < curve.points)
            curve.slopes[i] = (float)((points[3] - points[1]) / (points[2] - points[0]));
    }
    return curve;
}

void kz_follow_curves(kz_run *run, const kz_quantity *quantity, kz_field *rate) {
    for (const kz_modifier *at = quantity->modifiers; at && rate->number > 0; at = at->next) {
        if (at->random || kz_landscape_is_idle(run->landscape, at))
            continue;
        kz_density_curve *curve = &run->pass.with.curve;
        *curve = curve_of(at);
        curve->density = kz_state_memory(&kz_whole_of(run)->state, KZ_STATE_DENSITY);
        curve->rate = (kz_rate_maps){rate->map, kz_response_map(run->quantities, quantity)};
        if (!curve->rate.to)
            return;
        rate->map = curve->rate.to;
        kz_run_pass(run, KZ_PASS_FOLLOW_DENSITY, true);
    }
}

kz_field kz_local_rate(kz_run *run, const kz_quantity *quantity) {
    kz_field rate = kz_rate_now(run->quantities, quantity);
    kz_fill_live_rates(run);
    kz_follow_curves(run, quantity, &rate);
    return rate;
}
