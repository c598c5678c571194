/* A result's map as a finished picture: over its habitat, with title, legend and scale bar. */
#pragma once

#include "report/overlay/overlay.h"
#include "result/reader.h"

/* `variable` is any map of the result. `snapshot` indexes its time axis, and is ignored for a map
 * without one. `options` may be NULL. Both functions replace whatever is at `path`. */
bool kz_picture_png(kz_result *result, const char *variable, int snapshot,
                    const kz_overlay_options *options, const char *path, kz_error *error);

/* One frame for each snapshot, all on one colour scale. Arrival is revealed step by step; any other
 * map without a time axis is refused. */
bool kz_picture_gif(kz_result *result, const char *variable, const kz_overlay_options *options,
                    const char *path, kz_error *error);
