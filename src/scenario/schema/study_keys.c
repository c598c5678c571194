/* Observations, and the studies made of many runs. */
#include "kernels/model/random/random.h"
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key OBSERVATION[] = {
    {KEY("layer", TEXT, "The species was found where this layer is above 0. Where it has no data, "
                        "nobody looked.")},
    {KEY("records", PATH, "In place of `layer`: a table of sightings; see [records](records.md).")},
    {KEY("step", WHOLE, "The steps to compare with, rising."), BETWEEN(0, KZ_MAX_STEPS), .lists = 1},
    {KEY("date", DATE, "In place of `step`: the end of the update that contains each day, or the "
                       "last day of each year or month. It also selects the records."),
     .lists = 1},
    {KEY("use", CHOICE, "Calibration never sees an entry that is kept to validate."),
     .choices = "fit|validate", .fallback = "fit"},
    {KEY("surveyed", QUANTITY, "Above 0 where someone looked. If left out: the cells with records, "
                               "if some are absences, or else everywhere."),
     NOT_NEGATIVE},
    {KEY("baseline", QUANTITY, "Above 0 in the cells that were occupied before, which earn no score. "
                               "If left out, those of the introductions at step 0."),
     NOT_NEGATIVE},
    {KEY("detect", QUANTITY, "The chance that an individual is found."), CHANCE, .fallback = "1"},
    {KEY("stages", TEXT, "The stages that can be found. Those of `analysis`, if left out."), .lists = 1},
    {KEY("cumulative", BOOLEAN, "A cell counts from the first step in which it is found. With "
                                "`regions` it is true unless given."),
     .fallback = "false"},
    {KEY("regions", TEXT, "A layer of codes or names. A find anywhere in a region then counts once, "
                          "and `records` may give regions in place of coordinates.")},
    {KEY("counts", BOOLEAN, "True if the layer or the records give how many were found, which "
                            "calibration then fits too.")},
    RECORD_KEYS,
    {0},
};
const kz_topic kz_observation_topic = {"An entry of `observations`", OBSERVATION, false};

#define PARAMETER_KEYS \
    {KEY("key", TEXT, "A number of the scenario, as for `--set`: `\"dispersal.[0].scale\"`."), \
     .required = true}, \
    {KEY("min", DISTANCE, "Its least value; a bare number for a key that is no distance.")}, \
    {KEY("max", DISTANCE, "Its greatest value.")}, \
    {KEY("prior", CHOICE, "How values are spread between them."), \
     .choices = "uniform|log-uniform", .fallback = "uniform"}

static const kz_key FITTED[] = {PARAMETER_KEYS, {0}};
static const kz_topic fitted_topic = {"An entry of `calibrate.parameters`", FITTED, false};

static const kz_key CALIBRATE[] = {
    {KEY("parameters", GROUP, "Up to 64 keys to fit."), .lists = 1, .topic = &fitted_topic,
     .required = true},
    {KEY("runs", WHOLE, "Simulations in all."), BETWEEN(200, 1e7), .fallback = "20000"},
    {KEY("generations", WHOLE, "Rounds that share the runs: one for every 500, up to 10."),
     BETWEEN(1, 100)},
    {KEY("samples", WHOLE, "Runs kept as the posterior: one in 50, but from 100 to 1,000."),
     BETWEEN(20, 20000)},
    {0},
};
const kz_topic kz_calibrate_topic = {"`calibrate`", CALIBRATE, false};

static const kz_key SWEPT[] = {
    PARAMETER_KEYS,
    {KEY("points", WHOLE, "In a grid: how many values, `min` and `max` among them."),
     BETWEEN(2, 10000), .fallback = "5"},
    {KEY("values", DISTANCE, "In a grid: the values themselves, in place of all that."), .lists = 1},
    {0},
};
static const kz_topic swept_topic = {"An entry of `sweep.parameters`", SWEPT, false};

static const kz_key SWEEP[] = {
    {KEY("parameters", GROUP, "Up to 64 keys to vary."), .lists = 1, .topic = &swept_topic,
     .required = true},
    {KEY("design", CHOICE, "A quasi-random sample, or every combination of values."),
     .choices = "sobol|grid", .fallback = "sobol"},
    {KEY("samples", WHOLE, "Of a Sobol design, which has this many points for each key, and twice "
                           "as many besides. Powers of 2 are best."),
     BETWEEN(16, 1 << 20), .fallback = "1024"},
    {KEY("outputs", TEXT, "The series whose values are kept. Those that count the events of a step, "
                          "like `cost`, are summed over the steps."), .lists = 1,
     .fallback = "[\"total\", \"occupied\"]"},
    {KEY("step", WHOLE, "The step at which they are read; the last, if left out."),
     BETWEEN(0, KZ_MAX_STEPS)},
    {0},
};
const kz_topic kz_sweep_topic = {"`sweep`", SWEEP, false};

static const kz_key CHOSEN[] = {
    PARAMETER_KEYS,
    {KEY("points", WHOLE, "How many values there are to choose from, `min` and `max` among them."),
     BETWEEN(2, 10000), .fallback = "11"},
    {KEY("values", DISTANCE, "The values themselves, in place of all that."), .lists = 1},
    {0},
};
static const kz_topic chosen_topic = {"An entry of `optimise.parameters`", CHOSEN, false};

static const kz_key OPTIMISE[] = {
    {KEY("parameters", GROUP, "Up to 16 keys of the plan."), .lists = 1, .topic = &chosen_topic,
     .required = true},
    {KEY("minimise", CHOICE, "If left out, the damage or, without `impacts`, the area at the end."),
     .choices = "damage|area|damage-and-cost|cost|persistence|escape"},
    {KEY("eradication", NUMBER, "The chance of eradication that the winner must reach."),
     .range = {0, 1, true}},
    {KEY("tail", NUMBER, "Minimises the mean of this share of the runs, the worst. If left out, "
                         "that of all."), .range = {0, 1, true}},
    {KEY("budgets", NUMBER, "Up to 32 rising amounts for `budget`, each with a search of its own."),
     BETWEEN(0, 1e30), .lists = 1},
    {KEY("plans", WHOLE, "The most that a search begins with."), BETWEEN(1, 10000),
     .fallback = "200"},
    {0},
};
const kz_topic kz_optimise_topic = {"`optimise`", OPTIMISE, false};

static const kz_key POSTERIOR[] = {
    {KEY("file", PATH, "What `kudzu forecast` or `kudzu calibrate` wrote; `--posterior` takes its "
                       "place.")},
    {KEY("kind", CHOICE, "Filled in where the file is a forecast's; there is no need to write it."),
     .choices = "forecast"},
    {KEY("except", TEXT, "Fitted keys that are not drawn, and keep the scenario's own values."),
     .lists = 1},
    {KEY("parameters_only", BOOLEAN, "True leaves a calibration's fitted states unused.")},
    {0},
};
const kz_topic kz_posterior_topic = {"`posterior`", POSTERIOR, false};
// clang-format on
