/* The population and its stages. */
#include "scenario/schema/population_keys.h"

#include "scenario/schema/keys.h"

// clang-format off
static const kz_key STAGE[] = {
    {KEY("name", TEXT, "Letters, digits, `_` and `-`; results have `abundance_NAME`."),
     .required = true},
    {KEY("survival", QUANTITY, "Multiplies the population's."), CHANCE, .fallback = "1"},
    {KEY("fecundity", QUANTITY, "Multiplies the population's."), NOT_NEGATIVE, .fallback = "0"},
    {KEY("advance", QUANTITY, "A survivor's chance of passing to the next stage."), CHANCE,
     .fallback = "0"},
    {KEY("movement", GROUP, "In place of the population's; `()` keeps the stage still."),
     .lists = 1, .topic = &kz_kernel_topic},
    {KEY("kills_host", BOOLEAN, "Each death lowers the capacity by one for good."),
     .fallback = "false"},
    {KEY("uses_capacity", BOOLEAN, "False for eggs and seeds, which take no room."),
     .fallback = "true"},
    {0},
};
static const kz_topic stage_topic = {"An entry of `population.stages`", STAGE, false};

#define AS_KEY(name, help, range, usual, kind, time) \
    {KEY(#name, QUANTITY, help), range, .fallback = (usual)},

static const kz_key POPULATION[] = {
    {KEY("capacity", QUANTITY, "Individuals that a cell holds. Required with stages that compete."),
     NOT_NEGATIVE, .fallback = "1"},
    {KEY("capacity_per_ha", QUANTITY, "In place of `capacity`."), NOT_NEGATIVE},
    {KEY("sites", QUANTITY, "Places in a cell that a propagule may hit, hosts or not; the "
                            "capacity, if left out."), NOT_NEGATIVE},
    {KEY("survival", QUANTITY, "Each individual's chance to survive."), CHANCE, .fallback = "1"},
    {KEY("fecundity", QUANTITY, "Mean propagules of an individual: 0 if left out, or 1 with "
                                "`stages`."), NOT_NEGATIVE},
    KZ_POPULATION_QUANTITIES(AS_KEY)
    {KEY("allee", NUMBER, "The count at which fecundity is halved."), BETWEEN(0, 4e9),
     .fallback = "0"},
    {KEY("competition", CHOICE, "The last two need one stage and survival below 1."),
     .choices = "sites|none|beverton-holt|ricker", .fallback = "sites"},
    {KEY("movement", GROUP, "Ways in which individuals move. Each needs a `share`; the rest stay."),
     .lists = 1, .topic = &kz_kernel_topic, .fallback = "()"},
    {KEY("stages", GROUP, "Up to 16 life stages, in order. Recruits join the first."), .lists = 1,
     .topic = &stage_topic, .fallback = "()"},
    {0},
};
const kz_topic kz_population_topic = {"`population`", POPULATION, false};

/* A quantity that is listed here is read, range-checked and uploaded, and a cell is outside where
 * one of its layers has no data. */
#define MEMBER(owner, name) #name, offsetof(owner, name)
#define AS_QUANTITY(name, help, range, usual, kind, time) {MEMBER(kz_population, name), kind, time},

const kz_quantity_key kz_population_quantities[] = {
    KZ_POPULATION_QUANTITIES(AS_QUANTITY)
    {0},
};

const kz_quantity_key kz_stage_quantities[] = {
    {MEMBER(kz_stage, survival), KZ_SURVIVAL_CHANCE, KZ_COMPOUNDED},
    {MEMBER(kz_stage, fecundity), KZ_RATE, KZ_ADDED_UP},
    {MEMBER(kz_stage, advance), KZ_EVENT_CHANCE, KZ_COMPOUNDED},
    {0},
};
// clang-format on
