/* A scenario's checked parameters. Distances are metres; angles are degrees from north. */
#pragma once

#include "base/calendar.h"
#include "base/error.h"
#include "io/basemap/basemap.h"
#include "io/raster/raster.h"
#include "io/records/records.h"
#include "scenario/schema/population_quantities.h"

#include <stdint.h>

enum {
    KZ_MAX_STAGES = 16,
    KZ_MAX_HOST_KINDS = 8,
    KZ_MAX_SPECIES = 8,
    KZ_MAX_POPULATIONS = 1 + KZ_MAX_HOST_KINDS + KZ_MAX_SPECIES,
    KZ_MAX_INTERACTIONS = 32,
    KZ_MAX_KERNELS = 8,  /* entries of one dispersal or movement list */
    KZ_MAX_FACTORS = 40, /* of one quantity; `monthly` takes twelve */
    KZ_MAX_LAYERS = 256,
    KZ_MAX_LAYER_ROLES = 16 * KZ_MAX_LAYERS, /* with a copy of each for every role */
    KZ_MAX_PAIRS = 65536,                    /* of a layer's curve, classes or names */
    KZ_MAX_DENSITY_POINTS = 32,
    KZ_MAX_LEVELS = 254,
    KZ_MAX_WINDOW = 65535,
    KZ_MAX_OBSERVATIONS = 256, /* steps and dates, over all entries */
    KZ_MAX_VARIED_KEYS = 64,
    KZ_MAX_GENERATIONS = 100,
    KZ_MAX_SWEPT_RUNS = 1 << 24,
    KZ_MAX_PLAN_KEYS = 16,
    KZ_MAX_BUDGETS = 32,
    KZ_MAX_OUTLINES = 16,
    KZ_NO_LAYER = -1,
};

typedef struct {
    double *values;
    size_t count;
} kz_numbers;

/* How `per` turns a chance v over a period into one over a step of `periods` periods. A rate is
 * simply multiplied, which is already in its numbers. */
typedef enum {
    KZ_AS_GIVEN,
    KZ_AS_SURVIVAL, /* v ^ periods */
    KZ_AS_EVENT,    /* 1 - (1 - v) ^ periods */
} kz_rescaling;

/* What a step makes of several dates or months. The first are the words of `over_step`. */
typedef enum {
    KZ_OVER_UNSET,
    KZ_OVER_MEAN,
    KZ_OVER_MIN,
    KZ_OVER_MAX,
    KZ_OVER_PRODUCT,
    KZ_OVER_COMPOUND, /* chances with `per`, each for its own days */
    KZ_OVER_ANY,      /* the highest of the dates that have data */
    KZ_OVER_FIRST_DAY,
} kz_over_step;

/* `number` times the layer, rescaled. quantity.h evaluates it. */
typedef struct {
    double number;
    int layer;            /* index into the scenario's layers, or KZ_NO_LAYER */
    unsigned idle_months; /* in which the factor is left out; January is bit 0 */
    kz_rescaling rescaling;
    double periods;
    kz_over_step over_step; /* of the product of its group */
    int group;              /* the same in the factors that one `over_step` or `per` holds */
    bool is_period;         /* the number that `per` adds to a rate */
} kz_factor;

/* A random layer or a curve of density. Among its quantity's factors it stands as its mean or its
 * highest value, and a run multiplies the quantity by the ratio to that. */
typedef struct kz_modifier {
    const struct kz_random_layer *random; /* NULL for a curve */
    kz_numbers curve;                     /* x, y, x, y ... with x rising */
    double peak;
    unsigned idle_months; /* these three are as in a factor */
    kz_rescaling rescaling;
    double periods;
    const struct kz_modifier *next;
} kz_modifier;

/* A product of factors, with the default filled in where the key was left out. */
typedef struct {
    kz_factor factors[KZ_MAX_FACTORS];
    int factor_count;
    const kz_modifier *modifiers;
    bool given, is_chance;
    bool is_capacity, is_permeability;
    bool per_hectare; /* it is yet to be multiplied by a cell's hectares */
    char source[256]; /* "oak.cfg:12: population.survival", for messages */
} kz_quantity;

typedef enum {
    KZ_RESAMPLE_UNSET,
    KZ_RESAMPLE_MEAN,
    KZ_RESAMPLE_SUM,
    KZ_RESAMPLE_NEAREST,
    KZ_RESAMPLE_MODE,
    KZ_RESAMPLE_MIN,
} kz_resampling;

/* Which values of a layer that is averaged could mean that it is a count. */
typedef enum { KZ_AT_NO_VALUE, KZ_ABOVE_ONE, KZ_AT_ANY_VALUE } kz_count_ambiguity;

/* What a mean makes of the part of a cell that has no data. */
typedef enum { KZ_GAPS_LEFT_OUT, KZ_GAPS_AS_ZERO, KZ_GAPS_AMBIGUOUS } kz_gap_share;

/* What matters of a use to a vector file alone. */
typedef enum {
    KZ_SHAPES_AS_WARPED,
    KZ_SHAPES_AS_WEIGHTS,
    KZ_SHAPES_AS_BARRIERS,
    KZ_SHAPES_UNUSED,
    KZ_SHAPES_AS_IN_0_1,
} kz_shape_use;

/* How a layer is put on the grid for one kind of use. */
typedef struct {
    kz_warp warp;
    bool by_cover; /* polygons count by their share of a cell */
    kz_count_ambiguity may_be_count;
    kz_shape_use shapes;
    kz_gap_share gaps;
    bool is_barrier;
    bool is_price; /* ground without a feature is then a gap, since 0 would make it free */
} kz_layer_role;

/* The names of a layer's codes: a list, or a table. */
typedef struct {
    double *codes;
    char **names;
    int count;
    char *file, *table, *code_column, *name_column; /* NULL if not given */
} kz_names_spec;

/* In place of a layer's file: a sum over each step's days. */
typedef struct {
    bool given;
    kz_temperature_unit unit; /* of `base`, `upper` and the sum */
    int temperatures[2];      /* the layers of each day's minimum and maximum */
    double base, upper;       /* `upper` is INFINITY if not given */
    unsigned idle_months;
} kz_degree_days;

typedef struct {
    char *name;
    char *file;   /* joined to the scenario's folder; the first of `files`; NULL if there is none */
    char **files; /* one for each of `dates`, if there are any; none if `file` was given */
    int file_count;
    const kz_memory_input *memory; /* the scenario's list, in which those are looked up first */
    kz_date *dates; /* rising: the first day of each file, or else of each band of `file` */
    int date_count;
    kz_calendar rule; /* if given, it dates the files or bands as it would steps */
    kz_date until;    /* the last day that the last date covers; KZ_NO_DATE if not given */
    bool repeat;      /* the layer's year stands for every year */
    bool shuffle_years;
    bool ignore_file_dates;
    bool of_history; /* only a forecast goes by its dates; the world holds its first map */
    kz_over_step over_step;
    kz_resampling resample;
    kz_layer_role role;
    int original;            /* the layer that this is a copy of; else its own index */
    char *attribute;         /* the field of a vector file that is burned in; NULL to burn `burn` */
    double burn;             /* 1 if not given */
    char *variable;          /* also the layer of a vector file that has several */
    int band;                /* from 1; 0 if not given */
    kz_basemap_part basemap; /* in place of a file */
    uint64_t noise_seed;
    double noise_patch;
    kz_degree_days degree_days;
    kz_numbers range;   /* none or two */
    kz_numbers classes; /* code, value, code, value ... with the codes rising */
    kz_numbers curve;   /* x, y, x, y ... with x rising */
    double times;
    kz_numbers nodata;
    kz_numbers real_values; /* that only look like marks for no data */
    double fill;            /* NaN if not given */
    char *crs;
    kz_temperature_unit unit; /* in place of the files' own */
    kz_names_spec *names;     /* NULL if none are given */
    char source[256];         /* "oak.cfg:7: layers.hosts" */
} kz_layer_spec;

typedef enum { KZ_LOGNORMAL_DRAWS, KZ_BETA_DRAWS, KZ_NORMAL_DRAWS } kz_draw_distribution;
typedef enum { KZ_EACH_STEP, KZ_EACH_YEAR, KZ_EACH_REPLICATE } kz_draw_period;

/* It has no map before a run, and so is not among the scenario's `layers`. */
typedef struct kz_random_layer {
    const struct kz_value *keys; /* of the layer, under its name */
    kz_quantity mean, sd;
    kz_draw_distribution distribution;
    kz_draw_period each;
    double autocorrelation;
    double patch; /* INFINITY if one draw serves the map */
    char source[256];
} kz_random_layer;

typedef struct {
    int like; /* a layer with a file; KZ_NO_LAYER with `rows` or `bounds` */
    int rows, cols;
    double cell_size; /* rows, cols and cell_size are 0 if not given */
    bool wrap;
    bool land;         /* cells with none are outside */
    bool own_north;    /* directions are the grid's, in the entries that do not say */
    char *crs;         /* with `cell_size`; without `bounds` it covers the layer `like` */
    kz_numbers bounds; /* none, or west, south, east, north in the units of `crs` */
    char source[256];
} kz_grid_spec;

typedef enum {
    KZ_KERNEL_EXPONENTIAL,
    KZ_KERNEL_WEIBULL,
    KZ_KERNEL_GAUSSIAN,
    KZ_KERNEL_CAUCHY,
    KZ_KERNEL_LOGNORMAL,
    KZ_KERNEL_POWER_LAW,
    KZ_KERNEL_2DT,
    KZ_KERNEL_EXPONENTIAL_POWER,
    KZ_KERNEL_GAMMA,
    KZ_KERNEL_HALF_NORMAL,
    KZ_KERNEL_LOGISTIC,
    KZ_KERNEL_HYPERBOLIC_SECANT,
    KZ_KERNEL_TABLE,
    KZ_KERNEL_UNIFORM,
    KZ_KERNEL_MATRIX,
} kz_kernel_kind;

/* Travel along lines. The entry's kernel is the distance along them at which a traveller drops off;
 * the key `drop_off` has already become an exponential kernel. */
typedef struct {
    char *file; /* NULL: the entry has no network */
    char *variable, *crs;
    bool directed; /* only the way that each line is drawn, as down a river */
} kz_network_spec;

/* A table of shipments. The entry has no kernel, and its `kind` means nothing. */
typedef struct {
    char *file; /* NULL: the entry has no links */
    char *crs;  /* NULL: longitude and latitude if the columns' names say so, or else the grid's */
    char *from_x, *from_y, *to_x, *to_y, *weight; /* columns; NULL to find them by name */
} kz_links_spec;

/* A direction or a concentration that changes with time: by a layer, by dates, or else by month. */
typedef struct {
    int layer;      /* or KZ_NO_LAYER */
    kz_date *dates; /* rising: the first day of each value */
    kz_numbers values;
    bool is_direction;
    bool is_opposite; /* as `wind_from` is */
    char source[256];
} kz_wind_series;

/* One entry of `dispersal` or `movement`. */
typedef struct kz_kernel {
    kz_kernel_kind kind;
    double share; /* if it varies, about its highest value */
    bool share_varies, takes_rest;
    kz_quantity *varying_share; /* NULL unless it varies and is given */
    double scale, median;       /* one of them is 0 */
    double shape;
    double toward, concentration; /* `wind_from` is already turned round */
    const kz_wind_series *toward_series, *concentration_series; /* optional, in place of those */
    bool by_compass; /* `toward` is from true north, and not from the grid's */
    bool start_anywhere, start_given;
    double max_distance; /* INFINITY if not given */
    kz_numbers distances, probabilities;
    kz_numbers weights; /* of a matrix, row by row from the north, as given */
    int weight_rows, weight_cols;
    kz_quantity permeability, attraction;
    kz_network_spec network;
    kz_links_spec links;
    char source[256];                 /* "oak.cfg:20: dispersal.[0]" */
    const struct kz_kernel *original; /* of a copy with one share and wind; else NULL */
} kz_kernel;

/* A run knows a quantity by its address in the scenario's own entry. */
static inline const kz_kernel *kz_entry_as_given(const kz_kernel *kernel) {
    return kernel->original ? kernel->original : kernel;
}

typedef struct {
    kz_kernel *entries;
    int count;
} kz_kernels;

typedef enum {
    KZ_COMPETITION_SITES,
    KZ_COMPETITION_NONE,
    KZ_COMPETITION_BEVERTON_HOLT,
    KZ_COMPETITION_RICKER,
    KZ_COMPETITION_CEILING,
} kz_competition;

/* A stage's rates are whole: they include the population's factors. */
typedef struct {
    char *name; /* NULL for the one stage of a scenario that lists none */
    kz_quantity survival, fecundity, advance;
    double duration;     /* in the units of `develop`; 0 if the stage is left by `advance` */
    kz_quantity develop; /* the progress in a step */
    kz_kernels movement; /* its own, or else a copy of the population's */
    bool kills_host, uses_capacity;
    bool analysed; /* counted in abundance, the series and the windows */
} kz_stage;

typedef enum {
    KZ_AT_CELLS,   /* row and col, coordinates or records: the world lists the cells */
    KZ_AT_LAYER,   /* `amount` in every cell, rounded, times `count` */
    KZ_AT_FRACTION /* `count` in each cell with the chance `amount` */
} kz_introduction_kind;

typedef enum { KZ_BY_CELL, KZ_BY_XY, KZ_BY_LONLAT, KZ_BY_RECORDS } kz_place_kind;

/* Where a KZ_AT_CELLS introduction is. */
typedef struct {
    kz_place_kind kind;
    double x, y; /* or column and row; or longitude and latitude */
    double radius;
    kz_records_spec records;
    bool counts_from_records; /* neither `count` nor `radius` was given */
} kz_place;

typedef struct {
    kz_introduction_kind kind;
    kz_place place;
    kz_quantity amount;
    uint32_t count;
    int stage;
    int step;
    kz_date day; /* within that step; KZ_NO_DATE if it has none */
    /* If given, every step from `step` on (never step 0) brings each cell Poisson(rate x what the
     * entry would put there once). A rate with no place is KZ_AT_LAYER with an amount of 1. */
    kz_quantity rate;
    int population; /* which it joins; a kind of host, where there are such */
    int number;     /* among those of all populations, of which the top level's come first */
    /* Of a release, which has a schedule, a cost or `where`, and comes as a treatment of the plan;
     * else NULL. */
    struct kz_treatment *release;
    char source[256];
} kz_introduction;

typedef enum { KZ_ATTACK, KZ_COMPETITOR, KZ_STERILE_MALES } kz_interaction_kind;

/* The top-level population, its part on one kind of host, or another species. With kinds of host,
 * the top level disperses the propagules of them all, and its counts are the sums of theirs. */
typedef struct {
    int index;      /* for kz_population_at */
    char *name;     /* NULL at the top level */
    int host_kinds; /* which are the next so many populations */
    bool is_host_kind;
    kz_quantity capacity; /* read it through the landscape, which rounds it */
    kz_quantity sites;    /* the capacity, unless given */
#define KZ_AS_MEMBER(name, ...) kz_quantity name;
    KZ_POPULATION_QUANTITIES(KZ_AS_MEMBER) /* such as `establishment` */
    bool survive_first;
    kz_quantity first_survival; /* with that, the population's own, which no stage includes */
    double allee;
    kz_competition competition;
    bool crowds_at_source;
    kz_stage *stages;
    int stage_count; /* at least 1 */
    kz_kernels dispersal;
    kz_introduction *introductions;
    int introduction_count;

    bool has_delays, responds_to_density;
    bool gains_by_attack, has_attack_offspring; /* the second even with `offspring = 0` */
    unsigned acted_on;                          /* a bit for each kz_interaction_kind */
} kz_population;

typedef struct {
    kz_interaction_kind kind;
    int by, on;                 /* populations */
    uint32_t by_stages, stages; /* a bit for each */
    kz_quantity strength;       /* `rate` or `weight` */
    double handling, offspring;
    double aggregation; /* 0 if attacks fall at random */
} kz_interaction;

typedef struct {
    int index;
    kz_quantity found;       /* a layer alone; not given, with records */
    kz_records_spec records; /* no file, with a layer */
    kz_quantity surveyed, baseline, detect;
    int regions;     /* a layer, or KZ_NO_LAYER */
    uint32_t stages; /* a bit for each that can be found */
    bool validate, cumulative, counts;
    char source[256];
} kz_observation_entry;

/* One step or date of an entry. Those of an entry follow each other, in rising steps. */
typedef struct {
    const kz_observation_entry *entry;
    int step;
    kz_period period; /* whose records count; KZ_NO_DATE if all do */
} kz_observation;

/* The values that a study gives to one key. */
typedef struct {
    double min, max;
    bool logarithmic;
    kz_numbers levels; /* in a grid */
    char source[256];
} kz_prior;

/* The value that has `share` of the prior below it. */
double kz_prior_value(const kz_prior *prior, double share);

typedef struct {
    kz_prior *entries;
    const char **keys;
    int count; /* 0 if the scenario has no such study */
} kz_priors;

typedef struct {
    kz_priors parameters;
    int runs, generations, samples;
} kz_calibration_spec;

typedef struct {
    kz_priors parameters;
    bool grid;   /* or else a Sobol design */
    int samples; /* of a Sobol design */
    int points, step;
    const char **outputs; /* names of series, yet to be checked */
    int output_count;
    char outputs_source[256];
} kz_sweep_spec;

typedef enum {
    KZ_LEAST_DAMAGE,
    KZ_LEAST_AREA,
    KZ_LEAST_DAMAGE_AND_COST,
    KZ_LEAST_COST,
    KZ_LEAST_PERSISTENCE,
    KZ_LEAST_ESCAPE
} kz_goal;

typedef struct {
    kz_priors parameters; /* each has levels */
    kz_goal goal;
    double tail;          /* the share of the runs, the worst, whose mean counts */
    double eradication;   /* the chance of it that a winner must reach; 0: none */
    double cost_discount; /* in the sum with damage, where the scenario's costs have none */
    kz_numbers budgets;
    int plans, replicates;
    char source[256];
} kz_optimise_spec;

typedef struct {
    int window; /* 0: none */
    kz_numbers levels;
} kz_analysis;

typedef struct {
    char *file;
    int every; /* default filled in; 0 keeps the first and last step alone */
    bool maps;
    int checkpoint_every; /* 0: never */
    const char **outlines;
    int outline_count;
} kz_output;

typedef struct {
    char *name;
    uint64_t seed;
    int replicates;
    bool seed_was_picked; /* for "random" */
    bool xorwow;
    bool begun_by_0_1;             /* see kz_overrides */
    const kz_memory_input *memory; /* likewise */
    int steps;
    kz_calendar calendar;
    kz_date last_day; /* of `time.end`, or INT32_MAX */
    kz_grid_spec grid;
    kz_layer_spec *layers; /* those that are named, and then copies for their other roles */
    int layer_count, layer_copies;
    kz_random_layer *random_layers;
    int random_layer_count, other_count, interaction_count, observation_count;
    kz_population population;
    kz_population *others; /* the kinds of host, and then the species */
    kz_interaction *interactions;
    struct kz_management *management; /* NULL if there is none */
    kz_observation *observations;
    struct kz_forecast_spec *forecast; /* NULL if there is none */
    struct kz_design_spec *design;     /* likewise */
    kz_calibration_spec calibrate;
    kz_sweep_spec sweep;
    kz_optimise_spec optimise;
    kz_analysis analysis;
    kz_output output;
    struct kz_document *document; /* the keys as given; it owns all that the fields point to */
} kz_scenario;

/* Whether its `file`, which it must have, holds points, lines or polygons. */
bool kz_layer_is_vector(const kz_layer_spec *layer);

/* The layers whose files give a layer its values are inputs 0 and 1, which may be itself. */
static inline int kz_layer_input(const kz_scenario *scenario, int layer, int input) {
    const kz_degree_days *sum = &scenario->layers[layer].degree_days;
    return sum->given ? sum->temperatures[input] : layer;
}

static inline int kz_all_layers(const kz_scenario *scenario) {
    return scenario->layer_count + scenario->layer_copies;
}

/* 0 is the top level. NULL after the last. */
static inline kz_population *kz_population_at(const kz_scenario *scenario, int index) {
    if (index > scenario->other_count)
        return NULL;
    return index ? &scenario->others[index - 1] : (kz_population *)&scenario->population;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `at` is being declared
#define KZ_EACH_POPULATION(at, scenario)                                                           \
    for (kz_population *at = kz_population_at(scenario, 0); at;                                    \
         at = kz_population_at(scenario, at->index + 1))
// NOLINTEND(bugprone-macro-parentheses)

/* For messages. */
static inline const char *kz_population_label(const kz_population *population) {
    return population->name ? population->name : "the top-level population";
}

/* A bit for each stage that uses capacity. */
static inline uint32_t kz_resident_stages(const kz_population *population) {
    uint32_t stages = 0;
    for (int i = 0; i < population->stage_count; i++)
        stages |= (uint32_t)population->stages[i].uses_capacity << i;
    return stages;
}

/* A bit for each stage that counts in the abundance. */
static inline uint32_t kz_analysed_stages(const kz_population *population) {
    uint32_t stages = 0;
    for (int i = 0; i < population->stage_count; i++)
        stages |= (uint32_t)population->stages[i].analysed << i;
    return stages;
}

/* Whether it has Beverton-Holt or Ricker competition. */
static inline bool kz_is_crowded(const kz_population *population) {
    return population->competition == KZ_COMPETITION_BEVERTON_HOLT ||
           population->competition == KZ_COMPETITION_RICKER;
}

/* Whether that takes lifetime offspring from each step's own rates, and not from a year's. */
static inline bool kz_is_crowded_by_step(const kz_population *population) {
    return kz_is_crowded(population) && population->stage_count == 1 &&
           !population->survive_first && !population->has_delays;
}

/* `settings` are KEY=VALUE overrides, applied in order. */
typedef struct {
    const char *const *settings;
    int count;
    /* The run goes on from a checkpoint of version 0.1, whose state fits only the grid, the
     * capacities and the steps that this version made of the scenario. */
    bool begun_by_0_1;
    const kz_memory_input *memory; /* stand-ins for files; they must outlive the scenario */
} kz_overrides;

/* `overrides` and `notes` may be NULL. */
kz_scenario *kz_scenario_read(const char *path, const kz_overrides *overrides,
                              const kz_notes *notes, kz_error *error);

/* As if `text` were the file at `path`. */
kz_scenario *kz_scenario_parse(const char *text, const char *path, const kz_overrides *overrides,
                               const kz_notes *notes, kz_error *error);

/* A number for a key that is written as for --set: "dispersal.[0].scale". */
typedef struct {
    const char *key;
    double value; /* metres for a distance; rounded for a whole number */
} kz_parameter;

/* False for the keys that all runs of a study must share. */
bool kz_key_may_vary(const char *key);

/* The scenario with other numbers, checked like any other, without reading a file. `base` must
 * outlive it. Its world is that of `base`, unless a key is of the grid, the time, a layer, the
 * capacity, or an introduction's place. Threads may vary one base at once. */
kz_scenario *kz_scenario_vary(const kz_scenario *base, const kz_parameter *parameters, int count,
                              kz_error *error);

/* The scenario with further overrides. It keeps the inputs in memory of `base`, which must outlive
 * it, unless the overrides have a list of their own. */
kz_scenario *kz_scenario_amend(const kz_scenario *base, const kz_overrides *overrides,
                               kz_error *error);

/* Writes its text under a comment of one line, replacing whatever is at `path`. In another folder,
 * its paths become absolute. */
bool kz_scenario_save(kz_scenario *scenario, const char *comment, const char *path,
                      kz_error *error);

/* The scenario as run, with overrides and defaults filled in. The caller frees it. */
char *kz_scenario_text(const kz_scenario *scenario, kz_error *error);

void kz_scenario_free(kz_scenario *scenario);
