#include "result/fitted_states.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROWS,
    COLS,
    WEST,
    NORTH,
    CELL_WIDTH,
    CELL_HEIGHT,
    METRES_PER_UNIT,
    STEP,
    NEXT_DAY,
    START_CHECKSUM,
    SURVEYS,
    TREATMENTS,
    FACTS
};

static const char *const FACT_NAMES[FACTS] = {
    "rows", "cols",     "west",           "north",   "cell_width", "cell_height", "metres_per_unit",
    "step", "next_day", "start_checksum", "surveys", "treatments"};

void kz_fitted_states_free(kz_fitted_states *states) {
    for (int i = 0; states->map_names && i < states->map_count; i++)
        free(states->map_names[i]);
    kz_grid_free(&states->grid);
    free((void *)states->map_names);
    free(states->ends);
    free(states->cells);
    free(states->counts);
    free(states->of_sample);
    free(states->known);
    *states = (kz_fitted_states){0};
}

static void describe_facts(const kz_fitted_states *states, kz_arrays *arrays) {
    const kz_grid *grid = &states->grid;
    const double facts[FACTS] = {grid->rows,
                                 grid->cols,
                                 grid->west,
                                 grid->north,
                                 grid->cell_width,
                                 grid->cell_height,
                                 grid->metres_per_unit,
                                 states->step,
                                 states->next_day,
                                 states->start_checksum,
                                 states->surveys,
                                 states->treatments};
    kz_arrays_axis(arrays, "state_fact", "of the states' grid and time", FACTS, FACT_NAMES);
    kz_arrays_numbers(arrays, "state_fact_value", "its value", "state_fact", NULL, facts, 1);
    if (grid->crs)
        kz_arrays_axis(arrays, "state_crs", "WKT", 1, (const char *const *)&grid->crs);
}

static const double *as_doubles(const uint32_t *values, size_t count, double *room) {
    for (size_t i = 0; i < count; i++)
        room[i] = values[i];
    return room;
}

bool kz_fitted_states_describe(const kz_fitted_states *states, kz_arrays *arrays, kz_error *error) {
    size_t entries = states->ends[states->count - 1];
    size_t counts = entries * (size_t)states->map_count;
    double *room =
        kz_allocate(counts + (size_t)states->samples + states->known_count, sizeof *room, error);
    if (!room)
        return false;
    describe_facts(states, arrays);
    kz_arrays_axis(arrays, "state_map", "what a state counts", (size_t)states->map_count,
                   (const char *const *)states->map_names);
    kz_arrays_axis(arrays, "state", "kept run, at the last observation", (size_t)states->count,
                   NULL);
    for (int i = 0; i < states->count; i++)
        room[i] = (double)states->ends[i];
    kz_arrays_numbers(arrays, "state_end", "entries up to its end", "state", NULL, room, 1);
    for (int i = 0; i < states->samples; i++)
        room[i] = states->of_sample[i];
    kz_arrays_numbers(arrays, "sample_state", "its state", "sample", NULL, room, 1);
    if (entries) {
        kz_arrays_axis(arrays, "state_entry", "cell of a state", entries, NULL);
        kz_arrays_numbers(arrays, "state_cell", "row * cols + col", "state_entry", NULL,
                          as_doubles(states->cells, entries, room), 1);
        kz_arrays_numbers(arrays, "state_count", "in that cell", "state_entry", "state_map",
                          as_doubles(states->counts, counts, room), 1);
    }
    if (states->known_count) {
        kz_arrays_axis(arrays, "state_known", "cell that was known", states->known_count, NULL);
        kz_arrays_numbers(arrays, "state_known_cell", "row * cols + col", "state_known", NULL,
                          as_doubles(states->known, states->known_count, room), 1);
    }
    free(room);
    return true;
}

static bool damaged(const kz_result *result, const char *name, kz_error *error) {
    return kz_refuse(error, "%s is damaged: \"%s\" is missing or unreadable; calibrate again",
                     result->path, name);
}

static size_t length_of(const kz_result *result, const char *axis) {
    const kz_array *array = kz_arrays_find(&result->arrays, axis);
    return array ? array->rows : 0;
}

static bool is_between(double value, double least, double most) {
    return value >= least && value <= most;
}

/* `count` whole numbers below `end`, which the caller frees. With none, the array may be missing.
 */
static uint32_t *read_whole(const kz_result *result, const char *name, size_t count, double end,
                            kz_error *error) {
    const kz_array *array = kz_arrays_find(&result->arrays, name);
    bool ok = !count || (array && array->numbers && array->rows * array->cols == count);
    for (size_t i = 0; ok && i < count; i++)
        ok = is_between(array->numbers[i], 0, end - 1);
    uint32_t *values =
        ok || damaged(result, name, error) ? kz_allocate(count, sizeof *values, error) : NULL;
    for (size_t i = 0; values && i < count; i++)
        values[i] = (uint32_t)array->numbers[i];
    return values;
}

static bool read_facts(kz_fitted_states *states, const kz_result *result, kz_error *error) {
    const kz_array *array = kz_arrays_find(&result->arrays, "state_fact_value");
    const double *facts = array && array->rows >= FACTS ? array->numbers : NULL;
    bool ok = facts;
    for (int i = 0; ok && i < FACTS; i++)
        ok = i == WEST || i == NORTH ? isfinite(facts[i])
             : i == NEXT_DAY         ? is_between(facts[i], KZ_NO_DATE, 1e8)
                             : is_between(facts[i], 0, i == START_CHECKSUM ? UINT32_MAX : 1e9);
    if (!ok || !is_between(facts[ROWS], 1, KZ_MAX_SIDE) ||
        !is_between(facts[COLS], 1, KZ_MAX_SIDE) || facts[ROWS] * facts[COLS] > INT32_MAX ||
        facts[CELL_WIDTH] * facts[CELL_HEIGHT] == 0)
        return damaged(result, "state_fact_value", error);
    states->grid = (kz_grid){
        (int)facts[ROWS],   (int)facts[COLS],       facts[WEST], facts[NORTH], facts[CELL_WIDTH],
        facts[CELL_HEIGHT], facts[METRES_PER_UNIT], NULL};
    states->step = (int)facts[STEP];
    states->next_day = (kz_date)facts[NEXT_DAY];
    states->start_checksum = (uint32_t)facts[START_CHECKSUM];
    states->surveys = (int)facts[SURVEYS];
    states->treatments = (int)facts[TREATMENTS];
    const kz_array *crs = kz_arrays_find(&result->arrays, "state_crs");
    return !crs || !crs->texts || (states->grid.crs = kz_copy_text(crs->texts[0], error));
}

static bool read_names(kz_fitted_states *states, const kz_result *result, kz_error *error) {
    const kz_array *names = kz_arrays_find(&result->arrays, "state_map");
    if (!names || !names->texts || names->rows > UINT16_MAX)
        return damaged(result, "state_map", error);
    states->map_count = (int)names->rows;
    bool ok = (states->map_names = (char **)kz_allocate(names->rows, sizeof(char *), error));
    for (size_t i = 0; ok && i < names->rows; i++)
        ok = (states->map_names[i] = kz_copy_text(names->texts[i], error));
    return ok;
}

static bool read_ends(kz_fitted_states *states, const kz_result *result, size_t entries,
                      kz_error *error) {
    size_t count = (size_t)states->count;
    uint32_t *ends = read_whole(result, "state_end", count, (double)entries + 1, error);
    bool ok = ends && (states->ends = kz_allocate(count, sizeof *states->ends, error));
    for (size_t i = 0, first = 0; ok && i < count; first = ends[i++]) {
        states->ends[i] = ends[i];
        ok = ends[i] >= first || damaged(result, "state_end", error);
        for (size_t entry = first + 1; ok && entry < ends[i]; entry++)
            ok = states->cells[entry] > states->cells[entry - 1] ||
                 damaged(result, "state_cell", error);
    }
    free(ends);
    return ok;
}

static bool read_samples(kz_fitted_states *states, const kz_result *result, kz_error *error) {
    size_t samples = (size_t)states->samples;
    uint32_t *values = read_whole(result, "sample_state", samples, states->count, error);
    bool ok = values && (states->of_sample = kz_allocate(samples, sizeof(int), error));
    for (size_t i = 0; ok && i < samples; i++)
        states->of_sample[i] = (int)values[i];
    free(values);
    return ok;
}

bool kz_fitted_states_read(kz_fitted_states *states, const kz_result *result, kz_error *error) {
    size_t count = length_of(result, "state");
    size_t samples = length_of(result, "sample");
    size_t entries = length_of(result, "state_entry");
    *states = (kz_fitted_states){0};
    if (!count)
        return true;
    if (count > samples || samples > INT32_MAX || entries > INT32_MAX)
        return damaged(result, "state", error);
    states->count = (int)count;
    states->samples = (int)samples;
    states->known_count = length_of(result, "state_known");
    if (!read_facts(states, result, error) || !read_names(states, result, error))
        return false;
    double cells = (double)kz_grid_cells(&states->grid);
    return (states->cells = read_whole(result, "state_cell", entries, cells, error)) &&
           (states->counts = read_whole(result, "state_count", entries * (size_t)states->map_count,
                                        UINT32_MAX, error)) &&
           (states->known =
                read_whole(result, "state_known_cell", states->known_count, cells, error)) &&
           read_ends(states, result, entries, error) && read_samples(states, result, error);
}
