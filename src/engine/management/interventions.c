#include "engine/management/interventions.h"

#include "engine/introductions.h"
#include "engine/management/surveys.h"
#include "engine/management/treatments.h"
#include "engine/passes.h"

static void renew_budget(const kz_run *run) {
    const kz_manager *manager = run->manager;
    for (int slot = 0; slot < KZ_BUDGET_SLOTS; slot++)
        if (manager->step_events.renewed_slots >> slot & 1)
            run->backend->clear(run->backend, manager->spent + slot, sizeof *manager->spent);
}

bool kz_intervene(kz_run *run, kz_error *error) {
    if (!run->manager)
        return kz_introduce(run, KZ_WHOLE_STEP, error);
    kz_step_events *step_events = &run->manager->step_events;
    if (!kz_step_events_fill(step_events, run->scenario, run->step, error))
        return false;
    renew_budget(run);
    bool surveyed = false;
    int64_t next_day = KZ_NO_DATE; /* whose introductions have yet to come */
    for (int i = 0; i < step_events->count; i++) {
        const kz_event *event = &step_events->events[i];
        if (next_day <= event->day &&
            !kz_introduce(run, (kz_period){(kz_date)next_day, event->day}, error))
            return false;
        next_day = (int64_t)event->day + 1;
        if (!event->is_treatment && !surveyed)
            kz_blank_map(run, KZ_STATE_FOUND, NULL);
        surveyed |= !event->is_treatment;
        if (!(event->is_treatment ? kz_treat_population : kz_survey_population)(run, event, error))
            return false;
    }
    return next_day > INT32_MAX ||
           kz_introduce(run, (kz_period){(kz_date)next_day, INT32_MAX}, error);
}
