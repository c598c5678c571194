#include "stats/random_walk.h"

#include "stats/generator.h"

double kz_random_walk_to(kz_random_walk *walk, uint64_t seed, int replicate, int step) {
    if (step < walk->step)
        *walk = (kz_random_walk){0};
    for (; walk->step < step; walk->step++) {
        /* A normal number takes two draws. */
        kz_generator generator = {seed, KZ_STREAM_WALK,
                                  (uint64_t)replicate << 32 | (uint64_t)walk->step << 1};
        walk->position += kz_generator_normal(&generator);
    }
    return walk->position;
}
