#include "study/dice.h"

#include "kernels/model/random.h"

double kz_dice_uniform(kz_dice *dice) {
    /* No cell draws as many blocks as the last word says. */
    kz_block counter = {
        {(uint32_t)dice->thrown, (uint32_t)(dice->thrown >> 32), dice->use, UINT32_MAX}};
    dice->thrown++;
    kz_block bits = kz_philox(counter, dice->seed);
    return ((double)((uint64_t)bits.word[0] << 20 | bits.word[1] >> 12) + 0.5) * 0x1p-52;
}

double kz_dice_normal(kz_dice *dice) {
    double radius = sqrt(-2 * log(kz_dice_uniform(dice)));
    return radius * cos(2 * M_PI * kz_dice_uniform(dice));
}

int kz_dice_pick(kz_dice *dice, const double *cumulative, int count) {
    double target = kz_dice_uniform(dice) * cumulative[count - 1];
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
