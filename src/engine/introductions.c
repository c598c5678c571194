/* Brings in those who come from elsewhere. */
#include "engine/running.h"

_Static_assert(sizeof(kz_arrival) == sizeof(kz_release_site), "a list is sent as it is");

bool kz_send_introductions(kz_run *run, kz_error *error) {
    int count = run->scenario->introduction_count;
    run->sites = kz_allocate((size_t)count, sizeof(kz_release_site *), error);
    if (!run->sites)
        return false;
    for (int i = 0; i < count; i++) {
        if (run->scenario->introductions[i].kind != KZ_AT_CELLS)
            continue;
        kz_arrivals list = run->world->arrivals[i];
        run->sites[i] =
            kz_store_copy(&run->store, list.cells, list.count * sizeof *list.cells, error);
        if (!run->sites[i])
            return false;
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

static void release_at_sites(kz_run *run, int entry) {
    size_t count = run->world->arrivals[entry].count;
    if (count == 0)
        return;
    run->pass.with.release.sites = run->sites[entry];
    run->pass.with.release.site_count = count;
    kz_shape folded = kz_shape_of((int)((count - 1) / KZ_TILE_COLS + 1), KZ_TILE_COLS, false);
    kz_run_pass_over(run, KZ_PASS_RELEASE, folded, NULL);
}

bool kz_introduce(kz_run *run, kz_period days, kz_error *error) {
    for (int entry = 0; entry < run->scenario->introduction_count; entry++) {
        const kz_introduction *introduction = &run->scenario->introductions[entry];
        if (!is_due(introduction, run->step) || introduction->day < days.first ||
            introduction->day > days.last)
            continue;
        run->pass.with.release = (kz_release){
            .amount = kz_field_now(&run->fields, &introduction->amount),
            .amount_is_chance = introduction->kind == KZ_AT_FRACTION,
            .count = introduction->count,
            .rate = kz_field_now(&run->fields, &introduction->rate),
            .at_rate = introduction->rate.given,
            .stage = introduction->stage,
            .entry = entry,
        };
        if (!kz_fields_are_sound(&run->fields, error))
            return false;
        if (introduction->kind == KZ_AT_CELLS)
            release_at_sites(run, entry);
        else
            kz_run_pass(run, KZ_PASS_RELEASE, false);
    }
    return true;
}
