/* Shared by the files that turn a checked document into a scenario. A key that none of them asks
 * for is refused, so that nothing is accepted and then ignored. */
#pragma once

#include "scenario/scenario.h"
#include "scenario/schedule.h"
#include "scenario/schema/document.h"

typedef struct {
    kz_scenario *scenario;
    kz_document *document;
    const kz_notes *notes;
    kz_error *error;
    kz_population *population; /* whose keys are being read; NULL for the top level */
} kz_reader;

static inline kz_population *kz_population_being_read(const kz_reader *reader) {
    return reader->population ? reader->population : &reader->scenario->population;
}

/* Whether the user wrote the key. This alone does not count as asking for it. */
bool kz_given(const kz_value *group, const char *name);

/* The key's value or default; NULL or `otherwise` if it has neither. */
kz_value *kz_ask(const kz_value *group, const char *name);
double kz_ask_number(const kz_value *group, const char *name, double otherwise);
char *kz_ask_text(const kz_value *group, const char *name);

/* A list, or the rows of a list of lists end to end. */
bool kz_ask_numbers(kz_reader *reader, const kz_value *group, const char *name,
                    kz_numbers *numbers);

/* Refuses more than one of "scale|median". One from --set displaces those in the file. */
bool kz_at_most_one(kz_reader *reader, kz_value *group, const char *names);

/* Refuses `name` without `partner`. */
bool kz_needs(kz_reader *reader, const kz_value *group, const char *name, const char *partner);

bool kz_needs_calendar(kz_reader *reader, const kz_value *value);

/* Refuses what nobody asked for, as not applying to `what`. */
bool kz_all_asked(kz_reader *reader, const kz_value *group, const char *what);

/* Zeroed memory for the entries of a list or group, which may have `most`. */
void *kz_allocate_entries(kz_reader *reader, const kz_value *list, int most, size_t size);

/* kz_refuse_doubtful, for a value. */
bool kz_refuse_doubtful_value(const kz_reader *reader, const kz_value *value, const char *format,
                              ...) KZ_PRINTF(3, 4);

void kz_warn(const kz_reader *reader, const kz_value *value, const char *remark);

/* The index of what the value names. */
bool kz_find_layer(kz_reader *reader, const kz_value *value, int *layer);
bool kz_find_stage(kz_reader *reader, const kz_population *population, const kz_value *value,
                   int *stage);

/* A value that was checked as a path may be a layer's name. It then ceases to be a path, and this
 * gives that layer; or else KZ_NO_LAYER. */
int kz_path_as_layer(const kz_scenario *scenario, kz_value *value);

/* The population of that kind of host, or else species. A NULL value leaves `index` as it is. */
bool kz_find_population(kz_reader *reader, const kz_value *value, bool is_host_kind, int *index);

/* NULL if no random layer has that name. */
const kz_random_layer *kz_find_random_layer(const kz_scenario *scenario, const char *name);

/* A bit for each stage in the list. A NULL list leaves `stages` as it is. */
bool kz_find_stages(kz_reader *reader, const kz_population *population, const kz_value *names,
                    uint32_t *stages);

/* The same for a group's `stages` of the top-level population, with a default. */
bool kz_ask_stages(kz_reader *reader, const kz_value *group, uint32_t otherwise, uint32_t *stages);

/* Refuses a name of a stage, a kind of host or a species that results could not have. */
bool kz_check_dataset_name(kz_reader *reader, const kz_value *value, const char *name);

/* Pairs of numbers, end to end. Those of `curve` must have x rising. */
bool kz_read_pairs(kz_reader *reader, const kz_value *group, const char *name, kz_numbers *pairs);
bool kz_read_curve(kz_reader *reader, const kz_value *group, kz_numbers *curve);

/* A bit for each month in the list; January is bit 0. */
unsigned kz_months_of(const kz_value *list);

/* What a quantity measures, which decides its range and what `per` does to it. */
typedef enum {
    KZ_AMOUNT,          /* takes no `per` */
    KZ_RATE,            /* over n periods, n times as much */
    KZ_CHANCE,          /* of one trial, so it takes no `per` */
    KZ_SURVIVAL_CHANCE, /* that nothing happens: over n periods, p^n */
    KZ_EVENT_CHANCE     /* that something happens: over n periods, 1 - (1 - p)^n */
} kz_quantity_kind;

/* Multiplies `quantity`, which may be empty, by the key's factors. */
bool kz_read_quantity(kz_reader *reader, const kz_value *group, const char *name,
                      kz_quantity_kind measure, kz_quantity *quantity);

/* The same for one that may have a curve of the density of the population that is being read. */
bool kz_read_vital_rate(kz_reader *reader, const kz_value *group, const char *name,
                        kz_quantity_kind measure, kz_quantity *quantity);

/* The largest of its monthly values. With `of_maps`, a month with a layer counts as infinite. */
double kz_quantity_peak(const kz_quantity *quantity, bool of_maps);

/* Refuses a duration that is not whole days or whole months. */
bool kz_read_interval(kz_reader *reader, const kz_value *value, kz_duration *interval);

/* `step_length` and `restart_yearly`. A layer's steps restart if they are the run's and those do.
 */
bool kz_read_steps(kz_reader *reader, const kz_value *group, kz_calendar *calendar);

/* Cutting a run short for a trial must not need every later event removed too. */
bool kz_is_time_overridden(const kz_reader *reader);

bool kz_read_schedule(kz_reader *reader, kz_value *group, kz_schedule *schedule);
bool kz_read_management(kz_reader *reader, const kz_value *top);
/* A cost that is left out is 0. */
bool kz_read_cost(kz_reader *reader, const kz_value *group, const char *name, kz_quantity *cost,
                  bool *has_cost);
/* The keys that make an introduction a release, if it has any. */
bool kz_read_release(kz_reader *reader, kz_value *group, kz_introduction *entry);
bool kz_read_forecast(kz_reader *reader, const kz_value *top);
/* `records` and the keys beside it. */
bool kz_read_records(kz_reader *reader, const kz_value *group, kz_records_spec *records);
/* The same for the file of points that the key names, of which every row counts. */
kz_records_spec *kz_read_points(kz_reader *reader, const kz_value *group, const char *name);
bool kz_read_design(kz_reader *reader, kz_value *top);

/* These take NULL for a key that was left out. */
bool kz_read_observations(kz_reader *reader, const kz_value *list);
bool kz_read_calibrate(kz_reader *reader, kz_value *group);
bool kz_read_sweep(kz_reader *reader, kz_value *group);
bool kz_read_optimise(kz_reader *reader, kz_value *group);

bool kz_read_layers(kz_reader *reader, const kz_value *layers);
bool kz_read_grid(kz_reader *reader, kz_value *grid);
bool kz_read_population(kz_reader *reader, kz_value *population);
/* The kinds of host, the species, and how those interact. It follows the top-level population. */
bool kz_read_other_populations(kz_reader *reader, const kz_value *top);
/* An entry's direction and its concentration. */
bool kz_read_wind(kz_reader *reader, kz_value *group, kz_kernel *kernel);
bool kz_read_dispersal(kz_reader *reader, const kz_value *list, kz_kernels *kernels);
bool kz_read_movement(kz_reader *reader, const kz_value *list, kz_kernels *kernels);
/* Those of the top level, and then those of each species. */
bool kz_read_introductions(kz_reader *reader, const kz_value *top);
