#include "engine/introductions.h"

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
    int count = run->scenario->introduction_count;
    run->sites = kz_allocate((size_t)count, sizeof *run->sites, error);
    if (!run->sites)
        return false;
    for (int i = 0; i < count; i++) {
        const kz_introduction *entry = &run->scenario->introductions[i];
        if (entry->kind != KZ_AT_CELLS)
            continue;
        kz_arrivals list = run->world->arrivals[i];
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
    if (introduction->rate.given)
        return step > 0 && step >= introduction->step;
    return step == introduction->step;
}

bool kz_introductions_are_due(const kz_run *run) {
    for (int i = 0; i < run->scenario->introduction_count; i++)
        if (is_due(&run->scenario->introductions[i], run->step))
            return true;
    return false;
}

static bool draw_sites(kz_run *run, int entry, kz_error *error) {
    struct kz_sites *sites = &run->sites[entry];
    if (!run->world->arrivals[entry].imprecise || sites->replicate == run->replicate)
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

static bool release_at_sites(kz_run *run, int entry, kz_error *error) {
    if (!draw_sites(run, entry, error))
        return false;
    size_t count = run->sites[entry].count;
    if (count == 0)
        return true;
    run->pass.with.release.sites = run->sites[entry].cells;
    run->pass.with.release.site_count = count;
    kz_shape folded = kz_shape_of((int)((count - 1) / KZ_TILE_COLS + 1), KZ_TILE_COLS, false);
    kz_run_pass_over(run, KZ_PASS_RELEASE, folded, NULL);
    return true;
}

/* `follows_state` if the run has just taken a stored state. */
static bool introduce(kz_run *run, kz_period days, bool follows_state, kz_error *error) {
    bool only_if_empty = follows_state && run->world->start->has_known_counts;
    for (int entry = 0; entry < run->scenario->introduction_count; entry++) {
        const kz_introduction *introduction = &run->scenario->introductions[entry];
        if (!is_due(introduction, run->step) || introduction->day < days.first ||
            introduction->day > days.last || (follows_state && introduction->rate.given))
            continue;
        run->pass.with.release = (kz_release){
            .amount = kz_field_now(&run->quantities, &introduction->amount),
            .amount_is_chance = introduction->kind == KZ_AT_FRACTION,
            .count = introduction->count,
            .rate = kz_field_now(&run->quantities, &introduction->rate),
            .at_rate = introduction->rate.given,
            .stage = introduction->stage,
            .entry = entry,
            .skipped = only_if_empty ? run->occupied_in_state : NULL,
        };
        if (!kz_quantity_maps_are_sound(&run->quantities, error))
            return false;
        if (introduction->kind != KZ_AT_CELLS)
            kz_run_pass(run, KZ_PASS_RELEASE, false);
        else if (!release_at_sites(run, entry, error))
            return false;
    }
    return true;
}

bool kz_introduce(kz_run *run, kz_period days, kz_error *error) {
    const kz_start_states *start = run->world->start;
    return introduce(run, days, start && start->step == 0 && run->step == 0, error);
}

bool kz_introduce_again(kz_run *run, kz_error *error) {
    return introduce(run, (kz_period){KZ_NO_DATE, INT32_MAX}, true, error);
}
