/* The grid and its layers. */
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key GRID[] = {
    {KEY("like", TEXT, "The layer whose grid is used; the first with a file, if left out.")},
    {KEY("rows", WHOLE, "With `cols` and `cell_size`: a grid with its south-west corner at 0, 0."),
     BETWEEN(1, 1 << 20)},
    {KEY("cols", WHOLE, "Columns of that grid."), BETWEEN(1, 1 << 20)},
    {KEY("cell_size", DISTANCE, "A cell's side."), BETWEEN(1e-6, 1e7)},
    {KEY("crs", TEXT, "With `cell_size`: a grid in this system, such as `\"EPSG:5070\"`, over "
                      "`bounds` or else the layer `like`.")},
    {KEY("bounds", NUMBER, "West, south, east and north, in the units of `crs`, or else of the layer `like`."), .lists = 1},
    {KEY("land", BOOLEAN, "Nothing lives in cells that hold no [land](layers.md#the-basemap).")},
    {KEY("edge", CHOICE, "Whether what leaves the map is lost or enters on the other side."),
     .choices = "absorbing|wrap", .fallback = "absorbing"},
    {KEY("north", CHOICE, "That of the kernels that do not say; the compass's, if left out."),
     .choices = "compass|grid"},
    {0},
};
const kz_topic kz_grid_topic = {"`grid`", GRID, false};

static const kz_key NOISE[] = {
    {KEY("seed", WHOLE, "Picks the landscape; the run's seed has no part in it."),
     BETWEEN(0, 1e15), .fallback = "1"},
    {KEY("patch", DISTANCE, "The typical width of a patch."), NOT_NEGATIVE, .fallback = "1 km"},
    {0},
};
static const kz_topic noise_topic = {"`layers.NAME.noise`", NOISE, false};

static const kz_key RANDOM[] = {
    {KEY("mean", QUANTITY, "Of the value itself."), NOT_NEGATIVE, .required = true},
    {KEY("sd", QUANTITY, "Its standard deviation."), NOT_NEGATIVE, .required = true},
    {KEY("distribution", CHOICE, "Beta is for chances. A normal value below 0 counts as 0."),
     .choices = "lognormal|beta|normal", .fallback = "lognormal"},
    {KEY("each", CHOICE, "How often it is drawn; once a replicate for an uncertain input."),
     .choices = "step|year|replicate", .fallback = "step"},
    {KEY("autocorrelation", NUMBER, "Of successive draws."), BETWEEN(-0.9999, 0.9999),
     .fallback = "0"},
    {KEY("patch", DISTANCE, "The typical width of a patch; 0 draws each cell. If left out, one draw "
                            "serves the map."), NOT_NEGATIVE},
    {0},
};
static const kz_topic random_topic = {"`layers.NAME.random`", RANDOM, false};

static const kz_key DEGREE_DAYS[] = {
    {KEY("min", TEXT, "The layer of each day's lowest temperature."), .required = true},
    {KEY("max", TEXT, "That of its highest."), .required = true},
    {KEY("base", NUMBER, "The temperature below which nothing counts."), .required = true},
    {KEY("upper", NUMBER, "Higher temperatures count as this one.")},
    {KEY("unit", CHOICE, "Of `base`, `upper` and the sum."), .choices = "celsius|fahrenheit",
     .fallback = "celsius"},
    {KEY("months", MONTH, "Only the days of these months count."), .lists = 1},
    {0},
};
static const kz_topic degree_days_topic = {"`layers.NAME.degree_days`", DEGREE_DAYS, false};

static const kz_key NAMES_FROM[] = {
    {KEY("file", PATH, "A table with a row for each code."), .required = true},
    {KEY("code", TEXT, "Its column of codes, if the heading does not show it.")},
    {KEY("name", TEXT, "Its column of names, likewise.")},
    {KEY("table", TEXT, "The sheet, layer or zipped file, if several have such columns.")},
    {0},
};
static const kz_topic names_from_topic = {"`layers.NAME.names_from`", NAMES_FROM, true};

static const kz_key LAYER[] = {
    {KEY("file", PATH, "A raster, vector, netCDF or HDF5 file.")},
    {KEY("files", PATH, "In place of `file`: one for each of `dates`, or files with dates of their "
                        "own."), .lists = 1},
    {KEY("noise", GROUP, "In place of `file`: a generated landscape, uniform on 0..1."),
     .topic = &noise_topic},
    {KEY("random", GROUP, "In place of `file`: values that each replicate draws."),
     .topic = &random_topic},
    {KEY("degree_days", GROUP, "In place of `file`: [their sum](layers.md#degree-days) in each step."),
     .topic = &degree_days_topic},
    {KEY("basemap", CHOICE, "In place of `file`: a part of [the basemap](layers.md#the-basemap)."),
     .choices = "land|countries|states"},
    {KEY("band", WHOLE, "One band of the file."), BETWEEN(1, 1e6)},
    {KEY("variable", TEXT, "A variable of a netCDF or HDF5 file, or a layer of a vector file.")},
    {KEY("attribute", TEXT, "The field of a vector file whose values are burned in.")},
    {KEY("burn", NUMBER, "Or the one value that its shapes are given; 1 if left out.")},
    {KEY("dates", DATE, "The first day of each of `files`, or of each band of `file`."),
     .lists = 1},
    {KEY("start", DATE, "In place of `dates`: the first day of the first file or band.")},
    {KEY("step_length", DURATION, "With `start`: the time from one file or band to the next.")},
    {KEY("restart_yearly", BOOLEAN, "With `start`: as in `time`, which a layer with the run's "
                                    "`step_length` follows if this is left out.")},
    {KEY("until", DATE, "The last day that the last date covers.")},
    {KEY("repeat", BOOLEAN, "The layer holds one year, which stands for every year.")},
    {KEY("shuffle_years", BOOLEAN, "Each simulated year reads [a random year](time.md#shuffled-years) "
                                   "of the record.")},
    {KEY("ignore_file_dates", BOOLEAN, "The dates that the files state are wrong, and those given "
                                       "here hold.")},
    {KEY("over_step", CHOICE, "What a step makes of [several dates](time.md#several-dates-in-a-step)."),
     .choices = "mean|min|max|product"},
    {KEY("range", NUMBER, "Two values that become 0 and 1; `[255, 0]` inverts."), .lists = 1},
    {KEY("classes", NUMBER, "Pairs of a code and the value that it becomes."), .lists = 2},
    {KEY("curve", NUMBER, "Points (x, y) with x rising, joined by straight lines."), .lists = 2},
    {KEY("times", NUMBER, "A last multiplier."), .fallback = "1"},
    {KEY("nodata", NUMBER, "Values in the file that mean no data."), .lists = 1, .stays_lone = true},
    {KEY("real_values", NUMBER, "Values that are real, though they [look like no data](layers.md#gaps)."),
     .lists = 1},
    {KEY("fill", NUMBER, "What cells with no data hold instead.")},
    {KEY("crs", TEXT, "The file's coordinate system, where it states none or a wrong one.")},
    {KEY("unit", CHOICE, "Of temperatures for `degree_days`, where the file states none or a wrong one."),
     .choices = "celsius|fahrenheit|kelvin"},
    {KEY("resample", CHOICE, "How the file is warped to the grid, if not [by its use](grid.md)."),
     .choices = "mean|sum|nearest|mode|min"},
    {KEY("names", TEXT, "Pairs of a code and [its name](management.md#names-of-zones), such as "
                        "`((1, \"Kent\"), (2, \"Essex\"))`."), .lists = 2},
    {KEY("names_from", GROUP, "Or a table of them. A path alone is short for `{ file = PATH; }`."),
     .topic = &names_from_topic},
    {0},
};
static const kz_topic layer_topic = {"`layers.NAME`", LAYER, true};

static const kz_key LAYERS[] = {
    {KEY("*", GROUP, "Up to 256 layers. A path alone is short for `{ file = PATH; }`."),
     .topic = &layer_topic},
    {0},
};
const kz_topic kz_layers_topic = {"`layers`", LAYERS, false};
// clang-format on
