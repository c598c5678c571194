#include "scenario/schedule.h"

#include "kernels/model/random.h"
#include "scenario/reader.h"

bool kz_is_scheduled(const kz_schedule *schedule, const kz_calendar *calendar, int step) {
    for (int i = 0; i < schedule->step_count; i++)
        if (schedule->steps[i] == step)
            return true;
    if (step == 0 || step < schedule->first || step > schedule->last)
        return false;
    if (schedule->months)
        return schedule->months >> (kz_civil_of(kz_first_day(calendar, step)).month - 1) & 1;
    return schedule->every && step % schedule->every == 0;
}

static bool is_within_run(kz_reader *reader, const kz_value *value, int step, bool dated) {
    const kz_scenario *scenario = reader->scenario;
    char day[KZ_DATE_TEXT];
    if (dated && step < 1)
        return kz_refuse_value(reader->error, value, "is before the run starts on %s",
                               kz_date_text(scenario->calendar.start, day));
    if (step <= scenario->steps)
        return true;
    if (kz_is_time_overridden(reader)) {
        kz_warn(reader, value, "is after the run's last step, so nothing is done then");
        return true;
    }
    if (dated)
        return kz_refuse_value(
            reader->error, value, "is after the run ends on %s",
            kz_date_text(kz_first_day(&scenario->calendar, scenario->steps + 1) - 1, day));
    return kz_refuse_value(reader->error, value, "is after the run's last step, %d",
                           scenario->steps);
}

static bool read_list(kz_reader *reader, const kz_value *list, bool dated, kz_schedule *schedule) {
    schedule->steps = kz_room_for(reader, list, 10000, sizeof *schedule->steps);
    if (!schedule->steps || (dated && !kz_needs_calendar(reader, list)))
        return false;
    KZ_EACH_VALUE (entry, list) {
        int step = dated ? kz_step_of(&reader->scenario->calendar, entry->period.first)
                         : (int)entry->number;
        if (!is_within_run(reader, entry, step, dated))
            return false;
        schedule->steps[schedule->step_count++] = step;
    }
    return true;
}

static bool read_bounds(kz_reader *reader, kz_value *group, kz_schedule *schedule) {
    if (!kz_at_most_one(reader, group, "from_step|from") ||
        !kz_at_most_one(reader, group, "until_step|until"))
        return false;
    const kz_calendar *calendar = &reader->scenario->calendar;
    const kz_value *from = kz_ask(group, "from");
    const kz_value *until = kz_ask(group, "until");
    if ((from || until) && !kz_needs_calendar(reader, from ? from : until))
        return false;
    schedule->first =
        from ? kz_step_of(calendar, from->period.first) : (int)kz_ask_number(group, "from_step", 0);
    schedule->last = until ? kz_step_of(calendar, until->period.last)
                           : (int)kz_ask_number(group, "until_step", KZ_MAX_STEPS);
    return true;
}

static bool is_ever_due(kz_reader *reader, const kz_value *group, const kz_schedule *schedule) {
    const kz_scenario *scenario = reader->scenario;
    for (int step = 1; step <= scenario->steps; step++)
        if (kz_is_scheduled(schedule, &scenario->calendar, step))
            return true;
    if (!kz_is_time_overridden(reader))
        return kz_refuse_value(reader->error, group,
                               "none of the run's %d steps is on its schedule%s", scenario->steps,
                               schedule->months ? "; an update counts in the month of its first day"
                                                : "");
    kz_warn(reader, group, "none of the run's steps is on its schedule");
    return true;
}

bool kz_read_schedule(kz_reader *reader, kz_value *group, kz_schedule *schedule) {
    if (!kz_at_most_one(reader, group, "at_steps|dates|months|every"))
        return false;
    bool dated = kz_given(group, "dates");
    const kz_value *list = kz_ask(group, dated ? "dates" : "at_steps");
    if (list)
        return read_list(reader, list, dated, schedule);
    const kz_value *months = kz_ask(group, "months");
    schedule->every = (int)kz_ask_number(group, "every", 0);
    if (!months && !schedule->every)
        return kz_refuse_value(reader->error, group,
                               "needs a schedule: `at_steps`, `dates`, `months` or `every`");
    schedule->months = months ? kz_months_of(months) : 0;
    return (!months || kz_needs_calendar(reader, months)) && read_bounds(reader, group, schedule) &&
           is_ever_due(reader, group, schedule);
}
