#include "engine/arrival_tally.h"

/* Past this, bins of three steps are worth their error of one. */
static const double most_exact_bytes = 4e9;

static int bits_for(int most) {
    return 32 - __builtin_clz((unsigned)most);
}

static kz_arrival_tally smaller_layout(const kz_scenario *scenario, int tolerance) {
    kz_arrival_tally counted = {.steps = scenario->steps, .tolerance = tolerance};
    counted.fields = counted.bins = kz_arrival_bin(&counted, scenario->steps) + 1;
    counted.bits = bits_for(scenario->replicates);
    kz_arrival_tally listed = counted;
    listed.listed = true;
    listed.fields = scenario->replicates;
    listed.bits = bits_for(listed.bins);
    return kz_arrival_planes(&listed) < kz_arrival_planes(&counted) ? listed : counted;
}

kz_arrival_tally kz_plan_arrival_tally(const kz_scenario *scenario, size_t cells, int every) {
    if (scenario->begun_by_0_1) {
        int bins = kz_nearest_snapshot(scenario->steps, every, scenario->steps) + 1;
        return (kz_arrival_tally){
            .steps = scenario->steps, .every = every, .bins = bins, .fields = bins, .bits = 32};
    }
    kz_arrival_tally exact = smaller_layout(scenario, 0);
    kz_arrival_tally near = smaller_layout(scenario, 1);
    double bytes = (double)cells * kz_arrival_planes(&exact) * sizeof(uint32_t);
    return bytes > most_exact_bytes && kz_arrival_planes(&near) < kz_arrival_planes(&exact) ? near
                                                                                            : exact;
}
