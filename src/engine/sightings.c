#include "engine/sightings.h"

#include "engine/passes.h"

size_t kz_sightings_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    return (size_t)scenario->observation_count * kz_padded_cells(shape);
}

void kz_run_sight(kz_run *run, uint8_t *seen) {
    const kz_scenario *scenario = run->scenario;
    kz_backend *backend = run->backend;
    size_t cells = kz_padded_cells(&run->state.shape);
    if (run->step == 0 && scenario->observation_count)
        backend->clear(backend, seen, kz_sightings_bytes(scenario, &run->state.shape));
    for (int i = 0; i < scenario->observation_count; i++, seen += cells) {
        const kz_observation *observation = &scenario->observations[i];
        const kz_observation_entry *entry = observation->entry;
        /* A cumulative one starts from what the entry's earlier date saw. */
        bool follows = entry->cumulative && i > 0 && observation[-1].entry == entry;
        int first = !entry->cumulative ? observation->step : follows ? observation[-1].step + 1 : 0;
        if (run->step < first || run->step > observation->step)
            continue;
        if (follows && run->step == first)
            backend->copy(backend, seen, seen - cells, cells);
        run->pass.with.sighting = (kz_sighting){
            seen, entry->stages, kz_field_now(&run->quantities, &entry->detect), entry->index};
        kz_run_pass(run, KZ_PASS_SIGHT, true);
    }
}
