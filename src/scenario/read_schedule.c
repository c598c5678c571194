/* The keys that say when a survey or a treatment takes place. */
#include "kernels/model/random/random.h"
#include "scenario/reader.h"

#include <stdlib.h>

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

static int by_step_and_day(const void *first, const void *second) {
    const kz_occasion *a = first;
    const kz_occasion *b = second;
    if (a->step != b->step)
        return a->step - b->step;
    return (a->days.first > b->days.first) - (a->days.first < b->days.first);
}

static bool read_list(kz_reader *reader, const kz_value *list, bool dated, kz_schedule *schedule) {
    schedule->list = kz_allocate_entries(reader, list, 10000, sizeof *schedule->list);
    if (!schedule->list || (dated && !kz_needs_calendar(reader, list)))
        return false;
    KZ_EACH_VALUE (entry, list) {
        kz_date day = entry->period.first;
        kz_occasion occasion =
            dated ? (kz_occasion){kz_step_of(&reader->scenario->calendar, day), {day, day}}
                  : (kz_occasion){(int)entry->number, KZ_WHOLE_STEP};
        if (!is_within_run(reader, entry, occasion.step, dated))
            return false;
        schedule->list[schedule->count++] = occasion;
    }
    qsort(schedule->list, (size_t)schedule->count, sizeof *schedule->list, by_step_and_day);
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
    schedule->bounds =
        (kz_period){from ? from->period.first : KZ_NO_DATE, until ? until->period.last : INT32_MAX};
    bool by_step = !kz_is_dated(schedule, calendar);
    schedule->first = from && by_step ? kz_step_of(calendar, from->period.first)
                                      : (int)kz_ask_number(group, "from_step", 0);
    schedule->last = until && by_step ? kz_step_of(calendar, until->period.last)
                                      : (int)kz_ask_number(group, "until_step", KZ_MAX_STEPS);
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
    return (!months || kz_needs_calendar(reader, months)) && read_bounds(reader, group, schedule);
}
