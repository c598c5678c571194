#include "viz/live.h"

#include "base/clock.h"
#include "viz/camera.h"
#include "viz/display.h"

#include <stdlib.h>

/* The most of a run's time that goes to pictures nobody asked for. What is left unused can be saved
 * up for a while, so that one slow picture does not freeze the map. */
static const double PICTURE_SHARE = 0.04, SAVING_SECONDS = 1;
/* Steps queued on a GPU stand between the window and its next picture, so the queue stays short. */
static const double QUEUE_SECONDS = 0.012;
/* A wait ends this often to look for a stop. */
static const double WAIT_SECONDS = 0.05;

struct kz_live {
    kz_live_options options;
    kz_camera camera;
    kz_exchange exchange;
    kz_display *display;
    kz_frame frame;

    kz_standing standing;

    const kz_scenario *scenario;
    kz_stroke *strokes;
    int64_t painted_at; /* the position of the latest strokes; -1 if there are none */

    kz_subject served;
    bool moved; /* the run has gone on since that was served */
    double next_picture;
    unsigned single_steps; /* granted so far */
    double released;       /* when the last step was let go */
    double caught_up;      /* when the queue was last empty */
    int queue_limit;       /* steps */

    double start;
    long pictures;
    kz_live_outcome outcome;
};

kz_live *kz_live_open(const kz_scenario *scenario, const kz_world *world, kz_backend *backend,
                      kz_run *run, kz_live_options options, kz_error *error) {
    kz_live *live = kz_allocate(1, sizeof *live, error);
    if (!live)
        return NULL;
    live->options = options;
    live->scenario = scenario;
    live->painted_at = -1;
    kz_exchange_init(&live->exchange);
    if (kz_camera_open(&live->camera, scenario, world, backend, run, error)) {
        kz_controls controls = kz_controls_for(&live->camera.scene);
        controls.paused = options.paused;
        if (kz_brush_open(&controls.brush, scenario, world, error))
            live->display = kz_display_open(&controls, &live->exchange, error);
        live->strokes = controls.brush.strokes;
    }
    live->served.map = -1;
    live->start = kz_seconds();
    if (live->display)
        return live;
    kz_live_close(live, error);
    return NULL;
}

bool kz_live_close(kz_live *live, kz_error *error) {
    if (!live)
        return true;
    bool ok = kz_display_close(live->display, error);
    kz_samples_free(&live->frame.samples);
    kz_exchange_free(&live->exchange);
    kz_camera_free(&live->camera);
    free(live->strokes);
    free(live);
    return ok;
}

static bool catch_up(kz_live *live, kz_moment *moment, kz_error *error) {
    int queued = moment->step + 1 - moment->measured;
    if (!kz_moment_catch_up(moment, error))
        return false;
    double now = kz_seconds();
    if (queued > 0)
        live->queue_limit = (int)(queued * fmin(QUEUE_SECONDS / (now - live->caught_up), 4));
    live->caught_up = now;
    return true;
}

static void note_standing(kz_standing *standing, const kz_moment *moment) {
    standing->replicate = moment->replicate;
    standing->step = standing->last_step = moment->step;
    kz_trace_begin(&standing->occupied, moment->step);
    kz_trace_begin(&standing->total, moment->step);
    for (int point = 0; point < standing->total.count; point++) {
        const kz_series *row =
            &moment->series[kz_trace_step(&standing->total, moment->step, point)];
        standing->occupied.now = standing->occupied.values[point] = (double)row->occupied;
        standing->total.now = standing->total.values[point] = (double)row->total;
    }
}

static bool serve(kz_live *live, const kz_subject *subject, bool waiting, kz_error *error) {
    double start = kz_seconds();
    bool unasked = !waiting && kz_subject_equal(subject, &live->served);
    live->frame.subject = live->served = *subject;
    live->frame.standing = live->standing;
    if (!kz_camera_shoot(&live->camera, &live->frame, error))
        return false;
    kz_exchange_give(&live->exchange, &live->frame);
    live->moved = false;
    live->pictures++;
    live->caught_up = kz_seconds();
    if (unasked)
        live->next_picture = fmax(live->next_picture, start - SAVING_SECONDS) +
                             (live->caught_up - start) / PICTURE_SHARE;
    return true;
}

static bool picture_due(const kz_live *live, const kz_request *request, bool waiting) {
    if (!kz_subject_equal(&request->wish.subject, &live->served))
        return true;
    return live->moved && request->hungry && (waiting || kz_seconds() >= live->next_picture);
}

/* How long the user wants the next step held back. Grants a single step if one was asked for. */
static double delay(kz_live *live, const kz_wish *wish) {
    if (live->single_steps != wish->single_steps) {
        live->single_steps++;
        return 0;
    }
    return wish->paused ? INFINITY : live->released + 1 / wish->speed - kz_seconds();
}

static int64_t position_of(const kz_live *live, const kz_moment *moment) {
    return (int64_t)moment->replicate * (live->camera.header.steps + 1) + moment->step;
}

/* They act in the coming update, so the steps so far stay as they were. */
static void take_up_strokes(kz_live *live, kz_moment *moment, int painted) {
    if (painted == live->standing.strokes || moment->step == live->camera.header.steps)
        return;
    for (; live->standing.strokes < painted; live->standing.strokes++)
        live->strokes[live->standing.strokes].step = moment->step + 1;
    live->painted_at = position_of(live, moment);
    moment->stop = live->outcome.painted = true;
}

static bool after_step(void *self, kz_moment *moment, kz_error *error) {
    kz_live *live = self;
    const kz_result_header *header = &live->camera.header;
    if (moment->step == header->steps && moment->replicate + 1 == header->replicates)
        return true;
    live->moved = true;
    double wait = 0;
    kz_request request;
    do {
        request = kz_exchange_read(&live->exchange, fmin(wait, WAIT_SECONDS));
        if (request.closed) {
            moment->stop = live->outcome.closed = true;
            return true;
        }
        if (position_of(live, moment) <= live->painted_at)
            return true;
        wait = delay(live, &request.wish);
        bool due = picture_due(live, &request, wait > 0);
        bool queue_full = moment->step + 1 - moment->measured >= live->queue_limit;
        if ((due || queue_full) && !catch_up(live, moment, error))
            return false;
        if (due)
            note_standing(&live->standing, moment);
        if (due && !serve(live, &request.wish.subject, wait > 0, error))
            return false;
    } while (wait > 0 && !kz_stop_is_asked(live->options.stop));
    live->released = kz_seconds();
    if (!kz_stop_is_asked(live->options.stop))
        take_up_strokes(live, moment, request.wish.strokes);
    return true;
}

static bool after_replicate(void *self, kz_moment *moment, kz_error *error) {
    (void)error;
    kz_live *live = self;
    double seconds = kz_seconds() - live->start;
    note_standing(&live->standing, moment);
    live->outcome.frames_per_second = (double)kz_display_frames(live->display) / seconds;
    live->outcome.maps_per_second =
        fmin((double)live->pictures / seconds, live->outcome.frames_per_second);
    return true;
}

kz_observer kz_live_observer(kz_live *live) {
    return (kz_observer){after_step, after_replicate, live};
}

kz_scenario *kz_live_painted(const kz_live *live, kz_error *error) {
    return kz_painted_scenario(live->scenario, &live->camera.header.grid, live->strokes,
                               live->standing.strokes, error);
}

void kz_live_follow(kz_live *live, kz_run *run) {
    live->camera.run = run;
    live->outcome.painted = false;
}

kz_live_outcome kz_live_result(const kz_live *live) {
    return live->outcome;
}

bool kz_live_hold(kz_live *live, kz_error *error) {
    live->standing.finished = live->moved = true;
    while (!kz_stop_is_asked(live->options.stop)) {
        kz_request request = kz_exchange_read(&live->exchange, WAIT_SECONDS);
        if (request.closed)
            break;
        if (picture_due(live, &request, true) && !serve(live, &request.wish.subject, true, error))
            return false;
    }
    return true;
}
