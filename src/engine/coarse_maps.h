/* A quantity with coarse layers reaches the back end as small tables, and is expanded there. */
#pragma once

#include "engine/quantity_maps.h"
#include "kernels/model/core/expansion.h"

/* The most back-end memory that expansions need besides the maps that they fill. */
size_t kz_coarse_maps_bytes(const kz_scenario *scenario, const kz_world *world,
                            const kz_shape *shape);

/* The bytes of the quantity's tables in the current step; 0 if its map must be sent whole. */
size_t kz_coarse_tables_bytes(const kz_quantity_maps *quantities, const kz_quantity *quantity);

bool kz_send_coarse_tables(const kz_quantity_maps *quantities, const kz_quantity *quantity,
                           kz_backend *backend, void *tables, kz_error *error);

/* The pass that fills `to` from those tables. */
bool kz_expansion_of(const kz_quantity_maps *quantities, const kz_quantity *quantity,
                     const void *tables, kz_plane to, kz_expansion *pass, kz_error *error);
