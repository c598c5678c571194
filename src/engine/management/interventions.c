#include "engine/management/interventions.h"

#include "engine/ecology/host_kinds.h"
#include "engine/introductions.h"
#include "engine/management/surveys.h"
#include "engine/management/treatments.h"

static void renew_budget(const kz_run *run) {
    double *spent = run->manager->spent;
    for (int slot = 0; slot < KZ_BUDGET_SLOTS; slot++)
        if (run->step_events.renewed_slots >> slot & 1)
            run->backend->clear(run->backend, spent + slot, sizeof *spent);
}

static bool carry_out(kz_run *run, const kz_event *event, bool *surveyed, kz_error *error) {
    if (event->is_treatment)
        return kz_treat_population(run, event, error);
    if (event->entry == KZ_VISIT_ENTRY) {
        kz_sum_host_kinds(run);
        return run->visits.at_visit(run->visits.self, run, error);
    }
    if (!*surveyed)
        kz_begin_surveys(run);
    *surveyed = true;
    return kz_survey_population(run, event, error);
}

bool kz_intervene(kz_run *run, kz_error *error) {
    if (!run->manager && !run->visits.schedule)
        return kz_introduce(run, KZ_WHOLE_STEP, error);
    kz_step_events *step_events = &run->step_events;
    step_events->visits = run->visits.schedule;
    if (!kz_step_events_fill(step_events, run->scenario, run->step, error))
        return false;
    if (run->manager)
        renew_budget(run);
    bool surveyed = false;
    int64_t next_day = KZ_NO_DATE; /* whose introductions have yet to come */
    for (int i = 0; i < step_events->count; i++) {
        const kz_event *event = &step_events->events[i];
        if (next_day <= event->day &&
            !kz_introduce(run, (kz_period){(kz_date)next_day, event->day}, error))
            return false;
        next_day = (int64_t)event->day + 1;
        if (!carry_out(run, event, &surveyed, error))
            return false;
    }
    if (run->manager)
        kz_count_clear_surveys(run, surveyed);
    if (surveyed && run->visits.schedule &&
        !run->visits.after_surveys(run->visits.self, run, error))
        return false;
    return next_day > INT32_MAX ||
           kz_introduce(run, (kz_period){(kz_date)next_day, INT32_MAX}, error);
}
