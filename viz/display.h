/* The window itself. It has a thread of its own, so that neither a slow step nor a slow file can
 * freeze it, and drawing holds nothing up. */
#pragma once

#include "viz/controls.h"

typedef struct kz_display kz_display;

/* When it returns, the channel holds the first request. No display is KZ_BAD_INPUT. The window
 * closes the channel when the user closes it, and goes when the channel is closed. */
kz_display *kz_display_open(const kz_controls *controls, kz_channel *channel, kz_error *error);

/* Frames put on the screen so far. */
long kz_display_frames(const kz_display *display);

/* Closes and frees it. False if the window had failed. */
bool kz_display_close(kz_display *display, kz_error *error);
