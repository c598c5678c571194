#include "stats/generator.h"

#include "kernels/model/random/random.h"

double kz_generator_uniform(kz_generator *generator) {
    /* No cell draws UINT32_MAX blocks, so these counters are apart from every run's. */
    kz_block counter = {{(uint32_t)generator->drawn, (uint32_t)(generator->drawn >> 32),
                         generator->use, UINT32_MAX}};
    generator->drawn++;
    kz_block bits = kz_philox(counter, generator->seed);
    return ((double)((uint64_t)bits.word[0] << 20 | bits.word[1] >> 12) + 0.5) * 0x1p-52;
}

/* Box-Muller. */
double kz_generator_normal(kz_generator *generator) {
    double radius = sqrt(-2 * log(kz_generator_uniform(generator)));
    return radius * cos(2 * M_PI * kz_generator_uniform(generator));
}

int kz_generator_pick(kz_generator *generator, const double *cumulative, int count) {
    double target = kz_generator_uniform(generator) * cumulative[count - 1];
    int first = 0;
    for (int last = count - 1; first < last;) {
        int middle = first + (last - first) / 2;
        if (cumulative[middle] > target)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}
