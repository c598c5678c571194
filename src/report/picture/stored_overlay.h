/* The overlay of a stored result. */
#pragma once

#include "report/overlay/overlay.h"
#include "report/picture/map_cache.h"

/* Gives the cache's scene one, with the result's zones, observations and recorded cells. */
bool kz_map_cache_add_overlay(kz_map_cache *cache, const kz_overlay_options *options,
                              kz_error *error);
