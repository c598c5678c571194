#include "study/forecast/fit/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST = 160,
    FIRST_LENGTH = 400,

    LEAST_WARM_UP = 250, /* unless that is over half of a chain */
    MOST_CHECKED = 1000  /* iterations of a chain that enter a diagnostic */
};

/* Large fits go on past their plan's work, up to this length or so many times that work. */
enum { LARGE_LENGTH = 1500, LARGE_WORK = 9 };

/* A chain keeps every state whose iteration is a multiple of `thinning`, which doubles whenever the
 * room is full. */
typedef struct kz_sampled_chain {
    kz_chain chain;
    double *trace; /* by iteration and checked parameter */
    kz_model_parameters *parameters;
    uint8_t *states;
    int kept, room, thinning;
} kz_sampled_chain;

static size_t state_bytes(const kz_fit *fit) {
    return ((size_t)fit->evidence.land->sites.count + 7) / 8;
}

int kz_fit_parameter_count(const kz_fit *fit) {
    return 4 + fit->evidence.land->covariate_count + kz_detection_parameter_count(&fit->evidence);
}

static int checked_count(const kz_fit *fit) {
    return kz_fit_parameter_count(fit) + 1;
}

void kz_fit_parameter_values(const kz_fit *fit, const kz_model_parameters *at, double *values) {
    int covariates = fit->evidence.land->covariate_count;
    values[0] = at->log_rates[fit->evidence.steps];
    values[1] = at->log_scale;
    values[2] = at->log_shape;
    values[3] = at->year_effect_sd;
    memcpy(values + 4, at->coefficients, sizeof *values * covariates);
    memcpy(values + 4 + covariates, at->detection,
           sizeof *values * kz_detection_parameter_count(&fit->evidence));
}

bool kz_fit_init(kz_fit *fit, const kz_landscape *land, int origin, kz_fit_plan plan, uint64_t seed,
                 kz_error *error) {
    *fit = (kz_fit){.plan = plan, .chains = kz_allocate(plan.chains, sizeof *fit->chains, error)};
    if (!fit->chains || !kz_evidence_init(&fit->evidence, land, origin, error))
        return false;
    for (int i = 0; i < plan.chains; i++) {
        kz_sampled_chain *s = &fit->chains[i];
        s->room = 2 * (plan.draws / plan.chains + 8);
        s->thinning = 1;
        s->trace = kz_allocate((size_t)plan.longest * checked_count(fit), sizeof(double), error);
        s->parameters = kz_allocate(s->room, sizeof *s->parameters, error);
        s->states = kz_allocate(s->room, state_bytes(fit), error);
        if (!s->trace || !s->parameters || !s->states ||
            !kz_chain_init(&s->chain, &fit->evidence, seed, i, error))
            return false;
    }
    return true;
}

void kz_fit_free(kz_fit *fit) {
    for (int i = 0; fit->chains && i < fit->plan.chains; i++) {
        kz_chain_free(&fit->chains[i].chain);
        free(fit->chains[i].trace);
        free(fit->chains[i].parameters);
        free(fit->chains[i].states);
    }
    free(fit->chains);
    kz_evidence_free(&fit->evidence);
    *fit = (kz_fit){0};
}

static void keep_state(const kz_fit *fit, kz_sampled_chain *s) {
    size_t bytes = state_bytes(fit);
    const kz_chain *chain = &s->chain;
    uint8_t *state = s->states + s->kept * bytes;
    memset(state, 0, bytes);
    for (int site = 0; site < chain->sites->count; site++)
        state[site / 8] |= (chain->colonised[site] < chain->steps) << site % 8;
    s->parameters[s->kept++] = chain->at;
    if (s->kept < s->room)
        return;
    s->kept /= 2;
    s->thinning *= 2;
    for (size_t i = 0; i < (size_t)s->kept; i++) {
        s->parameters[i] = s->parameters[2 * i + 1];
        memcpy(s->states + i * bytes, s->states + (2 * i + 1) * bytes, bytes);
    }
}

static int warm_up_of(const kz_fit *fit) {
    return (int)fmin(fit->iterations / 2.0, fmax(fit->iterations / 4.0, LEAST_WARM_UP));
}

kz_fit_draw kz_fit_draw_of(const kz_fit *fit, int draw) {
    const kz_sampled_chain *s = &fit->chains[draw % fit->plan.chains];
    int first = warm_up_of(fit) / s->thinning;

    /* By the golden ratio, any number of first draws is spread evenly. */
    int turn = draw / fit->plan.chains;
    int kept = s->kept - 1 - (int)(fmod(turn * 0.6180339887498949, 1) * (s->kept - first));
    return (kz_fit_draw){&s->parameters[kept], s->states + kept * state_bytes(fit)};
}

static void diagnose(kz_fit *fit) {
    size_t count = checked_count(fit);
    size_t first = warm_up_of(fit);
    size_t thinning = (fit->iterations - first + MOST_CHECKED - 1) / MOST_CHECKED;
    for (size_t checked = 0; checked < count; checked++) {
        const double *traces[KZ_MAX_CHAINS];
        for (int i = 0; i < fit->plan.chains; i++)
            traces[i] = fit->chains[i].trace + first * count + checked;
        fit->convergence[checked] = kz_convergence_of(
            traces, fit->plan.chains, (fit->iterations - first) / thinning, thinning * count);
    }
}

/* With many records the posterior is so narrow that chains may differ by more than its width, and
 * by nothing that a forecast shows. On these scales it is about 5% of a rate, a distance or odds.
 */
#define NEGLIGIBLE_SD 0.05

bool kz_chains_agree(kz_convergence c, double r_hat) {
    return c.r_hat <= r_hat || c.sd * sqrt(1 - 1 / (c.r_hat * c.r_hat)) < NEGLIGIBLE_SD;
}

static bool converged(const kz_fit *fit) {
    bool long_enough = fit->iterations >= fit->plan.enough;
    for (int i = 0; i < checked_count(fit); i++) {
        kz_convergence c = fit->convergence[i];
        if (long_enough ? !kz_chains_agree(c, 1.1)
                        : c.r_hat > fit->plan.r_hat || c.effective_size < fit->plan.effective_size)
            return false;
    }
    return true;
}

/* Before the first, it is a guess. */
static double work_of_iteration(const kz_fit *fit) {
    if (fit->iterations == 0)
        return 4.0 * fit->evidence.recorded_sites;
    double most = 0;
    for (int i = 0; i < fit->plan.chains; i++)
        most = fmax(most, fit->chains[i].chain.work);
    return most / fit->iterations;
}

/* Work is counted, never timed, so that the result is the same on any machine. */
static int longest_of(const kz_fit *fit) {
    double afforded = fit->plan.work / work_of_iteration(fit);
    double large = fmax(SHORTEST, fmin(LARGE_LENGTH, LARGE_WORK * afforded));
    return (int)fmin(fit->plan.longest, fmax(afforded, large));
}

static void lengthen(kz_fit *fit) {
    int longest = longest_of(fit);
    if (fit->iterations > 0) {
        diagnose(fit);
        fit->done = converged(fit) || fit->iterations > 0.95 * longest;
    }
    if (!fit->done)
        fit->iterations =
            (int)fmin(longest, fit->iterations ? 1.5 * fit->iterations : FIRST_LENGTH);
    for (int i = 0; fit->done && i < fit->plan.chains; i++)
        kz_chain_free(&fit->chains[i].chain);
}

typedef struct {
    kz_fit *fit;
    kz_sampled_chain *chain;
} task;

static void run_task(void *tasks, int index, int worker, kz_watch *watch) {
    (void)worker;
    const kz_fit *fit = ((task *)tasks)[index].fit;
    kz_sampled_chain *s = ((task *)tasks)[index].chain;
    while (s->chain.iteration < fit->iterations && kz_watch_carry_on(watch)) {
        double *values = s->trace + (size_t)s->chain.iteration * checked_count(fit);
        double before = s->chain.work;
        kz_chain_iterate(&s->chain);
        kz_fit_parameter_values(fit, &s->chain.at, values);
        values[kz_fit_parameter_count(fit)] =
            log1p(s->chain.listed_count - fit->evidence.recorded_sites);
        if (s->chain.iteration % s->thinning == 0)
            keep_state(fit, s);
        kz_watch_add(watch, s->chain.work - before);
    }
}

bool kz_fits_run(kz_fit *fits, int count, kz_watch *watch, kz_error *error) {
    task *tasks = kz_allocate((size_t)count * KZ_MAX_CHAINS, sizeof *tasks, error);
    bool ok = tasks;
    for (int task_count = 1; ok && task_count > 0;) {
        task_count = 0;
        double work_left = 0;
        for (kz_fit *fit = fits; fit < fits + count; fit++) {
            if (fit->done)
                continue;
            double most = work_of_iteration(fit) * (longest_of(fit) - fit->iterations);
            lengthen(fit);
            for (int i = 0; !fit->done && i < fit->plan.chains; i++) {
                tasks[task_count++] = (task){fit, &fit->chains[i]};
                work_left += most;
            }
        }
        kz_watch_expect(watch, work_left);
        ok = kz_watch_work(watch, task_count, run_task, tasks, error);
    }
    free(tasks);
    return ok;
}
