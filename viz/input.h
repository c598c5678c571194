/* What keys and the mouse do. */
#pragma once

#include "viz/controls.h"

#include <SDL.h>

typedef enum { KZ_IGNORE, KZ_REDRAW, KZ_SAVE_SCREENSHOT, KZ_QUIT } kz_reaction;

kz_reaction kz_input_apply(kz_controls *controls, const SDL_Event *event);
