/* Loads a job's world, and opens the back end that has the speed and the memory for it. */
#include "api/backend_choice.h"
#include "api/job.h"
#include "ensemble/footprint.h"
#include "result/warnings.h"
#include "scenario/from_forecast.h"

/* Below this a run fits on nearly any GPU, so the files are read without waiting to ask it. */
static const size_t small_run_bytes = (size_t)2 << 30;

typedef struct {
    const kz_job *job;
    kz_job_size size;
    kz_backend_choice choice;
    kz_backend **backend;
    kz_footprint needed;
} loading;

static bool fits_on(const loading *self, kz_backend *gpu, const kz_grid *grid, kz_error *error) {
    return kz_footprint_fits(self->needed, self->job->world, self->job->scenario, grid, gpu, error);
}

/* A GPU that the first estimate has started is used. */
static bool wants_gpu(const loading *self, const kz_grid *grid) {
    const kz_backend_choice *choice = &self->choice;
    if (choice->options.kind != KZ_BACKEND_AUTO)
        return choice->options.kind == KZ_BACKEND_CUDA;
    return choice->has_tried_gpu ||
           kz_choice_wants_gpu(choice, kz_workload_of(self->job->scenario, grid, self->job->world,
                                                      self->size.runs));
}

/* Under `auto`, speed chooses between the back ends that have the memory. */
static bool take_backend(loading *self, const kz_grid *grid, kz_error *error) {
    kz_backend_choice *choice = &self->choice;
    bool on_gpu = wants_gpu(self, grid);
    const char *why_not = KZ_QUICKER_ON_CPU;
    kz_error ignored;
    if (choice->options.kind == KZ_BACKEND_AUTO) {
        bool fits_on_cpu = fits_on(self, NULL, grid, &ignored);
        on_gpu = on_gpu || !fits_on_cpu;
        if (on_gpu && fits_on_cpu && kz_choice_gpu(choice) &&
            !fits_on(self, choice->gpu, grid, &ignored)) {
            on_gpu = false;
            why_not = KZ_TOO_LARGE_FOR_GPU;
        }
    }
    return (*self->backend = kz_choice_take(choice, on_gpu, why_not, error));
}

static bool fits_on_backend(const loading *self, const kz_grid *grid, kz_error *error) {
    kz_backend *backend = *self->backend;
    return fits_on(self, backend->kind == KZ_BACKEND_CPU ? NULL : backend, grid, error);
}

/* A grid that fits nowhere is refused before it is read. */
static bool prepare_for(loading *self, const kz_grid *grid, kz_error *error) {
    kz_backend_kind kind = self->choice.options.kind;
    self->needed = kz_footprint_of(self->job->scenario, grid, NULL, self->size.options);
    if (*self->backend)
        return fits_on_backend(self, grid, error);
    if (wants_gpu(self, grid))
        kz_choice_start_gpu(&self->choice);
    kz_error ignored;
    bool can_wait = kind == KZ_BACKEND_AUTO ||
                    (kind == KZ_BACKEND_CUDA && self->needed.backend < small_run_bytes);
    return (can_wait && fits_on(self, NULL, grid, &ignored)) ||
           (take_backend(self, grid, error) && fits_on_backend(self, grid, error));
}

static bool load(loading *self, kz_job *job, const kz_notes *notes, kz_error *error) {
    if (kz_is_from_forecast(job->scenario->document) &&
        !(job->forecast = kz_forecast_posterior_open(job->scenario, notes, error)))
        return false;
    const kz_fitted_model *fitted = kz_forecast_posterior_model(job->forecast);
    kz_grid grid = {0};
    bool ok = (fitted ? kz_grid_copy(&grid, fitted->grid, error)
                      : kz_world_grid(job->scenario, &grid, error)) &&
              prepare_for(self, &grid, error);
    kz_grid_free(&grid);
    if (!ok || !(job->world = kz_world_load_fitted(job->scenario, fitted, notes, error)))
        return false;
    self->needed =
        kz_footprint_of(job->scenario, &job->world->grid, job->world, self->size.options);
    if (!(*self->backend || take_backend(self, &job->world->grid, error)) ||
        !fits_on_backend(self, &job->world->grid, error))
        return false;
    kz_inputs_pass_on_warnings(job->world->files, job->world->file_count, notes);
    return true;
}

bool kz_job_load_world(kz_job *job, const kz_call *call, kz_job_size size, kz_backend **backend,
                       const kz_notes *notes, kz_error *error) {
    loading self = {job, size, .backend = backend};
    if (!kz_choice_begin(&self.choice, call, error))
        return false;
    if (!*backend && self.choice.options.kind == KZ_BACKEND_CUDA)
        kz_choice_start_gpu(&self.choice);
    bool ok = load(&self, job, notes, error);
    kz_choice_end(&self.choice);
    return ok;
}

bool kz_job_fall_back_to_cpu(const kz_job *job, const kz_call *call, kz_backend **backend,
                             kz_error *error) {
    kz_backend_choice choice;
    kz_error ignored;
    const kz_grid *grid = &job->world->grid;
    kz_run_options options = {.maps = job->scenario->output.maps};
    if ((*backend)->kind == KZ_BACKEND_CPU || !kz_choice_begin(&choice, call, &ignored) ||
        choice.options.kind != KZ_BACKEND_AUTO ||
        !kz_footprint_fits(kz_footprint_of(job->scenario, grid, job->world, options), true,
                           job->scenario, grid, NULL, &ignored))
        return false;
    (*backend)->close(*backend);
    *backend = kz_choice_take(&choice, false, "the job could not be set up on the GPU", error);
    kz_choice_end(&choice);
    return *backend;
}
