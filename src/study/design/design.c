#include "study/design/design.h"

#include "stats/summary.h"
#include "study/design/placements.h"
#include "study/design/selection.h"
#include "study/design/validation.h"

#include <stdlib.h>

enum { RANDOM_PLACEMENTS = 20, ENOUGH_REPLICATES = 100 };

/* The chances of detection are floats, so scores that differ by a smaller share are equal. */
static const double ROUNDING = 1e-6;

static void warn_of_sure_cells(const kz_design_problem *problem, const float *risk,
                               const kz_notes *notes) {
    const kz_design_spec *spec = problem->spec;
    size_t sure = 0;
    for (size_t i = 0; i < kz_grid_cells(&problem->world->grid); i++)
        sure += risk[i] == 1;
    if (sure && !problem->known_count && spec->replicates > 1)
        kz_note(notes, KZ_WARNING,
                "%zu cell%s infested in every replicate, and count%s as yet to be found. If the "
                "species is known there, name a layer of such cells as `design.known`",
                sure, sure == 1 ? " is" : "s are", sure == 1 ? "s" : "");
    if (spec->replicates < ENOUGH_REPLICATES)
        kz_note(notes, KZ_WARNING,
                "sites that are chosen on %d replicate%s may suit those alone; raise `replicates`",
                spec->replicates, spec->replicates == 1 ? "" : "s");
}

static bool note_gains(kz_design *design, kz_objective *objective, kz_error *error) {
    const kz_sites *sites = &design->placements[KZ_DESIGNED].sites;
    if (!(design->gains = kz_allocate(sites->count, sizeof(double), error)))
        return false;
    kz_objective_reset(objective);
    for (size_t i = 0; i < sites->count; i++)
        design->gains[i] = objective->gain(objective, sites->candidates[i], true, &(double){0}) /
                           objective->replicates;
    return true;
}

static bool complete_sites(kz_design *design, const kz_design_problem *problem,
                           const kz_notes *notes, kz_error *error) {
    const kz_design_spec *spec = problem->spec;
    kz_sites *sites = &design->placements[KZ_DESIGNED].sites;
    if (sites->count == 0)
        return kz_refuse(
            error,
            "%s: no trap at any candidate site adds to the goal \"%s\" in %d replicates. "
            "Either nothing new comes within reach at the visits, or the scenario's own "
            "surveys find it first%s. Check `candidates`, `stages` and the schedule, or "
            "run for longer",
            spec->source, kz_design_goal_name(spec->goal), spec->replicates,
            spec->goal == KZ_EARLIEST_DETECTION || spec->goal == KZ_SMALLEST_DETECTION
                ? ", or a detection at a visit is no better than none by the end"
                : "");
    if (sites->count >= (size_t)spec->traps)
        return true;
    kz_note(
        notes, KZ_WARNING,
        "beyond the first %zu of the %d traps, none adds anything in these replicates; the rest "
        "are placed by risk",
        sites->count, spec->traps);
    return kz_place_by_risk(sites, problem, design->risk, error);
}

static bool choose(kz_design *design, kz_study *study, const kz_design_problem *problem,
                   const kz_infestations *infestations, kz_error *error) {
    kz_placement *placements = design->placements;
    for (int i = 0; i < KZ_PLACEMENTS; i++)
        if (!kz_sites_allocate(&placements[i].sites, problem, error))
            return false;
    kz_objective objective = {0};
    bool ok = (design->risk = kz_map_risk(problem, infestations, error)) &&
              kz_objective_open(&objective, problem, infestations, study->stop, error) &&
              kz_select_sites(&placements[KZ_DESIGNED].sites, &design->is_best, &objective,
                              study->stop, error);
    study->stopped_early = ok && kz_stop_is_asked(study->stop);
    if (ok && !study->stopped_early) {
        warn_of_sure_cells(problem, design->risk, study->notes);
        ok = complete_sites(design, problem, study->notes, error) &&
             note_gains(design, &objective, error) &&
             kz_place_by_risk(&placements[KZ_BY_RISK].sites, problem, design->risk, error) &&
             kz_place_on_lattice(&placements[KZ_ON_LATTICE].sites, problem, error);
    }
    kz_objective_close(&objective);
    return ok;
}

typedef struct {
    kz_objective objective;
    kz_cell_list found_later;
    double without;
    double *scratch, *scores, *design_scores; /* of each replicate */
} scorer;

/* Adds `share` of its figures to the placement's. */
static bool add_scores(scorer *self, kz_placement *to, double share, kz_error *error) {
    kz_objective *objective = &self->objective;
    const kz_design_problem *problem = objective->problem;
    double score = self->without;
    kz_objective_reset(objective);
    size_t room = problem->spec->traps ? (size_t)problem->spec->traps : KZ_MAX_DESIGN_TRAPS;
    for (size_t i = 0; i < to->sites.count; i++) {
        uint32_t site = to->sites.candidates[i];
        score -= objective->sign * objective->gain(objective, site, true, &(double){0}) /
                 objective->replicates;
        to->curve[i] += share * score;
        to->cost += share * kz_cost_of_site(problem, site);
    }
    for (size_t i = to->sites.count; i < room; i++)
        to->curve[i] += share * score;
    kz_objective_scores(objective, self->scratch);
    for (int i = 0; i < objective->replicates; i++)
        self->scores[i] += share * self->scratch[i];
    double reached = 0;
    bool ok = kz_count_reached(&reached, &self->found_later, &to->sites, problem, error);
    to->validated += share * reached;
    return ok;
}

static bool score_placement(scorer *self, kz_placement *placement, kz_placement_kind kind,
                            uint64_t seed, kz_error *error) {
    const kz_design_problem *problem = self->objective.problem;
    size_t count = (size_t)self->objective.replicates;
    if (!(placement->curve = kz_allocate(KZ_MAX_DESIGN_TRAPS, sizeof(double), error)))
        return false;
    memset(self->scores, 0, count * sizeof(double));
    if (kind != KZ_AT_RANDOM && !add_scores(self, placement, 1, error))
        return false;
    for (int draw = kind == KZ_AT_RANDOM ? RANDOM_PLACEMENTS : 0; draw > 0; draw--) {
        placement->sites.count = 0;
        if (!kz_place_at_random(&placement->sites, problem, seed + draw * KZ_KEY_STRIDE, error) ||
            !add_scores(self, placement, 1.0 / RANDOM_PLACEMENTS, error))
            return false;
    }
    bool is_chance = problem->spec->goal == KZ_LIKELIEST_DETECTION;
    placement->score =
        kz_mean_interval(self->scores, count, is_chance ? 0 : NAN, is_chance ? 1 : NAN);
    if (kind == KZ_DESIGNED)
        memcpy(self->design_scores, self->scores, count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        double lead = self->objective.sign * (self->scores[i] - self->design_scores[i]);
        self->scratch[i] = fabs(lead) > ROUNDING * fabs(self->design_scores[i]) ? lead : 0;
    }
    placement->lead = kz_mean_interval(self->scratch, count, NAN, NAN);
    return true;
}

static bool score(kz_design *design, kz_study *study, const kz_design_problem *problem,
                  const kz_infestations *infestations, kz_error *error) {
    size_t count = (size_t)infestations->replicates;
    scorer self = {.scratch = kz_allocate(3 * count, sizeof(double), error)};
    bool ok = self.scratch && kz_list_validation_cells(&self.found_later, problem, error) &&
              kz_objective_open(&self.objective, problem, infestations, study->stop, error);
    if (ok) {
        design->validation_cells = self.found_later.count;
        self.scores = self.scratch + count;
        self.design_scores = self.scores + count;
        kz_objective_scores(&self.objective, self.scratch);
        design->score_without = self.without = kz_estimate_mean(self.scratch, count).mean;
    }
    study->stopped_early = ok && kz_stop_is_asked(study->stop);
    for (int kind = 0; ok && !study->stopped_early && kind < KZ_PLACEMENTS; kind++)
        ok = score_placement(&self, &design->placements[kind], kind, study->scenario->seed, error);
    kz_objective_close(&self.objective);
    kz_cell_list_free(&self.found_later);
    free(self.scratch);
    return ok;
}

static void warn_of_sure_detection(const kz_design *design, const kz_design_problem *problem,
                                   const kz_notes *notes) {
    if (problem->spec->goal == KZ_LIKELIEST_DETECTION &&
        design->placements[KZ_BY_RISK].score.mean > 0.999)
        kz_note(notes, KZ_WARNING,
                "a detection is all but certain with traps placed by risk too, so this goal hardly "
                "tells sites apart; try goal = \"new-cells\", or fewer traps");
}

bool kz_make_design(kz_design *design, kz_study *study, const kz_design_problem *problem,
                    kz_error *error) {
    kz_infestations all;
    bool ok = kz_simulate_infestations(&all, study, problem, error);
    if (ok && !study->stopped_early) {
        if (study->ranks->rank == 0) {
            kz_infestations first = kz_half_of(&all, false);
            kz_infestations second = kz_half_of(&all, true);
            ok = choose(design, study, problem, &second, error) &&
                 (study->stopped_early || score(design, study, problem, &first, error));
            if (ok && !study->stopped_early)
                warn_of_sure_detection(design, problem, study->notes);
        }
        ok = kz_ranks_agree(study->ranks, ok, error);
        kz_ranks_broadcast(study->ranks, &study->stopped_early, sizeof study->stopped_early);
    }
    kz_infestations_free(&all);
    return ok;
}

void kz_design_free(kz_design *design) {
    for (int i = 0; i < KZ_PLACEMENTS; i++) {
        free(design->placements[i].sites.candidates);
        free(design->placements[i].curve);
    }
    free(design->gains);
    free(design->risk);
}
