#include "scenario/life_cycle_check.h"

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
    life_cycle cycle = {.introduced = own->introduction_count == 0 || own->gains_by_attack};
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
            !check_breeding(&reader, population, cycle) || !check_shares(&reader, group, varied))
            return false;
    }
    return true;
}
