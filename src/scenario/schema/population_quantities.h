/* The chances and rates of a whole population that need no rule of their own to be read. From a row
 * follow its key, its member of kz_population, its range check, the outside cells and its upload.
 */
#pragma once

/* The name, its help, its range and default, its kz_quantity_kind (reader.h), and its kz_time_use
 * (use_kinds.h). */
// clang-format off
#define KZ_POPULATION_QUANTITIES(ROW) \
    ROW(establishment, "A propagule's chance to take a free host.", \
        CHANCE, "1", KZ_CHANCE, KZ_ON_ARRIVAL) \
    ROW(cell_survival, "The chance that a cell is not emptied.", \
        CHANCE, "1", KZ_SURVIVAL_CHANCE, KZ_COMPOUNDED)
// clang-format on
