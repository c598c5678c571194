#include "viz/display.h"

#include "base/clock.h"
#include "viz/input.h"
#include "viz/screen.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

/* A little over 30, so that a late frame now and then does not bring it under. */
static const double FRAME_SECONDS = 1.0 / 32;
static const double NOTICE_SECONDS = 3, RATE_SECONDS = 0.5;

struct kz_display {
    kz_channel *channel;
    pthread_t thread;
    sem_t started;
    bool opened;
    atomic_long frames;

    /* The window's thread alone touches the rest until it ends. */
    kz_error error;
    SDL_Window *window;
    kz_controls controls;
    kz_screen screen;
    kz_frame frame;
    bool stale; /* the screen lags behind the controls or the frame */
    double notice_until;
    double rate_since;
    int64_t rate_from; /* steps made by then */
};

static bool sdl_failed(kz_display *display) {
    return kz_fail(&display->error, "the window failed: %s", SDL_GetError());
}

static bool open_window(kz_display *display) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    const char *driver = SDL_Init(SDL_INIT_VIDEO) == 0 ? SDL_GetCurrentVideoDriver() : NULL;
    /* With no display SDL falls back on a driver that shows nothing. That counts only if asked for.
     */
    const char *asked = SDL_getenv("SDL_VIDEODRIVER");
    if (!driver || (!(asked && *asked) && strcmp(driver, "offscreen") == 0))
        return kz_refuse(&display->error,
                         "there is no display for the window: set DISPLAY (ssh -X does), or save a "
                         "picture of a result with `kudzu view RESULT --screenshot FILE.png`");
    /* X takes pixels through shared memory, which leaves the GPU to the simulation. */
    if (strcmp(driver, "x11") == 0)
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    SDL_Rect room = {0, 0, KZ_WINDOW_WIDTH, KZ_WINDOW_HEIGHT};
    if (strcmp(driver, "dummy") != 0)
        SDL_GetDisplayUsableBounds(0, &room);
    kz_controls_resize(&display->controls, SDL_min(room.w, KZ_WINDOW_WIDTH),
                       SDL_min(room.h, KZ_WINDOW_HEIGHT));
    kz_picture_box whole = display->controls.layout.whole;
    display->window = SDL_CreateWindow("kudzu", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                       whole.width, whole.height, SDL_WINDOW_RESIZABLE);
    if (!display->window)
        return sdl_failed(display);
    SDL_SetWindowMinimumSize(display->window, KZ_LEAST_WIDTH, KZ_LEAST_HEIGHT);
    return true;
}

static void save_screenshot(kz_display *display) {
    if (!display->screen.canvas)
        return;
    char path[32];
    int number = 1;
    do
        snprintf(path, sizeof path, "kudzu-%03d.png", number++);
    while (access(path, F_OK) == 0);
    kz_controls *controls = &display->controls;
    kz_error error = {0};
    controls->notice[0] = '\0';
    if (kz_screen_draw(&display->screen, controls, &display->frame, &error) &&
        kz_canvas_save_png(display->screen.canvas, path, &error))
        snprintf(controls->notice, sizeof controls->notice, "Saved %s", path);
    else
        snprintf(controls->notice, sizeof controls->notice, "%s", error.message);
    display->notice_until = kz_seconds() + NOTICE_SECONDS;
}

/* False when the user closes the window. */
static bool take_events(kz_display *display) {
    SDL_Event event;
    while (SDL_PollEvent(&event)) {
        kz_reaction reaction = kz_input_apply(&display->controls, &event);
        if (event.type == SDL_MOUSEBUTTONDOWN)
            display->notice_until = kz_seconds() + NOTICE_SECONDS;
        if (reaction == KZ_QUIT)
            return false;
        if (reaction == KZ_SAVE_SCREENSHOT)
            save_screenshot(display);
        display->stale |= reaction != KZ_IGNORE;
    }
    return true;
}

static void measure_rate(kz_display *display, double now, bool fresh) {
    kz_controls *controls = &display->controls;
    const kz_frame *frame = &display->frame;
    int64_t made =
        (int64_t)frame->progress.replicate * controls->scene->header->steps + frame->progress.step;
    double seconds = now - display->rate_since;
    if (!controls->paused && made >= display->rate_from) {
        bool first = controls->steps_per_second == 0;
        if (!fresh || made == display->rate_from || (seconds < RATE_SECONDS && !first))
            return;
        controls->steps_per_second = (double)(made - display->rate_from) / seconds;
    }
    display->rate_since = now;
    display->rate_from = made;
}

/* A window that stands still names its step, which is what a task bar or screen reader shows. */
static void update_title(kz_display *display) {
    const kz_scene *scene = display->controls.scene;
    const kz_frame *frame = &display->frame;
    char title[640], map[KZ_RESULT_NAME_SIZE], state[64] = "running";
    if (frame->progress.finished || display->controls.paused)
        snprintf(state, sizeof state, "%s at step %d",
                 frame->progress.finished ? "finished" : "paused", frame->progress.step);
    snprintf(title, sizeof title, "kudzu: %.200s - %s - %s", scene->header->name,
             kz_label_map(&scene->maps[frame->selection.map], map), state);
    if (strcmp(title, SDL_GetWindowTitle(display->window)) != 0)
        SDL_SetWindowTitle(display->window, title);
}

static bool redraw(kz_display *display) {
    if (!kz_screen_draw(&display->screen, &display->controls, &display->frame, &display->error))
        return false;
    const kz_canvas *canvas = display->screen.canvas;
    SDL_Surface *surface = SDL_GetWindowSurface(display->window);
    if (!surface ||
        SDL_ConvertPixels(SDL_min(canvas->width, surface->w), SDL_min(canvas->height, surface->h),
                          SDL_PIXELFORMAT_RGB888, canvas->pixels, canvas->width * 4,
                          surface->format->format, surface->pixels, surface->pitch) != 0)
        return sdl_failed(display);
    return true;
}

static bool present(kz_display *display) {
    const kz_frame *frame = &display->frame;
    bool still = display->controls.paused || frame->progress.finished;
    if (!frame->filled || (still && !display->stale))
        return true;
    if (display->stale && !redraw(display))
        return false;
    display->stale = false;
    /* This fails only between a resize and its event, which brings another redraw. */
    if (SDL_UpdateWindowSurface(display->window) == 0)
        display->frames++;
    update_title(display);
    return true;
}

static bool post_request(kz_display *display) {
    kz_view_request request = kz_controls_request(&display->controls);
    return kz_channel_post_request(display->channel, &request);
}

static bool update_window(kz_display *display) {
    kz_controls *controls = &display->controls;
    if (!take_events(display))
        return false;
    bool fresh = kz_channel_take_frame(display->channel, &display->frame);
    double now = kz_seconds();
    measure_rate(display, now, fresh);
    /* A replay waits for a slow file, rather than skip what it has not shown. */
    if (display->frame.filled && display->frame.selection.snapshot == (int)controls->position)
        kz_controls_play(controls, FRAME_SECONDS);
    display->stale |= fresh;
    if (display->frame.progress.finished && controls->drag != KZ_DRAG_BRUSH)
        controls->brush = (kz_brush){0};
    if (controls->notice[0] && now > display->notice_until) {
        controls->notice[0] = '\0';
        display->stale = true;
    }
    return post_request(display) && present(display);
}

static void *show(void *self) {
    kz_display *display = self;
    bool opened = display->opened = open_window(display) && post_request(display);
    sem_post(&display->started);
    double due = display->rate_since = kz_seconds();
    while (opened && update_window(display)) {
        double now = kz_seconds();
        due = fmax(due + FRAME_SECONDS, now - FRAME_SECONDS);
        SDL_Delay((Uint32)fmax(1000 * (due - now), 0));
    }
    kz_channel_close(display->channel);
    if (display->window)
        SDL_DestroyWindow(display->window);
    SDL_Quit();
    return NULL;
}

kz_display *kz_display_open(const kz_controls *controls, kz_channel *channel, kz_error *error) {
    kz_display *display = kz_allocate(1, sizeof *display, error);
    if (!display)
        return NULL;
    display->channel = channel;
    display->controls = *controls;
    sem_init(&display->started, 0, 0);
    int refusal = pthread_create(&display->thread, NULL, show, display);
    if (refusal) {
        kz_error_set(error, KZ_FAILED, "cannot start the window: %s", strerror(refusal));
        free(display);
        return NULL;
    }
    while (sem_wait(&display->started) != 0)
        continue; /* a signal cut the wait short */
    if (display->opened)
        return display;
    kz_display_close(display, error);
    return NULL;
}

long kz_display_frames(const kz_display *display) {
    return display->frames;
}

bool kz_display_close(kz_display *display, kz_error *error) {
    if (!display)
        return true;
    kz_channel_close(display->channel);
    pthread_join(display->thread, NULL);
    bool ok = display->error.status == KZ_OK;
    if (!ok)
        *error = display->error;
    sem_destroy(&display->started);
    kz_screen_free(&display->screen);
    kz_samples_free(&display->frame.samples);
    free(display);
    return ok;
}
