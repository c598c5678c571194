/* Inputs that join a world's list after it is loaded, such as a posterior. */
#pragma once

#include "world/world.h"

bool kz_world_add_input(kz_world *world, const char *path, kz_error *error);

/* One in memory, whose checksum is that of `content`. */
bool kz_world_add_memory_input(kz_world *world, const char *name, const void *content, size_t bytes,
                               kz_error *error);
