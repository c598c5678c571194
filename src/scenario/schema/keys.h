/* Shorthand for the key tables. */
#pragma once

#include "scenario/schema/schema.h"

#include <math.h>

/* The topics that the top level is made of. */
extern const kz_topic kz_grid_topic, kz_layers_topic, kz_population_topic, kz_kernel_topic,
    kz_introduction_topic, kz_species_topic, kz_interaction_topic;
extern const kz_topic kz_survey_topic, kz_treatment_topic, kz_budget_topic, kz_zones_topic,
    kz_impacts_topic;
extern const kz_topic kz_observation_topic, kz_calibrate_topic, kz_sweep_topic, kz_optimise_topic,
    kz_posterior_topic, kz_design_topic;
extern const kz_topic kz_forecast_topic;

// clang-format off
#define KEY(key, kind, text) .name = (key), .type = KZ_KEY_##kind, .help = (text)
#define BETWEEN(min, max) .range = {(min), (max), false}
#define CHANCE BETWEEN(0, 1)
#define NOT_NEGATIVE BETWEEN(0, INFINITY)
#define POSITIVE .range = {0, INFINITY, true}

#define SCHEDULE_KEYS_BUT_DATED_BOUNDS \
    {KEY("at_steps", WHOLE, "The schedule: at the end of these steps; 0 is the start."), \
     BETWEEN(0, KZ_MAX_STEPS), .lists = 1}, \
    {KEY("dates", DATE, "Or once for each of these days, in its update."), .lists = 1}, \
    {KEY("months", MONTH, "Or after every update that begins in these months; where a step " \
                          "spans several, once for each."), .lists = 1}, \
    {KEY("every", WHOLE, "Or in every step that is a multiple of this."), BETWEEN(1, KZ_MAX_STEPS)}, \
    {KEY("from_step", WHOLE, "With `months` or `every`: not before this step."), \
     BETWEEN(0, KZ_MAX_STEPS)}, \
    {KEY("until_step", WHOLE, "Nor after this one."), BETWEEN(0, KZ_MAX_STEPS)}
#define SCHEDULE_KEYS \
    SCHEDULE_KEYS_BUT_DATED_BOUNDS, \
    {KEY("from", DATE, "In place of `from_step`.")}, \
    {KEY("until", DATE, "In place of `until_step`.")}

/* What may stand beside a file of points, and beside `records`. */
extern const kz_topic kz_columns_topic, kz_point_columns_topic, kz_filter_topic;
#define POINT_KEYS \
    {KEY("table", TEXT, "Of the points: the sheet, layer or zipped file, if several have coordinates.")}, \
    {KEY("filter", GROUP, "Of the points: values that columns must have."), .topic = &kz_filter_topic}, \
    {KEY("columns", GROUP, "Of the points: those left out are found by name."), \
     .topic = &kz_point_columns_topic}, \
    {KEY("crs", TEXT, "Of the points: the system of their coordinates.")}
#define RECORD_KEYS \
    RECORD_SOURCE_KEYS, {KEY("until", DATE, "Of records: the last day that counts.")}, RECORD_ROW_KEYS
#define RECORD_KEYS_BUT_UNTIL RECORD_SOURCE_KEYS, RECORD_ROW_KEYS
#define RECORD_SOURCE_KEYS \
    {KEY("table", TEXT, "Of records: the sheet, layer or zipped file, if several have coordinates.")}, \
    {KEY("from", DATE, "Of records: the first day that counts.")}
#define RECORD_ROW_KEYS \
    {KEY("species", TEXT, "Of records: the scientific or common name to keep.")}, \
    {KEY("synonyms", TEXT, "Of records: other names that count as the `species`."), .lists = 1}, \
    {KEY("distinct", TEXT, "Of records: values that only look like the `species` or a `filter`'s."), .lists = 1}, \
    {KEY("present", TEXT, "Of records: words of status that mean a presence."), .lists = 1}, \
    {KEY("absent", TEXT, "Of records: words of status that mean an absence."), .lists = 1}, \
    {KEY("eradicated", TEXT, "Of records: words of status that end a presence."), .lists = 1}, \
    {KEY("captive", BOOLEAN, "Of records: true keeps captive and cultivated ones.")}, \
    {KEY("private_coordinates", BOOLEAN, "Of records: true uses iNaturalist's private places.")}, \
    {KEY("filter", GROUP, "Of records: values that columns must have."), .topic = &kz_filter_topic, \
     .fallback = "{}"}, \
    {KEY("columns", GROUP, "Of records: those left out are found by name."), \
     .topic = &kz_columns_topic, .fallback = "{}"}, \
    {KEY("date_format", TEXT, "Of records: a strptime format, such as `\"%d/%m/%y\"`.")}, \
    {KEY("year_starts", MONTH, "Of records: the month in which a bare year begins.")}, \
    {KEY("crs", TEXT, "Of records: the system of their coordinates.")}
// clang-format on
