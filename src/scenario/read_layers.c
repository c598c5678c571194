/* The keys of `layers` and `grid`. */
#include "base/text.h"
#include "base/units.h"
#include "io/raster/fill_values.h"
#include "io/vector/vector.h"
#include "scenario/from_forecast.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"
#include "scenario/schema/schema.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DATES = 100000, HIGHEST_BASE = 30 /* in Celsius */ };

#define SOURCES "file|files|basemap|noise|degree_days"

bool kz_layer_is_vector(const kz_layer_spec *layer) {
    return !kz_memory_find(layer->memory, layer->file) && kz_is_vector(layer->file);
}

static int by_code(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool read_classes(kz_reader *reader, const kz_value *group, kz_numbers *classes) {
    if (!kz_read_pairs(reader, group, "classes", classes))
        return false;
    if (classes->count)
        qsort(classes->values, classes->count / 2, 2 * sizeof(double), by_code);
    size_t twice = 2;
    while (twice < classes->count && classes->values[twice] != classes->values[twice - 2])
        twice += 2;
    if (twice >= classes->count)
        return true;
    const kz_value *last = NULL;
    KZ_EACH_VALUE (pair, kz_ask(group, "classes"))
        last = pair->first->number == classes->values[twice] ? pair->first : last;
    return kz_refuse_value(reader->error, last, "this code is listed twice");
}

static bool read_transforms(kz_reader *reader, const kz_value *group, kz_layer_spec *layer) {
    layer->times = kz_ask_number(group, "times", 1);
    if (!kz_ask_numbers(reader, group, "range", &layer->range))
        return false;
    kz_numbers range = layer->range;
    if (range.count && (range.count != 2 || range.values[0] == range.values[1]))
        return kz_refuse_value(reader->error, kz_ask(group, "range"),
                               "must be two different numbers, like [0, 255]");
    return read_classes(reader, group, &layer->classes) &&
           kz_read_curve(reader, group, &layer->curve);
}

static bool read_name_list(kz_reader *reader, const kz_value *list, kz_names_spec *names) {
    names->codes = kz_allocate_entries(reader, list, KZ_MAX_PAIRS, sizeof *names->codes);
    names->names = (char **)kz_allocate_entries(reader, list, KZ_MAX_PAIRS, sizeof *names->names);
    if (!names->codes || !names->names)
        return false;
    KZ_EACH_VALUE (pair, list) {
        double *code = &names->codes[names->count];
        if (pair->count != 2 || !kz_parse_number(pair->first->text, code) || *code != floor(*code))
            return kz_refuse_value(reader->error, pair,
                                   "must be a whole number and its name, like (1, \"Kent\")");
        names->names[names->count++] = pair->last->text;
    }
    return true;
}

static bool read_names(kz_reader *reader, kz_value *group, kz_layer_spec *layer) {
    if (!kz_at_most_one(reader, group, "names|names_from"))
        return false;
    const kz_value *list = kz_ask(group, "names");
    const kz_value *table = kz_ask(group, "names_from");
    if (!list && !table)
        return true;
    layer->names = kz_document_allocate(reader->document, 1, sizeof *layer->names, reader->error);
    if (!layer->names)
        return false;
    if (list)
        return read_name_list(reader, list, layer->names);
    *layer->names = (kz_names_spec){.file = kz_ask(table, "file")->path,
                                    .table = kz_ask_text(table, "table"),
                                    .code_column = kz_ask_text(table, "code"),
                                    .name_column = kz_ask_text(table, "name")};
    return true;
}

/* A bare year begins when those of a forecast's records do. */
static kz_period days_of(const kz_reader *reader, const kz_value *date) {
    const kz_value *forecast = kz_value_find(reader->document->root, "forecast");
    const kz_value *month = forecast ? kz_value_find(forecast, "year_starts") : NULL;
    return kz_shift_year(date->period, month ? (int)month->number : 1);
}

static bool read_date_list(kz_reader *reader, const kz_value *dates, kz_layer_spec *layer) {
    layer->dates = kz_allocate_entries(reader, dates, MAX_DATES, sizeof *layer->dates);
    if (!layer->dates)
        return false;
    KZ_EACH_VALUE (date, dates) {
        kz_date first = days_of(reader, date).first;
        if (layer->date_count && first <= layer->dates[layer->date_count - 1])
            return kz_refuse_value(reader->error, date, "must be later than the date before it");
        layer->dates[layer->date_count++] = first;
    }
    return true;
}

static bool read_dates(kz_reader *reader, kz_value *group, kz_layer_spec *layer) {
    if (!kz_at_most_one(reader, group, "dates|start") ||
        !kz_needs(reader, group, "start", "step_length") ||
        !kz_needs(reader, group, "step_length", "start") ||
        !kz_needs(reader, group, "restart_yearly", "start"))
        return false;
    const kz_value *dates = kz_ask(group, "dates");
    const kz_value *start = kz_ask(group, "start");
    const kz_value *until = kz_ask(group, "until");
    layer->repeat = kz_ask_number(group, "repeat", 0) != 0;
    layer->shuffle_years = kz_ask_number(group, "shuffle_years", 0) != 0;
    if (layer->shuffle_years && layer->repeat)
        return kz_refuse_value(reader->error, kz_ask(group, "shuffle_years"),
                               "serves every year already, so remove `repeat`");
    layer->ignore_file_dates = kz_ask_number(group, "ignore_file_dates", 0) != 0;
    layer->over_step = (kz_over_step)(kz_ask_number(group, "over_step", -1) + 1);
    layer->until = until ? days_of(reader, until).last : KZ_NO_DATE;
    if ((dates || start || until || layer->repeat || layer->shuffle_years) &&
        !reader->scenario->forecast && !kz_needs_calendar(reader, group))
        return false;
    if (start) {
        layer->rule = (kz_calendar){.given = true, .start = days_of(reader, start).first};
        return kz_read_steps(reader, group, &layer->rule);
    }
    return !dates || read_date_list(reader, dates, layer);
}

/* Files that a rule dates get a list of dates too. */
static bool date_files(kz_reader *reader, const kz_value *files, kz_layer_spec *layer) {
    if (files->count * kz_step_days(&layer->rule) > 1e7)
        return kz_refuse_value(reader->error, files, "span too many years");
    layer->dates = kz_allocate_entries(reader, files, MAX_DATES, sizeof *layer->dates);
    for (int i = 0; layer->dates && i < files->count; i++)
        layer->dates[layer->date_count++] = kz_first_day(&layer->rule, i + 1);
    return layer->dates != NULL;
}

static bool read_files(kz_reader *reader, const kz_value *files, kz_layer_spec *layer) {
    if (layer->rule.given && !date_files(reader, files, layer))
        return false;
    if (files->count == 0)
        return kz_refuse_value(reader->error, files, "names no file");
    if (layer->dates && layer->date_count != files->count)
        return kz_refuse_value(reader->error, files, "has %d files but there are %d `dates`",
                               files->count, layer->date_count);
    layer->files = kz_allocate_entries(reader, files, MAX_DATES, sizeof *layer->files);
    if (!layer->files)
        return false;
    KZ_EACH_VALUE (file, files)
        layer->files[layer->file_count++] = file->path;
    layer->file = layer->files[0];
    return true;
}

static bool read_source(kz_reader *reader, kz_value *group, kz_layer_spec *layer) {
    const kz_value *file = kz_ask(group, "file");
    const kz_value *files = kz_ask(group, "files");
    if (!file && !files)
        return kz_refuse_value(
            reader->error, group,
            "needs `file`, `files`, `basemap`, `noise`, `degree_days` or `random`");
    if (!kz_at_most_one(reader, group, "attribute|burn") || !read_dates(reader, group, layer))
        return false;
    layer->memory = reader->scenario->memory;
    layer->variable = kz_ask_text(group, "variable");
    layer->attribute = kz_ask_text(group, "attribute");
    layer->crs = kz_ask_text(group, "crs");
    layer->unit = (kz_temperature_unit)(kz_ask_number(group, "unit", -1) + 1);
    layer->burn = kz_ask_number(group, "burn", 1);
    if (!kz_ask_numbers(reader, group, "nodata", &layer->nodata) ||
        !kz_ask_numbers(reader, group, "real_values", &layer->real_values))
        return false;
    if (layer->nodata.count > KZ_MOST_FILL_VALUES)
        return kz_refuse_value(reader->error, kz_ask(group, "nodata"), "lists more than %d values",
                               KZ_MOST_FILL_VALUES);
    layer->fill = kz_ask_number(group, "fill", NAN);
    layer->resample = (kz_resampling)(kz_ask_number(group, "resample", -1) + 1);
    if (files || (!layer->dates && !layer->rule.given))
        layer->band = (int)kz_ask_number(group, "band", 0);
    if (files)
        return read_files(reader, files, layer);
    layer->file = file->path;
    return kz_all_asked(reader, group, "a file whose bands have dates");
}

static bool read_degree_days(kz_reader *reader, const kz_value *group, kz_degree_days *sum) {
    const kz_value *months = kz_ask(group, "months");
    *sum = (kz_degree_days){true, (kz_temperature_unit)(kz_ask_number(group, "unit", 0) + 1),
                            .base = kz_ask_number(group, "base", 0),
                            .upper = kz_ask_number(group, "upper", INFINITY),
                            .idle_months = months ? KZ_ALL_MONTHS & ~kz_months_of(months) : 0};
    if (sum->upper <= sum->base)
        return kz_refuse_value(reader->error, kz_ask(group, "upper"),
                               "must be above the `base` of %g", sum->base);
    const char *advice = "If it is Fahrenheit, add unit = \"fahrenheit\"; kelvins in a file are "
                         "converted, but not here";
    if (kz_celsius(sum->base, sum->unit) >= HIGHEST_BASE)
        return kz_refuse_value(reader->error, kz_ask(group, "base"),
                               "is too warm for a threshold of development. %s", advice);
    if (isfinite(sum->upper) && kz_celsius(sum->upper, sum->unit) > KZ_WARMEST_DAY)
        return kz_refuse_value(reader->error, kz_ask(group, "upper"), "is warmer than any day. %s",
                               advice);
    return kz_needs_calendar(reader, group);
}

/* Once all layers are listed, as the temperatures may come later. */
static bool find_temperatures(kz_reader *reader, const kz_value *group, kz_degree_days *sum) {
    for (int i = 0; i < 2; i++) {
        const kz_value *name = kz_ask(group, i ? "max" : "min");
        if (!kz_find_layer(reader, name, &sum->temperatures[i]))
            return false;
    }
    return true;
}

static bool read_layer(kz_reader *reader, kz_value *group, kz_layer_spec *layer) {
    *layer = (kz_layer_spec){.name = group->name, .until = KZ_NO_DATE, .burn = 1, .fill = NAN};
    kz_value_source(group, layer->source, sizeof layer->source);
    if (!kz_at_most_one(reader, group, SOURCES "|random") || !read_transforms(reader, group, layer))
        return false;
    const kz_value *sum = kz_ask(group, "degree_days");
    if (sum)
        return read_degree_days(reader, sum, &layer->degree_days) &&
               kz_all_asked(reader, group,
                            "a layer of degree-days, which follows its temperatures");
    if (!read_names(reader, group, layer))
        return false;
    layer->basemap = (kz_basemap_part)(kz_ask_number(group, "basemap", -1) + 1);
    if (layer->basemap)
        return kz_all_asked(reader, group, "a layer of the basemap");
    const kz_value *noise = kz_ask(group, "noise");
    if (!noise)
        return read_source(reader, group, layer);
    layer->noise_seed = (uint64_t)kz_ask_number(noise, "seed", 1);
    layer->noise_patch = kz_ask_number(noise, "patch", 0);
    return kz_all_asked(reader, group, "a layer of noise");
}

static bool read_random_layer(kz_reader *reader, kz_random_layer *layer) {
    kz_value *keys = (kz_value *)layer->keys;
    const kz_value *group = kz_ask(keys, "random");
    kz_value_source(group, layer->source, sizeof layer->source);
    layer->distribution = (kz_draw_distribution)kz_ask_number(group, "distribution", 0);
    layer->each = (kz_draw_period)kz_ask_number(group, "each", 0);
    layer->autocorrelation = kz_ask_number(group, "autocorrelation", 0);
    layer->patch = kz_ask_number(group, "patch", INFINITY);
    kz_ask(keys, "times");
    if (!kz_at_most_one(reader, keys, SOURCES "|random") ||
        !kz_all_asked(reader, keys, "a random layer, whose `mean` may be a layer that has it") ||
        !kz_read_quantity(reader, group, "mean", KZ_AMOUNT, &layer->mean) ||
        !kz_read_quantity(reader, group, "sd", KZ_AMOUNT, &layer->sd))
        return false;
    if (layer->each == KZ_EACH_YEAR && !kz_needs_calendar(reader, kz_ask(group, "each")))
        return false;
    if (layer->each == KZ_EACH_REPLICATE && layer->autocorrelation != 0)
        return kz_refuse_value(reader->error, kz_ask(group, "autocorrelation"),
                               "replicates are independent; remove it, or draw each step or year");
    return kz_quantity_peak(&layer->mean, true) > 0 || kz_quantity_peak(&layer->sd, true) == 0 ||
           kz_refuse_value(reader->error, kz_ask(group, "mean"),
                           "a quantity is never negative, so with a mean of 0 it cannot vary. Give "
                           "the mean of the value itself, such as 1 for a factor");
}

/* `random` may have been displaced by --set. */
static bool is_random(const kz_value *group) {
    const kz_value *random = kz_value_find(group, "random");
    KZ_EACH_VALUE (key, group)
        if (random && random->file && !key->file && kz_is_among(key->name, SOURCES))
            return false;
    return random;
}

bool kz_read_layers(kz_reader *reader, const kz_value *layers) {
    kz_scenario *scenario = reader->scenario;
    int random = 0;
    KZ_EACH_VALUE (group, layers)
        random += is_random(group);
    scenario->layers = kz_allocate_entries(reader, layers, KZ_MAX_LAYERS, sizeof *scenario->layers);
    scenario->random_layers = kz_document_allocate(reader->document, (size_t)random,
                                                   sizeof *scenario->random_layers, reader->error);
    bool ok = scenario->layers && scenario->random_layers;
    for (kz_value *group = layers->first; ok && group; group = group->next)
        if (is_random(group))
            scenario->random_layers[scenario->random_layer_count++].keys = group;
        else
            ok = read_layer(reader, group, &scenario->layers[scenario->layer_count++]);
    for (kz_layer_spec *at = scenario->layers; ok && at < scenario->layers + scenario->layer_count;
         at++)
        ok = !at->degree_days.given ||
             find_temperatures(reader, kz_ask(kz_value_find(layers, at->name), "degree_days"),
                               &at->degree_days);
    for (int i = 0; ok && i < random; i++)
        ok = read_random_layer(reader, &scenario->random_layers[i]);
    return ok;
}

static bool read_like(kz_reader *reader, kz_value *group) {
    kz_scenario *scenario = reader->scenario;
    for (int i = 0; i < scenario->layer_count; i++)
        if (scenario->layers[i].file && !kz_schema_imply(reader->document, group, "like", KZ_STRING,
                                                         scenario->layers[i].name, reader->error))
            return false;
    const kz_value *like = kz_ask(group, "like");
    if (!like)
        return kz_refuse_value(reader->error, group,
                               "no layer has a file to take the grid from, so give `rows`, `cols` "
                               "and `cell_size`, or `crs`, `cell_size` and `bounds`");
    return kz_find_layer(reader, like, &scenario->grid.like) &&
           (scenario->layers[scenario->grid.like].file ||
            kz_refuse_value(reader->error, like,
                            scenario->layers[scenario->grid.like].basemap
                                ? "the basemap has no grid of its own; give `crs`, `cell_size` and "
                                  "`bounds`"
                                : "noise has no grid of its own; give `rows`, `cols` and "
                                  "`cell_size`"));
}

static bool read_bounds(kz_reader *reader, const kz_value *group, kz_numbers *bounds) {
    if (!kz_ask_numbers(reader, group, "bounds", bounds))
        return false;
    if (bounds->count != 4 || bounds->values[0] >= bounds->values[2] ||
        bounds->values[1] >= bounds->values[3])
        return kz_refuse_value(reader->error, kz_ask(group, "bounds"),
                               "must be [west, south, east, north], with west below east and south "
                               "below north");
    return kz_all_asked(reader, group, "a grid with `bounds`");
}

bool kz_read_grid(kz_reader *reader, kz_value *group) {
    kz_grid_spec *grid = &reader->scenario->grid;
    kz_value_source(group, grid->source, sizeof grid->source);
    grid->like = KZ_NO_LAYER;
    grid->wrap = kz_ask_number(group, "edge", 0) == 1;
    grid->land = kz_ask_number(group, "land", 0) != 0;
    grid->own_north = kz_ask_number(group, "north", 0) == 1 || reader->scenario->begun_by_0_1;
    grid->cell_size = kz_ask_number(group, "cell_size", 0);
    grid->rows = (int)kz_ask_number(group, "rows", 0);
    grid->cols = (int)kz_ask_number(group, "cols", 0);
    if (kz_is_from_forecast(reader->document) && !kz_gives_grid(reader->document))
        return true;
    if (!kz_needs(reader, group, "rows", "cols") || !kz_needs(reader, group, "cols", "rows") ||
        !kz_needs(reader, group, "rows", "cell_size"))
        return false;
    if (grid->rows)
        return kz_all_asked(reader, group, "a grid with `rows` and `cols`");
    grid->crs = kz_ask_text(group, "crs");
    bool is_cropped = kz_given(group, "bounds") && kz_given(group, "like") && !grid->crs;
    if (!kz_needs(reader, group, "crs", "cell_size") ||
        !(is_cropped ? read_like(reader, group) : kz_needs(reader, group, "bounds", "crs")))
        return false;
    return kz_given(group, "bounds") ? read_bounds(reader, group, &grid->bounds)
                                     : read_like(reader, group);
}
