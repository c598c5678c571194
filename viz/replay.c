#include "viz/replay.h"

#include "report/picture/stored_overlay.h"
#include "result/ensemble.h"
#include "viz/display.h"
#include "viz/screen.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    kz_map_cache *cache;
    kz_scene scene; /* the cache's, with its maps in the order of the tabs */
    kz_result_map *maps;
    double *occupied,
        *total; /* replicate 0's steps, then the mean's; NULL if the result has no such series */
    double *subtotal; /* likewise, for the map that is shown */
    const kz_result_map *subtotal_map;
    kz_range *final_ranges; /* of each map's last snapshot, once it has been shown */
    bool *shown;
    void *row;
    kz_controls controls;
    kz_frame frame;
} player;

static bool read_series(kz_result *result, const char *name, double **values, kz_error *error) {
    const kz_result_series *series = kz_result_find_series(result, name, NULL);
    if (!series)
        return true;
    size_t length = (size_t)result->header.steps + 1;
    int replicates = result->header.replicates;
    double *one = *values = kz_allocate(2 * length, sizeof *one, error);
    bool ok = one;
    for (int replicate = replicates - 1; ok && replicate >= 0; replicate--) {
        ok = kz_result_read_series(result, series, replicate, one, error);
        for (size_t step = 0; step < length; step++)
            one[length + step] += one[step] / replicates;
    }
    return ok;
}

enum { LEADING, USUAL, ONE_REPLICATE, TRAILING, GROUPS };

static int group_of(const kz_result *result, const kz_result_map *map) {
    if (map == kz_result_state_map(result) || map == kz_result_arrival_map(result))
        return LEADING;
    if (kz_is_first_replicate_map(&result->header, map))
        return ONE_REPLICATE;
    return kz_is_layer_map(map->name) ? TRAILING : USUAL;
}

/* A file has its maps as they were written. The tabs have them as in a live run, but an ensemble's
 * own come first. */
static bool order_maps(player *replay, kz_error *error) {
    const kz_result *result = replay->cache->result;
    kz_result_map *next = kz_allocate((size_t)result->map_count, sizeof *next, error);
    replay->scene = replay->cache->scene;
    replay->scene.maps = replay->maps = next;
    for (int group = 0; next && group < GROUPS; group++)
        for (int i = 0; i < result->map_count; i++)
            if (group_of(result, &result->maps[i]) == group)
                *next++ = result->maps[i];
    return replay->maps;
}

static const kz_result_map *stored_map(const player *replay, int tab) {
    return kz_result_find_map(replay->cache->result, replay->maps[tab].name, NULL);
}

static bool player_open(player *replay, kz_result *result, kz_replay_start start, kz_error *error) {
    const double usual_seconds = 8;
    replay->cache = kz_map_cache_open(result, error);
    if (!replay->cache || !kz_map_cache_add_overlay(replay->cache, start.overlay, error) ||
        !order_maps(replay, error))
        return false;
    kz_controls *controls = &replay->controls;
    *controls = kz_controls_for(&replay->scene);
    controls->snapshot_steps = result->snapshot_steps;
    controls->snapshot_count = result->snapshot_count;
    controls->position = start.snapshot;
    controls->paused = start.paused;
    controls->speed = kz_round_figure(fmin(fmax(result->snapshot_count / usual_seconds, 2), 50));
    for (int tab = 0; tab < result->map_count; tab++)
        if (stored_map(replay, tab) == (start.map ? start.map : kz_result_state_map(result)))
            kz_controls_choose_map(controls, tab);

    replay->final_ranges = kz_allocate((size_t)result->map_count, sizeof(kz_range), error);
    replay->shown = kz_allocate((size_t)result->map_count, sizeof(bool), error);
    replay->row = kz_allocate((size_t)result->header.grid.cols, sizeof(float), error);
    return replay->final_ranges && replay->shown && replay->row &&
           read_series(result, "occupied", &replay->occupied, error) &&
           read_series(result, "total", &replay->total, error);
}

static void player_close(player *replay) {
    kz_samples_free(&replay->frame.samples);
    free(replay->occupied);
    free(replay->total);
    free(replay->subtotal);
    free(replay->final_ranges);
    free(replay->shown);
    free(replay->row);
    free(replay->maps);
    kz_map_cache_close(replay->cache);
}

static void fill_trace(kz_trace *trace, const double *series, const kz_frame *frame) {
    trace->count = 0;
    if (!series)
        return;
    series += frame->progress.averaged ? frame->progress.last_step + 1 : 0;
    kz_trace_begin(trace, frame->progress.last_step);
    for (int point = 0; point < trace->count; point++)
        trace->values[point] = series[kz_trace_step(trace, frame->progress.last_step, point)];
    trace->now = series[frame->progress.step];
}

static bool read_cell(player *replay, kz_error *error) {
    kz_result *result = replay->cache->result;
    kz_frame *frame = &replay->frame;
    const kz_selection *selection = &frame->selection;
    frame->reading_count = 0;
    for (int i = 0; i < result->map_count; i++) {
        if (!kz_frame_wants_reading(frame, i))
            continue;
        const kz_result_map *map = stored_map(replay, i);
        if (!kz_result_read(result, map, selection->snapshot, selection->row, 1, replay->row,
                            error))
            return false;
        char *cell = (char *)replay->row + (size_t)selection->col * kz_type_size(map->type);
        kz_frame_add_reading(frame, i, map->type, cell);
    }
    return true;
}

static bool read_subtotal(player *replay, const kz_result_map *map, kz_error *error) {
    const char *population = kz_population_of_map(map);
    if (!population || map == replay->subtotal_map)
        return true;
    char name[KZ_RESULT_NAME_SIZE];
    snprintf(name, sizeof name, "total_%.240s", population);
    free(replay->subtotal);
    replay->subtotal = NULL;
    replay->subtotal_map = map;
    return read_series(replay->cache->result, name, &replay->subtotal, error);
}

static bool fill_frame(player *replay, const kz_selection *selection, kz_error *error) {
    kz_map_cache *cache = replay->cache;
    const kz_result *result = cache->result;
    const kz_result_map *map = stored_map(replay, selection->map);
    kz_range *final = &replay->final_ranges[selection->map];
    /* An invasion is usually largest at the end, so that scale seldom has to grow. */
    if (!replay->shown[selection->map]) {
        replay->shown[selection->map] = true;
        *final = KZ_EMPTY_RANGE;
        if (!kz_map_cache_range(cache, map, result->snapshot_count - 1, final, error))
            return false;
    }
    kz_frame *frame = &replay->frame;
    frame->selection = *selection;
    frame->progress.step = result->snapshot_steps[selection->snapshot];
    frame->progress.last_step = result->header.steps;
    frame->progress.averaged =
        result->header.replicates > 1 && !kz_is_first_replicate_map(&result->header, map);
    fill_trace(&frame->progress.occupied, replay->occupied, frame);
    fill_trace(&frame->progress.total, replay->total, frame);
    if (!read_subtotal(replay, map, error) ||
        !kz_map_cache_load(cache, map, selection->snapshot, error))
        return false;
    fill_trace(&frame->progress.subtotal, replay->subtotal, frame);
    frame->range = *final;
    kz_range_join(&frame->range, cache->range);
    return kz_map_cache_sample(cache, selection->down, selection->across, &frame->samples, error) &&
           read_cell(replay, error);
}

static bool serve(player *replay, kz_channel *channel, kz_stop stop, kz_error *error) {
    kz_selection served = {.map = -1};
    while (!kz_stop_is_asked(stop)) {
        kz_channel_state state = kz_channel_read(channel, 0.1);
        if (state.closed)
            break;
        if (kz_selection_equal(&state.request.selection, &served))
            continue;
        served = state.request.selection;
        if (!fill_frame(replay, &served, error))
            return false;
        kz_channel_send_frame(channel, &replay->frame);
    }
    return true;
}

bool kz_replay(kz_result *result, kz_replay_start start, kz_stop stop, kz_error *error) {
    player replay = {0};
    kz_channel channel;
    kz_channel_init(&channel);
    bool ok = player_open(&replay, result, start, error);
    kz_display *display = ok ? kz_display_open(&replay.controls, &channel, error) : NULL;
    ok = display && serve(&replay, &channel, stop, error);
    ok = kz_display_close(display, error) && ok;
    kz_channel_free(&channel);
    player_close(&replay);
    return ok;
}

bool kz_replay_screenshot(kz_result *result, kz_replay_start start, const char *path,
                          kz_error *error) {
    player replay = {0};
    kz_screen screen = {0};
    bool ok = player_open(&replay, result, start, error);
    if (ok) {
        kz_view_request request = kz_controls_request(&replay.controls);
        ok = fill_frame(&replay, &request.selection, error) &&
             kz_screen_draw(&screen, &replay.controls, &replay.frame, error) &&
             kz_canvas_save_png(screen.canvas, path, error);
    }
    kz_screen_free(&screen);
    player_close(&replay);
    return ok;
}
