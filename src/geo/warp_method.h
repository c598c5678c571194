/* The resampling methods by which a map is put on another grid. */
#pragma once

typedef enum {
    /* This and the mode are the nearest, if the file's cells are four times as wide. */
    KZ_WARP_MEAN,
    KZ_WARP_SUM, /* keeps the total */
    KZ_WARP_NEAREST,
    KZ_WARP_MODE,
    KZ_WARP_COUNT,    /* keeps the total, in whole numbers */
    KZ_WARP_PRESENCE, /* keeps the area that is above 0, and mixes no values */
    KZ_WARP_MIN,
} kz_warp;
