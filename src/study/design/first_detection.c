/* A replicate's loss is that of its first visit, and grows by a known amount with each visit that
 * passes without a detection. So an item is a visit after which it would grow. The chance that a
 * candidate has found something by then is worked out once, and kept as a sparse matrix. */
#include "study/design/objective.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    uint32_t index; /* of a candidate in an item's list, and of an item in a candidate's */
    float chance;
} entry;

typedef struct {
    entry *entries;
    size_t count;
} entry_list;

typedef struct {
    entry *entries;
    size_t *starts; /* of each candidate's, and the end of the last */
} matrix;

static void free_matrix(void *parts) {
    matrix *self = parts;
    free(self->entries);
    free(self->starts);
    free(self);
}

static double gain_of(const kz_objective *self, size_t candidate, bool places, double *effort) {
    const matrix *by_candidate = self->parts;
    const entry *first = by_candidate->entries + by_candidate->starts[candidate];
    const entry *end = by_candidate->entries + by_candidate->starts[candidate + 1];
    double gain = 0;
    for (const entry *at = first; at < end; at++)
        gain += self->weights[at->index] * at->chance;
    for (const entry *at = first; places && at < end; at++)
        self->weights[at->index] *= 1.0 - at->chance;
    *effort += (double)(end - first) + 1;
    return gain;
}

static double worth_of(const kz_infestations *all, int replicate, int visit) {
    const double *figures = kz_figures_of(all, replicate);
    return figures[visit + 1 < all->visits ? KZ_VISIT_LOSSES + visit + 1 : KZ_FINAL_LOSS] -
           figures[KZ_VISIT_LOSSES + visit];
}

/* Values at a few places of a long array that is otherwise 0. */
typedef struct {
    float *values;
    uint32_t *places;
    size_t count;
} sparse_sums;

static bool open_sums(sparse_sums *sums, size_t length) {
    *sums = (sparse_sums){calloc(length, sizeof(float)), calloc(length + 1, sizeof(uint32_t)), 0};
    return sums->values && sums->places;
}

static void add_to(sparse_sums *sums, size_t place, float value) {
    sums->places[sums->count] = (uint32_t)place;
    sums->count += sums->values[place] == 0 && value > 0;
    sums->values[place] += value;
}

static void empty(sparse_sums *sums) {
    while (sums->count)
        sums->values[sums->places[--sums->count]] = 0;
}

/* A thread's. Visits with one `detect` are added up cell by cell before the traps' reach is. */
typedef struct {
    const kz_design_problem *problem;
    sparse_sums individuals, hazards;
} accumulator;

static void expose_to_traps(accumulator *self, int visit) {
    const kz_design_problem *problem = self->problem;
    const kz_detectability *detect = &problem->detectabilities[problem->visit_kinds[visit]];
    for (size_t i = 0; i < self->individuals.count; i++) {
        uint32_t cell = self->individuals.places[i];
        float count = self->individuals.values[cell];
        kz_cell_run run;
        for (int cursor = 0;
             kz_next_run(&problem->candidates, &problem->falloff, cell, &cursor, &run);)
            for (size_t site = run.first; site < run.end; site++)
                add_to(&self->hazards, site,
                       count *
                           kz_hazard_at(problem, detect, site,
                                        kz_offset_in_run(&run, problem->candidates.cells[site])));
    }
    empty(&self->individuals);
}

/* Fills the lists of the replicate's items, and gives how many entries they have, or -1. */
static double list_replicate(accumulator *self, const kz_infestations *all, int replicate,
                             entry_list *lists) {
    const int *kinds = self->problem->visit_kinds;
    const uint32_t *next = all->words[replicate].words;
    int last = all->visits - 1;
    while (last >= 0 && !(worth_of(all, replicate, last) > 0))
        last--;
    double entries = 0;
    for (int visit = 0; visit <= last; visit++) {
        kz_visit_cells cells = kz_next_visit(&next);
        for (const kz_infested_cell *at = cells.first; at < cells.end; at++)
            add_to(&self->individuals, at->cell, (float)at->count);
        bool is_item = worth_of(all, replicate, visit) > 0;
        if (is_item || kinds[visit + 1] != kinds[visit])
            expose_to_traps(self, visit);
        if (!is_item)
            continue;
        const sparse_sums *hazards = &self->hazards;
        *lists = (entry_list){calloc(hazards->count + 1, sizeof(entry)), hazards->count};
        if (!lists->entries)
            return -1;
        for (size_t i = 0; i < hazards->count; i++)
            lists->entries[i] =
                (entry){hazards->places[i], -expm1f(-hazards->values[hazards->places[i]])};
        entries += (double)lists++->count;
    }
    empty(&self->hazards);
    return entries;
}

/* `firsts` are each replicate's first item. */
static bool list_items(const kz_objective *self, const kz_infestations *all, const size_t *firsts,
                       entry_list *lists, kz_stop stop, kz_error *error) {
    const kz_design_problem *problem = self->problem;
    atomic_bool failed = false;
    atomic_bool ended = false;
    double entries = 0;
    int done = 0;
    kz_error_set(error, KZ_FAILED, "out of memory");
#pragma omp parallel
    {
        accumulator own = {.problem = problem};
        if (!open_sums(&own.individuals, kz_grid_cells(&problem->world->grid)) ||
            !open_sums(&own.hazards, problem->candidates.count))
            failed = true;
#pragma omp for schedule(dynamic)
        for (int replicate = 0; replicate < all->replicates; replicate++) {
            double more = failed || ended
                              ? 0
                              : list_replicate(&own, all, replicate, lists + firsts[replicate]);
#pragma omp critical(kz_first_detection)
            {
                entries += more;
                double expected = entries / fmax(++done, 16) * fmax(all->replicates, 16);
                if (!failed &&
                    (more < 0 || !kz_design_fits(2 * sizeof(entry) * expected, problem, error)))
                    failed = true;
                if (kz_stop_is_asked(stop))
                    ended = true;
            }
        }
        free(own.individuals.values);
        free(own.individuals.places);
        free(own.hazards.values);
        free(own.hazards.places);
    }
    return !failed;
}

static bool transpose(kz_objective *self, const entry_list *lists, kz_error *error) {
    size_t candidates = self->problem->candidates.count;
    matrix *to = self->parts = kz_allocate(1, sizeof *to, error);
    if (!to || !(to->starts = kz_allocate(candidates + 1, sizeof *to->starts, error)))
        return false;
    for (size_t item = 0; item < self->count; item++)
        for (size_t i = 0; i < lists[item].count; i++)
            to->starts[lists[item].entries[i].index]++;
    for (size_t i = 0; i < candidates; i++)
        to->starts[i + 1] += to->starts[i];
    if (!(to->entries = kz_allocate(to->starts[candidates], sizeof *to->entries, error)))
        return false;
    for (size_t item = self->count; item-- > 0;)
        for (size_t i = 0; i < lists[item].count; i++) {
            entry found = lists[item].entries[i];
            to->entries[--to->starts[found.index]] = (entry){(uint32_t)item, found.chance};
        }
    return true;
}

bool kz_first_detection_open(kz_objective *self, const kz_infestations *all, kz_stop stop,
                             kz_error *error) {
    bool is_chance = self->problem->spec->goal == KZ_LIKELIEST_DETECTION;
    self->gain = gain_of;
    self->free_parts = free_matrix;
    self->sign = is_chance ? -1 : 1;
    size_t *firsts = kz_allocate((size_t)all->replicates + 1, sizeof *firsts, error);
    for (int replicate = 0; firsts && replicate < all->replicates; replicate++) {
        self->bases[replicate] = is_chance ? 1 : kz_figures_of(all, replicate)[KZ_VISIT_LOSSES];
        firsts[replicate + 1] = firsts[replicate];
        for (int visit = 0; visit < all->visits; visit++)
            firsts[replicate + 1] += worth_of(all, replicate, visit) > 0;
    }
    entry_list *lists = NULL;
    bool ok = firsts && kz_objective_allocate(self, firsts[all->replicates], error) &&
              (lists = kz_allocate(self->count, sizeof *lists, error));
    size_t item = 0;
    for (int replicate = 0; ok && replicate < all->replicates; replicate++)
        for (int visit = 0; visit < all->visits; visit++)
            if (worth_of(all, replicate, visit) > 0) {
                self->replicate_of[item] = replicate;
                self->worths[item++] = worth_of(all, replicate, visit);
            }
    ok = ok && list_items(self, all, firsts, lists, stop, error) && transpose(self, lists, error);
    for (size_t i = 0; lists && i < self->count; i++)
        free(lists[i].entries);
    free(lists);
    free(firsts);
    return ok;
}
