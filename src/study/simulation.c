#include "study/simulation.h"

#include "base/clock.h"

#include <stdlib.h>

/* A batch of steps takes about this long: brief to a person, and long beside a wait for a GPU. */
static const double batch_seconds = 0.05;

typedef struct {
    const kz_observer *observers;
    int observer_count;
    kz_moment moment;
    int batch; /* steps */
    double batch_start;
} simulation;

bool kz_moment_catch_up(kz_moment *moment, kz_error *error) {
    int first = moment->measured;
    if (first <= moment->step &&
        !kz_run_series(moment->run, first, moment->step + 1 - first, moment->series + first, error))
        return false;
    moment->measured = moment->step + 1;
    return true;
}

/* Steps are queued faster than a GPU does them, so the clock alone cannot end a batch. */
static bool end_batch_if_due(simulation *self, kz_error *error) {
    int waiting = self->moment.step + 1 - self->moment.measured;
    if (waiting < self->batch && kz_seconds() - self->batch_start < batch_seconds)
        return true;
    if (!kz_moment_catch_up(&self->moment, error))
        return false;
    double now = kz_seconds();
    double fitting = waiting * batch_seconds / (now - self->batch_start);
    self->batch = (int)fmax(1, fmin(fitting, 4.0 * waiting));
    self->batch_start = now;
    return true;
}

static bool show(simulation *self, bool replicate_ended, kz_error *error) {
    for (int i = 0; i < self->observer_count; i++) {
        const kz_observer *observer = &self->observers[i];
        bool (*see)(void *, kz_moment *, kz_error *) =
            replicate_ended ? observer->after_replicate : observer->after_step;
        if (see && !see(observer->self, &self->moment, error))
            return false;
    }
    return true;
}

static bool run_replicate(simulation *self, int replicate, int steps, kz_error *error) {
    kz_moment *moment = &self->moment;
    *moment = (kz_moment){.run = moment->run, .series = moment->series, .replicate = replicate};
    self->batch_start = kz_seconds();
    bool ok = (replicate == 0 || kz_run_reset(moment->run, replicate, error)) &&
              end_batch_if_due(self, error) && show(self, false, error);
    while (ok && moment->step < steps && !moment->stop) {
        moment->step++;
        ok = kz_run_advance(moment->run, error) && end_batch_if_due(self, error) &&
             show(self, false, error);
    }
    return ok && kz_moment_catch_up(moment, error) && show(self, true, error);
}

bool kz_simulate(const kz_scenario *scenario, kz_run *run, const kz_observer *observers,
                 int observer_count, kz_error *error) {
    simulation self = {observers, observer_count, .moment.run = run, .batch = 1};
    self.moment.series = kz_allocate((size_t)scenario->steps + 1, sizeof(kz_series), error);
    bool ok = self.moment.series;
    for (int i = 0; ok && i < scenario->replicates && !self.moment.stop; i++)
        ok = run_replicate(&self, i, scenario->steps, error);
    free(self.moment.series);
    return ok;
}
