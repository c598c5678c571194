/* Random maps with few occupants, for the passes that skip what is empty. */
#pragma once

#include "support/testing.h"

#include "kernels/backend.h"
#include "kernels/model/core/tiles.h"

enum { SPARSE_ROWS = 160, SPARSE_COLS = 512, SPARSE_CELLS = SPARSE_ROWS * SPARSE_COLS };

typedef struct {
    unsigned short seed[3];
    kz_shape shape;
    kz_plane counts;
    bool full; /* as one in eight is, with the largest counts of its type */
    uint32_t cells[SPARSE_CELLS];
    uint8_t live[SPARSE_CELLS / KZ_TILE_ROWS / KZ_TILE_COLS];
} sparse_map;

/* The types and edges take turns, on land that has no sea, some, or little else. */
void draw_sparse_map(sparse_map *map, int number);
int draw_below(sparse_map *map, int bound);

typedef struct {
    kz_backend *backend;
    int count;
    void *blocks[16];
    size_t bytes[16];
} sent_memory;

/* A copy in the back end's memory, or zeros for NULL. */
void *send_memory(sent_memory *sent, const void *values, size_t bytes);

/* Also fails the test if the back end has failed. */
void release_sent(sent_memory *sent);

/* Gives the test as its state the CPU, then that held to AVX2, and then a GPU if there is one. */
int test_on_each_backend(struct CMUnitTest test);
