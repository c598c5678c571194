#include "world/added_inputs.h"

static bool sum_inputs(kz_world *world, int first, kz_error *error) {
    kz_checksums *job = kz_checksums_begin(world->files + first, world->file_count - first, error);
    return job && kz_checksums_end(job, true, error);
}

bool kz_world_add_input(kz_world *world, const char *path, kz_error *error) {
    int known = world->file_count;
    return kz_checksum_add(&world->files, &world->file_count, path, false, error) &&
           sum_inputs(world, known, error);
}

bool kz_world_add_memory_input(kz_world *world, const char *name, const void *content, size_t bytes,
                               kz_error *error) {
    kz_memory_input input = {.name = (char *)name, .table = {(char *)content, bytes}};
    int known = world->file_count;
    bool ok = kz_checksum_add_memory(&world->files, &world->file_count, &input, error) &&
              sum_inputs(world, known, error);
    for (int i = known; i < world->file_count; i++)
        world->files[i].input = NULL;
    return ok;
}
