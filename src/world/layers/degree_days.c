#include "world/layers/degree_days.h"

#include "world/layers/coarse_cells.h"
#include "world/layers/timeline.h"

#include <math.h>
#include <stdio.h>

enum { PARALLEL_CELLS = 1 << 14 };

/* Files are often packed in tenths of a degree, so equal extremes may differ by one. */
static const double ROUNDING = 0.11;

/* The day's mean excess over a threshold (Baskerville and Emin 1969). */
static double excess(double low, double high, double threshold) {
    double above = (low + high) / 2 - threshold;
    double amplitude = fabs(high - low) / 2;
    if (fabs(above) >= amplitude)
        return above > 0 ? above : 0;
    double cosine = above / amplitude;
    return amplitude * (cosine * acos(-cosine) + sqrt(1 - cosine * cosine)) / M_PI;
}

/* As the layer holds it. */
static float value_at(const kz_temperatures *given, const kz_world *world, int input, size_t cell) {
    return given->grid == &world->grid
               ? kz_band_value(world, given->layer->degree_days.temperatures[input],
                               given->maps[input], cell)
               : given->maps[input][cell];
}

static double celsius_at(const kz_temperatures *given, const kz_world *world, int input,
                         size_t cell) {
    int layer = given->layer->degree_days.temperatures[input];
    return kz_celsius(value_at(given, world, input, cell), world->layers[layer].unit);
}

static bool is_unreal(double celsius) {
    return celsius < KZ_COLDEST_DAY || celsius > KZ_WARMEST_DAY;
}

static const char *remedy_for(double value, kz_temperature_unit unit) {
    if (unit == KZ_KELVIN)
        return "no day's temperature in kelvins. If it has another unit, say which, as with unit = "
               "\"celsius\"";
    if (value > 273.15 + KZ_COLDEST_DAY && value < 273.15 + KZ_WARMEST_DAY)
        return "too warm for a day, and looks like kelvins. If so, give that layer unit = "
               "\"kelvin\"; for tenths of a degree, times = 0.1";
    if (unit != KZ_FAHRENHEIT && !is_unreal(kz_celsius(value, KZ_FAHRENHEIT)))
        return "no day's temperature in Celsius, and looks like Fahrenheit. If so, give that layer "
               "unit = \"fahrenheit\"; for tenths of a degree, times = 0.1";
    return "no day's temperature. Scale that layer with `times`, or give the value as its `nodata`";
}

static bool refuse_cell(const kz_temperatures *given, const kz_world *world, size_t index,
                        kz_error *error) {
    const int *inputs = given->layer->degree_days.temperatures;
    const kz_layer_spec *layers = world->scenario->layers;
    size_t cell = given->grid == &world->grid ? index : world->coarse->first[index];
    size_t cols = (size_t)world->grid.cols;
    char date[KZ_DATE_TEXT];
    char place[96];
    snprintf(place, sizeof place, "row %zu, column %zu on %s", cell / cols, cell % cols,
             kz_date_text(given->day, date));
    for (int input = 0; input < 2; input++) {
        double value = value_at(given, world, input, index);
        if (is_unreal(celsius_at(given, world, input, index)))
            return kz_refuse(error, "%s: layer \"%s\" holds %g at %s, which is %s",
                             given->layer->source, layers[inputs[input]].name, value, place,
                             remedy_for(value, world->layers[inputs[input]].unit));
    }
    return kz_refuse(error,
                     "%s: its `min` \"%s\" is %g at %s, above its `max` \"%s\" of %g. Swap the two "
                     "if they are mixed up; else check their units and dates, or mend the files",
                     given->layer->source, layers[inputs[0]].name, value_at(given, world, 0, index),
                     place, layers[inputs[1]].name, value_at(given, world, 1, index));
}

bool kz_add_degree_days(const kz_temperatures *given, const kz_world *world, double *sums,
                        kz_error *error) {
    const kz_degree_days *rule = &given->layer->degree_days;
    double base = kz_celsius(rule->base, rule->unit);
    double upper = kz_celsius(rule->upper, rule->unit);
    double weight = given->days * (rule->unit == KZ_FAHRENHEIT ? 1.8 : 1);
    size_t cells = kz_grid_cells(given->grid);
    size_t bad = cells;
#pragma omp parallel for schedule(static) reduction(min : bad) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < cells; i++) {
        double low = celsius_at(given, world, 0, i);
        double high = celsius_at(given, world, 1, i);
        if (i < bad && (is_unreal(low) || is_unreal(high) || low > high + ROUNDING))
            bad = i;
        double degrees = excess(low, high, base) - excess(low, high, upper);
        sums[i] += weight * (degrees < 0 ? 0 : degrees);
    }
    return bad == cells || refuse_cell(given, world, bad, error);
}

bool kz_check_temperature_layers(const kz_world *world, int layer, kz_error *error) {
    const kz_layer_spec *layers = world->scenario->layers;
    const kz_degree_days *rule = &layers[layer].degree_days;
    for (int input = 0; input < 2; input++) {
        const kz_layer_spec *spec = &layers[rule->temperatures[input]];
        const kz_layer *own = &world->layers[rule->temperatures[input]];
        if (own->unit == KZ_UNITS_DIFFER)
            return kz_refuse(error,
                             "%s: its files state different units of temperature. Convert them to "
                             "one; or, if they have one already, give it as the layer's `unit`",
                             spec->source);
        if (!own->unit && rule->unit == KZ_FAHRENHEIT && spec->file)
            return kz_refuse(error,
                             "%s: it states no unit, and \"%s\" sums degrees Fahrenheit from it. "
                             "Give it unit = \"fahrenheit\", \"celsius\" or \"kelvin\"",
                             spec->source, layers[layer].name);
        const kz_layer_spec *other = &layers[rule->temperatures[1 - input]];
        if (own->timeline && other->shuffle_years && !spec->shuffle_years)
            return kz_refuse(error,
                             "%s: \"%s\" pairs its days with those of \"%s\", which is shuffled. "
                             "Give it shuffle_years = true as well",
                             spec->source, layers[layer].name, other->name);
    }
    return true;
}

bool kz_has_own_thresholds(const kz_scenario *scenario, const kz_world *world, int layer) {
    const kz_degree_days *own = &scenario->layers[layer].degree_days;
    const kz_degree_days *loaded = &world->scenario->layers[layer].degree_days;
    return own->base != loaded->base || own->upper != loaded->upper;
}
