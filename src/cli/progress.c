#include "cli/progress.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR = 20 };

static void spell_duration(double seconds, char *text, size_t size) {
    long whole = lround(fmin(ceil(seconds), 1e9));
    if (whole < 60)
        snprintf(text, size, "%ld s", whole);
    else if (whole < 3600)
        snprintf(text, size, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(text, size, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
}

void kz_progress_draw(void *bar, const kudzu_progress *progress) {
    kz_progress_bar *self = bar;
    double now = kz_seconds();
    double share = progress->share;
    if (self->start == 0 || share < self->share)
        *self = (kz_progress_bar){now, .share_at_start = share};
    self->share = share;
    self->drawn = true;
    char marks[BAR + 1] = "";
    for (int i = 0; i < BAR; i++)
        marks[i] = i < (int)(BAR * share) ? '#' : '.';
    char left[64] = "?";
    if (share > self->share_at_start)
        spell_duration((now - self->start) * (1 - share) / (share - self->share_at_start), left,
                       sizeof left);
    char place[32] = "";
    if (progress->count)
        snprintf(place, sizeof place, " %d of %d", progress->number, progress->count);
    char line[192];
    snprintf(line, sizeof line, "[%s] %3d%%  %s%s  %s left", marks, (int)(100 * share),
             progress->unit, place, left);

    /* A line that wrapped could not be drawn over. */
    struct winsize terminal = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
    fprintf(stderr, "\r%.*s\033[K", (terminal.ws_col ? terminal.ws_col : 80) - 1, line);
}

void kz_progress_wipe(kz_progress_bar *bar) {
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}
