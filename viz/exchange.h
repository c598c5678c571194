/* All that passes between the thread that has the maps and the thread that draws them. The window
 * posts a wish, the other side answers with a frame, and neither waits for the other. */
#pragma once

#include "report/picture/samples.h"
#include "report/picture/scale.h"

#include <pthread.h>

enum { KZ_NO_CELL = -1, KZ_TRACE_POINTS = 256, KZ_MOST_READINGS = 14 };

typedef struct {
    int map; /* an index into the scene's maps */
    kz_span down, across;
    int row, col; /* under the pointer, or KZ_NO_CELL */
    int snapshot; /* in a replay */
} kz_subject;

typedef struct {
    kz_subject subject;
    bool paused;
    double speed;          /* steps a second, or snapshots in a replay; may be infinite */
    unsigned single_steps; /* asked for so far */
    int strokes;           /* painted so far */
} kz_wish;

/* A series at evenly spaced steps, from 0 to the standing's `last_step`. */
typedef struct {
    double values[KZ_TRACE_POINTS];
    int count; /* 0 if there is no such series */
    double now;
} kz_trace;

/* How far the simulation has come. */
typedef struct {
    int replicate, step, last_step;
    bool averaged; /* the traces are means over all replicates */
    bool finished; /* a live run has ended */
    int strokes;   /* that have acted */
    kz_trace occupied, total;
} kz_standing;

typedef struct {
    int map;
    double value; /* NaN outside */
} kz_reading_of_map;

typedef struct {
    bool filled;
    kz_subject subject;
    kz_samples samples;
    kz_range range; /* what the colour scale must cover besides the samples */
    kz_standing standing;
    kz_reading_of_map readings[KZ_MOST_READINGS]; /* of the cell under the pointer */
    int reading_count;
} kz_frame;

bool kz_subject_equal(const kz_subject *a, const kz_subject *b);

/* Sets how many points a trace up to `last_step` has, and gives the step of one of them. */
void kz_trace_begin(kz_trace *trace, int last_step);
int kz_trace_step(const kz_trace *trace, int last_step, int point);

/* Ask for each map in order: the one on show is always wanted, and others while there is room. */
bool kz_frame_wants_reading(const kz_frame *frame, int map);
void kz_frame_add_reading(kz_frame *frame, int map, kz_type type, void *cell);

typedef struct {
    kz_wish wish;
    bool hungry; /* the window has taken every frame so far */
    bool closed;
} kz_request;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    kz_request request;
    bool unread; /* the request has changed since it was last read */
    kz_frame frame;
} kz_exchange;

void kz_exchange_init(kz_exchange *exchange);
void kz_exchange_free(kz_exchange *exchange);

/* Either side may end it. */
void kz_exchange_close(kz_exchange *exchange);

/* For the window. Frames are swapped, never copied. Posting is false once the exchange is closed,
 * and taking is false if there is no new frame. */
bool kz_exchange_post(kz_exchange *exchange, const kz_wish *wish);
bool kz_exchange_take(kz_exchange *exchange, kz_frame *frame);

/* For the side with the maps. Reading waits up to `seconds` for the window's next post. */
kz_request kz_exchange_read(kz_exchange *exchange, double seconds);
void kz_exchange_give(kz_exchange *exchange, kz_frame *frame);
