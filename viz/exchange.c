#include "viz/exchange.h"

#include "result/values.h"

#include <time.h>

bool kz_subject_equal(const kz_subject *a, const kz_subject *b) {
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
    int reserved = map < frame->subject.map;
    return frame->subject.row != KZ_NO_CELL && frame->reading_count + reserved < KZ_MOST_READINGS;
}

void kz_frame_add_reading(kz_frame *frame, int map, kz_type type, void *cell) {
    double value;
    kz_widen_cells((kz_plane){cell, type}, 1, &value);
    frame->readings[frame->reading_count++] = (kz_reading_of_map){map, value};
}

void kz_exchange_init(kz_exchange *exchange) {
    *exchange = (kz_exchange){.request.hungry = true};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&exchange->changed, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&exchange->lock, NULL);
}

void kz_exchange_free(kz_exchange *exchange) {
    kz_samples_free(&exchange->frame.samples);
    pthread_cond_destroy(&exchange->changed);
    pthread_mutex_destroy(&exchange->lock);
}

static void announce_and_unlock(kz_exchange *exchange) {
    exchange->unread = true;
    pthread_cond_signal(&exchange->changed);
    pthread_mutex_unlock(&exchange->lock);
}

void kz_exchange_close(kz_exchange *exchange) {
    pthread_mutex_lock(&exchange->lock);
    exchange->request.closed = true;
    announce_and_unlock(exchange);
}

bool kz_exchange_post(kz_exchange *exchange, const kz_wish *wish) {
    pthread_mutex_lock(&exchange->lock);
    exchange->request.wish = *wish;
    bool open = !exchange->request.closed;
    announce_and_unlock(exchange);
    return open;
}

static void swap_frames(kz_frame *a, kz_frame *b) {
    kz_frame held = *a;
    *a = *b;
    *b = held;
}

bool kz_exchange_take(kz_exchange *exchange, kz_frame *frame) {
    pthread_mutex_lock(&exchange->lock);
    bool fresh = !exchange->request.hungry;
    if (fresh)
        swap_frames(frame, &exchange->frame);
    exchange->request.hungry = true;
    pthread_mutex_unlock(&exchange->lock);
    return fresh;
}

static struct timespec time_after(double seconds) {
    const long billion = 1000000000;
    struct timespec when;
    clock_gettime(CLOCK_MONOTONIC, &when);
    long nanoseconds = when.tv_nsec + lround(seconds * (double)billion);
    return (struct timespec){when.tv_sec + nanoseconds / billion, nanoseconds % billion};
}

kz_request kz_exchange_read(kz_exchange *exchange, double seconds) {
    pthread_mutex_lock(&exchange->lock);
    if (seconds > 0) {
        struct timespec limit = time_after(seconds);
        while (!exchange->unread)
            if (pthread_cond_timedwait(&exchange->changed, &exchange->lock, &limit))
                break;
    }
    exchange->unread = false;
    kz_request request = exchange->request;
    pthread_mutex_unlock(&exchange->lock);
    return request;
}

void kz_exchange_give(kz_exchange *exchange, kz_frame *frame) {
    frame->filled = true;
    pthread_mutex_lock(&exchange->lock);
    swap_frames(frame, &exchange->frame);
    exchange->request.hungry = false;
    pthread_mutex_unlock(&exchange->lock);
}
