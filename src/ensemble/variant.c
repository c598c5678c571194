#include "ensemble/variant.h"

#include "base/text.h"
#include "scenario/layer_roles.h"
#include "scenario/varied.h"
#include "scenario/vary_groups.h"
#include "world/world_check.h"

#include <stdlib.h>

typedef struct {
    kz_variant public_part;
    kz_scenario *scenario;
    kz_world *loaded;
    kz_world borrowed; /* the base's maps, with capacities of its own */
} owned_variant;

static bool is_of(const char *key, const char *group) {
    return strncmp(key, group, strlen(group)) == 0;
}

static bool changes_world(const char *key) {
    kz_varied varied = {.keys = {key}, .count = 1};
    if (is_of(key, "layers"))
        return !kz_is_varied(&varied, "random", "mean|sd|autocorrelation|patch") &&
               !kz_is_varied(&varied, "degree_days", "base|upper");
    if (is_of(key, "surveys"))
        return kz_is_varied(&varied, "surveys", "filter");
    return kz_is_varied(&varied, "introductions", "introductions") &&
           !kz_is_varied(&varied, "introductions",
                         "rate|count|fraction|layer|cost|buffer|every|from_step|until_step");
}

static bool find_world(owned_variant *self, const kz_variation *variation, kz_error *error) {
    bool reload = !kz_same_layer_roles(self->scenario, variation->scenario);
    for (int i = 0; i < variation->key_count; i++)
        reload = reload || changes_world(variation->keys[i]);
    kz_world *world = &self->borrowed;
    if (reload) {
        /* Not every library that reads maps can serve two threads. */
#pragma omp critical(kz_variant_files)
        world = self->loaded =
            kz_world_load_fitted(self->scenario, variation->world->fitted, NULL, error);
        if (!world)
            return false;
        world->of_one_trial = true;
        world->start = variation->world->start;
        if (!kz_same_zones(world, variation->world))
            return kz_refuse(error, "the zones have other codes, but all runs must share them");
    } else {
        *world = *variation->world;
        memset(world->capacities, 0, sizeof world->capacities);
        if (!kz_world_check(world, self->scenario, NULL, error))
            return false;
        if (!kz_plan_fits(self->scenario->management, &world->grid, error))
            return false;
    }
    for (int i = 0; i < KZ_MAX_POPULATIONS; i++)
        if (world->capacities[i].most < variation->least_capacities[i])
            world->capacities[i].most = variation->least_capacities[i];
    self->public_part = (kz_variant){self->scenario, world};
    return true;
}

void kz_variation_prefix_error(const kz_variation *variation, const double *values,
                               kz_error *error) {
    char list[400] = "";
    for (int i = 0; i < variation->key_count; i++)
        kz_append(list, sizeof list, "%s%s = %.6g", i ? ", " : "", variation->keys[i], values[i]);
    if (*list)
        kz_error_prefix(error, "with %s", list);
}

kz_variant *kz_variant_create(const kz_variation *variation, const double *values,
                              kz_error *error) {
    owned_variant *self = kz_allocate(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->public_part = (kz_variant){variation->scenario, variation->world};
    if (variation->key_count == 0)
        return &self->public_part;
    kz_parameter parameters[KZ_MAX_VARIED_KEYS];
    for (int i = 0; i < variation->key_count; i++)
        parameters[i] = (kz_parameter){variation->keys[i], values[i]};
    self->scenario =
        kz_scenario_vary_groups(variation->scenario, parameters, variation->key_count, error);
    if (self->scenario && find_world(self, variation, error))
        return &self->public_part;
    kz_variation_prefix_error(variation, values, error);
    kz_variant_free(&self->public_part);
    return NULL;
}

void kz_variant_free(kz_variant *variant) {
    owned_variant *self = (owned_variant *)variant;
    if (!self)
        return;
    kz_world_free(self->loaded);
    kz_scenario_free(self->scenario);
    free(self);
}

bool kz_variant_run_start(kz_variant_run *variant_run, const kz_variation *variation,
                          const double *values, int replicate, kz_error *error) {
    size_t bytes = (size_t)variation->key_count * sizeof *values;
    if (variant_run->is_set_up && (!bytes || memcmp(values, variant_run->values, bytes) == 0))
        return kz_run_reset(variant_run->run, replicate, error);
    kz_variant *next = kz_variant_create(variation, values, error);
    if (!next)
        return false;
    if (variant_run->run) {
        variant_run->is_set_up =
            kz_run_vary(variant_run->run, next->scenario, next->world, replicate, error);
    } else {
        variant_run->run = kz_run_create(next->scenario, next->world, variant_run->backend,
                                         variant_run->options, error);
        variant_run->is_set_up =
            variant_run->run && (!replicate || kz_run_reset(variant_run->run, replicate, error));
    }
    kz_variant_free(variant_run->variant);
    variant_run->variant = next;
    if (bytes)
        memcpy(variant_run->values, values, bytes);
    if (!variant_run->is_set_up)
        kz_variation_prefix_error(variation, values, error);
    return variant_run->is_set_up;
}

void kz_variant_run_free(kz_variant_run *variant_run) {
    kz_run_free(variant_run->run);
    kz_variant_free(variant_run->variant);
    *variant_run = (kz_variant_run){0};
}
