/* All that passes between the thread that has the maps (the source) and the window's thread. The
 * window posts a request, the source answers with a frame, and neither waits for the other. */
#pragma once

#include "report/picture/samples.h"
#include "report/picture/scale.h"

#include <pthread.h>

enum { KZ_NO_CELL = -1, KZ_TRACE_POINTS = 256, KZ_MOST_READINGS = 14 };

/* What a frame is to show. */
typedef struct {
    int map; /* an index into the scene's maps */
    kz_span down, across;
    int row, col; /* under the pointer, or KZ_NO_CELL */
    int snapshot; /* in a replay */
} kz_selection;

typedef struct {
    kz_selection selection;
    bool paused;
    double speed;          /* steps a second, or snapshots in a replay; may be infinite */
    unsigned single_steps; /* asked for so far */
    int strokes;           /* painted so far */
} kz_view_request;

/* A series at evenly spaced steps, from 0 to the frame's `progress.last_step`. */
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
    kz_trace subtotal; /* of the kind of host or the species whose map is shown */
} kz_frame_progress;

typedef struct {
    int map;
    double value; /* NaN outside */
} kz_cell_value;

typedef struct {
    bool filled;
    kz_selection selection;
    kz_samples samples;
    kz_range range; /* what the colour scale must cover besides the samples */
    kz_frame_progress progress;
    kz_cell_value readings[KZ_MOST_READINGS]; /* of the cell under the pointer */
    int reading_count;
} kz_frame;

bool kz_selection_equal(const kz_selection *a, const kz_selection *b);

/* Sets how many points a trace up to `last_step` has, and gives the step of one of them. */
void kz_trace_begin(kz_trace *trace, int last_step);
int kz_trace_step(const kz_trace *trace, int last_step, int point);

/* Call it for each map in order. The selected one is always wanted, and others while they fit. */
bool kz_frame_wants_reading(const kz_frame *frame, int map);
void kz_frame_add_reading(kz_frame *frame, int map, kz_type type, void *cell);

typedef struct {
    kz_view_request request;
    bool wants_frame; /* the window has taken every frame so far */
    bool closed;
} kz_channel_state;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    kz_channel_state state;
    bool unread; /* the state has changed since it was last read */
    kz_frame frame;
} kz_channel;

void kz_channel_init(kz_channel *channel);
void kz_channel_free(kz_channel *channel);

/* Either side may end it. */
void kz_channel_close(kz_channel *channel);

/* For the window. Frames are swapped, never copied. Posting is false once the channel is closed,
 * and taking is false if there is no new frame. */
bool kz_channel_post_request(kz_channel *channel, const kz_view_request *request);
bool kz_channel_take_frame(kz_channel *channel, kz_frame *frame);

/* For the source. Reading waits up to `seconds` for the window's next post. */
kz_channel_state kz_channel_read(kz_channel *channel, double seconds);
void kz_channel_send_frame(kz_channel *channel, kz_frame *frame);
