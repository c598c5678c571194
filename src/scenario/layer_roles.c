#include "scenario/layer_roles.h"

#include "scenario/design_spec.h"
#include "scenario/forecast_spec.h"
#include "scenario/management.h"
#include "scenario/quantity.h"
#include "scenario/uses.h"

#include <string.h>

typedef struct {
    kz_reader *reader;
    bool taken[KZ_MAX_LAYERS];                            /* by a first use, which needs no copy */
    bool is_barrier_layer[KZ_MAX_LAYERS];                 /* as a permeability */
    bool is_read[KZ_MAX_LAYERS], is_drawn[KZ_MAX_LAYERS]; /* the second of the random layers */
    int room;
} assigner;

static bool is_same_warp(kz_layer_role a, kz_layer_role b) {
    return a.warp == b.warp && a.by_cover == b.by_cover && a.may_be_count == b.may_be_count &&
           a.gaps == b.gaps && a.is_barrier == b.is_barrier;
}

static bool is_same_role(kz_layer_role a, kz_layer_role b) {
    return is_same_warp(a, b) && a.shapes == b.shapes && a.is_price == b.is_price;
}

static bool serves(const kz_layer_spec *layer, kz_layer_role role) {
    return is_same_role(layer->role, role) ||
           (is_same_warp(layer->role, role) && !kz_layer_is_vector(layer));
}

/* `resample` decides, but it cannot make fractions of a count, or mix presences or codes. */
static kz_layer_role as_resampled(kz_layer_role role, kz_resampling resample) {
    bool unmixed = role.warp == KZ_WARP_PRESENCE || role.warp == KZ_WARP_MODE;
    if (resample == KZ_RESAMPLE_NEAREST || resample == KZ_RESAMPLE_MODE)
        role.warp = resample == KZ_RESAMPLE_MODE ? KZ_WARP_MODE : KZ_WARP_NEAREST;
    else if (resample == KZ_RESAMPLE_MIN)
        role.warp = KZ_WARP_MIN;
    else if (resample == KZ_RESAMPLE_MEAN && !unmixed)
        role.warp = KZ_WARP_MEAN;
    else if (resample == KZ_RESAMPLE_SUM && !unmixed && role.warp != KZ_WARP_COUNT)
        role.warp = KZ_WARP_SUM;
    if (resample != KZ_RESAMPLE_UNSET) {
        role.may_be_count = KZ_AT_NO_VALUE;
        role.gaps = role.gaps == KZ_GAPS_AMBIGUOUS ? KZ_GAPS_LEFT_OUT : role.gaps;
    }
    return role;
}

static bool add_copy(assigner *self, int original, kz_layer_role role) {
    kz_scenario *scenario = self->reader->scenario;
    int count = kz_all_layers(scenario);
    if (count == self->room) {
        kz_layer_spec *more = kz_document_allocate(self->reader->document, 2 * (size_t)count,
                                                   sizeof *more, self->reader->error);
        if (!more)
            return false;
        scenario->layers = memcpy(more, scenario->layers, (size_t)count * sizeof *more);
        self->room = 2 * count;
    }
    scenario->layers[count] = scenario->layers[original];
    scenario->layers[count].role = role;
    scenario->layer_copies++;
    return true;
}

static bool assign(assigner *self, int *layer, kz_layer_role role) {
    kz_scenario *scenario = self->reader->scenario;
    int original = scenario->layers[*layer].original;
    kz_layer_spec *spec = &scenario->layers[original];
    self->is_read[original] = true;
    if (!spec->file)
        return true;
    if (scenario->begun_by_0_1)
        role = (kz_layer_role){KZ_WARP_MEAN, role.by_cover, .shapes = KZ_SHAPES_AS_IN_0_1};
    /* A minimum that keeps a barrier closed must not also erase the habitat beside it. */
    if (spec->resample != KZ_RESAMPLE_MIN || role.is_barrier || !self->is_barrier_layer[original])
        role = as_resampled(role, spec->resample);
    if (!self->taken[original])
        spec->role = role;
    self->taken[original] = true;
    for (*layer = 0; *layer < kz_all_layers(scenario); ++*layer)
        if (scenario->layers[*layer].original == original &&
            serves(&scenario->layers[*layer], role))
            return true;
    return add_copy(self, original, role);
}

/* Whether it is ever multiplied by another layer or, with `or_number`, by any other factor. */
static bool has_partner(const kz_quantity *quantity, const kz_factor *factor, bool or_number) {
    for (const kz_factor *other = quantity->factors;
         other < quantity->factors + quantity->factor_count; other++)
        if (other != factor && (other->idle_months | factor->idle_months) != KZ_ALL_MONTHS &&
            (other->layer != KZ_NO_LAYER || (or_number && !other->is_period)))
            return true;
    return false;
}

/* The part of a cell without data holds no hosts, but only one of the factors may say so. */
static kz_gap_share gaps_of(const kz_scenario *scenario, kz_use use, const kz_factor *factor) {
    if (use.gap == KZ_GAP_IS_UNKNOWN)
        return KZ_GAPS_LEFT_OUT;
    if (!has_partner(use.quantity, factor, false))
        return KZ_GAPS_AS_ZERO;
    for (int i = 0; i < use.quantity->factor_count; i++) {
        int layer = use.quantity->factors[i].layer;
        if (layer != KZ_NO_LAYER && (scenario->layers[layer].fill == 0 ||
                                     scenario->layers[layer].resample == KZ_RESAMPLE_SUM))
            return KZ_GAPS_LEFT_OUT;
    }
    return KZ_GAPS_AMBIGUOUS;
}

static kz_layer_role role_of(const kz_scenario *scenario, kz_use use, const kz_factor *factor) {
    const kz_layer_spec *layer = &scenario->layers[factor->layer];
    if (use.space == KZ_PRESENT)
        return (kz_layer_role){.warp = KZ_WARP_PRESENCE};
    if (use.space == KZ_WEIGHTED)
        return (kz_layer_role){.warp = KZ_WARP_MEAN, .shapes = KZ_SHAPES_AS_WEIGHTS};
    if (use.gap == KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO)
        return (kz_layer_role){
            .warp = KZ_WARP_MEAN, .shapes = KZ_SHAPES_AS_BARRIERS, .is_barrier = true};
    if (use.space == KZ_PER_AREA)
        return (kz_layer_role){.warp = KZ_WARP_MEAN, .is_price = use.is_price};
    if (use.space == KZ_COVERED)
        return (kz_layer_role){.warp = KZ_WARP_MEAN, .by_cover = true, .gaps = KZ_GAPS_AS_ZERO};
    if (use.space == KZ_DENSITY)
        return (kz_layer_role){.warp = KZ_WARP_MEAN, .gaps = gaps_of(scenario, use, factor)};
    /* What `classes` or a curve gives may be meant for a cell of the file or of the grid. */
    bool recoded = layer->range.count || layer->classes.count || layer->curve.count;
    bool introduced = use.space == KZ_INTRODUCED;
    bool is_count = layer->resample == KZ_RESAMPLE_SUM ||
                    (!has_partner(use.quantity, factor, !introduced) && (introduced || !recoded));
    if (!is_count)
        return (kz_layer_role){.warp = KZ_WARP_MEAN,
                               .may_be_count = introduced ? KZ_AT_ANY_VALUE : KZ_ABOVE_ONE,
                               .gaps = gaps_of(scenario, use, factor)};
    return (kz_layer_role){.warp = use.space == KZ_SUMMED ? KZ_WARP_SUM : KZ_WARP_COUNT};
}

static bool assign_factors(void *context, kz_use use) {
    assigner *self = context;
    for (int i = 0; i < use.quantity->factor_count; i++) {
        kz_factor *factor = &use.quantity->factors[i];
        if (factor->layer != KZ_NO_LAYER &&
            !assign(self, &factor->layer, role_of(self->reader->scenario, use, factor)))
            return false;
    }
    for (const kz_modifier *at = use.quantity->modifiers; at; at = at->next)
        if (at->random)
            self->is_drawn[at->random - self->reader->scenario->random_layers] = true;
    return true;
}

static bool list_barriers(void *context, kz_use use) {
    assigner *self = context;
    for (int i = 0; i < use.quantity->factor_count; i++)
        if (use.gap == KZ_GAP_IS_UNKNOWN_OUTSIDE_TOO &&
            use.quantity->factors[i].layer != KZ_NO_LAYER)
            self->is_barrier_layer[use.quantity->factors[i].layer] = true;
    return true;
}

/* So that a layer is stored as the population and the zones read it, whatever the management. */
static bool assign_unless_planned(void *context, kz_use use) {
    return use.space == KZ_COVERED || assign_factors(context, use);
}

static bool assign_to_forecast(assigner *self, int *layer, kz_layer_role role) {
    if (*layer == KZ_NO_LAYER)
        return true;
    kz_layer_spec *spec = &self->reader->scenario->layers[*layer];
    spec->of_history |= !self->taken[*layer];
    return assign(self, layer, role);
}

/* After all other uses, so that it is known which layers a run reads. */
static bool assign_forecast(assigner *self, kz_forecast_spec *forecast) {
    const kz_layer_role weights = {.warp = KZ_WARP_MEAN, .shapes = KZ_SHAPES_AS_WEIGHTS};
    const kz_layer_role unmixed = {.warp = KZ_WARP_PRESENCE};
    for (int i = 0; !forecast->has_run && i < kz_all_layers(self->reader->scenario); i++)
        self->reader->scenario->layers[i].of_history = true;
    bool ok = assign_to_forecast(self, &forecast->regions, (kz_layer_role){.warp = KZ_WARP_MODE}) &&
              assign_to_forecast(self, &forecast->first_year, unmixed) &&
              assign_to_forecast(self, &forecast->habitat, weights);
    for (int i = 0; ok && i < forecast->covariate_count; i++)
        ok = assign_to_forecast(self, &forecast->covariates[i], weights);
    for (int i = 0; ok && i < forecast->effort_count; i++)
        ok = assign_to_forecast(self, &forecast->effort[i].layer, weights);
    for (int i = 0; ok && i < forecast->treated_count; i++)
        ok = assign_to_forecast(self, &forecast->treated[i], unmixed);
    return ok;
}

static bool assign_design(assigner *self, kz_design_spec *design) {
    int *layers[] = {&design->candidates, &design->known, &design->validate};
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++)
        if (*layers[i] != KZ_NO_LAYER &&
            !assign(self, layers[i], (kz_layer_role){.warp = KZ_WARP_PRESENCE}))
            return false;
    return true;
}

/* A copy may move the layers, so no pointer into them is kept. */
static bool assign_temperatures(assigner *self) {
    const kz_scenario *scenario = self->reader->scenario;
    for (int i = 0; i < scenario->layer_count; i++)
        for (int input = 0; scenario->layers[i].degree_days.given && input < 2; input++) {
            int layer = kz_layer_input(scenario, i, input);
            if (!assign(self, &layer, (kz_layer_role){.warp = KZ_WARP_MEAN}))
                return false;
            scenario->layers[i].degree_days.temperatures[input] = layer;
        }
    return true;
}

/* A file may serve the grid alone, but these layers do nothing unless a quantity names them. */
static void warn_of_unused(const assigner *self) {
    static const char *const REMARK = "no quantity names this layer, so it has no effect";
    const kz_scenario *scenario = self->reader->scenario;
    const kz_value *layers = kz_value_find(self->reader->document->root, "layers");
    for (int i = 0; i < scenario->layer_count; i++)
        if (scenario->layers[i].degree_days.given && !self->is_read[i])
            kz_warn(self->reader, kz_value_find(layers, scenario->layers[i].name), REMARK);
    for (int i = 0; i < scenario->random_layer_count; i++)
        if (!self->is_drawn[i])
            kz_warn(self->reader, scenario->random_layers[i].keys, REMARK);
}

bool kz_assign_layer_roles(kz_reader *reader) {
    kz_scenario *scenario = reader->scenario;
    assigner self = {reader, .room = scenario->layer_count};
    kz_layer_role unused = {.warp = KZ_WARP_MEAN,
                            .shapes =
                                scenario->begun_by_0_1 ? KZ_SHAPES_AS_IN_0_1 : KZ_SHAPES_UNUSED};
    for (int i = 0; i < scenario->layer_count; i++) {
        scenario->layers[i].original = i;
        scenario->layers[i].role = as_resampled(unused, scenario->layers[i].resample);
    }
    bool ok = kz_each_use(scenario, list_barriers, &self) &&
              kz_each_use(scenario, assign_unless_planned, &self) && assign_temperatures(&self);
    for (int i = 0; ok && scenario->management && i < scenario->management->zone_count; i++) {
        kz_zone *zone = &scenario->management->zones[i];
        ok = assign(&self, &zone->layer,
                    (kz_layer_role){.warp = zone->by_code ? KZ_WARP_MODE : KZ_WARP_PRESENCE});
    }
    for (int i = 0; ok && i < scenario->observation_count; i++) {
        int *regions = (int *)&scenario->observations[i].entry->regions;
        ok = *regions == KZ_NO_LAYER ||
             assign(&self, regions, (kz_layer_role){.warp = KZ_WARP_MODE});
    }
    ok = ok && kz_each_use(scenario, assign_factors, &self) &&
         (!scenario->design || assign_design(&self, scenario->design)) &&
         (!scenario->forecast || assign_forecast(&self, scenario->forecast));
    if (ok)
        warn_of_unused(&self);
    return ok;
}

/* The uses that have layers. Without room for them it only counts. */
typedef struct {
    kz_use *uses;
    int count;
} use_list;

static bool list_use(void *context, kz_use use) {
    use_list *list = context;
    if (!kz_has_layer(use.quantity))
        return true;
    if (list->uses)
        list->uses[list->count] = use;
    list->count++;
    return true;
}

typedef struct {
    const kz_layer_spec *layers;
    const kz_use *next, *end; /* of the base */
} role_taker;

static int original_of(const role_taker *taker, const kz_factor *factor) {
    return factor->layer == KZ_NO_LAYER ? KZ_NO_LAYER : taker->layers[factor->layer].original;
}

/* Compares all that role_of reads. A quantity that is the base's own is not written to. */
static bool take_roles(void *context, kz_use use) {
    role_taker *taker = context;
    if (!kz_has_layer(use.quantity))
        return true;
    if (taker->next == taker->end)
        return false;
    kz_use base = *taker->next++;
    if (use.space != base.space || use.gap != base.gap ||
        use.quantity->factor_count != base.quantity->factor_count)
        return false;
    for (int i = 0; use.quantity != base.quantity && i < use.quantity->factor_count; i++) {
        kz_factor *factor = &use.quantity->factors[i];
        const kz_factor *given = &base.quantity->factors[i];
        if (original_of(taker, factor) != original_of(taker, given) ||
            factor->idle_months != given->idle_months || factor->is_period != given->is_period)
            return false;
        if (factor->layer != given->layer)
            factor->layer = given->layer;
    }
    return true;
}

bool kz_take_layer_roles(kz_reader *reader, const kz_scenario *base) {
    use_list list = {0};
    kz_each_use(base, list_use, &list);
    list = (use_list){
        kz_document_allocate(reader->document, (size_t)list.count, sizeof(kz_use), reader->error),
        0};
    if (!list.uses)
        return false;
    kz_each_use(base, list_use, &list);
    role_taker taker = {base->layers, list.uses, list.uses + list.count};
    return kz_each_use(reader->scenario, take_roles, &taker) && taker.next == taker.end;
}

bool kz_same_layer_roles(const kz_scenario *a, const kz_scenario *b) {
    bool same = a->layer_count == b->layer_count && a->layer_copies == b->layer_copies;
    for (int i = 0; same && i < kz_all_layers(a); i++)
        same = a->layers[i].original == b->layers[i].original &&
               is_same_role(a->layers[i].role, b->layers[i].role);
    return same;
}
