/* Makes a layer's timeline, and checks that it covers the run. */
#include "scenario/quantity.h"
#include "world/layers/layer_dates.h"

static const kz_duration one_year = {0, 12};
static const kz_period all_time = {-KZ_FOR_EVER, KZ_FOR_EVER};

static bool set_end(kz_timeline *timeline, const kz_layer_spec *layer, kz_error *error) {
    kz_date first = timeline->slices[0].days.first;
    kz_period *last = &timeline->slices[timeline->count - 1].days;
    char text[KZ_DATE_TEXT];
    if (layer->until != KZ_NO_DATE &&
        timeline->opened[layer->file_count ? layer->file_count - 1 : 0]) {
        if (layer->until < last->first)
            return kz_refuse(error, "until is before the layer's last date, %s",
                             kz_date_text(last->first, text));
        last->last = layer->until;
    }
    if (!timeline->repeat_years)
        return true;
    /* Listed dates say when each map starts, so the last one lasts until the cycle repeats. */
    while (kz_date_after(first, one_year, timeline->repeat_years) <= last->first)
        timeline->repeat_years++;
    kz_date end = kz_date_after(first, one_year, timeline->repeat_years) - 1;
    bool listed = layer->date_count == timeline->count && layer->until == KZ_NO_DATE;
    if (listed || last->last >= end - 2)
        last->last = end;
    return true;
}

/* A step can do without a later day, which 0.1 never read, but not without its first. */
static bool refuse_uncovered(const kz_timeline *timeline, const kz_layer_spec *layer, kz_date day,
                             int step, bool is_first, const kz_notes *notes, kz_error *error) {
    char text[3][KZ_DATE_TEXT];
    kz_date last = timeline->slices[timeline->count - 1].days.last;
    kz_error cause;
    kz_error_set(&cause, KZ_BAD_INPUT,
                 "%s does not cover %s, %s of step %d: its dates run from %s to %s. Add the dates "
                 "that it lacks, or change the run's%s",
                 layer->file, kz_date_text(day, text[0]), is_first ? "the first day" : "a day",
                 step, kz_date_text(timeline->slices[0].days.first, text[1]),
                 last == KZ_FOR_EVER - 1 ? "any later day" : kz_date_text(last, text[2]),
                 timeline->repeat_years ? ""
                 : day > last ? "; or set `until` to keep its last map, or repeat = true to start "
                                "again with its first"
                              : ", or set repeat = true to use its year again");
    return is_first ? kz_refuse(error, "%s", cause.message)
                    : kz_refuse_doubtful(notes, error, "%s", cause.message);
}

static bool is_in_season(const kz_timeline *timeline, kz_period days) {
    return timeline->months == KZ_ALL_MONTHS || timeline->months & kz_months_within(days);
}

bool kz_timeline_has_year(const kz_timeline *timeline, int year) {
    kz_period band;
    for (kz_date day = kz_new_year(year); day < kz_new_year(year + 1); day = band.last + 1)
        if (kz_timeline_at(timeline, day, &band) < 0 && is_in_season(timeline, band))
            return false;
    return true;
}

/* Gives the first day in season that no band covers, or KZ_NO_DATE. */
static kz_date scan_step(kz_timeline *timeline, int shift, kz_period step, int *bands) {
    kz_date uncovered = KZ_NO_DATE;
    double length = step.last - step.first + 1;
    double longest = 0;
    kz_period band;
    for (kz_date day = step.first; day <= step.last; day = band.last + 1) {
        int slice = kz_band_on(timeline, shift, day, &band);
        if (slice < 0) {
            uncovered = uncovered == KZ_NO_DATE && is_in_season(timeline, band) ? day : uncovered;
            continue;
        }
        if (timeline->start < 0) {
            timeline->start = slice;
            timeline->first_day = kz_record_day(timeline, shift, day);
        }
        double days = band.last - band.first + 1;
        longest = days > longest ? days : longest;
        *bands +=
            is_in_season(timeline, (kz_period){day, band.last < step.last ? band.last : step.last});
        timeline->changes |= slice != timeline->start;
        timeline->within_steps |=
            band.first >= step.first && band.last <= step.last && 2 * days <= length;
    }
    /* A month of 31 days is no longer than one of 28. */
    timeline->within_steps |= *bands > 1 && 28 * length > 31 * longest;
    return uncovered;
}

/* Bands that are the steps of a year, or begin with them by a rule of days, must still do so after
 * a leap day. Other dates may fall on the first day of a step by chance. */
static bool keeps_to_yearly_steps(const kz_timeline *timeline, const kz_layer_spec *layer,
                                  const kz_calendar *calendar) {
    bool keeps = calendar->restart_yearly;
    bool by_rule = layer->rule.given && layer->rule.step_length.days > 0;
    int length = (int)calendar->step_length.days;
    for (int i = 0; keeps && i < timeline->count; i++) {
        kz_date first = timeline->slices[i].days.first;
        int days_gone = first - kz_new_year(kz_civil_of(first).year);
        keeps = days_gone % length == 0 && (by_rule || i == 0 || days_gone == 0 ||
                                            first - timeline->slices[i - 1].days.first == length);
    }
    return keeps;
}

static bool cover_steps(kz_timeline *timeline, int shift, const kz_scenario *scenario,
                        const kz_layer_spec *layer, const kz_notes *notes, kz_error *error) {
    for (int step = 1; step == 1 || step <= scenario->steps; step++) {
        kz_period days = kz_days_of_step(scenario, step);
        int bands = 0;
        kz_date day = scan_step(timeline, shift, days, &bands);
        /* A short step has the season of its first day. */
        if (day == KZ_NO_DATE || (!kz_steps_span_months(scenario) &&
                                  !is_in_season(timeline, (kz_period){days.first, days.first})))
            continue;
        /* A band that is as long as the step stands for it, and the last may overshoot the end. */
        if ((day == days.first || bands == 0 ||
             (timeline->within_steps && day <= scenario->last_day)) &&
            !refuse_uncovered(timeline, layer, day, step, day == days.first, notes, error))
            return false;
    }
    return true;
}

bool kz_timeline_cover_run(kz_timeline *timeline, const kz_scenario *scenario,
                           const kz_layer_spec *layer, const kz_notes *notes, kz_error *error) {
    if (!scenario->calendar.given)
        return kz_refuse(error,
                         "%s changes with the date, and the scenario has no calendar. Give "
                         "time a start, end and step_length, or choose one band",
                         layer->file);
    timeline->by_day_number = keeps_to_yearly_steps(timeline, layer, &scenario->calendar);
    timeline->start = -1;
    for (int shift = 0; shift == 0 || shift < timeline->shuffled.count; shift++)
        if (!cover_steps(timeline, shift, scenario, layer, notes, error))
            return false;
    return timeline->start >= 0 ||
           refuse_uncovered(timeline, layer, scenario->calendar.start, 1, true, notes, error);
}

static bool check_undated(const kz_scenario *scenario, const kz_layer_spec *layer,
                          const kz_notes *notes, kz_error *error) {
    if (layer->repeat)
        kz_note(notes, KZ_WARNING, "%s: `repeat` has no effect, as the layer is one map",
                layer->source);
    return layer->until == KZ_NO_DATE ||
           layer->until >= kz_days_of_step(scenario, scenario->steps).first ||
           kz_refuse_doubtful(notes, error,
                              "%s is one map, and the run goes on past its `until`. Leave that "
                              "out, or give `files` with a map for the later days",
                              layer->file);
}

static kz_timeline *build_for(const kz_scenario *scenario, const kz_layer_spec *layer,
                              unsigned months, kz_period wanted, const kz_notes *notes,
                              kz_error *error) {
    kz_timeline *timeline = kz_allocate(1, sizeof *timeline, error);
    if (timeline)
        timeline->months = months;
    if (timeline && kz_list_slices(timeline, layer, wanted, notes, error) &&
        (timeline->dated ? set_end(timeline, layer, error) &&
                               kz_timeline_cover_run(timeline, scenario, layer, notes, error)
                         : check_undated(scenario, layer, notes, error)))
        return timeline;
    kz_timeline_free(timeline);
    return NULL;
}

kz_timeline *kz_timeline_list(const kz_layer_spec *layer, const kz_notes *notes, kz_error *error) {
    kz_timeline *timeline = kz_allocate(1, sizeof *timeline, error);
    if (timeline && kz_list_slices(timeline, layer, all_time, notes, error) &&
        (!timeline->dated || set_end(timeline, layer, error)))
        return timeline;
    kz_timeline_free(timeline);
    return NULL;
}

kz_timeline *kz_timeline_build(const kz_scenario *scenario, const kz_layer_spec *layer,
                               unsigned months, const kz_notes *notes, kz_error *error) {
    if (layer->of_history || layer->shuffle_years) {
        kz_timeline *record = kz_timeline_list(layer, notes, error);
        if (record)
            record->months = months;
        return record;
    }
    /* A checkpoint of 0.1 lists every file. */
    if (!layer->file_count || !layer->date_count || layer->repeat || scenario->begun_by_0_1)
        return build_for(scenario, layer, months, all_time, notes, error);
    kz_period run = {scenario->calendar.start, kz_days_of_step(scenario, scenario->steps).last};
    kz_timeline *timeline = build_for(scenario, layer, months, run, notes, error);
    /* The bands of other files may have dates of their own that fill a gap. */
    return timeline ? timeline : build_for(scenario, layer, months, all_time, notes, error);
}
