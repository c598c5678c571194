/* A cell's hazard is fecundity x establishment x the shares that reach it. Establishment is a
 * chance, so it is the cell's suitability over the highest, and fecundity has all the rest. */
#include "engine/fitted_spread.h"

#include "dispersal/distance.h"
#include "engine/dispersal/fft_dispersal.h"
#include "engine/excess_hazard.h"
#include "stats/random_walk.h"
#include "world/fitted_model.h"

#include <stdlib.h>

/* From one source in a step. */
static const double MOST_JUMPS = 64, MOST_PROPAGULES = 1e12;

enum { NO_SAMPLE = -1 };

struct kz_fitted_spread {
    float *establishment, *sources; /* on the back end; the second is NULL if all cells are */

    int sample;
    kz_kernel kernel;
    kz_kernels kernels;
    float peak;            /* of the logarithm of suitability */
    double log_share;      /* of that kernel, which lands three columns away */
    double most_fecundity; /* that its plan can afford */
    kz_random_walk walk;

    kz_excess_hazard hazard; /* of this step */
    float sent_ceiling;      /* of the map of establishment; NaN if that is another sample's */
};

size_t kz_fitted_spread_bytes(const kz_world *world, const kz_shape *shape) {
    if (!world || !world->fitted)
        return 0;
    /* Any sample may disperse by FFT, unless the map is too small to repay its overhead. */
    size_t cells = kz_padded_cells(shape);
    kz_plan widest = {.blocking = {.side = 256}};
    while (widest.blocking.side < 2048 &&
           (size_t)widest.blocking.side * widest.blocking.side < cells)
        widest.blocking.side *= 2;
    widest.blocking.reach = widest.blocking.side / 4;
    bool may_transform = (double)cells * MOST_JUMPS * KZ_JUMP_COST > KZ_TRANSFORM_OVERHEAD;
    return (world->fitted->treated ? 2 : 1) * cells * sizeof(float) +
           (may_transform ? kz_fft_dispersal_bytes(&widest, shape) : 0);
}

static void fill_sources(const void *source, int first_row, int rows, void *cells) {
    const kz_fitted_model *model = source;
    const uint8_t *treated = model->treated + (size_t)first_row * model->grid->cols;
    for (size_t i = 0; i < (size_t)rows * model->grid->cols; i++)
        ((float *)cells)[i] = treated[i] ? 0 : 1;
}

bool kz_fitted_spread_open(kz_run *run, kz_error *error) {
    const kz_fitted_model *model = run->world->fitted;
    if (!model)
        return true;
    struct kz_fitted_spread *self = run->fitted = kz_allocate(1, sizeof *self, error);
    size_t bytes = kz_padded_cells(&run->state.shape) * sizeof(float);
    if (!self || !(self->establishment = kz_arena_allocate(&run->arena, bytes, error)) ||
        (model->treated &&
         !((self->sources = kz_arena_allocate(&run->arena, bytes, error)) &&
           kz_upload_map(run->backend, &run->state.shape, (kz_plane){self->sources, KZ_FLOAT32}, 0,
                         fill_sources, model, error))))
        return false;
    self->sample = NO_SAMPLE;
    return true;
}

static double share_beyond(const kz_fitted_sample *sample, double metres) {
    kz_kernel kernel = {.kind = KZ_KERNEL_2DT, .shape = sample->shape};
    return kz_distance_beyond(&(kz_distance){&kernel, sample->scale, .end = INFINITY}, metres);
}

/* A very fat tail sends most propagules off the map. Cutting those off changes no cell's hazard. */
static void make_kernel(struct kz_fitted_spread *self, const kz_fitted_sample *sample,
                        const kz_grid *grid) {
    double diagonal =
        hypot(grid->rows * kz_grid_cell_height(grid), grid->cols * kz_grid_cell_width(grid));
    double within = 1 - share_beyond(sample, diagonal);
    bool cut = within > 1e-6 && within < 0.99;
    self->kernel = (kz_kernel){.kind = KZ_KERNEL_2DT,
                               .share = 1,
                               .scale = sample->scale,
                               .shape = sample->shape,
                               .max_distance = cut ? diagonal : INFINITY,
                               .permeability = {{{1, KZ_NO_LAYER}}, 1},
                               .attraction = {{{1, KZ_NO_LAYER}}, 1},
                               .source = "the posterior's kernel"};
    self->kernels = (kz_kernels){&self->kernel, 1};
    self->hazard.shares = kz_cell_shares_of(sample->scale, sample->shape, grid);
    self->log_share = self->hazard.shares.log_share - (cut ? log(within) : 0);
}

static double affordable(double jumping) {
    return jumping * MOST_PROPAGULES > MOST_JUMPS ? MOST_JUMPS / jumping : MOST_PROPAGULES;
}

static bool send_dispersal(kz_run *run, const kz_fitted_sample *sample, kz_error *error) {
    struct kz_fitted_spread *self = run->fitted;
    const kz_grid *grid = &run->world->grid;
    kz_fft_dispersal_free(run->fft);
    kz_transport_free(&run->dispersal);
    run->fft = NULL;
    run->dispersal = (kz_transport){.kernels = &self->kernels};
    kz_distance distance;
    if (!kz_distance_of(&distance, &self->kernel, error))
        return false;
    double side = fmin(kz_grid_cell_width(grid), kz_grid_cell_height(grid));
    double fecundity = fmin(exp(sample->log_rate + self->peak - self->log_share),
                            affordable(kz_distance_beyond(&distance, KZ_MAX_REACH * side)));
    const kz_plan *plan = &run->dispersal.plan;
    if (!kz_plan_make_dispersal(&run->dispersal.plan, &self->kernels, run->world, false,
                                fecundity / 2, error) ||
        !kz_transport_send(&run->dispersal, run->quantities, error))
        return false;
    self->most_fecundity =
        affordable(plan->blocking.side ? plan->blocking.jumping : run->dispersal.jumps.share);
    return kz_fft_dispersal_open(run, error);
}

static bool take_sample(kz_run *run, int index, kz_error *error) {
    struct kz_fitted_spread *self = run->fitted;
    const kz_fitted_sample *sample = &run->world->fitted->samples[index];
    const kz_grid *grid = &run->world->grid;
    if (index == self->sample)
        return true;
    if (self->sample == NO_SAMPLE || sample->suitability.count) {
        self->peak = kz_log_linear_peak(&sample->suitability, kz_grid_cells(grid));
        self->sent_ceiling = NAN;
    }
    self->hazard.suitability = sample->suitability;
    make_kernel(self, sample, grid);
    bool ok = send_dispersal(run, sample, error);
    self->sample = ok ? index : NO_SAMPLE;
    return ok;
}

bool kz_fitted_spread_reset(kz_run *run, kz_error *error) {
    if (!run->fitted)
        return true;
    run->fitted->walk = (kz_random_walk){0};
    return take_sample(run, kz_sample_of(run->world->fitted, run->replicate), error);
}

bool kz_fitted_spread_copy(kz_run *to, const kz_run *from, kz_error *error) {
    if (!to->fitted)
        return true;
    to->fitted->walk = from->fitted->walk;
    return from->fitted->sample == NO_SAMPLE || take_sample(to, from->fitted->sample, error);
}

static void fill_establishment(const void *source, int first_row, int rows, void *cells) {
    const kz_run *run = source;
    const kz_excess_hazard *hazard = &run->fitted->hazard;
    size_t cols = (size_t)run->world->grid.cols;
    kz_log_linear_shares(&hazard->suitability, hazard->ceiling, first_row * cols, rows * cols,
                         cells);
}

bool kz_fitted_spread_prepare(kz_run *run, kz_error *error) {
    struct kz_fitted_spread *self = run->fitted;
    if (!self)
        return true;
    const kz_fitted_sample *sample = &run->world->fitted->samples[self->sample];
    const kz_population *population = &run->scenario->population;
    kz_excess_hazard *hazard = &self->hazard;
    hazard->log_rate = sample->log_rate +
                       sample->year_effect_sd * kz_random_walk_to(&self->walk, run->scenario->seed,
                                                                  run->replicate, run->step);
    double log_fecundity = hazard->log_rate - self->log_share; /* at a suitability of 1 */
    hazard->ceiling = fminf(self->peak, (float)(log(self->most_fecundity) - log_fecundity));
    kz_set_factor(run->quantities, &population->stages[0].fecundity,
                  exp(log_fecundity + hazard->ceiling), self->sources);
    kz_set_factor(run->quantities, &population->establishment, 1, self->establishment);
    if (run->step == 0 || hazard->ceiling == self->sent_ceiling)
        return true;
    self->sent_ceiling = hazard->ceiling;
    return kz_upload_map(run->backend, &run->state.shape,
                         (kz_plane){self->establishment, KZ_FLOAT32}, 0, fill_establishment, run,
                         error);
}

bool kz_fitted_spread_add_excess(kz_run *run, kz_error *error) {
    const struct kz_fitted_spread *self = run->fitted;
    return !self || self->hazard.ceiling >= self->peak ||
           kz_land_excess_hazard(run, &self->hazard, error);
}
