#include "study/design/placements.h"

#include "stats/generator.h"

#include <stdlib.h>

enum { LATTICE_TRIES = 16 };

float *kz_map_risk(const kz_design_problem *problem, const kz_infestations *all, kz_error *error) {
    const kz_world *world = problem->world;
    size_t cells = kz_grid_cells(&world->grid);
    int *last = kz_allocate(cells, sizeof *last, error);
    float *risk = last ? kz_allocate(cells, sizeof *risk, error) : NULL;
    for (int replicate = 0; risk && replicate < all->replicates; replicate++) {
        const uint32_t *next = all->words[replicate].words;
        for (int visit = 0; visit < all->visits; visit++) {
            kz_visit_cells infested = kz_next_visit(&next);
            for (const kz_infested_cell *at = infested.first; at < infested.end; at++) {
                risk[at->cell] += (float)(last[at->cell] != replicate + 1);
                last[at->cell] = replicate + 1;
            }
        }
    }
    for (size_t i = 0; risk && i < cells; i++)
        risk[i] = world->inside && !world->inside[i] ? NAN : risk[i] / (float)all->replicates;
    free(last);
    return risk;
}

typedef struct {
    kz_sites *sites;
    const kz_design_problem *problem;
    uint8_t *taken;     /* of each candidate */
    double room, least; /* that is left, and that any site takes */
} placer;

static bool begin(placer *self, kz_sites *sites, const kz_design_problem *problem,
                  kz_error *error) {
    *self = (placer){sites, problem, kz_allocate(problem->candidates.count, 1, error),
                     kz_design_room(problem), kz_room_of_site(problem, 0)};
    for (size_t i = 0; problem->costs && i < problem->candidates.count; i++)
        self->least = fmin(self->least, kz_room_of_site(problem, i));
    for (size_t i = 0; self->taken && i < sites->count; i++) {
        self->taken[sites->candidates[i]] = true;
        self->room -= kz_room_of_site(problem, sites->candidates[i]);
    }
    return self->taken;
}

static bool is_full(const placer *self) {
    return self->room < self->least || self->sites->count == KZ_MAX_DESIGN_TRAPS ||
           self->sites->count == self->problem->candidates.count;
}

/* False if it does not fit. */
static bool place(placer *self, uint32_t candidate) {
    double needed = kz_room_of_site(self->problem, candidate);
    if (self->taken[candidate] || is_full(self))
        return true;
    if (needed > self->room)
        return false;
    self->room -= needed;
    self->taken[candidate] = true;
    self->sites->candidates[self->sites->count++] = candidate;
    return true;
}

/* Until one does not fit, since to go on would pick out the cheap ones. */
static void fill_at_random(placer *self, uint64_t seed) {
    kz_generator generator = {seed, KZ_STREAM_DESIGN, 0};
    double count = (double)self->problem->candidates.count;
    while (!is_full(self) && place(self, (uint32_t)(kz_generator_uniform(&generator) * count)))
        continue;
}

bool kz_place_at_random(kz_sites *sites, const kz_design_problem *problem, uint64_t seed,
                        kz_error *error) {
    placer self;
    if (!begin(&self, sites, problem, error))
        return false;
    fill_at_random(&self, seed);
    free(self.taken);
    return true;
}

typedef struct {
    float key; /* the lowest comes first */
    uint32_t candidate;
} ranked;

/* Ties fall in an order that favours no part of the map. */
static int by_key(const void *first, const void *second) {
    const ranked *a = first;
    const ranked *b = second;
    uint32_t orders[] = {a->candidate * 0x9E3779B1U, b->candidate * 0x9E3779B1U};
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (orders[0] > orders[1]) - (orders[0] < orders[1]);
}

static void place_in_order(placer *self, ranked *list, size_t count) {
    qsort(list, count, sizeof *list, by_key);
    for (size_t i = 0; i < count && !is_full(self); i++)
        place(self, list[i].candidate);
}

bool kz_place_by_risk(kz_sites *sites, const kz_design_problem *problem, const float *risk,
                      kz_error *error) {
    const kz_cell_list *candidates = &problem->candidates;
    placer self;
    ranked *list = begin(&self, sites, problem, error)
                       ? kz_allocate(candidates->count, sizeof *list, error)
                       : NULL;
    size_t count = 0;
    for (size_t i = 0; list && i < candidates->count; i++)
        if (risk[candidates->cells[i]] > 0)
            list[count++] = (ranked){-risk[candidates->cells[i]], (uint32_t)i};
    if (list) {
        place_in_order(&self, list, count);
        fill_at_random(&self, 0);
    }
    free(list);
    free(self.taken);
    return list;
}

/* The bounds of the candidates, in metres from the grid's north-west corner. */
typedef struct {
    double top, left, height, width;
} bounds;

static bounds bounds_of(const kz_design_problem *problem) {
    const kz_grid *grid = &problem->world->grid;
    const kz_cell_list *list = &problem->candidates;
    uint32_t cols = (uint32_t)grid->cols;
    uint32_t top = list->cells[0] / cols;
    uint32_t bottom = list->cells[list->count - 1] / cols;
    uint32_t left = cols;
    uint32_t right = 0;
    for (size_t i = 0; i < list->count; i++) {
        left = kz_least(left, list->cells[i] % cols);
        right = list->cells[i] % cols > right ? list->cells[i] % cols : right;
    }
    return (bounds){top * kz_grid_cell_height(grid), left * kz_grid_cell_width(grid),
                    (bottom - top + 1) * kz_grid_cell_height(grid),
                    (right - left + 1) * kz_grid_cell_width(grid)};
}

/* Cuts the bounds into boxes of about that side, and lists the candidate nearest to the centre of
 * each that has any, with its distance. The caller frees them. */
static ranked *list_nodes(const kz_design_problem *problem, bounds box, double side, size_t *count,
                          kz_error *error) {
    const kz_grid *grid = &problem->world->grid;
    double down = fmax(1, round(box.height / side));
    double across = fmax(1, round(box.width / side));
    size_t boxes = (size_t)(down * across);
    ranked *nodes = kz_allocate(boxes, sizeof *nodes, error);
    for (size_t i = 0; nodes && i < boxes; i++)
        nodes[i].key = INFINITY;
    const kz_cell_list *list = &problem->candidates;
    double each = kz_grid_cell_width(grid) / box.width * across;
    double first = each / 2 - box.left / box.width * across;
    for (int row = 0; nodes && row < grid->rows; row++) {
        double y = ((row + 0.5) * kz_grid_cell_height(grid) - box.top) / box.height * down;
        double off = y - floor(y) - 0.5;
        for (size_t i = list->row_starts[row]; i < list->row_starts[row + 1]; i++) {
            double x = first + each * (list->cells[i] - (uint32_t)row * (uint32_t)grid->cols);
            ranked *node = &nodes[(int64_t)y * (int64_t)across + (int64_t)x];
            x -= (double)(int64_t)x + 0.5;
            if ((float)(x * x + off * off) < node->key)
                *node = (ranked){(float)(x * x + off * off), (uint32_t)i};
        }
    }
    *count = 0;
    for (size_t i = 0; nodes && i < boxes; i++)
        if (isfinite(nodes[i].key))
            nodes[(*count)++] = nodes[i];
    return nodes;
}

/* The widest lattice whose nodes use up the room. Those furthest off their centres are left out. */
bool kz_place_on_lattice(kz_sites *sites, const kz_design_problem *problem, kz_error *error) {
    const kz_grid *grid = &problem->world->grid;
    bounds box = bounds_of(problem);
    double narrow = fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    double wide = 2 * fmax(box.height, box.width);
    placer self;
    bool ok = begin(&self, sites, problem, error);
    for (int attempt = 0; ok && attempt <= LATTICE_TRIES; attempt++) {
        double side = attempt < LATTICE_TRIES ? sqrt(narrow * wide) : narrow;
        size_t count = 0;
        ranked *nodes = list_nodes(problem, box, side, &count, error);
        double taken = 0;
        for (size_t i = 0; i < count; i++)
            taken += kz_room_of_site(problem, nodes[i].candidate);
        *(taken + self.least > self.room ? &narrow : &wide) = side;
        if ((ok = nodes) && attempt == LATTICE_TRIES)
            place_in_order(&self, nodes, count);
        free(nodes);
    }
    /* Points may share cells, and no lattice then has enough. */
    if (ok && problem->spec->traps)
        fill_at_random(&self, 0);
    free(self.taken);
    return ok;
}
