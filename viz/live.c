#include "viz/live.h"

#include "base/clock.h"
#include "viz/display.h"
#include "viz/live_source.h"

#include <stdlib.h>

/* The largest share of a run's time that goes to refreshing an unchanged view. It is averaged over
 * about a second, so that one slow frame does not freeze the map. */
static const double PICTURE_SHARE = 0.04, AVERAGING_SECONDS = 1;
/* Steps queued on a GPU stand between the window and its next picture, so the queue stays short. */
static const double QUEUE_SECONDS = 0.012;
/* A wait ends this often to look for a stop. */
static const double WAIT_SECONDS = 0.05;

struct kz_live {
    kz_live_options options;
    kz_live_source source;
    kz_channel channel;
    kz_display *display;
    kz_frame frame;

    kz_frame_progress progress;
    double subtotals[KZ_MAX_SUBTOTALS][KZ_TRACE_POINTS]; /* at the points of its traces */

    const kz_scenario *scenario;
    kz_stroke *strokes;
    int64_t painted_at; /* the position of the latest strokes; -1 if there are none */

    kz_selection served;
    bool moved; /* the run has gone on since that was served */
    double next_picture;
    unsigned single_steps; /* granted so far */
    double released;       /* when the last step was allowed to start */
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
    kz_channel_init(&live->channel);
    if (kz_live_source_open(&live->source, scenario, world, backend, run, error)) {
        kz_controls controls = kz_controls_for(&live->source.scene);
        controls.paused = options.paused;
        if (kz_brush_open(&controls.brush, scenario, world, error))
            live->display = kz_display_open(&controls, &live->channel, error);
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
    kz_channel_free(&live->channel);
    kz_live_source_free(&live->source);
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

static void record_progress(kz_live *live, const kz_moment *moment) {
    kz_frame_progress *progress = &live->progress;
    progress->replicate = moment->replicate;
    progress->step = progress->last_step = moment->step;
    kz_trace_begin(&progress->occupied, moment->step);
    kz_trace_begin(&progress->total, moment->step);
    for (int point = 0; point < progress->total.count; point++) {
        const kz_series *row =
            &moment->series[kz_trace_step(&progress->total, moment->step, point)];
        progress->occupied.now = progress->occupied.values[point] = (double)row->occupied;
        progress->total.now = progress->total.values[point] = (double)row->total;
        for (int i = 0; i < kz_subtotal_count(live->scenario); i++)
            live->subtotals[i][point] = (double)row->subtotals[i];
    }
}

static bool serve(kz_live *live, const kz_selection *selection, bool waiting, kz_error *error) {
    double start = kz_seconds();
    bool refresh = !waiting && kz_selection_equal(selection, &live->served);
    live->frame.selection = live->served = *selection;
    live->frame.progress = live->progress;
    if (kz_population_of_map(&live->source.maps[selection->map])) {
        kz_trace *trace = &live->frame.progress.subtotal;
        memcpy(trace->values,
               live->subtotals[live->source.run_maps[selection->map] - KZ_MAP_SUBTOTAL],
               sizeof trace->values);
        trace->count = live->progress.total.count;
        trace->now = trace->count ? trace->values[trace->count - 1] : 0;
    }
    if (!kz_live_source_fill(&live->source, &live->frame, error))
        return false;
    kz_channel_send_frame(&live->channel, &live->frame);
    live->moved = false;
    live->pictures++;
    live->caught_up = kz_seconds();
    if (refresh)
        live->next_picture = fmax(live->next_picture, start - AVERAGING_SECONDS) +
                             (live->caught_up - start) / PICTURE_SHARE;
    return true;
}

static bool picture_due(const kz_live *live, const kz_channel_state *state, bool waiting) {
    if (!kz_selection_equal(&state->request.selection, &live->served))
        return true;
    return live->moved && state->wants_frame && (waiting || kz_seconds() >= live->next_picture);
}

/* How long the user wants the next step held back. Grants a single step if one was asked for. */
static double delay(kz_live *live, const kz_view_request *request) {
    if (live->single_steps != request->single_steps) {
        live->single_steps++;
        return 0;
    }
    return request->paused ? INFINITY : live->released + 1 / request->speed - kz_seconds();
}

static int64_t position_of(const kz_live *live, const kz_moment *moment) {
    return (int64_t)moment->replicate * (live->source.header.steps + 1) + moment->step;
}

/* They act in the coming update, so the steps so far stay as they were. */
static void apply_strokes(kz_live *live, kz_moment *moment, int painted) {
    if (painted == live->progress.strokes || moment->step == live->source.header.steps)
        return;
    for (; live->progress.strokes < painted; live->progress.strokes++)
        live->strokes[live->progress.strokes].step = moment->step + 1;
    live->painted_at = position_of(live, moment);
    moment->stop = live->outcome.painted = true;
}

static bool after_step(void *self, kz_moment *moment, kz_error *error) {
    kz_live *live = self;
    const kz_result_header *header = &live->source.header;
    if (moment->step == header->steps && moment->replicate + 1 == header->replicates)
        return true;
    live->moved = true;
    double wait = 0;
    kz_channel_state state;
    do {
        state = kz_channel_read(&live->channel, fmin(wait, WAIT_SECONDS));
        if (state.closed) {
            moment->stop = live->outcome.closed = true;
            return true;
        }
        if (position_of(live, moment) <= live->painted_at)
            return true;
        wait = delay(live, &state.request);
        bool due = picture_due(live, &state, wait > 0);
        bool queue_full = moment->step + 1 - moment->measured >= live->queue_limit;
        if ((due || queue_full) && !catch_up(live, moment, error))
            return false;
        if (due)
            record_progress(live, moment);
        if (due && !serve(live, &state.request.selection, wait > 0, error))
            return false;
    } while (wait > 0 && !kz_stop_is_asked(live->options.stop));
    live->released = kz_seconds();
    if (!kz_stop_is_asked(live->options.stop))
        apply_strokes(live, moment, state.request.strokes);
    return true;
}

static bool after_replicate(void *self, kz_moment *moment, kz_error *error) {
    (void)error;
    kz_live *live = self;
    double seconds = kz_seconds() - live->start;
    record_progress(live, moment);
    live->outcome.frames_per_second = (double)kz_display_frames(live->display) / seconds;
    live->outcome.maps_per_second =
        fmin((double)live->pictures / seconds, live->outcome.frames_per_second);
    return true;
}

kz_observer kz_live_observer(kz_live *live) {
    return (kz_observer){after_step, after_replicate, live};
}

kz_scenario *kz_live_painted(const kz_live *live, kz_error *error) {
    return kz_painted_scenario(live->scenario, &live->source.header.grid, live->strokes,
                               live->progress.strokes, error);
}

void kz_live_follow(kz_live *live, kz_run *run) {
    live->source.run = run;
    live->outcome.painted = false;
}

kz_live_outcome kz_live_result(const kz_live *live) {
    return live->outcome;
}

bool kz_live_hold(kz_live *live, kz_error *error) {
    live->progress.finished = live->moved = true;
    while (!kz_stop_is_asked(live->options.stop)) {
        kz_channel_state state = kz_channel_read(&live->channel, WAIT_SECONDS);
        if (state.closed)
            break;
        if (picture_due(live, &state, true) && !serve(live, &state.request.selection, true, error))
            return false;
    }
    return true;
}
