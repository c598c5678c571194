#include "world/yearly_offspring.h"

#include "base/vectorised.h"
#include "scenario/life_cycle_check.h"
#include "stats/next_generation.h"
#include "world/layers/cell_classes.h"
#include "world/layers/coarse_cells.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* The population's rates come first, and then each stage's. Both are in this order. */
enum { SURVIVAL, BIRTHS, PROGRESS, CELL_SURVIVAL = PROGRESS, KINDS };
enum { MOST_RATES = KINDS * (1 + KZ_MAX_STAGES), RUN = KZ_CLASS_RUN, PARALLEL_WORK = 1 << 15 };

_Static_assert((int)RUN <= (int)KZ_MOST_CASES, "a run of cells fits a life table");

/* Classes x steps x stages. So many take a core about two seconds. */
enum { MOST_WORK = 1 << 24 };

typedef struct {
    const kz_quantity *written; /* NULL if it does not count */
    kz_quantity quantity;       /* without the common layers */
    bool is_dated;
} rate;

struct kz_yearly_offspring {
    const kz_scenario *scenario;
    const kz_population *population;
    const kz_world *world;
    kz_landscape *landscapes[2]; /* of the rates with no dated layer, and of the others */
    kz_use uses[2][MOST_RATES];
    int use_counts[2];
    kz_quantity common; /* the layers that multiply all births alike, and so R */
    double durations[KZ_MAX_STAGES];
    bool changes;
    int replicate;                 /* whose years were last drawn; -1 at first */
    int steps, first_step;         /* of the year */
    kz_quantity_in_step *readings; /* steps x rates; those of births are scaled to at most 1 */
    kz_quantity_in_step offspring;
    int rate_count;
    rate rates[];
};

static const kz_quantity *written_rate(const kz_population *population, int index) {
    if (index < KINDS) {
        const kz_quantity *all[KINDS] = {&population->first_survival, &population->establishment,
                                         &population->cell_survival};
        return index == BIRTHS || population->survive_first ? all[index] : NULL;
    }
    const kz_stage *stage = &population->stages[index / KINDS - 1];
    const kz_quantity *all[KINDS] = {&stage->survival, &stage->fecundity,
                                     stage->duration > 0 ? &stage->develop : &stage->advance};
    return all[index % KINDS];
}

bool kz_offspring_have_map(const kz_population *population) {
    bool any = false;
    for (int i = 0; i < KINDS * (1 + population->stage_count); i++)
        any |= written_rate(population, i) && kz_has_layer(written_rate(population, i));
    return any;
}

/* The factor in which the layer multiplies the rate in every step, or NULL. */
static kz_factor *plain_factor(kz_yearly_offspring *self, int index, int layer) {
    kz_quantity *quantity = &self->rates[index].quantity;
    for (kz_factor *at = quantity->factors; at < quantity->factors + quantity->factor_count; at++)
        if (at->layer == layer && !at->idle_months && at->rescaling == KZ_AS_GIVEN)
            return at;
    return NULL;
}

/* Moves a layer to `common` if it is in each rate of births from `first` to before `end`. */
static void take_if_common(kz_yearly_offspring *self, int layer, int first, int end) {
    kz_factor *found[KZ_MAX_STAGES];
    int count = 0;
    for (int i = first; i < end; i += KINDS)
        if (!kz_is_written_zero(self->rates[i].written, self->scenario) &&
            !(found[count++] = plain_factor(self, i, layer)))
            return;
    if (count == 0 || self->common.factor_count == KZ_MAX_FACTORS)
        return;
    self->common.factors[self->common.factor_count++] = (kz_factor){.number = 1, .layer = layer};
    while (count--)
        found[count]->layer = KZ_NO_LAYER;
}

static bool list_use(void *context, kz_use use) {
    kz_yearly_offspring *self = context;
    for (rate *at = self->rates; at < self->rates + self->rate_count; at++) {
        if (at->written != use.quantity)
            continue;
        for (int i = 0; i < at->quantity.factor_count; i++) {
            const kz_factor *factor = &at->quantity.factors[i];
            at->is_dated |= factor->layer != KZ_NO_LAYER &&
                            kz_layer_changes(&self->world->layers[factor->layer]);
            self->changes |= at->is_dated || factor->idle_months;
        }
        use.quantity = &at->quantity;
        self->uses[at->is_dated][self->use_counts[at->is_dated]++] = use;
    }
    return true;
}

/* The fewest that make whole years, to within about a week. */
static int steps_of_year(const kz_calendar *calendar) {
    double days = kz_step_days(calendar);
    for (int years = 1;; years++) {
        double steps = round(years * 365.25 / days);
        if (fabs(steps * days - years * 365.25) < 8)
            return (int)steps;
    }
}

kz_yearly_offspring *kz_offspring_open(const kz_scenario *scenario, const kz_population *population,
                                       const kz_world *world, kz_error *error) {
    int count = KINDS * (1 + population->stage_count);
    kz_yearly_offspring *self = kz_allocate(1, sizeof *self + count * sizeof(rate), error);
    if (!self)
        return NULL;
    *self =
        (kz_yearly_offspring){scenario, population, world, .replicate = -1, .rate_count = count};
    for (int i = 0; i < count; i++)
        if ((self->rates[i].written = written_rate(population, i)))
            self->rates[i].quantity = *self->rates[i].written;
    for (int i = 0; i < population->stage_count; i++)
        self->durations[i] = population->stages[i].duration;
    for (int layer = 0; layer < kz_all_layers(scenario); layer++)
        if (!kz_layer_changes(&world->layers[layer])) {
            take_if_common(self, layer, BIRTHS, KINDS);
            take_if_common(self, layer, KINDS + BIRTHS, count);
        }
    kz_each_use(scenario, list_use, self);
    self->steps = self->changes ? steps_of_year(&scenario->calendar) : 1;
    bool ok = (self->readings =
                   kz_allocate((size_t)self->steps * count, sizeof *self->readings, error)) != NULL;
    for (int i = 0; ok && i < 2; i++)
        ok = (self->landscapes[i] = kz_landscape_open_some(scenario, world, self->uses[i],
                                                           self->use_counts[i], error)) != NULL;
    if (ok)
        return self;
    kz_offspring_close(self);
    return NULL;
}

void kz_offspring_close(kz_yearly_offspring *self) {
    if (!self)
        return;
    kz_landscape_close(self->landscapes[0]);
    kz_landscape_close(self->landscapes[1]);
    free(self->readings);
    free(self);
}

/* Seasons go on after the run's end. Dated layers need not, so their rates start again. */
static bool go_to(const kz_yearly_offspring *self, int step_of_year,
                  bool (*go)(kz_landscape *, int, kz_error *), kz_error *error) {
    int step = self->first_step + step_of_year;
    return go(self->landscapes[0], step, error) &&
           go(self->landscapes[1], (step - 1) % self->scenario->steps + 1, error);
}

static const kz_landscape *landscape_of(const kz_yearly_offspring *self, int index) {
    return self->landscapes[self->rates[index].is_dated];
}

/* Its columns are the steps of a year, or for a year of one step a run of cells. */
typedef struct {
    kz_life_table table;
    double *values; /* rates x columns */
} worksheet;

/* It starts with the numbers of the first step in all columns. */
static bool open_sheet(const kz_yearly_offspring *self, int columns, worksheet *sheet,
                       kz_error *error) {
    *sheet = (worksheet){.table = {columns, self->population->stage_count, self->durations,
                                   kz_crowding_nonbreeders(self->scenario, self->population)}};
    if (!kz_life_table_open(&sheet->table, error) ||
        !(sheet->values = kz_allocate((size_t)self->rate_count * columns, sizeof(double), error)))
        return false;
    for (int i = 0; i < self->rate_count * columns; i++)
        sheet->values[i] = self->readings[i / columns].number;
    return true;
}

static void close_sheet(worksheet *sheet) {
    kz_life_table_close(&sheet->table);
    free(sheet->values);
}

/* No data is 0, and a chance may overshoot 1 by a rounding. */
static double within(double value, double most) {
    value = value > 0 ? value : 0;
    return value < most ? value : most;
}

KZ_VECTORISED
static void fill_table(const worksheet *sheet) {
    const kz_life_table *table = &sheet->table;
    size_t columns = (size_t)table->steps;
    const double *all = sheet->values;
    for (size_t stage = 0; stage < (size_t)table->stages; stage++) {
        const double *own = all + KINDS * (stage + 1) * columns;
        double most_progress = table->durations[stage] > 0 ? INFINITY : 1;
#pragma omp simd
        for (size_t i = 0; i < columns; i++) {
            size_t to = stage * columns + i;
            double first = all[SURVIVAL * columns + i] * all[CELL_SURVIVAL * columns + i];
            table->births[to] =
                within(first * own[BIRTHS * columns + i] * all[BIRTHS * columns + i], INFINITY);
            table->survival[to] = within(first * own[SURVIVAL * columns + i], 1);
            table->progress[to] = within(own[PROGRESS * columns + i], most_progress);
        }
    }
}

/* `maps` is NULL, or has for each reading NULL or its map's value in each class. */
static double offspring_of_class(const kz_yearly_offspring *self, const worksheet *sheet,
                                 double *const *maps, size_t index) {
    for (int step = 0, at = 0; step < self->steps; step++)
        for (int i = 0; i < self->rate_count; i++, at++)
            sheet->values[i * self->steps + step] =
                self->readings[at].number * (maps && maps[at] ? maps[at][index] : 1);
    fill_table(sheet);
    return kz_lifetime_offspring(&sheet->table);
}

static bool refuse_no_equilibrium(const kz_yearly_offspring *self, double offspring,
                                  const char *place, kz_error *error) {
    if (offspring < 0)
        return kz_refuse(error,
                         "%s: the stages that use it are all but absent when the young are "
                         "born%s, " KZ_UNCROWDED_BIRTHS,
                         self->population->capacity.source, place);
    const kz_stage *stage = &self->population->stages[self->population->stage_count - 1];
    while (stage > self->population->stages &&
           kz_is_written_zero(&stage->fecundity, self->scenario))
        stage--;
    return kz_refuse(error,
                     "%s: a stage that breeds never dies%s, so this competition has no "
                     "equilibrium. Give it a `survival` below 1 in some season, or a `duration`. A "
                     "curve of density counts as its highest value",
                     stage->survival.source, place);
}

/* Divides the rates of births from `first` to before `end` by the greatest, and gives that. So a
 * study that varies them needs no other map. */
static double take_scale(kz_yearly_offspring *self, int first, int end) {
    double most = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int step = 0; step < self->steps; step++)
            for (int i = first; i < end; i += KINDS) {
                double *number = &self->readings[step * self->rate_count + i].number;
                most = fmax(most, pass ? 0 : *number);
                *number /= pass && most > 0 ? most : 1;
            }
    return most;
}

static bool read_year(kz_yearly_offspring *self, kz_error *error) {
    kz_quantity_in_step *reading = self->readings;
    for (int step = 0; step < self->steps; step++) {
        if (!go_to(self, step, kz_landscape_peek, error))
            return false;
        for (int i = 0; i < self->rate_count; i++, reading++) {
            *reading = kz_landscape_read(landscape_of(self, i), &self->rates[i].quantity);
            if (reading->number == 0)
                *reading = (kz_quantity_in_step){0};
        }
    }
    kz_quantity_in_step *offspring = &self->offspring;
    *offspring = kz_landscape_read(self->landscapes[0], &self->common);
    offspring->number =
        take_scale(self, BIRTHS, KINDS) * take_scale(self, KINDS + BIRTHS, self->rate_count);
    for (const kz_quantity_in_step *at = self->readings; at < reading; at++) {
        offspring->has_map |= at->has_map;
        offspring->map_version =
            kz_hash_number(offspring->map_version ^ at->map_version, at->number);
    }
    for (int i = 0; i < self->population->stage_count; i++)
        offspring->map_version = kz_hash_number(offspring->map_version, self->durations[i]);
    if (offspring->has_map)
        return true;
    worksheet sheet;
    bool ok = open_sheet(self, self->steps, &sheet, error);
    offspring->number *= ok ? offspring_of_class(self, &sheet, NULL, 0) : 0;
    close_sheet(&sheet);
    return ok && (isfinite(offspring->number) ||
                  refuse_no_equilibrium(self, offspring->number, "", error));
}

void kz_offspring_draw_years(kz_yearly_offspring *self, int replicate) {
    if (!self->world->shuffled.count || self->replicate == replicate)
        return;
    kz_landscape_draw_years(self->landscapes[1], replicate);
    self->replicate = replicate;
    self->first_step = 0;
}

bool kz_offspring_seek(kz_yearly_offspring *self, int step, kz_quantity_in_step *offspring,
                       kz_error *error) {
    int before = self->changes ? (step - 1) / self->steps * self->steps : 0;
    int spare = self->scenario->steps - self->steps;
    if (self->use_counts[true] && before > spare)
        before = spare > 0 ? spare : 0;
    if (self->first_step != before + 1) {
        self->first_step = before + 1;
        if (!read_year(self, error)) {
            self->first_step = 0;
            return false;
        }
    }
    *offspring = self->offspring;
    return true;
}

/* A map that is being made. */
typedef struct {
    const kz_yearly_offspring *of;
    kz_cell_classes classes;
    double **maps;     /* for each reading, in each class; one like the last step's is not copied */
    double *of_class;  /* NULL if each cell is worked out */
    worksheet *sheets; /* for each thread */
} making;

/* A rate's map in the landscape's step, times a number. */
typedef struct {
    kz_step_product step;
    const float *maps[KZ_MAX_FACTORS];
} rate_map;

static void find_map(const kz_yearly_offspring *self, int index, double number, rate_map *map) {
    map->step =
        kz_landscape_terms(landscape_of(self, index), &self->rates[index].quantity, map->maps);
    map->step.product.number = number;
}

static void read_map(const kz_world *world, const rate_map *map, size_t first, size_t count,
                     double *values) {
    kz_product_values(world, &map->step.product, map->maps, map->step.coarse_terms, first, count,
                      values);
}

static bool repeats_last_step(const kz_yearly_offspring *self, int at) {
    return at >= self->rate_count && self->readings[at].has_map &&
           self->readings[at].map_version == self->readings[at - self->rate_count].map_version;
}

static bool note_layers(making *work, int at, const rate_map *map, kz_error *error) {
    int step = at / work->of->rate_count;
    int index = at % work->of->rate_count;
    return kz_classes_note(&work->classes, &map->step, map->maps, (double)step / work->of->steps,
                           index % KINDS == SURVIVAL || index == CELL_SURVIVAL, error);
}

static bool read_classes(making *work, int at, const rate_map *map, kz_error *error) {
    const kz_cell_classes *classes = &work->classes;
    if (!(work->maps[at] = kz_allocate(classes->count, sizeof(double), error)))
        return false;
#pragma omp parallel for if (classes->count > PARALLEL_WORK)
    for (size_t i = 0; i < classes->count; i++)
        read_map(classes->world, map, classes->typical[i], 1, &work->maps[at][i]);
    return true;
}

/* Visits each rate whenever it takes another map in the year. */
static bool each_map(making *work, bool (*visit)(making *, int, const rate_map *, kz_error *),
                     kz_error *error) {
    const kz_yearly_offspring *self = work->of;
    for (int step = 0, at = 0; step < self->steps; step++) {
        if (!go_to(self, step, kz_landscape_seek, error))
            return false;
        for (int i = 0; i < self->rate_count; i++, at++) {
            rate_map map;
            if (repeats_last_step(self, at)) {
                work->maps[at] = work->maps[at - self->rate_count];
            } else if (self->readings[at].has_map) {
                find_map(self, i, 1, &map);
                if (!visit(work, at, &map, error))
                    return false;
            }
        }
    }
    return true;
}

static bool solve_classes(making *work, kz_error *error) {
    const kz_yearly_offspring *self = work->of;
    size_t cost = (size_t)self->steps * (size_t)self->population->stage_count;
    if (!each_map(work, note_layers, error))
        return false;
    if (!kz_classes_sort(&work->classes, MOST_WORK / cost, error)) {
        kz_error_prefix(error, "%s, for `competition`", self->population->capacity.source);
        return false;
    }
    size_t count = work->classes.count;
    if (!each_map(work, read_classes, error) ||
        !(work->of_class = kz_allocate(count, sizeof *work->of_class, error)))
        return false;
#pragma omp parallel for schedule(dynamic, 64) if (count * cost > PARALLEL_WORK)
    for (size_t i = 0; i < count; i++)
        work->of_class[i] =
            offspring_of_class(self, &work->sheets[omp_get_thread_num()], work->maps, i);
    return true;
}

/* For a year of one step. */
static void solve_cells(const making *work, size_t first, size_t count, double *offspring) {
    const kz_yearly_offspring *self = work->of;
    const worksheet *sheet = &work->sheets[omp_get_thread_num()];
    for (int i = 0; i < self->rate_count; i++) {
        double *values = sheet->values + (size_t)i * RUN;
        rate_map map;
        if (self->readings[i].has_map) {
            find_map(self, i, self->readings[i].number, &map);
            read_map(self->world, &map, first, count, values);
        }
    }
    fill_table(sheet);
    kz_constant_lifetime_offspring(&sheet->table, offspring);
}

static bool fill_map(const making *work, float *map, kz_error *error) {
    const kz_yearly_offspring *self = work->of;
    size_t cells = kz_grid_cells(&self->world->grid);
    size_t endless = cells;
#pragma omp parallel for reduction(min : endless) if (cells > PARALLEL_WORK)
    for (size_t first = 0; first < cells; first += RUN) {
        size_t count = cells - first < RUN ? cells - first : RUN;
        double offspring[RUN];
        double common[RUN];
        if (work->of_class)
            kz_classes_look_up(&work->classes, work->of_class, first, count, offspring);
        else
            solve_cells(work, first, count, offspring);
        kz_landscape_values(self->landscapes[0], &self->common, first, count, common);
        for (size_t i = 0; i < count; i++) {
            map[first + i] = common[i] > 0 ? (float)(common[i] * offspring[i]) : 0;
            endless = isinf(map[first + i]) && first + i < endless ? first + i : endless;
        }
    }
    char place[64];
    size_t cols = (size_t)self->world->grid.cols;
    snprintf(place, sizeof place, " at row %zu, column %zu", endless / cols, endless % cols);
    return endless == cells || refuse_no_equilibrium(self, map[endless], place, error);
}

float *kz_offspring_map(kz_yearly_offspring *self, kz_error *error) {
    int readings = self->steps * self->rate_count;
    int threads = omp_get_max_threads();
    making work = {self, .classes.world = self->world};
    float *map = kz_allocate(kz_grid_cells(&self->world->grid), sizeof *map, error);
    bool ok = map &&
              (work.maps = (double **)kz_allocate((size_t)readings, sizeof *work.maps, error)) &&
              (work.sheets = kz_allocate((size_t)threads, sizeof *work.sheets, error));
    for (int i = 0; ok && i < threads; i++)
        ok = open_sheet(self, self->steps == 1 ? RUN : self->steps, &work.sheets[i], error);
    ok = ok &&
         (self->steps == 1 ? go_to(self, 0, kz_landscape_seek, error)
                           : solve_classes(&work, error)) &&
         fill_map(&work, map, error);
    for (int i = 0; work.sheets && i < threads; i++)
        close_sheet(&work.sheets[i]);
    for (int at = 0; work.maps && at < readings; at++)
        if (!repeats_last_step(self, at))
            free(work.maps[at]);
    free((void *)work.maps);
    free(work.sheets);
    free(work.of_class);
    kz_classes_free(&work.classes);
    if (ok)
        return map;
    free(map);
    return NULL;
}

static bool check_years(kz_yearly_offspring *self, int shift, kz_error *error) {
    kz_landscape_shift_years(self->landscapes[1], shift);
    self->first_step = 0;
    kz_quantity_in_step last = {0};
    /* The run's first year stands for the others with each further year of the record. */
    for (int step = 1; step <= self->scenario->steps && (step == 1 || !shift); step++) {
        kz_quantity_in_step now;
        if (!kz_offspring_seek(self, step, &now, error))
            return false;
        if (now.has_map && now.map_version != last.map_version) {
            float *map = kz_offspring_map(self, error);
            if (!map)
                return false;
            free(map);
        }
        last = now;
    }
    return true;
}

bool kz_check_offspring(const kz_scenario *scenario, const kz_world *world, kz_error *error) {
    KZ_EACH_POPULATION (population, scenario) {
        if (!kz_is_crowded_by_year(population))
            continue;
        kz_yearly_offspring *self = kz_offspring_open(scenario, population, world, error);
        bool ok = self && check_years(self, 0, error);
        for (int shift = 1; ok && self->use_counts[true] && shift < world->shuffled.count; shift++)
            ok = check_years(self, shift, error);
        kz_offspring_close(self);
        if (!ok)
            return false;
    }
    return true;
}
