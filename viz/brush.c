#include "viz/brush.h"

#include "base/text.h"
#include "base/units.h"
#include "kernels/model/random/random.h"
#include "scenario/schema/document.h"

#include <stdlib.h>

/* Enough that chance seldom ends a dropped introduction at once. */
enum { DROPPED = 10, USUAL_PIXELS = 24 };
enum { SETTING_SIZE = 256 + KZ_MAX_PATH_POINTS * 2 * (KZ_NUMBER_TEXT + 4) };

static int treatments_of(const kz_scenario *scenario) {
    return scenario->management ? scenario->management->treatment_count : 0;
}

static int longest_introductions(const kz_scenario *scenario) {
    int most = 0;
    KZ_EACH_POPULATION (population, scenario)
        most = population->introduction_count > most ? population->introduction_count : most;
    return most;
}

bool kz_brush_open(kz_brush *brush, const kz_scenario *scenario, const kz_world *world,
                   kz_error *error) {
    *brush = (kz_brush){
        .strokes = kz_allocate((size_t)2 * KZ_MAX_ENTRIES, sizeof(kz_stroke), error),
        .room = {[KZ_TOOL_TREAT] = KZ_MAX_ENTRIES - treatments_of(scenario),
                 [KZ_TOOL_INTRODUCE] = KZ_MAX_ENTRIES - longest_introductions(scenario)},
        .world = world,
        .pixels = USUAL_PIXELS,
    };
    return brush->strokes;
}

const char *kz_brush_press(kz_brush *brush, const char *population, int row, int col,
                           double metres_a_pixel) {
    const kz_world *world = brush->world;
    if (brush->room[brush->tool] == 0)
        return "A scenario has no room for more of these";
    if (brush->tool == KZ_TOOL_INTRODUCE && world->inside &&
        !world->inside[(size_t)row * (size_t)world->grid.cols + (size_t)col])
        return "Nothing can live there: a layer has no data";
    double radius = brush->pixels * metres_a_pixel;
    brush->strokes[brush->count] = (kz_stroke){.tool = brush->tool,
                                               .population = population,
                                               .radius = radius > 20 ? round(radius) : radius,
                                               .rows = {row},
                                               .cols = {col},
                                               .count = 1,
                                               .spacing = 1};
    return NULL;
}

void kz_brush_drag(kz_brush *brush, int row, int col) {
    kz_stroke *stroke = &brush->strokes[brush->count];
    if (stroke->tool != KZ_TOOL_TREAT)
        return;
    /* The last point follows the pointer until it is far enough from the one before. */
    int last = stroke->count - 1;
    if (last > 0 && hypot(stroke->rows[last] - stroke->rows[last - 1],
                          stroke->cols[last] - stroke->cols[last - 1]) < stroke->spacing)
        stroke->count--;
    if (stroke->count == KZ_MAX_PATH_POINTS) {
        stroke->count /= 2;
        stroke->spacing *= 2;
        for (size_t i = 0; i < (size_t)stroke->count; i++) {
            stroke->rows[i] = stroke->rows[2 * i];
            stroke->cols[i] = stroke->cols[2 * i];
        }
    }
    if (row == stroke->rows[stroke->count - 1] && col == stroke->cols[stroke->count - 1])
        return;
    stroke->rows[stroke->count] = row;
    stroke->cols[stroke->count++] = col;
}

void kz_brush_lift(kz_brush *brush) {
    brush->room[brush->strokes[brush->count++].tool]--;
}

static const kz_population *population_of(const kz_scenario *scenario, const kz_stroke *stroke) {
    KZ_EACH_POPULATION (population, scenario)
        if (stroke->population && population->name &&
            strcmp(population->name, stroke->population) == 0)
            return population;
    return &scenario->population;
}

/* `entries` counts each population's introductions. Those on a kind of host are the top level's. */
static void format_introduction(const kz_stroke *stroke, const kz_population *population,
                                int *entries, char *setting) {
    bool is_species = population->name && !population->is_host_kind;
    if (is_species)
        kz_append(setting, SETTING_SIZE, "species.%s.", population->name);
    kz_append(setting, SETTING_SIZE,
              "introductions.[%d]={ step = %d; row = %d; col = %d; count = %d; ",
              entries[is_species ? population->index : 0]++, stroke->step, stroke->rows[0],
              stroke->cols[0], DROPPED);
    if (population->is_host_kind)
        kz_append(setting, SETTING_SIZE, "host = \"%s\"; ", population->name);
    kz_append(setting, SETTING_SIZE, "}");
}

static void format_treatment(const kz_stroke *stroke, const kz_population *population,
                             const kz_grid *grid, int entry, char *setting) {
    char x[KZ_NUMBER_TEXT];
    char y[KZ_NUMBER_TEXT];
    kz_append(setting, SETTING_SIZE, "treatments.[%d]={ name = \"painted\"; ", entry);
    if (population->name)
        kz_append(setting, SETTING_SIZE, "%s = \"%s\"; ",
                  population->is_host_kind ? "hosts" : "species", population->name);
    kz_append(setting, SETTING_SIZE, "at_steps = [%d]; kill = 1; radius = %s; path = (",
              stroke->step, kz_number_text(stroke->radius, x));
    for (int i = 0; i < stroke->count; i++)
        kz_append(setting, SETTING_SIZE, "%s(%s, %s)", i ? ", " : "",
                  kz_number_text(kz_grid_x(grid, stroke->cols[i]), x),
                  kz_number_text(kz_grid_y(grid, stroke->rows[i]), y));
    kz_append(setting, SETTING_SIZE, "); }");
}

kz_scenario *kz_painted_scenario(const kz_scenario *base, const kz_grid *grid,
                                 const kz_stroke *strokes, int count, kz_error *error) {
    const char *settings[2 * KZ_MAX_ENTRIES];
    char *texts = kz_allocate((size_t)count, SETTING_SIZE, error);
    if (!texts)
        return NULL;
    /* The plan's own count takes in the releases. */
    int treatments = kz_value_find(base->document->root, "treatments")->count;
    int introductions[KZ_MAX_POPULATIONS] = {0};
    KZ_EACH_POPULATION (population, base)
        introductions[population->index] = population->introduction_count;
    for (int i = 0; i < count; i++) {
        char *setting = texts + (size_t)i * SETTING_SIZE;
        const kz_population *population = population_of(base, &strokes[i]);
        if (strokes[i].tool == KZ_TOOL_INTRODUCE)
            format_introduction(&strokes[i], population, introductions, setting);
        else
            format_treatment(&strokes[i], population, grid, treatments++, setting);
        settings[i] = setting;
    }
    kz_scenario *painted =
        kz_scenario_amend(base, &(kz_overrides){.settings = settings, .count = count}, error);
    free(texts);
    return painted;
}
