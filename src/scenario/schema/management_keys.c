/* Surveys, treatments, the budget, zones and impacts. */
#include "kernels/model/random/random.h"
#include "scenario/schema/keys.h"

// clang-format off
#define TARGET_KEYS \
    {KEY("species", TEXT, "Whom it is for, if not the top-level population.")}, \
    {KEY("hosts", TEXT, "The kinds of host. All, if left out."), .lists = 1}

#define STOP_KEY \
    {KEY("stop_after_clear", WHOLE, "It ends once so many survey steps in a row have found nothing."), \
     BETWEEN(1, KZ_MAX_STEPS)}

static const kz_key SURVEY[] = {
    {KEY("where", QUANTITY, "The effort: the share of each cell that is searched, or of visits to "
                            "a trap that are made. The factor `\"detected\"` keeps it to the cells "
                            "where something has been found."), CHANCE, .fallback = "1"},
    {KEY("buffer", DISTANCE, "With `\"detected\"`: also the cells whose centres are this near."),
     NOT_NEGATIVE},
    {KEY("sites", PATH, "A file of points, with a [trap](management.md#traps) at each.")},
    {KEY("half_distance", DISTANCE, "At which a trap has half its `detect`. Without it, a trap "
                                    "reaches its own cell alone."), NOT_NEGATIVE},
    {KEY("detect", QUANTITY, "The chance of finding an individual that is searched for."), CHANCE,
     .fallback = "1"},
    {KEY("stages", TEXT, "The stages that can be found. All, if left out."), .lists = 1},
    TARGET_KEYS,
    {KEY("cost_per_ha", QUANTITY, "Of the area searched."), BETWEEN(0, 1e15), .fallback = "0"},
    {KEY("cost_per_site", QUANTITY, "Of each visit to a trap."), BETWEEN(0, 1e15)},
    SCHEDULE_KEYS,
    STOP_KEY,
    POINT_KEYS,
    {0},
};
const kz_topic kz_survey_topic = {"An entry of `surveys`", SURVEY, false};

static const kz_key SCALE[] = {
    {KEY("fecundity", NUMBER, "Of those who live there."), BETWEEN(0, 1000)},
    {KEY("establishment", NUMBER, "Of the propagules that arrive there."), CHANCE},
    {KEY("dispersal", NUMBER, "Of those that set out from there: one for each entry of "
                              "`dispersal`, or one for all."), CHANCE, .lists = 1},
    {0},
};
static const kz_topic scale_topic = {"A treatment's `scale`", SCALE, false};

static const kz_key TREATMENT[] = {
    {KEY("name", TEXT, "A label for the reader.")},
    {KEY("where", QUANTITY, "The share of each cell that is covered. The factor `\"detected\"` "
                            "keeps it to the cells where surveys found something."),
     CHANCE, .fallback = "1"},
    {KEY("buffer", DISTANCE, "With `\"detected\"`: also the cells whose centres are this near."),
     NOT_NEGATIVE},
    {KEY("path", NUMBER, "Up to 64 points (x, y) in the grid's coordinates. Keeps it to the cells "
                         "whose centres lie within `radius` of the line through them."), .lists = 2},
    {KEY("radius", DISTANCE, "Required with `path`."), BETWEEN(0, 1e8)},
    {KEY("kill", QUANTITY, "The chance that a covered individual dies."), CHANCE, .fallback = "0"},
    {KEY("stages", TEXT, "The stages that `kill` acts on. All, if left out."), .lists = 1},
    TARGET_KEYS,
    {KEY("remove_hosts", QUANTITY, "The chance that a covered host goes for good, with its "
                                   "occupant."), CHANCE},
    {KEY("protect_steps", WHOLE, "Updates in which no propagule establishes on a covered host."),
     BETWEEN(0, KZ_MAX_STEPS), .fallback = "0"},
    {KEY("scale", GROUP, "Factors on the rates of the covered cells, as under a quarantine."),
     .topic = &scale_topic},
    {KEY("for_steps", WHOLE, "Required with `scale`: the updates that it lasts for."),
     BETWEEN(1, KZ_MAX_STEPS)},
    {KEY("cost_per_ha", QUANTITY, "Of the area covered."), BETWEEN(0, 1e15), .fallback = "0"},
    {KEY("priority", QUANTITY, "Which cells a budget pays for first: a layer's highest, "
                               "`\"found\"`, `\"outliers\"`, `\"front\"` or `\"random\"`. If left "
                               "out, `\"found\"` with `\"detected\"`, and else `\"random\"`.")},
    {KEY("neighbourhood", DISTANCE, "With `\"outliers\"`: how far beyond the buffer other "
                                    "detections count; 10 cells, if left out."), POSITIVE},
    SCHEDULE_KEYS,
    STOP_KEY,
    {0},
};
const kz_topic kz_treatment_topic = {"An entry of `treatments`", TREATMENT, false};

static const kz_key BUDGET[] = {
    {KEY("per_step", NUMBER, "The most that surveys and treatments may cost in a step."),
     BETWEEN(0, 1e30)},
    {KEY("per_year", NUMBER, "Or in a year. What is left over lapses."), BETWEEN(0, 1e30)},
    {KEY("year_starts", MONTH, "With `per_year`: the month in which the year begins; January, if "
                               "left out.")},
    {0},
};
const kz_topic kz_budget_topic = {"`budget`", BUDGET, false};

static const kz_key ZONE[] = {
    {KEY("layer", TEXT, "The zone is where this layer is not 0 at the start."), .required = true},
    {KEY("by_code", BOOLEAN, "Makes a zone NAME_CODE of each whole number in the layer but 0, such "
                             "as each county."), .fallback = "false"},
    {KEY("quarantine", BOOLEAN, "Also counts the occupied cells beyond it, as `escaped_NAME`."),
     .fallback = "false"},
    {0},
};
static const kz_topic zone_topic = {"`zones.NAME`", ZONE, true};

static const kz_key ZONES[] = {
    {KEY("*", GROUP, "Gives the series `occupied_NAME`. A layer's name alone is short for "
                     "`{ layer = NAME; }`."), .topic = &zone_topic},
    {0},
};
const kz_topic kz_zones_topic = {"`zones`", ZONES, false};

static const kz_key IMPACT[] = {
    {KEY("value", QUANTITY, "The damage that one individual, or one occupied cell, does in a step."),
     NOT_NEGATIVE, .required = true},
    {KEY("of", CHOICE, "What the value is multiplied by."), .choices = "abundance|occupancy",
     .fallback = "abundance"},
    {KEY("stages", TEXT, "The stages that do damage. All, if left out."), .lists = 1},
    TARGET_KEYS,
    {KEY("discount", NUMBER, "Its own rate, in place of the top-level `discount`."),
     CHANCE, .fallback = "0"},
    {0},
};
static const kz_topic impact_topic = {"`impacts.NAME`", IMPACT, true};

static const kz_key IMPACTS[] = {
    {KEY("*", GROUP, "Gives the series `impact_NAME`. A layer's name alone is short for "
                     "`{ value = NAME; }`."), .topic = &impact_topic},
    {0},
};
const kz_topic kz_impacts_topic = {"`impacts`", IMPACTS, false};
// clang-format on
