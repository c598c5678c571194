/* What takes the window's place in a build without SDL2. */
#include "viz/display.h"

kz_display *kz_display_open(const kz_controls *controls, kz_channel *channel, kz_error *error) {
    (void)controls;
    (void)channel;
    kz_error_set(error, KZ_BAD_INPUT,
                 "this kudzu was built without SDL2, so it has no window: install libsdl2-dev and "
                 "build again, or save a picture with `kudzu view RESULT --screenshot FILE.png`");
    return NULL;
}

long kz_display_frames(const kz_display *display) {
    (void)display;
    return 0;
}

bool kz_display_close(kz_display *display, kz_error *error) {
    (void)display;
    (void)error;
    return true;
}
