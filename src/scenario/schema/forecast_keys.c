/* What a forecast is fitted to. */
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key RELATED[] = {
    {KEY("records", PATH, "Sightings of related species, which are counted in each cell and step."),
     .required = true},
    {KEY("name", TEXT, "The name of its coefficient; that of the file, if left out.")},
    RECORD_KEYS,
    {0},
};
static const kz_topic related_topic = {"Records, in `forecast.effort`", RELATED, false};

static const kz_key FORECAST[] = {
    {KEY("records", PATH, "A table of sightings or surveys; see [records](records.md).")},
    {KEY("first_year", TEXT, "In place of `records`: a layer of each cell's first year, where 0 "
                             "is never; or dated maps that are above 0 where it was found.")},
    {KEY("regions", TEXT, "A layer of codes or names. Records then stand for whole regions, and "
                          "their table may give regions in place of coordinates.")},
    {KEY("start", DATE, "Earlier records count as if they were of this date.")},
    {KEY("until", DATE, "The last day or year that is fitted; the records' last whole year, if "
                        "left out. Of later records, only the visits are used.")},
    {KEY("years", NUMBER, "How far to look ahead, in at most 50 steps; 5, if left out."), POSITIVE},
    {KEY("step_length", DURATION, "Whole days or whole months; that of `time` or a year, if left out.")},
    {KEY("habitat", TEXT, "A layer to which the chance of colonisation is proportional.")},
    {KEY("covariates", TEXT, "Up to 16 layers whose effects on that chance are fitted."), .lists = 1},
    {KEY("effort", TEXT, "Up to 8 layers, which may be dated, or groups with `records`, whose "
                         "effects on detection are fitted."),
     .lists = 1, .topic = &related_topic},
    {KEY("treated", TEXT, "Up to 64 layers of where the species was removed: each is dated, or "
                          "holds years."), .lists = 1},
    {KEY("visits", BOOLEAN, "Whether each row is a visit, and no other cell was looked at. If left "
                            "out, true where a fifth of the rows are absences.")},
    RECORD_KEYS_BUT_UNTIL,
    {0},
};
const kz_topic kz_forecast_topic = {"`forecast`", FORECAST, false};
// clang-format on
