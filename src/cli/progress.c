#include "cli/progress.h"

#include "base/clock.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR = 20 };
static const double redraw_seconds = 0.1;

static void spell_duration(double seconds, char *text, size_t size) {
    long whole = lround(fmin(ceil(seconds), 1e9));
    if (whole < 60)
        snprintf(text, size, "%ld s", whole);
    else if (whole < 3600)
        snprintf(text, size, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(text, size, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
}

/* Steps that are only queued are not done. */
static int step_done(const kz_moment *moment) {
    return moment->measured ? moment->measured - 1 : 0;
}

static double all_done(const kz_progress *progress, const kz_moment *moment) {
    return (double)moment->replicate * progress->scenario->steps + step_done(moment);
}

/* Such as "step 3 of 10". */
typedef struct {
    const char *unit;
    int number, count;
} place;

static void draw(const kz_progress *progress, double done, double all, place at, double elapsed) {
    char bar[BAR + 1] = "";
    for (int i = 0; i < BAR; i++)
        bar[i] = i < (int)(BAR * done / all) ? '#' : '.';
    char left[64] = "?";
    if (done > progress->done_at_start)
        spell_duration(elapsed * (all - done) / (done - progress->done_at_start), left,
                       sizeof left);
    char line[192];
    snprintf(line, sizeof line, "[%s] %3d%%  %s %d of %d  %s left", bar, (int)(100 * done / all),
             at.unit, at.number, at.count, left);

    /* A line that wrapped could not be drawn over. */
    struct winsize terminal = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    fprintf(stderr, "\r%.*s\033[K", (terminal.ws_col ? terminal.ws_col : 80) - 1, line);
}

static void draw_if_due(kz_progress *progress, double done, double all, place at) {
    double now = kz_seconds();
    if (progress->start == 0) {
        progress->start = now;
        progress->done_at_start = done;
    }
    if (now - progress->last_drawn >= redraw_seconds) {
        draw(progress, done, all, at, now - progress->start);
        progress->last_drawn = now;
    }
}

static bool update(void *self, kz_moment *moment, kz_error *error) {
    (void)error;
    kz_progress *progress = self;
    const kz_scenario *scenario = progress->scenario;
    draw_if_due(progress, all_done(progress, moment),
                fmax(1, (double)scenario->replicates * scenario->steps),
                scenario->replicates > 1
                    ? (place){"replicate", moment->replicate + 1, scenario->replicates}
                    : (place){"step", step_done(moment), scenario->steps});
    return true;
}

void kz_progress_count(kz_progress *progress, int done, int runs) {
    draw_if_due(progress, done, runs, (place){"run", done, runs});
}

kz_observer kz_progress_begin(kz_progress *progress, const kz_scenario *scenario, bool quiet) {
    *progress = (kz_progress){.scenario = scenario};
    return !quiet && isatty(STDERR_FILENO) ? (kz_observer){update, update, progress}
                                           : (kz_observer){0};
}

void kz_progress_end(const kz_progress *progress) {
    if (progress->last_drawn != 0)
        fputs("\r\033[K", stderr);
}
