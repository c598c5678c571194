/* The entries of `observations`, and the steps at which each looks. */
#include "scenario/reader.h"

static bool read_source(kz_reader *reader, kz_value *group, kz_observation_entry *entry) {
    if (!kz_at_most_one(reader, group, "layer|records"))
        return false;
    if (kz_given(group, "layer"))
        return kz_read_quantity(reader, group, "layer", KZ_AMOUNT, &entry->found);
    return kz_given(group, "records")
               ? kz_read_records(reader, group, &entry->records)
               : kz_refuse_value(reader->error, group, "needs a `layer` or `records`");
}

static bool read_date(kz_reader *reader, const kz_value *group, const kz_value *date,
                      kz_observation *observation) {
    const kz_calendar *calendar = &reader->scenario->calendar;
    if (!kz_needs_calendar(reader, date))
        return false;
    kz_period *period = &observation->period;
    *period = kz_shift_year(date->period, (int)kz_ask_number(group, "year_starts", 1));
    observation->step = kz_step_of(calendar, period->last);
    char start[KZ_DATE_TEXT];
    if (observation->step < 0)
        return kz_refuse_value(reader->error, date, "is before the run starts on %s",
                               kz_date_text(calendar->start, start));
    kz_date begun = kz_first_day(calendar, observation->step);
    period->first = begun < period->first ? begun : period->first;
    return true;
}

static bool add_observation(kz_reader *reader, const kz_value *when, kz_observation observation) {
    kz_scenario *scenario = reader->scenario;
    kz_observation *next = &scenario->observations[scenario->observation_count];
    if (observation.step > scenario->steps) {
        if (!kz_is_time_overridden(reader))
            return kz_refuse_value(reader->error, when, "is after the run's last step, %d",
                                   scenario->steps);
        kz_warn(reader, when, "is after the run's last step, and is left out");
        return true;
    }
    if (scenario->observation_count && next[-1].entry == observation.entry &&
        next[-1].step >= observation.step)
        return kz_refuse_value(
            reader->error, when,
            "falls in step %d, and must be in a later one than the one before it",
            observation.step);
    *next = observation;
    scenario->observation_count++;
    return true;
}

static bool read_times(kz_reader *reader, kz_value *group, const kz_observation_entry *entry) {
    if (!kz_at_most_one(reader, group, "step|date"))
        return false;
    bool dated = kz_given(group, "date");
    const kz_value *times = kz_ask(group, dated ? "date" : "step");
    if (!times)
        return kz_refuse_value(reader->error, group, "needs a `step` or a `date`");
    const kz_records_spec *records = &entry->records;
    bool undated = records->date && !*records->date;
    if (records->file && times->count > 1 && (!dated || undated || records->has_until))
        return kz_refuse_value(reader->error, times,
                               "several times need `date`, to choose the records of each, and no "
                               "`until`; or write an entry for each");
    KZ_EACH_VALUE (when, times) {
        kz_observation observation = {entry, (int)when->number, {KZ_NO_DATE, KZ_NO_DATE}};
        if (dated && !read_date(reader, group, when, &observation))
            return false;
        if (undated)
            observation.period = (kz_period){KZ_NO_DATE, KZ_NO_DATE};
        if (!add_observation(reader, when, observation))
            return false;
    }
    return true;
}

/* A table of regions most often gives the first year of each. */
static bool read_regions(kz_reader *reader, kz_value *group, kz_observation_entry *entry) {
    const kz_value *layer = kz_ask(group, "regions");
    entry->regions = KZ_NO_LAYER;
    if (!layer)
        return true;
    kz_ask(kz_value_find(group, "columns"), "region");
    if (!kz_given(group, "cumulative")) {
        kz_value *cumulative = kz_value_find(group, "cumulative");
        cumulative->text = "true";
        cumulative->number = 1;
    }
    return kz_find_layer(reader, layer, &entry->regions) &&
           (!kz_ask_number(group, "counts", 0) ||
            kz_refuse_value(reader->error, layer, "cannot have `counts`, which are of cells"));
}

static bool read_entry(kz_reader *reader, kz_value *group, kz_observation_entry *entry) {
    kz_value_source(group, entry->source, sizeof entry->source);
    if (!read_regions(reader, group, entry))
        return false;
    entry->validate = kz_ask_number(group, "use", 0) == 1;
    entry->cumulative = kz_ask_number(group, "cumulative", 0) != 0;
    entry->counts = kz_ask_number(group, "counts", 0) != 0;
    if (entry->counts && entry->cumulative)
        return kz_refuse_value(reader->error, kz_ask(group, "counts"),
                               "are those of one step, so they cannot be `cumulative`");
    return read_source(reader, group, entry) && read_times(reader, group, entry) &&
           kz_ask_stages(reader, group, kz_analysed_stages(&reader->scenario->population),
                         &entry->stages) &&
           kz_read_quantity(reader, group, "surveyed", KZ_AMOUNT, &entry->surveyed) &&
           kz_read_quantity(reader, group, "baseline", KZ_AMOUNT, &entry->baseline) &&
           kz_read_quantity(reader, group, "detect", KZ_CHANCE, &entry->detect) &&
           kz_all_asked(reader, group, "this kind of observation");
}

static int count_times(const kz_value *list) {
    int count = 0;
    KZ_EACH_VALUE (group, list) {
        const kz_value *steps = kz_value_find(group, "step");
        const kz_value *dates = kz_value_find(group, "date");
        count += (steps ? steps->count : 0) + (dates ? dates->count : 0);
    }
    return count;
}

bool kz_read_observations(kz_reader *reader, const kz_value *list) {
    kz_scenario *scenario = reader->scenario;
    if (!list)
        return true;
    int times = count_times(list);
    if (times > KZ_MAX_OBSERVATIONS)
        return kz_refuse_value(reader->error, list, "has %d steps and dates, and the limit is %d",
                               times, KZ_MAX_OBSERVATIONS);
    kz_observation_entry *entries =
        kz_allocate_entries(reader, list, KZ_MAX_OBSERVATIONS, sizeof *entries);
    scenario->observations = kz_document_allocate(reader->document, (size_t)times,
                                                  sizeof(kz_observation), reader->error);
    if (!entries || !scenario->observations)
        return false;
    int index = 0;
    KZ_EACH_VALUE (group, list) {
        entries[index].index = index;
        if (!read_entry(reader, group, &entries[index++]))
            return false;
    }
    return true;
}
