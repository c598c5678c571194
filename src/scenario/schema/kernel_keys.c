/* An entry of dispersal or movement. */
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key NETWORK[] = {
    {KEY("file", PATH, "A vector file of lines, or the name of a layer that has one."),
     .required = true},
    {KEY("variable", TEXT, "The layer of a file that has several.")},
    {KEY("crs", TEXT, "The file's coordinate system, where it states none or a wrong one.")},
    {KEY("directed", BOOLEAN, "Travel only the way that each line is drawn, as down a river."),
     .fallback = "false"},
    {KEY("drop_off", DISTANCE, "In place of the entry's `kernel`: the mean distance of a "
                               "traveller who drops off at a steady rate."), POSITIVE},
    {0},
};
static const kz_topic network_topic = {"`network`", NETWORK, true};

static const kz_key LINK_COLUMNS[] = {
    {KEY("from_x", TEXT, "The column of the origin's x or longitude.")},
    {KEY("from_y", TEXT, "The column of its y or latitude.")},
    {KEY("to_x", TEXT, "The column of the destination's x or longitude.")},
    {KEY("to_y", TEXT, "The column of its y or latitude.")},
    {KEY("weight", TEXT, "The column of the amount shipped.")},
    {0},
};
static const kz_topic link_columns_topic = {"`links.columns`", LINK_COLUMNS, false};

static const kz_key LINKS[] = {
    {KEY("file", PATH, "A table with an origin and a destination in each row."), .required = true},
    {KEY("crs", TEXT, "The system of x and y, if it is not the grid's.")},
    {KEY("columns", GROUP, "Those left out are found by name."), .topic = &link_columns_topic,
     .fallback = "{}"},
    {0},
};
static const kz_topic links_topic = {"`links`", LINKS, true};

#define CONCENTRATION BETWEEN(0, 1e6)
#define SERIES_KEYS(kind, range) \
    {KEY("layer", TEXT, "A dated layer whose bands each hold one value. Its name alone will do.")}, \
    {KEY("monthly", kind, "Or twelve values from January on."), .lists = 1, range}, \
    {KEY("value", kind, "Or one for a season."), range}, \
    {KEY("months", MONTH, "The months in which `value` holds."), .lists = 1}, \
    {KEY("otherwise", kind, "What holds in the other months."), range}, \
    {KEY("dates", DATE, "Or the first day of each of `values`."), .lists = 1}, \
    {KEY("values", kind, "Each holds until the next date, and the last to the end of the run."), \
     .lists = 1, range}

static const kz_key DIRECTIONS[] = {SERIES_KEYS(DIRECTION, ), {0}};
static const kz_topic directions_topic = {"A direction that changes", DIRECTIONS, false};

static const kz_key CONCENTRATIONS[] = {SERIES_KEYS(NUMBER, CONCENTRATION), {0}};
static const kz_topic concentrations_topic = {"A concentration that changes", CONCENTRATIONS, false};

static const kz_key KERNEL[] = {
    {KEY("kernel", CHOICE, "The distribution of the distance travelled."),
     .choices = "exponential|weibull|gaussian|cauchy|lognormal|power-law|2dt|exponential-power|"
                "gamma|half-normal|logistic|hyperbolic-secant|table|uniform|matrix"},
    {KEY("scale", DISTANCE, "Of all kernels but the last three."), POSITIVE},
    {KEY("median", DISTANCE, "In place of `scale`."), POSITIVE},
    {KEY("shape", NUMBER, "Of weibull, lognormal, power-law, 2dt, exponential-power and gamma."),
     POSITIVE},
    {KEY("distances", DISTANCE, "Of a table: rising distances."), .lists = 1, NOT_NEGATIVE},
    {KEY("probabilities", NUMBER, "Of a table: the chance of staying within each; the last is 1."),
     .lists = 1, CHANCE},
    {KEY("weights", NUMBER, "Of a matrix: rows from the north, with odd sides and the source in "
                            "the centre."), .lists = 2, NOT_NEGATIVE},
    {KEY("share", QUANTITY, "Of those who travel. In `dispersal`, one entry may leave it out and "
                            "take the rest."), CHANCE},
    {KEY("toward", DIRECTION, "The mean direction of travel, clockwise from north."),
     .topic = &directions_topic},
    {KEY("wind_from", DIRECTION, "In place of `toward`: its opposite."), .topic = &directions_topic},
    {KEY("north", CHOICE, "Of that direction: true north at the grid's centre, or the top of the "
                          "map. As in `grid`, if left out."), .choices = "compass|grid"},
    {KEY("concentration", NUMBER, "Von Mises concentration. Required with a direction."),
     CONCENTRATION, .topic = &concentrations_topic},
    {KEY("start", CHOICE, "Where in its cell a journey begins. Required on coarse cells."),
     .choices = "centre|center|anywhere", .fallback = "centre"},
    {KEY("max_distance", DISTANCE, "Cuts the kernel off, and renormalises it."), POSITIVE},
    {KEY("permeability", QUANTITY, "The chance to cross a cell."), CHANCE},
    {KEY("attraction", QUANTITY, "The weight of a destination."), NOT_NEGATIVE},
    {KEY("network", GROUP, "Travel along lines, for the kernel's distance. A path alone will do."),
     .topic = &network_topic},
    {KEY("links", GROUP, "In place of `kernel`: shipments. A path alone will do."),
     .topic = &links_topic},
    {0},
};
const kz_topic kz_kernel_topic = {"An entry of `dispersal` or `movement`", KERNEL, false};
// clang-format on
