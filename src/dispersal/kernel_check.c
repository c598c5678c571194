#include "dispersal/kernel_check.h"

#include "dispersal/mixture.h"
#include "dispersal/near.h"
#include "dispersal/split.h"
#include "scenario/uses.h"

static bool check_start(const kz_kernel *kernel, const kz_world *world, const kz_notes *notes,
                        kz_error *error) {
    if (kernel->start_given)
        return true;
    kz_radial radial;
    double leaving[2];
    if (!kz_radial_of(&radial, kernel, world, error))
        return false;
    for (int anywhere = 0; anywhere < 2; anywhere++) {
        radial.start_anywhere = anywhere;
        if (!kz_near_leaving(&radial, &leaving[anywhere], error))
            return false;
    }
    return fmax(leaving[0], leaving[1]) <= 2 * fmin(leaving[0], leaving[1]) + 1e-12 ||
           kz_refuse_doubtful(
               notes, error,
               "%s: the cells are coarse for this kernel: %.2g%% leave their cell from its centre, "
               "and %.2g%% from anywhere in it. Add start = \"anywhere\" if individuals live all "
               "over a cell, or start = \"centre\" for a kernel that was fitted from the centres "
               "of such cells; or use smaller cells",
               kernel->source, 100 * leaving[0], 100 * leaving[1]);
}

static bool check_direction(const kz_kernel *kernel, const kz_world *world, const kz_notes *notes,
                            kz_error *error) {
    bool is_calm = kernel->concentration == 0 && !kernel->concentration_series;
    return !kernel->by_compass || is_calm || !world->compass.undefined ||
           kz_refuse_doubtful(notes, error,
                              "%s: the grid's centre is at a pole or beyond its projection, where "
                              "the compass has no directions. Add north = \"grid\" to measure "
                              "them from the top of the map",
                              kernel->source);
}

static bool check_list(const kz_kernels *kernels, const kz_world *world, const kz_notes *notes,
                       kz_error *error) {
    for (int i = 0; i < kernels->count; i++) {
        const kz_kernel *kernel = &kernels->entries[i];
        if (kernel->share > 0 && kz_is_radial(kernel) && !kernel->network.file &&
            !(check_direction(kernel, world, notes, error) &&
              check_start(kernel, world, notes, error)))
            return false;
    }
    return true;
}

static bool check_mixture(kz_travellers who, const kz_notes *notes, kz_error *error) {
    return !kz_kernels_change(who) || kz_mixture_of(&(kz_mixture){0}, who, notes, error);
}

bool kz_check_kernels(const kz_scenario *scenario, const kz_world *world, const kz_notes *notes,
                      kz_error *error) {
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    bool ok = true;
    for (int i = 0, count = kz_list_kernels(scenario, lists); ok && i < count; i++)
        ok = check_list(lists[i], world, notes, error);
    KZ_EACH_POPULATION (population, scenario)
        for (int i = -1; ok && i < population->stage_count; i++) {
            const kz_kernels *list =
                i < 0 ? &population->dispersal : &population->stages[i].movement;
            ok = check_mixture((kz_travellers){scenario, world, population, list}, notes, error);
        }
    return ok;
}
