/* The population with its stages and hosts, and other species. */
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
    {KEY("duration", NUMBER_OR_DURATION, "In place of `advance`: the steps, or the sum of `develop`, "
                                         "after which all pass on; from the last stage they die."),
     POSITIVE},
    {KEY("develop", QUANTITY, "With `duration`: the progress in a step, such as degree-days; 1 if "
                              "left out."), NOT_NEGATIVE},
    {KEY("movement", GROUP, "In place of the population's; `()` keeps the stage still."),
     .lists = 1, .topic = &kz_kernel_topic},
    {KEY("kills_host", BOOLEAN, "Each death lowers the capacity by one for good."),
     .fallback = "false"},
    {KEY("uses_capacity", BOOLEAN, "False for eggs and seeds, which take no room."),
     .fallback = "true"},
    {0},
};
static const kz_topic stage_topic = {"An entry of `population.stages`", STAGE, false};

static const kz_key HOST[] = {
    {KEY("count", QUANTITY, "Hosts of this kind in a cell."), NOT_NEGATIVE, .required = true},
    {KEY("susceptibility", QUANTITY, "Multiplies `establishment`; 1 if left out."), CHANCE},
    {KEY("competency", QUANTITY, "Multiplies the fecundity on this kind; 1 if left out, and 0 for a "
                                 "dead end."), NOT_NEGATIVE},
    {KEY("survival", QUANTITY, "Multiplies that of the stages with `kills_host`."), CHANCE},
    {0},
};
static const kz_topic host_topic = {"`population.hosts.NAME`", HOST, true};

static const kz_key HOSTS[] = {
    {KEY("*", GROUP, "Gives `total_NAME` and `abundance_NAME`. A layer's name alone is short for "
                     "`{ count = NAME; }`."), .topic = &host_topic},
    {0},
};
static const kz_topic hosts_topic = {"`population.hosts`", HOSTS, false};

#define AS_KEY(name, help, range, usual, kind, time) \
    {KEY(#name, QUANTITY, help), range, .fallback = (usual)},

static const kz_key POPULATION[] = {
    {KEY("capacity", QUANTITY, "Individuals that a cell holds. Required with stages that compete."),
     NOT_NEGATIVE, .fallback = "1"},
    {KEY("capacity_per_ha", QUANTITY, "In place of `capacity`."), NOT_NEGATIVE},
    {KEY("hosts", GROUP, "Or up to 8 kinds of host."), .topic = &hosts_topic},
    {KEY("sites", QUANTITY, "Places in a cell that a propagule may hit, hosts or not; the "
                            "capacity, if left out."), NOT_NEGATIVE},
    {KEY("survival", QUANTITY, "Each individual's chance to survive."), CHANCE, .fallback = "1"},
    {KEY("fecundity", QUANTITY, "Mean propagules of an individual: 0 if left out, or 1 with "
                                "`stages`."), NOT_NEGATIVE},
    KZ_POPULATION_QUANTITIES(AS_KEY)
    {KEY("allee", NUMBER, "The count at which fecundity is halved."), BETWEEN(0, 4e9),
     .fallback = "0"},
    {KEY("competition", CHOICE, "What limits a cell's count. A species without a capacity has "
                                "`\"none\"`."),
     .choices = "sites|none|beverton-holt|ricker|ceiling", .fallback = "sites"},
    {KEY("crowding", CHOICE, "Of Beverton-Holt and Ricker competition: whose cell counts, the "
                             "recruit's (if left out) or the parent's."),
     .choices = "destination|source"},
    {KEY("survive_first", BOOLEAN, "`survival` and `cell_survival` act before anyone breeds, and "
                                   "spare the host.")},
    {KEY("movement", GROUP, "Ways in which individuals move. Each needs a `share`; the rest stay."),
     .lists = 1, .topic = &kz_kernel_topic, .fallback = "()"},
    {KEY("stages", GROUP, "Up to 16 life stages, in order. Recruits join the first."), .lists = 1,
     .topic = &stage_topic, .fallback = "()"},
    {0},
};
const kz_topic kz_population_topic = {"`population`", POPULATION, false};

static const kz_key ONE_SPECIES[] = {
    {KEY("population", GROUP, "As at the top level."), .topic = &kz_population_topic,
     .fallback = "{}"},
    {KEY("dispersal", GROUP, "Likewise."), .lists = 1, .topic = &kz_kernel_topic, .fallback = "()"},
    {KEY("introductions", GROUP, "Likewise; these may be releases."), .lists = 1,
     .topic = &kz_introduction_topic, .fallback = "()"},
    {0},
};
static const kz_topic one_species_topic = {"`species.NAME`", ONE_SPECIES, false};

static const kz_key SPECIES[] = {
    {KEY("*", GROUP, "Gives `total_NAME` and `abundance_NAME`."), .topic = &one_species_topic},
    {0},
};
const kz_topic kz_species_topic = {"`species`", SPECIES, false};

static const kz_key INTERACTION[] = {
    {KEY("kind", CHOICE, "A predator or parasitoid, a competitor, or sterile males."),
     .choices = "attack|competition|sterile", .required = true},
    {KEY("by", TEXT, "The species that acts; the top-level population, if left out.")},
    {KEY("on", TEXT, "The one that it acts on; likewise.")},
    {KEY("by_stages", TEXT, "The stages of `by` that act. All, if left out."), .lists = 1},
    {KEY("stages", TEXT, "The stages of `on` that are attacked (all, if left out), or that sterile "
                         "males compete with (those that breed)."), .lists = 1},
    {KEY("rate", QUANTITY, "Of an attack: the share of a cell that one attacker searches in a "
                           "step."), NOT_NEGATIVE},
    {KEY("handling", NUMBER, "Of an attack: the steps spent on each victim; 0 if left out."),
     BETWEEN(0, 1e9)},
    {KEY("aggregation", NUMBER, "Of an attack: the negative binomial's k. If left out, attacks "
                                "fall at random."), BETWEEN(1e-6, 1e9)},
    {KEY("offspring", NUMBER, "Of an attack: recruits of `by` from each victim; 0 if left out."),
     BETWEEN(0, 1e6)},
    {KEY("weight", QUANTITY, "Of the other kinds: what one of `by` counts for; 1 if left out."),
     NOT_NEGATIVE},
    {0},
};
const kz_topic kz_interaction_topic = {"An entry of `interactions`", INTERACTION, false};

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
    {MEMBER(kz_stage, develop), KZ_RATE, KZ_ADDED_UP},
    {0},
};
// clang-format on
