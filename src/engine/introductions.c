#include "engine/introductions.h"

#include "engine/ecology/delays.h"
#include "engine/passes.h"
#include "world/arrival_cells.h"
#include "world/imprecise_arrivals.h"
#include "world/start_states.h"

#include <stdlib.h>

_Static_assert(sizeof(kz_arrival) == sizeof(kz_release_site), "a list is sent as it is");

struct kz_sites {
    kz_release_site *cells; /* on the back end */
    size_t count;
    int replicate; /* for which imprecise records were last drawn */
};

/* A study that varies `count` keeps the world, whose list then has another. */
static void *upload_sites(kz_run *run, const kz_introduction *entry, kz_arrivals list,
                          kz_error *error) {
    kz_arrival *cells = kz_allocate(list.count, sizeof *cells, error);
    if (!cells)
        return NULL;
    for (size_t i = 0; i < list.count; i++) {
        cells[i] = list.cells[i];
        cells[i].count = entry->place.counts_from_records ? cells[i].count : entry->count;
    }
    void *sent = kz_arena_upload(&run->arena, cells, list.count * sizeof *cells, error);
    free(cells);
    return sent;
}

bool kz_send_introductions(kz_run *run, kz_error *error) {
    int count = run->population->introduction_count;
    run->sites = kz_allocate((size_t)count, sizeof *run->sites, error);
    if (!run->sites)
        return false;
    for (int i = 0; i < count; i++) {
        const kz_introduction *entry = &run->population->introductions[i];
        if (entry->kind != KZ_AT_CELLS)
            continue;
        kz_arrivals list = run->world->arrivals[entry->number];
        size_t room = list.imprecise
                          ? kz_arrivals_most(&run->world->grid, entry, list.imprecise->count)
                          : list.count;
        size_t bytes = room * sizeof *list.cells;
        void *cells = list.imprecise ? kz_arena_allocate(&run->arena, bytes, error)
                                     : upload_sites(run, entry, list, error);
        if (!cells)
            return false;
        run->sites[i] = (struct kz_sites){cells, list.count, -1};
    }
    return true;
}

static bool is_due(const kz_introduction *introduction, int step) {
    if (introduction->release)
        return false;
    if (introduction->rate.given)
        return step > 0 && step >= introduction->step;
    return step == introduction->step;
}

bool kz_introductions_are_due(const kz_run *run) {
    for (int i = 0; i < run->population->introduction_count; i++)
        if (is_due(&run->population->introductions[i], run->step))
            return true;
    return false;
}

static bool draw_sites(kz_run *run, const kz_introduction *entry, struct kz_sites *sites,
                       kz_error *error) {
    if (!run->world->arrivals[entry->number].imprecise || sites->replicate == run->replicate)
        return true;
    kz_arrivals drawn = {0};
    if (!kz_imprecise_arrivals_draw(run->scenario, run->world, entry, run->replicate, &drawn,
                                    error))
        return false;
    size_t bytes = drawn.count * sizeof *drawn.cells;
    if (bytes > 0)
        run->backend->upload(run->backend, sites->cells, bytes, drawn.cells, bytes, bytes, 1);
    free(drawn.cells);
    sites->count = drawn.count;
    sites->replicate = run->replicate;
    return true;
}

/* `run` has the entry in its list. `release` comes with its `skipped` and `wanted`. */
static bool bring_in(kz_run *run, const kz_introduction *entry, kz_release release,
                     kz_error *error) {
    kz_run *target = kz_run_of(run, entry->population);
    release.entry = (int)(entry - run->population->introductions);
    release.amount = kz_field_now(run->quantities, &entry->amount);
    release.amount_is_chance = entry->kind == KZ_AT_FRACTION;
    release.count = entry->count;
    release.rate = kz_field_now(run->quantities, &entry->rate);
    release.at_rate = entry->rate.given;
    release.stage = entry->stage;
    struct kz_sites *sites = &run->sites[release.entry];
    if (!kz_quantity_maps_are_sound(run->quantities, error) ||
        !draw_sites(run, entry, sites, error))
        return false;
    release.sites = sites->cells;
    release.site_count = sites->count;
    kz_before_gains(target);
    target->pass.with.release = release;
    if (entry->kind != KZ_AT_CELLS)
        kz_run_pass(target, KZ_PASS_RELEASE, false);
    else if (sites->count > 0)
        kz_run_pass_over_list(target, KZ_PASS_RELEASE, sites->count);
    return true;
}

/* `follows_state` if the run has just taken a stored state. */
static bool introduce(kz_run *run, kz_period days, bool follows_state, kz_error *error) {
    bool only_if_empty = follows_state && run->world->start->has_known_counts;
    kz_release release = {.skipped = only_if_empty ? run->occupied_in_state : NULL};
    for (int i = 0; i < run->population->introduction_count; i++) {
        const kz_introduction *entry = &run->population->introductions[i];
        if (is_due(entry, run->step) && entry->day >= days.first && entry->day <= days.last &&
            !(follows_state && entry->rate.given) && !bring_in(run, entry, release, error))
            return false;
    }
    return true;
}

bool kz_introduce(kz_run *run, kz_period days, kz_error *error) {
    const kz_start_states *start = run->world->start;
    KZ_EACH_RUN (each, run)
        if (!introduce(each, days, each == run && start && start->step == 0 && run->step == 0,
                       error))
            return false;
    return true;
}

bool kz_introduce_again(kz_run *run, kz_error *error) {
    return introduce(run, (kz_period){KZ_NO_DATE, INT32_MAX}, true, error);
}

bool kz_map_release(kz_run *run, const kz_introduction *entry, uint32_t repeat, float *wanted,
                    kz_error *error) {
    kz_run *species = kz_run_of(run, entry->population);
    kz_random random = species->pass.population.random;
    species->pass.population.random = kz_random_of_draw(&random, repeat);
    run->backend->clear(run->backend, wanted, kz_padded_cells(&run->state.shape) * sizeof *wanted);
    bool ok = bring_in(species, entry, (kz_release){.wanted = wanted}, error);
    species->pass.population.random = random;
    return ok;
}
