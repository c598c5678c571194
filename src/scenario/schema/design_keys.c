/* The choice of trap sites. */
#include "kernels/model/random/random.h"
#include "scenario/design_spec.h"
#include "scenario/schema/keys.h"

// clang-format off
static const kz_key DESIGN[] = {
    {KEY("goal", CHOICE, "The likeliest, the earliest or the smallest first detection, or the most "
                         "cells found."), .choices = "detection|time|size|new-cells", .fallback = "detection"},
    {KEY("traps", WHOLE, "How many to place."), BETWEEN(1, KZ_MAX_DESIGN_TRAPS)},
    {KEY("budget", NUMBER, "In place of `traps`: what all their visits may cost."), BETWEEN(0, 1e30)},
    {KEY("cost_per_site", QUANTITY, "Of each visit to a trap."), BETWEEN(0, 1e15)},
    {KEY("detect", QUANTITY, "The chance that a visit finds an individual of the trap's own cell."),
     CHANCE, .fallback = "1"},
    {KEY("half_distance", DISTANCE, "At which a trap has half that chance. Without it, a trap "
                                    "reaches its own cell alone."), NOT_NEGATIVE},
    {KEY("stages", TEXT, "The stages that can be found. All, if left out."), .lists = 1},
    {KEY("candidates", PATH, "Where traps may go: a layer that is above 0 there, or a file of "
                             "points. Every inside cell, if left out.")},
    {KEY("known", TEXT, "A layer that is above 0 where the species is known already, beside the "
                        "cells on record.")},
    {KEY("validate", TEXT, "A layer that is above 0 where it was found later. It has no part in "
                           "the choice, and the sites are scored on it too.")},
    SCHEDULE_KEYS,
    POINT_KEYS,
    {0},
};
const kz_topic kz_design_topic = {"`design`", DESIGN, false};
// clang-format on
