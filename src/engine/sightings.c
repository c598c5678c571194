#include "engine/sightings.h"

#include "engine/passes.h"
#include "world/observed.h"
#include "world/start_states.h"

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

static bool begins_regions(const kz_scenario *scenario, int observation) {
    const kz_observation *own = &scenario->observations[observation];
    return own->entry->regions != KZ_NO_LAYER && (observation == 0 || own[-1].entry != own->entry);
}

size_t kz_region_centres_bytes(const kz_scenario *scenario, const kz_shape *shape) {
    size_t planes = 0;
    for (int i = 0; i < scenario->observation_count; i++)
        planes += begins_regions(scenario, i);
    return planes * kz_padded_cells(shape) * sizeof(uint32_t);
}

typedef struct {
    const uint32_t *centres;
    const kz_shape *shape;
} centre_source;

static void fill_centres(const void *source, int first_row, int rows, void *cells) {
    const centre_source *from = source;
    uint32_t cols = (uint32_t)from->shape->cols;
    const uint32_t *centres = from->centres + (size_t)first_row * cols;
    for (size_t i = 0; i < (size_t)rows * cols; i++)
        ((uint32_t *)cells)[i] =
            centres[i] / cols * (uint32_t)from->shape->pitch + centres[i] % cols;
}

static bool send_centres(const void *source, kz_backend *backend, void *cells, kz_error *error) {
    return kz_upload_map(backend, ((const centre_source *)source)->shape,
                         (kz_plane){cells, KZ_UINT32}, 0, fill_centres, source, error);
}

bool kz_send_region_centres(kz_run *run, kz_error *error) {
    const kz_scenario *scenario = run->scenario;
    const kz_shape *shape = &run->state.shape;
    size_t count = (size_t)scenario->observation_count;
    bool ok = (run->region_centres = (uint32_t **)kz_allocate(count, sizeof(uint32_t *), error));
    for (int i = 0; ok && i < scenario->observation_count; i++) {
        if (!begins_regions(scenario, i)) {
            bool follows = scenario->observations[i].entry->regions != KZ_NO_LAYER;
            run->region_centres[i] = follows ? run->region_centres[i - 1] : NULL;
            continue;
        }
        centre_source source = {kz_region_centres(run->world, i), shape};
        kz_shared_request request = {kz_hash_number(kz_shared_key("regions"), i),
                                     kz_padded_cells(shape) * sizeof(uint32_t), false, send_centres,
                                     &source};
        const void *centres = NULL;
        ok = kz_shared_map(run->quantities->shared, &request, &centres, error);
        run->region_centres[i] = (uint32_t *)centres;
    }
    return ok;
}

/* 0 if there is none. */
static int step_of_later_state(const kz_run *run) {
    return run->world->start ? run->world->start->step : 0;
}

static void sight(kz_run *run, uint8_t *seen) {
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
        int replaced = step_of_later_state(run);
        if (replaced && first <= replaced + 1 && replaced < observation->step) {
            first = entry->cumulative ? replaced + 1 : first;
            follows = false;
        }
        if (run->step < first || run->step > observation->step)
            continue;
        if (follows && run->step == first)
            backend->copy(backend, plane, plane - cells, cells);
        run->pass.with.sighting =
            (kz_sighting){plane,
                          entry->stages,
                          kz_field_now(run->quantities, &entry->detect),
                          entry->index,
                          kz_sighted_counts(scenario, &run->state.shape, seen, i),
                          run->region_centres[i]};
        kz_run_pass(run, KZ_PASS_SIGHT, true);
    }
}

void kz_run_sight(kz_run *run, uint8_t *seen) {
    run->sightings = seen;
    if (run->step == 0 || run->step != step_of_later_state(run))
        sight(run, seen);
}

void kz_run_sight_before_state(kz_run *run) {
    if (run->step > 0 && run->sightings)
        sight(run, run->sightings);
}
