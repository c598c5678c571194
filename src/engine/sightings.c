#include "engine/sightings.h"

#include "engine/passes.h"

static size_t bytes_before_counts(const kz_scenario *scenario, const kz_shape *shape,
                                  int observation) {
    size_t per_cell = (size_t)scenario->observation_count;
    for (int i = 0; i < observation; i++)
        per_cell += scenario->observations[i].entry->counts ? sizeof(uint32_t) : 0;
    return per_cell * kz_padded_cells(shape);
}

size_t kz_sightings_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    return bytes_before_counts(scenario, shape, scenario->observation_count);
}

uint32_t *kz_sighted_counts(const kz_scenario *scenario, const kz_shape *shape, uint8_t *seen,
                            int observation) {
    return scenario->observations[observation].entry->counts
               ? (void *)(seen + bytes_before_counts(scenario, shape, observation))
               : NULL;
}

void kz_run_sight(kz_run *run, uint8_t *seen) {
    const kz_scenario *scenario = run->scenario;
    kz_backend *backend = run->backend;
    size_t cells = kz_padded_cells(&run->state.shape);
    if (run->step == 0 && scenario->observation_count)
        backend->clear(backend, seen, kz_sightings_bytes(scenario, &run->state.shape));
    for (int i = 0; i < scenario->observation_count; i++) {
        uint8_t *plane = seen + (size_t)i * cells;
        const kz_observation *observation = &scenario->observations[i];
        const kz_observation_entry *entry = observation->entry;
        /* A cumulative one starts from what the entry's earlier date saw. */
        bool follows = entry->cumulative && i > 0 && observation[-1].entry == entry;
        int first = !entry->cumulative ? observation->step : follows ? observation[-1].step + 1 : 0;
        if (run->step < first || run->step > observation->step)
            continue;
        if (follows && run->step == first)
            backend->copy(backend, plane, plane - cells, cells);
        run->pass.with.sighting =
            (kz_sighting){plane, entry->stages, kz_field_now(&run->quantities, &entry->detect),
                          entry->index, kz_sighted_counts(scenario, &run->state.shape, seen, i)};
        kz_run_pass(run, KZ_PASS_SIGHT, true);
    }
}
