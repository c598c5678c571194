#include "engine/dispersal/portions.h"

#include "engine/ecology/density.h"
#include "engine/management/scaling.h"

#include <stdlib.h>

_Static_assert(KZ_MAX_KERNELS *KZ_MOST_WINDS_IN_STEP < 1 << KZ_PORTION_BITS,
               "the key holds every portion");
_Static_assert(KZ_MAX_HOST_KINDS < 1 << KZ_HOST_KIND_BITS, "and every kind of host beside it");

/* A group keeps a plan for each month, and more while they fit in so many bytes. */
enum { LEAST_KEPT = 12, KEPT_BYTES = 1 << 28 };

typedef struct {
    kz_wind wind;
    kz_kernels fixed;
    void *plan; /* NULL while there is none */
} kept_plan;

struct kz_portions {
    kz_travellers who;
    const kz_planner *planner;
    kz_mixture mixture;
    void *scratch[2];
    int rooms[KZ_MAX_KERNELS];
    kept_plan kept[KZ_MAX_KERNELS][KZ_MOST_WINDS_IN_STEP];
};

static double busy_share(kz_travellers who, const kz_mixture *mixture, int index) {
    const kz_entry_group *group = &mixture->groups[index];
    const kz_quantity *share = group->entries[0]->varying_share;
    if (share)
        return kz_typical_peak(share, who.world);
    return mixture->in_portions ? kz_share_of_group(group) : 1;
}

/* The first wind's plan stands for all. One that fails is reported when it is needed. */
static size_t plan_bytes(kz_travellers who, const kz_planner *planner, const kz_mixture *mixture,
                         int index) {
    const kz_entry_group *group = &mixture->groups[index];
    kz_error ignored;
    kz_winds winds;
    kz_kernels fixed;
    if (!kz_winds_of_step(&winds, who, group, 1, &ignored) ||
        !kz_fix_entries(&fixed, group, winds.winds, mixture->in_portions, &ignored))
        return 0;
    size_t bytes = planner->bytes(who, &fixed, busy_share(who, mixture, index));
    free(fixed.entries);
    return bytes;
}

static int room_for_plans(kz_travellers who, const kz_planner *planner, const kz_mixture *mixture,
                          int index) {
    int winds = mixture->wind_counts[index];
    if (winds <= LEAST_KEPT)
        return winds;
    size_t fitting = KEPT_BYTES / (plan_bytes(who, planner, mixture, index) + 1);
    return fitting < LEAST_KEPT ? LEAST_KEPT : fitting < (size_t)winds ? (int)fitting : winds;
}

static size_t scratch_bytes(const kz_grid *grid) {
    kz_shape shape = kz_shape_of(grid->rows, grid->cols, false);
    return kz_padded_cells(&shape) * sizeof(float);
}

size_t kz_portions_bytes(kz_travellers who, const kz_planner *planner) {
    kz_mixture mixture;
    if (!kz_mixture_of(&mixture, who, NULL, &(kz_error){0}))
        return 0;
    size_t bytes = mixture.in_portions ? 2 * scratch_bytes(&who.world->grid) : 0;
    for (int i = 0; i < mixture.group_count; i++)
        bytes += room_for_plans(who, planner, &mixture, i) * plan_bytes(who, planner, &mixture, i);
    return bytes;
}

kz_portions *kz_portions_open(kz_run *run, const kz_kernels *list, const kz_planner *planner,
                              kz_error *error) {
    kz_portions *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->who = (kz_travellers){run->scenario, run->world, run->population, list};
    self->planner = planner;
    bool ok = kz_mixture_of(&self->mixture, self->who, NULL, error);
    for (int i = 0; ok && i < self->mixture.group_count; i++)
        self->rooms[i] = room_for_plans(self->who, planner, &self->mixture, i);
    for (int i = 0; ok && self->mixture.in_portions && i < 2; i++)
        ok = (self->scratch[i] =
                  kz_arena_allocate(&run->arena, scratch_bytes(&run->world->grid), error));
    if (ok)
        return self;
    free(self);
    return NULL;
}

static void forget(kept_plan *kept, const kz_planner *planner) {
    if (kept->plan)
        planner->close(kept->plan);
    free(kept->plan);
    free(kept->fixed.entries);
    kept->plan = kept->fixed.entries = NULL;
}

void kz_portions_close(kz_portions *portions) {
    for (int group = 0; portions && group < portions->mixture.group_count; group++)
        for (int i = 0; i < portions->rooms[group]; i++)
            forget(&portions->kept[group][i], portions->planner);
    free(portions);
}

/* Once there is no room, the latest plan gives way. So the others serve again in the next year or
 * replicate, which they would not if each gave way in its turn. */
static void *find_plan(kz_run *run, kz_portions *self, int index, const kz_wind *wind,
                       kz_error *error) {
    kept_plan *kept = self->kept[index];
    const kept_plan *last = kept + self->rooms[index] - 1;
    while (kept < last && kept->plan && !kz_is_same_wind(&kept->wind, wind))
        kept++;
    if (kept->plan && kz_is_same_wind(&kept->wind, wind))
        return kept->plan;
    if (kept->plan)
        run->backend->finish(run->backend);
    forget(kept, self->planner);
    kept->wind = *wind;
    const kz_mixture *mixture = &self->mixture;
    if (!kz_fix_entries(&kept->fixed, &mixture->groups[index], wind, mixture->in_portions, error) ||
        !(kept->plan = kz_allocate(1, self->planner->size, error)) ||
        !self->planner->open(kept->plan, run, &kept->fixed, busy_share(self->who, mixture, index),
                             error))
        forget(kept, self->planner);
    return kept->plan;
}

static bool send_group(kz_run *run, kz_portions *self, int index, kz_portion *portion,
                       kz_portion_sender *send, void *context, kz_error *error) {
    kz_winds winds;
    uint64_t *key = &run->pass.population.random.seed;
    const uint64_t of_population = *key;
    bool ok = kz_quantity_maps_are_sound(run->quantities, error) &&
              kz_winds_of_step(&winds, self->who, &self->mixture.groups[index], run->step, error);
    double earlier = 0;
    for (int i = 0; ok && i < winds.count; i++) {
        portion->earlier_weight = (float)earlier;
        portion->weight = (float)winds.weights[i];
        earlier += winds.weights[i];
        *key = kz_key_of_portion(of_population, index * KZ_MOST_WINDS_IN_STEP + i);
        void *plan = find_plan(run, self, index, &winds.winds[i], error);
        ok = plan && send(run, plan, self->mixture.in_portions ? portion : NULL, context, error);
    }
    *key = of_population;
    return ok;
}

bool kz_send_portions(kz_run *run, kz_portions *portions, kz_portion_sender *send, void *self,
                      kz_error *error) {
    const kz_mixture *mixture = &portions->mixture;
    kz_portion portion = {.earlier.left = 1,
                          .scratch = {portions->scratch[0], portions->scratch[1]}};
    kz_earlier_shares *earlier = &portion.earlier;
    for (int index = 0; index < mixture->group_count; index++) {
        const kz_entry_group *group = &mixture->groups[index];
        const kz_kernel *first = group->entries[0];
        portion.takes_rest = first->takes_rest && first->share_varies;
        portion.share = first->varying_share ? kz_local_rate(run, first->varying_share)
                        : portion.takes_rest ? kz_field_of(earlier->left, NULL)
                                             : kz_field_of(kz_share_of_group(group), NULL);
        int entry = (int)(first - portions->who.list->entries);
        bool is_scaled = group->count == 1 && kz_scaled_entries_of(portions->who) >> entry & 1;
        portion.factors = is_scaled ? kz_dispersal_factors(run, entry) : NULL;
        if (portion.share.number > 0 &&
            !send_group(run, portions, index, &portion, send, self, error))
            return false;
        if (portion.share.map)
            earlier->maps[earlier->map_count++] = portion.share;
        else
            earlier->left -= (double)portion.share.number + portion.share.remainder;
    }
    portion.closes = true;
    return !mixture->in_portions || send(run, NULL, &portion, self, error);
}
