#include "viz/channel.h"

#include "result/values.h"

#include <time.h>

bool kz_selection_equal(const kz_selection *a, const kz_selection *b) {
    return a->map == b->map && kz_span_equal(a->down, b->down) &&
           kz_span_equal(a->across, b->across) && a->row == b->row && a->col == b->col &&
           a->snapshot == b->snapshot;
}

void kz_trace_begin(kz_trace *trace, int last_step) {
    trace->count = last_step < KZ_TRACE_POINTS ? last_step + 1 : KZ_TRACE_POINTS;
}

int kz_trace_step(const kz_trace *trace, int last_step, int point) {
    return point == 0 ? 0 : (int)((int64_t)point * last_step / (trace->count - 1));
}

bool kz_frame_wants_reading(const kz_frame *frame, int map) {
    int reserved = map < frame->selection.map;
    return frame->selection.row != KZ_NO_CELL && frame->reading_count + reserved < KZ_MOST_READINGS;
}

void kz_frame_add_reading(kz_frame *frame, int map, kz_type type, void *cell) {
    double value;
    kz_widen_cells((kz_plane){cell, type}, 1, &value);
    frame->readings[frame->reading_count++] = (kz_cell_value){map, value};
}

void kz_channel_init(kz_channel *channel) {
    *channel = (kz_channel){.state.wants_frame = true};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&channel->changed, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&channel->lock, NULL);
}

void kz_channel_free(kz_channel *channel) {
    kz_samples_free(&channel->frame.samples);
    pthread_cond_destroy(&channel->changed);
    pthread_mutex_destroy(&channel->lock);
}

static void signal_and_unlock(kz_channel *channel) {
    channel->unread = true;
    pthread_cond_signal(&channel->changed);
    pthread_mutex_unlock(&channel->lock);
}

void kz_channel_close(kz_channel *channel) {
    pthread_mutex_lock(&channel->lock);
    channel->state.closed = true;
    signal_and_unlock(channel);
}

bool kz_channel_post_request(kz_channel *channel, const kz_view_request *request) {
    pthread_mutex_lock(&channel->lock);
    channel->state.request = *request;
    bool open = !channel->state.closed;
    signal_and_unlock(channel);
    return open;
}

static void swap_frames(kz_frame *a, kz_frame *b) {
    kz_frame held = *a;
    *a = *b;
    *b = held;
}

bool kz_channel_take_frame(kz_channel *channel, kz_frame *frame) {
    pthread_mutex_lock(&channel->lock);
    bool fresh = !channel->state.wants_frame;
    if (fresh)
        swap_frames(frame, &channel->frame);
    channel->state.wants_frame = true;
    pthread_mutex_unlock(&channel->lock);
    return fresh;
}

static struct timespec time_after(double seconds) {
    const long billion = 1000000000;
    struct timespec when;
    clock_gettime(CLOCK_MONOTONIC, &when);
    long nanoseconds = when.tv_nsec + lround(seconds * (double)billion);
    return (struct timespec){when.tv_sec + nanoseconds / billion, nanoseconds % billion};
}

kz_channel_state kz_channel_read(kz_channel *channel, double seconds) {
    pthread_mutex_lock(&channel->lock);
    if (seconds > 0) {
        struct timespec limit = time_after(seconds);
        while (!channel->unread)
            if (pthread_cond_timedwait(&channel->changed, &channel->lock, &limit))
                break;
    }
    channel->unread = false;
    kz_channel_state state = channel->state;
    pthread_mutex_unlock(&channel->lock);
    return state;
}

void kz_channel_send_frame(kz_channel *channel, kz_frame *frame) {
    frame->filled = true;
    pthread_mutex_lock(&channel->lock);
    swap_frames(frame, &channel->frame);
    channel->state.wants_frame = false;
    pthread_mutex_unlock(&channel->lock);
}
