/* An entry of introductions, and the keys that go with records. */
#include "kernels/model/random/random.h"
#include "scenario/schema/keys.h"

// clang-format off
#define COORDINATE_COLUMNS \
    {KEY("lon", TEXT, "The column of longitude, or x.")}, \
    {KEY("lat", TEXT, "The column of latitude, or y.")}

static const kz_key POINT_COLUMNS[] = {COORDINATE_COLUMNS, {0}};
const kz_topic kz_point_columns_topic = {"`columns`, beside a file of points", POINT_COLUMNS, false};

static const kz_key COLUMNS[] = {
    COORDINATE_COLUMNS,
    {KEY("date", TEXT, "The column of the date or year.")},
    {KEY("present", TEXT, "The column that tells presence from absence; `\"\"` for none.")},
    {KEY("count", TEXT, "The column of individuals seen, or several that add up; `\"\"` for none."),
     .lists = 1},
    {KEY("species", TEXT, "The column of the species' name; `\"\"` for none.")},
    {KEY("uncertainty", TEXT, "The column of how far off a place may be, in metres unless it names a unit; `\"\"` for none.")},
    {KEY("region", TEXT, "With `regions`: the column of their codes or names.")},
    {0},
};
const kz_topic kz_columns_topic = {"`columns`, beside `records`", COLUMNS, false};

static const kz_key BOUNDS[] = {
    {KEY("min", NUMBER, "The least number that is kept.")},
    {KEY("max", NUMBER, "The greatest.")},
    {KEY("blank", BOOLEAN, "True also keeps the rows that have no number.")},
    {0},
};
static const kz_topic BOUNDS_TOPIC = {"Bounds, in a `filter`", BOUNDS, false};

static const kz_key FILTER[] = {
    {KEY("*", TEXT, "Keeps the rows with one of these values in the column NAME, or within bounds such as `{ max = 1000; }`."),
     .lists = 1, .topic = &BOUNDS_TOPIC},
    {0},
};
const kz_topic kz_filter_topic = {"`filter`, beside `records`", FILTER, false};

static const kz_key INTRODUCTION[] = {
    {KEY("row", WHOLE, "With `col`: a cell. Row 0 is north."), BETWEEN(0, 1 << 20)},
    {KEY("col", WHOLE, "Column 0 is west."), BETWEEN(0, 1 << 20)},
    {KEY("x", NUMBER, "With `y`: a point in the grid's coordinates.")},
    {KEY("y", NUMBER, "Northward.")},
    {KEY("lon", NUMBER, "With `lat`: a point in degrees (WGS 84)."), BETWEEN(-180, 360)},
    {KEY("lat", NUMBER, "Degrees north.")},
    {KEY("radius", DISTANCE, "Adds every cell whose centre is this near to the cell, point or record."),
     NOT_NEGATIVE},
    {KEY("layer", QUANTITY, "Individuals in every cell, rounded, times `count`."), NOT_NEGATIVE},
    {KEY("fraction", QUANTITY, "Each cell's chance of getting `count`."), CHANCE},
    {KEY("records", PATH, "A table of sightings; see [records](records.md).")},
    {KEY("count", WHOLE, "Individuals a cell: if left out, 1, or what the records count."),
     BETWEEN(0, 4e9)},
    {KEY("stage", TEXT, "Their stage; the first, if left out.")},
    {KEY("host", TEXT, "Their kind of host; the first, if left out.")},
    {KEY("step", WHOLE, "When they come, or when `rate` begins."), BETWEEN(0, KZ_MAX_STEPS),
     .fallback = "0"},
    {KEY("date", DATE, "In place of `step`: the end of the update that contains this day.")},
    {KEY("rate", QUANTITY, "Makes arrivals come in every step: Poisson, with a mean of `rate` "
                           "times what the entry brings once. With no place, in every cell."),
     NOT_NEGATIVE},
    {KEY("cost", QUANTITY, "Of a species' release: for each individual. A release may also have a "
                         "schedule, which `from` and `until` bound."), BETWEEN(0, 1e15)},
    {KEY("where", CHOICE, "Of a release: keeps it to the cells where surveys found the top-level "
                          "population. It then needs no other place."), .choices = "detected"},
    {KEY("buffer", DISTANCE, "With `where`: also the cells whose centres are this near."),
     NOT_NEGATIVE},
    SCHEDULE_KEYS_BUT_DATED_BOUNDS,
    RECORD_KEYS,
    {0},
};
const kz_topic kz_introduction_topic = {"An entry of `introductions`", INTRODUCTION, false};
// clang-format on
