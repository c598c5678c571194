/* How a quantity's map reaches the back end: whole, or, if it has coarse layers, as small tables
 * that are expanded there. */
#pragma once

#include "engine/shared_maps.h"
#include "kernels/model/core/expansion.h"
#include "world/layers/landscape.h"

/* A quantity in the landscape's current step. */
typedef struct {
    const kz_quantity *quantity;
    const kz_landscape *landscape;
    const kz_world *world;
    const kz_shape *shape;
    kz_shared_maps *shared;
    kz_type type;       /* of its map, which holds counts if it is the capacity */
    size_t table_bytes; /* from kz_table_bytes; with 0 the map is sent whole */
} kz_map_source;

/* The most back-end memory that expansions need besides the maps that they fill. */
size_t kz_expansions_bytes(const kz_scenario *scenario, const kz_world *world,
                           const kz_shape *shape);

/* For kz_shared_map: the same for maps with the same contents, and never 0. */
uint64_t kz_map_key(const kz_map_source *from);

/* 0 if the map cannot be expanded. */
size_t kz_table_bytes(const kz_map_source *from);

/* Sends the map whole, or sends `tables` and gives the pass that fills it from them. */
bool kz_send_map(const kz_map_source *from, kz_backend *backend, void *cells, kz_error *error);
bool kz_send_expansion(const kz_map_source *from, kz_backend *backend, void *tables, void *cells,
                       kz_expansion *pass, kz_error *error);

/* kz_shared_map for the map, made in either way. */
bool kz_share_map(const kz_map_source *from, bool optional, const void **cells, kz_error *error);
