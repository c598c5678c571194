/* The top level, time, analysis, output and quantities. */
#include "kernels/model/random/random.h"
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key TIME[] = {
    {KEY("steps", WHOLE, "Updates to run, unless `end` is given."), BETWEEN(0, KZ_MAX_STEPS)},
    {KEY("start", DATE, "The first day of update 1. It gives the run a calendar.")},
    {KEY("end", DATE, "The last day; the update that contains it is the last.")},
    {KEY("step_length", DURATION, "Whole days or whole months. Required with `start`.")},
    {KEY("restart_yearly", BOOLEAN, "Steps [begin anew](time.md#steps-that-restart-each-year) each 1 "
                                    "January: 52 weeks a year.")},
    {0},
};
static const kz_topic time_topic = {"`time`", TIME, false};

static const kz_key ANALYSIS[] = {
    {KEY("window", WHOLE, "The odd side, in cells, of the window for mean and variance."),
     BETWEEN(1, 65535)},
    {KEY("levels", NUMBER, "Up to 254 rising levels; each cell is mapped to the nearest."),
     .lists = 1},
    {KEY("stages", TEXT, "The stages that maps and series count. All, if left out."), .lists = 1},
    {0},
};
static const kz_topic analysis_topic = {"`analysis`", ANALYSIS, false};

static const kz_key OUTPUT[] = {
    {KEY("file", TEXT, "The result, relative to the working directory; `output/NAME.h5` if left out, or `.nc` for a forecast.")},
    {KEY("every", WHOLE, "Steps between snapshots: 1 or, with several replicates, a tenth of the "
                         "run. 0 keeps the first and last alone. The last is always kept."),
     BETWEEN(0, INT32_MAX)},
    {KEY("maps", BOOLEAN, "False keeps the series alone."), .fallback = "true"},
    {KEY("outlines", PATH, "Vector files whose lines are kept, and [drawn over the maps](maps.md)."),
     .lists = 1},
    {KEY("checkpoint_every", WHOLE, "Steps between checkpoints, beside those saved by the clock. "
                                    "With it, a failure to save ends the run."),
     BETWEEN(0, INT32_MAX)},
    {0},
};
static const kz_topic output_topic = {"`output`", OUTPUT, false};

static const kz_key REPORT[] = {
    {KEY("title", TEXT, "The page's title; the scenario's `name`, if left out.")},
    {KEY("author", TEXT, "Who it is by.")},
    {KEY("text", TEXT, "Paragraphs to stand below the title."), .lists = 1},
    {KEY("currency", TEXT, "What costs are in, such as `\"€\"` or `\"NZD\"`.")},
    {0},
};
static const kz_topic report_topic = {"`report`", REPORT, false};

static const kz_key QUANTITY[] = {
    {KEY("value", QUANTITY, "The quantity itself.")},
    {KEY("months", MONTH, "The months in which `value` holds."), .lists = 1},
    {KEY("otherwise", QUANTITY, "What holds in the other months. Required with `months`.")},
    {KEY("monthly", QUANTITY, "Twelve values from January on, in place of `value`."), .lists = 1},
    {KEY("of", CHOICE, "With `curve`, in place of `value`: the cell's count over its capacity."),
     .choices = "density"},
    {KEY("curve", NUMBER, "Up to 32 points (density, value), joined by straight lines."), .lists = 2},
    {KEY("per", DURATION, "The period to which the values refer, if it is not one step.")},
    {KEY("over_step", CHOICE, "What a step makes of [several months or dates]"
                              "(time.md#several-dates-in-a-step)."),
     .choices = "mean|min|max|product"},
    {0},
};
const kz_topic kz_quantity_topic = {"A quantity as a group", QUANTITY, false};

static const kz_key TOP[] = {
    {KEY("name", TEXT, "The run's name; that of the scenario file, if left out.")},
    {KEY("seed", SEED, "`\"random\"` picks one, which the result records."), .fallback = "1"},
    {KEY("replicates", WHOLE, "Independent runs."), BETWEEN(1, KZ_MAX_REPLICATES), .fallback = "1"},
    {KEY("rng", CHOICE, "The random number generator."), .choices = "philox|xorwow",
     .fallback = "philox"},
    {KEY("grid", GROUP, "The cells."), .topic = &kz_grid_topic, .fallback = "{}"},
    {KEY("time", GROUP, "The length of a run, as in `time = { steps = 10; };`. Only a forecast can "
                        "do without."), .topic = &time_topic},
    {KEY("layers", GROUP, "Named maps."), .topic = &kz_layers_topic, .fallback = "{}"},
    {KEY("population", GROUP, "Births, deaths and room."), .topic = &kz_population_topic,
     .fallback = "{}"},
    {KEY("dispersal", GROUP, "Up to 8 ways in which propagules travel. With none, they stay in "
                             "their cell."),
     .lists = 1, .topic = &kz_kernel_topic, .fallback = "()"},
    {KEY("introductions", GROUP, "Up to 256 entries that bring individuals in."), .lists = 1,
     .topic = &kz_introduction_topic, .fallback = "()"},
    {KEY("species", GROUP, "Up to 8 other species, such as natural enemies."),
     .topic = &kz_species_topic},
    {KEY("interactions", GROUP, "Up to 32 ways in which they act on each other."), .lists = 1,
     .topic = &kz_interaction_topic},
    {KEY("surveys", GROUP, "Up to 256 searches; see [management](management.md)."), .lists = 1,
     .topic = &kz_survey_topic, .fallback = "()"},
    {KEY("treatments", GROUP, "Up to 256 measures. Of these and the surveys, 8 may wait for detections."), .lists = 1,
     .topic = &kz_treatment_topic, .fallback = "()"},
    {KEY("budget", GROUP, "What surveys and treatments may cost."), .topic = &kz_budget_topic},
    {KEY("discount", NUMBER, "The rate at which costs and damage are discounted, for a year or, "
                             "without a calendar, for a step: 0.03 is 3%."), CHANCE},
    {KEY("zones", GROUP, "Up to 64 named regions."), .topic = &kz_zones_topic, .fallback = "{}"},
    {KEY("impacts", GROUP, "Up to 16 kinds of damage."), .topic = &kz_impacts_topic,
     .fallback = "{}"},
    {KEY("observations", GROUP, "What was really seen; see [calibration](calibration.md)."),
     .lists = 1, .topic = &kz_observation_topic},
    {KEY("forecast", GROUP, "For `kudzu forecast`; see [forecasts](forecast.md)."),
     .topic = &kz_forecast_topic},
    {KEY("calibrate", GROUP, "For `kudzu calibrate`."), .topic = &kz_calibrate_topic},
    {KEY("sweep", GROUP, "For `kudzu sweep`."), .topic = &kz_sweep_topic},
    {KEY("optimise", GROUP, "For `kudzu optimise`."), .topic = &kz_optimise_topic},
    {KEY("design", GROUP, "For `kudzu design`; see [placing traps](design.md)."),
     .topic = &kz_design_topic},
    {KEY("posterior", GROUP, "A forecast or a calibration, of which each replicate takes a sample."),
     .topic = &kz_posterior_topic},
    {KEY("analysis", GROUP, "What is measured."), .topic = &analysis_topic, .fallback = "{}"},
    {KEY("output", GROUP, "What is kept."), .topic = &output_topic, .fallback = "{}"},
    {KEY("report", GROUP, "The words of [its report](report.md)."), .topic = &report_topic},
    {0},
};
const kz_topic kz_scenario_topic = {"Top level", TOP, false};
// clang-format on
