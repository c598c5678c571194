/* A lazy greedy choice: a gain can only fall, so one that was worked out earlier is a bound, and
 * most never need working out again. On a small problem, branch and bound then looks for a better
 * choice, until it has proved one the best or has done a fixed amount of work. */
#include "study/design/selection.h"

#include <stdlib.h>

enum { MOST_SEARCHED_CANDIDATES = 4096, MOST_SEARCHED_SITES = 32 };

/* About a second's worth. */
static const double MOST_EFFORT = 1e9;

/* A better choice must gain more by this share, so that rounding does not pass for one. */
static const double LEAST_IMPROVEMENT = 1e-9;

typedef struct {
    uint32_t candidate;
    uint32_t sites_then; /* that were placed when its gain was worked out */
    double gain, rate;   /* the second for each unit of room */
} offer;

static offer offer_of(const kz_objective *objective, uint32_t candidate, size_t sites,
                      double *effort) {
    double gain = objective->gain(objective, candidate, false, effort);
    return (offer){candidate, (uint32_t)sites, gain,
                   gain / fmax(kz_room_of_site(objective->problem, candidate), 1e-100)};
}

static int best_first(const void *first, const void *second) {
    const offer *a = first;
    const offer *b = second;
    if (a->rate != b->rate)
        return a->rate > b->rate ? -1 : 1;
    return (a->candidate > b->candidate) - (a->candidate < b->candidate);
}

static void sift_down(offer *heap, size_t count) {
    offer moved = *heap;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && best_first(&heap[child + 1], &heap[child]) < 0;
        if (best_first(&heap[child], &moved) >= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* `heap` starts sorted, with the gains where there are no traps. Gives the gain of all. */
static double choose_greedily(kz_sites *sites, kz_objective *objective, offer *heap, size_t count,
                              kz_stop stop) {
    double room = kz_design_room(objective->problem);
    double total = 0;
    double effort = 0;
    kz_objective_reset(objective);
    sites->count = 0;
    while (count && heap->gain > 0 && sites->count < KZ_MAX_DESIGN_TRAPS &&
           !kz_stop_is_asked(stop)) {
        double taken = kz_room_of_site(objective->problem, heap->candidate);
        if (taken <= room && heap->sites_then != sites->count) {
            *heap = offer_of(objective, heap->candidate, sites->count, &effort);
            sift_down(heap, count);
            continue;
        }
        if (taken <= room) {
            room -= taken;
            total += objective->gain(objective, heap->candidate, true, &effort);
            sites->candidates[sites->count++] = heap->candidate;
        } else if (!objective->problem->costs || objective->problem->spec->traps) {
            break;
        }
        *heap = heap[--count];
        sift_down(heap, count);
    }
    return total;
}

typedef struct {
    kz_objective *objective;
    uint32_t path[MOST_SEARCHED_SITES], best[MOST_SEARCHED_SITES];
    size_t best_count; /* 0 while the greedy choice is the best */
    double best_gain, effort;
} search;

/* The most that sorted offers can add: their gains as they are, and a part of the last. */
static double bound_of(const search *self, const offer *offers, size_t count, double room) {
    double sum = 0;
    for (size_t i = 0; i < count && room > 0; i++) {
        sum += fmin(offers[i].gain, offers[i].rate * room);
        room -= kz_room_of_site(self->objective->problem, offers[i].candidate);
    }
    return sum;
}

/* Tries every choice among the candidates, beside the first `depth` of the path. False if it had to
 * give up. */
static bool branch(search *self, const offer *candidates, size_t count, size_t depth, double gain,
                   double room) {
    kz_objective *objective = self->objective;
    if (gain > self->best_gain * (1 + LEAST_IMPROVEMENT)) {
        self->best_gain = gain;
        self->best_count = depth;
        memcpy(self->best, self->path, sizeof self->best);
    }
    size_t bytes = objective->count * sizeof(double);
    offer *offers = malloc(count * sizeof *offers + bytes + 1);
    if (!offers)
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kz_room_of_site(objective->problem, candidates[i].candidate) <= room) {
            offers[kept] = offer_of(objective, candidates[i].candidate, depth, &self->effort);
            kept += offers[kept].gain > 0;
        }
    qsort(offers, kept, sizeof *offers, best_first);
    memcpy(offers + count, objective->weights, bytes);
    bool whole = true;
    for (size_t i = 0; whole && i < kept; i++) {
        if (gain + bound_of(self, offers + i, kept - i, room) <=
            self->best_gain * (1 + LEAST_IMPROVEMENT))
            break;
        self->effort += 50.0 * (double)kept + (double)objective->count;
        whole = depth < MOST_SEARCHED_SITES && self->effort < MOST_EFFORT;
        if (!whole)
            break;
        uint32_t candidate = self->path[depth] = offers[i].candidate;
        double more = objective->gain(objective, candidate, true, &self->effort);
        whole = branch(self, offers + i + 1, kept - i - 1, depth + 1, gain + more,
                       room - kz_room_of_site(objective->problem, candidate));
        memcpy(objective->weights, offers + count, bytes);
    }
    free(offers);
    return whole;
}

/* The affordable candidates that gain anything, best first. The caller frees them. */
static offer *list_offers(const kz_objective *objective, size_t *count, kz_stop stop,
                          kz_error *error) {
    enum { AT_ONCE = 1 << 12 };
    const kz_design_problem *problem = objective->problem;
    size_t all = problem->candidates.count;
    offer *offers = kz_allocate(all, sizeof *offers, error);
    for (size_t first = 0; offers && first < all && !kz_stop_is_asked(stop); first += AT_ONCE) {
        size_t length = all - first < AT_ONCE ? all - first : AT_ONCE;
        offer *fresh = offers + *count;
#pragma omp parallel for schedule(dynamic, 16)
        for (size_t i = 0; i < length; i++)
            fresh[i] = offer_of(objective, (uint32_t)(first + i), 0, &(double){0});
        for (size_t i = 0; i < length; i++)
            if (fresh[i].gain > 0 &&
                kz_room_of_site(problem, fresh[i].candidate) <= kz_design_room(problem))
                offers[(*count)++] = fresh[i];
    }
    if (offers)
        qsort(offers, *count, sizeof *offers, best_first);
    return offers;
}

bool kz_select_sites(kz_sites *sites, bool *is_best, kz_objective *objective, kz_stop stop,
                     kz_error *error) {
    size_t count = 0;
    offer *offers = list_offers(objective, &count, stop, error);
    offer *heap = offers ? kz_allocate(count, sizeof *heap, error) : NULL;
    if (!heap) {
        free(offers);
        return false;
    }
    memcpy(heap, offers, count * sizeof *heap);
    search self = {objective, .best_gain = choose_greedily(sites, objective, heap, count, stop)};
    /* With costs, cheap sites can crowd out one that is worth more than they all. */
    for (size_t i = 0; i < count; i++)
        if (offers[i].gain > self.best_gain * (1 + LEAST_IMPROVEMENT))
            self =
                (search){objective, .best = {offers[i].candidate}, 1, .best_gain = offers[i].gain};
    kz_objective_reset(objective);
    *is_best = objective->problem->spec->traps == 1 ||
               (count <= MOST_SEARCHED_CANDIDATES && sites->count <= MOST_SEARCHED_SITES &&
                branch(&self, offers, count, 0, 0, kz_design_room(objective->problem)));
    kz_objective_reset(objective);
    for (size_t i = 0; i < self.best_count; i++)
        heap[i] = offer_of(objective, self.best[i], 0, &self.effort);
    qsort(heap, self.best_count, sizeof *heap, best_first);
    if (self.best_count)
        choose_greedily(sites, objective, heap, self.best_count, stop);
    free(heap);
    free(offers);
    return true;
}
