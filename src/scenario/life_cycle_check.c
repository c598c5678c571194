#include "scenario/life_cycle_check.h"

#include "scenario/management.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"

/* A bit for each stage. */
typedef struct {
    uint32_t introduced, advancing, breeding;
} life_cycle;

static life_cycle life_cycle_of(const kz_population *own, const kz_value *population,
                                const kz_varied *varied) {
    const kz_value *stages = kz_value_find(population, "stages");
    const kz_value *common = kz_value_find(population, "fecundity");
    /* With no introductions, the user may still add some in the live window. */
    life_cycle cycle = {.introduced = own->introduction_count == 0 || own->has_attack_offspring};
    for (int i = 0; i < own->introduction_count; i++)
        cycle.introduced |= 1U << own->introductions[i].stage;
    uint32_t bit = 1;
    KZ_EACH_VALUE (stage, stages) {
        cycle.advancing |= kz_given(stage, "advance") || kz_given(stage, "duration") ? bit : 0;
        cycle.breeding |= kz_given(stage, "fecundity") ? bit : 0;
        bit <<= 1;
    }
    bool sterile = common->form == KZ_WORD && common->number == 0;
    if (kz_is_varied(varied, "stages", "advance"))
        cycle.advancing = UINT32_MAX;
    if (kz_is_varied(varied, stages->count ? "stages" : "population", "fecundity") ||
        (!common->implied && (sterile || !stages->count)))
        cycle.breeding = UINT32_MAX;
    return cycle;
}

static uint32_t stages_reached(life_cycle cycle) {
    uint32_t reached = cycle.introduced;
    for (int round = 0; round < KZ_MAX_STAGES; round++)
        reached |= (reached & cycle.advancing) << 1 | ((reached & cycle.breeding) != 0);
    return reached;
}

/* Of a stage that is reached, and has another after it but no `advance`. */
static bool check_dead_end(const kz_reader *reader, const kz_value *stage, uint32_t bit,
                           life_cycle cycle) {
    uint32_t reached = stages_reached(cycle);
    uint32_t born = stages_reached((life_cycle){.introduced = 1, .advancing = cycle.advancing});
    bool barren = born & bit && reached & cycle.breeding && !(born & cycle.breeding);
    if (reached & bit << 1 && !barren) {
        kz_warn(reader, stage, "has no `advance`, so the next stage has only its introductions");
        return true;
    }
    return kz_refuse_doubtful_value(
        reader, stage,
        "has no `advance`, so nobody%s can reach the stage \"%s\". Give "
        "it the chance of passing on in a step or a `duration`, or advance = 0 if "
        "nobody should",
        reached & bit << 1 ? " who is born" : "", kz_value_find(stage->next, "name")->text);
}

static bool check_stages(const kz_reader *reader, const kz_value *stages, life_cycle cycle) {
    uint32_t reached = stages_reached(cycle);
    uint32_t bit = 1;
    KZ_EACH_VALUE (stage, stages) {
        if (stage->next && reached & bit & ~cycle.advancing &&
            !check_dead_end(reader, stage, bit, cycle))
            return false;
        bit <<= 1;
    }
    return reached & 1 ||
           kz_refuse_doubtful_value(
               reader, stages->first,
               "nobody can reach this stage, as none is introduced to it and no stage that is "
               "reached has a `fecundity`. Give one to the stage that breeds, or fecundity = 0 if "
               "none should");
}

static bool check_breeding(const kz_reader *reader, const kz_value *population, life_cycle cycle) {
    const kz_value *dispersal = kz_value_find(population->parent, "dispersal");
    if (cycle.breeding)
        return true;
    if (kz_given(population, "fecundity"))
        return kz_refuse_doubtful_value(
            reader, kz_value_find(population, "fecundity"),
            "multiplies each stage's `fecundity`, but no stage has one, so nobody reproduces. Give "
            "fecundity = 1 to each stage that breeds");
    return !dispersal->count ||
           kz_refuse_doubtful_value(
               reader, dispersal,
               "carries propagules, but without a `fecundity` there are none. Give one to %s, or "
               "fecundity = 0 if nobody should breed. Individuals themselves travel by "
               "population.movement",
               kz_value_find(population, "stages")->count ? "the stage that breeds"
                                                          : "the population");
}

static bool check_shares(const kz_reader *reader, const kz_value *group, const kz_varied *varied) {
    const kz_kernel *kernel = reader->population->dispersal.entries;
    KZ_EACH_VALUE (entry, kz_value_find(group, "dispersal"))
        if (kernel++->share < 1e-15 && !kz_given(entry, "share") &&
            !kz_is_varied(varied, "dispersal", "share"))
            return kz_refuse_doubtful_value(
                reader, entry,
                "takes the share that the others leave, but theirs sum to 1. Lower them, or give "
                "it share = 0");
    return true;
}

uint32_t kz_crowding_nonbreeders(const kz_scenario *scenario, const kz_population *population) {
    uint32_t stages = kz_resident_stages(population);
    return stages & kz_breeding_stages(scenario, population) ? 0 : stages;
}

static bool is_certain(const kz_quantity *chance) {
    return kz_months_to_compare(chance) == 1 && !chance->modifiers &&
           kz_quantity_peak(chance, false) >= 1;
}

/* Whether all who are born in one step breed in one step, so that generations never overlap. */
static bool has_discrete_generations(const kz_scenario *scenario, const kz_population *own) {
    uint32_t breeding = kz_breeding_stages(scenario, own);
    const kz_stage *stage = own->stages;
    for (; breeding && !(breeding & 1); breeding >>= 1, stage++)
        if (stage->duration == 0 && !is_certain(&stage->advance))
            return false;
    return breeding == 1 &&
           (is_certain(&stage->advance) || kz_is_written_zero(&stage->survival, scenario) ||
            (stage->duration > 0 && stage->duration <= 1 && is_certain(&stage->develop)));
}

static bool check_crowding(const kz_reader *reader, const kz_value *population) {
    const kz_population *own = reader->population;
    return !kz_is_crowded(own) || !kz_crowding_nonbreeders(reader->scenario, own) ||
           !has_discrete_generations(reader->scenario, own) ||
           kz_refuse_doubtful_value(
               reader, kz_value_find(population, "competition"),
               "generations never overlap, and no stage that uses capacity is there when the young "
               "are born, " KZ_UNCROWDED_BIRTHS);
}

#define NO_PROPAGULES "acts only on the young of a `fecundity`, and %s has none. "

/* Of one that does not breed. The offspring of attacks and the released are no propagules. */
static bool check_rules_for_propagules(const kz_reader *reader, const kz_value *population) {
    const kz_population *own = reader->population;
    const kz_management *plan = reader->scenario->management;
    const char *name = kz_population_label(own);
    if (!own->name && !own->gains_by_attack)
        return true;
    if (kz_is_crowded(own))
        return kz_refuse_doubtful_value(
            reader, kz_value_find(population, "competition"),
            NO_PROPAGULES "To limit it, choose \"sites\" or \"ceiling\"", name);
    if (own->allee > 0 || kz_given(population, "establishment"))
        return kz_refuse_doubtful_value(
            reader, kz_value_find(population, own->allee > 0 ? "allee" : "establishment"),
            NO_PROPAGULES "Remove this key", name);
    for (int i = 0; plan && i < plan->treatment_count; i++)
        if ((plan->treatments[i].protect_steps || plan->treatments[i].scale.steps) &&
            plan->treatments[i].target.population == own->index)
            return kz_refuse_doubtful(
                reader->notes, reader->error, "%s.%s: " NO_PROPAGULES "Remove this key",
                plan->treatments[i].source,
                plan->treatments[i].protect_steps ? "protect_steps" : "scale", name);
    return true;
}

/* Of one that does not breed. */
static bool check_sterile_males(const kz_reader *reader) {
    const kz_population *own = reader->population;
    const kz_interaction *interaction = reader->scenario->interactions;
    if (!(own->acted_on >> KZ_STERILE_MALES & 1))
        return true;
    const kz_value *entry = kz_value_find(reader->document->root, "interactions")->first;
    for (; interaction->kind != KZ_STERILE_MALES || interaction->on != own->index; interaction++)
        entry = entry->next;
    return kz_refuse_doubtful_value(reader, entry,
                                    "lowers the `fecundity` of %s, which has none. `by` names the "
                                    "sterile males, and `on` the wild population",
                                    kz_population_label(own));
}

bool kz_check_life_cycle(const kz_scenario *scenario, const kz_varied *varied,
                         const kz_notes *notes, kz_error *error) {
    const kz_value *top = scenario->document->root;
    KZ_EACH_POPULATION (own, scenario) {
        if (own->is_host_kind)
            continue;
        /* The reader changes nothing here. */
        const kz_reader reader = {(kz_scenario *)scenario, scenario->document, notes, error, own};
        const kz_value *group =
            own->name ? kz_value_find(kz_value_find(top, "species"), own->name) : top;
        const kz_value *population = kz_value_find(group, "population");
        life_cycle cycle = life_cycle_of(own, population, varied);
        if (!check_stages(&reader, kz_value_find(population, "stages"), cycle) ||
            !check_breeding(&reader, population, cycle) || !check_shares(&reader, group, varied) ||
            !check_crowding(&reader, population))
            return false;
        if (!cycle.breeding &&
            !(check_rules_for_propagules(&reader, population) && check_sterile_males(&reader)))
            return false;
    }
    return true;
}
