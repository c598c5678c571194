#include "scenario/step_events.h"

#include <math.h>
#include <stdlib.h>

double kz_period_budget(const kz_budget *budget) {
    return budget->amount * (budget->pooled_years > 0 ? budget->pooled_years : 1);
}

double kz_years_to_pool(const kz_scenario *scenario) {
    const kz_management *plan = scenario->management;
    const kz_calendar *calendar = &scenario->calendar;
    double years = kz_duration_days(calendar->step_length) / 365.25;
    if (!plan->budget.yearly || years <= 366 / 365.25)
        return 0;
    bool pooled = years > KZ_BUDGET_SLOTS - 2;
    for (int i = 0; i < plan->survey_count; i++)
        pooled |= plan->surveys[i].has_cost && !kz_is_dated(&plan->surveys[i].schedule, calendar);
    for (int i = 0; i < plan->treatment_count; i++)
        pooled |=
            plan->treatments[i].has_cost && !kz_is_dated(&plan->treatments[i].schedule, calendar);
    return pooled ? years : 0;
}

static int budget_year(const kz_scenario *scenario, kz_date day) {
    kz_civil civil = kz_civil_of(day);
    return civil.year - (civil.month < scenario->management->budget.year_starts);
}

/* Step 0 belongs with update 1. */
static int year_of_step(const kz_scenario *scenario, int step) {
    return budget_year(scenario, kz_first_day(&scenario->calendar, step > 0 ? step : 1));
}

/* A checkpoint of 0.1 has what was spent in slot 0, whatever the year. */
static bool has_slot_for_each_year(const kz_scenario *scenario) {
    const kz_management *plan = scenario->management;
    return plan && plan->budget.yearly && plan->budget.pooled_years == 0 && !scenario->begun_by_0_1;
}

static int slot_of_year(int year) {
    return (int)((unsigned)year % KZ_BUDGET_SLOTS);
}

static int slot_of(const kz_scenario *scenario, int step, kz_period days) {
    if (!has_slot_for_each_year(scenario))
        return 0;
    return slot_of_year(days.first == KZ_NO_DATE ? year_of_step(scenario, step)
                                                 : budget_year(scenario, kz_middle_day(days)));
}

static uint32_t renewed_slots(const kz_scenario *scenario, int step) {
    const kz_budget *budget = &scenario->management->budget;
    if (!isfinite(budget->amount) || step <= budget->yearly)
        return 0;
    if (!has_slot_for_each_year(scenario))
        return !budget->yearly || year_of_step(scenario, step) != year_of_step(scenario, step - 1);
    int last = budget_year(scenario, kz_first_day(&scenario->calendar, step + 1) - 1);
    int year = budget_year(scenario, kz_first_day(&scenario->calendar, step) - 1);
    uint32_t slots = 0;
    while (year < last)
        slots |= 1U << slot_of_year(++year);
    return slots;
}

static bool add_event(kz_step_events *step_events, kz_event event, kz_error *error) {
    if (step_events->count == step_events->room) {
        int room = 2 * step_events->room + 8;
        kz_event *events = realloc(step_events->events, (size_t)room * sizeof *events);
        if (!events)
            return kz_fail(error, "out of memory");
        step_events->events = events;
        step_events->room = room;
    }
    step_events->events[step_events->count++] = event;
    return true;
}

static bool add_entry(kz_step_events *step_events, const kz_scenario *scenario, int step,
                      const kz_schedule *schedule, kz_event event, kz_error *error) {
    for (int cursor = 0;
         kz_next_occasion(schedule, &scenario->calendar, step, &cursor, &event.days);
         event.repeat++) {
        event.day = event.days.last;
        event.budget_slot = slot_of(scenario, step, event.days);
        if (!add_event(step_events, event, error))
            return false;
    }
    return true;
}

/* A survey of a whole month or step informs every treatment of that month or step. */
static void put_surveys_first(kz_step_events *step_events, int treatments) {
    for (kz_event *survey = step_events->events + treatments;
         survey < step_events->events + step_events->count; survey++)
        for (int i = 0; i < treatments && survey->day > survey->days.first; i++)
            if (step_events->events[i].day >= survey->days.first &&
                step_events->events[i].day < survey->day)
                survey->day = step_events->events[i].day;
}

static int by_time(const void *first, const void *second) {
    const kz_event *a = first;
    const kz_event *b = second;
    if (a->day != b->day)
        return a->day < b->day ? -1 : 1;
    if (a->is_treatment != b->is_treatment)
        return a->is_treatment - b->is_treatment;
    return a->entry != b->entry ? a->entry - b->entry : a->repeat - b->repeat;
}

bool kz_step_events_fill(kz_step_events *step_events, const kz_scenario *scenario, int step,
                         kz_error *error) {
    const kz_management *plan = scenario->management;
    step_events->count = 0;
    step_events->renewed_slots = plan ? renewed_slots(scenario, step) : 0;
    for (int i = 0; plan && i < plan->treatment_count; i++)
        if (!add_entry(step_events, scenario, step, &plan->treatments[i].schedule,
                       (kz_event){.is_treatment = true, .entry = i}, error))
            return false;
    int treatments = step_events->count;
    for (int i = 0; plan && i < plan->survey_count; i++)
        if (!add_entry(step_events, scenario, step, &plan->surveys[i].schedule,
                       (kz_event){.entry = i}, error))
            return false;
    if (step_events->visits && !add_entry(step_events, scenario, step, step_events->visits,
                                          (kz_event){.entry = KZ_VISIT_ENTRY}, error))
        return false;
    if (step_events->count > 1) {
        put_surveys_first(step_events, treatments);
        qsort(step_events->events, (size_t)step_events->count, sizeof *step_events->events,
              by_time);
    }
    return true;
}

static int last_step_of(const kz_schedule *schedule, const kz_scenario *scenario, int after) {
    int step = scenario->steps;
    while (step > after && !kz_is_scheduled(schedule, &scenario->calendar, step))
        step--;
    return step;
}

int kz_last_response(const kz_scenario *scenario) {
    const kz_management *plan = scenario->management;
    int last = -1;
    for (int i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i].delimits || plan->surveys[i].stop_after_clear)
            last = last_step_of(&plan->surveys[i].schedule, scenario, last);
    for (int i = 0; i < plan->treatment_count; i++)
        if (plan->treatments[i].responds || plan->treatments[i].stop_after_clear)
            last = last_step_of(&plan->treatments[i].schedule, scenario, last);
    return last;
}

double kz_discount_factor(const kz_scenario *scenario, double rate, int step) {
    const kz_calendar *calendar = &scenario->calendar;
    double periods = calendar->given ? kz_step_days(calendar) / 365.25 : 1;
    return rate > 0 ? pow(1 + rate, -periods * step) : 1;
}
