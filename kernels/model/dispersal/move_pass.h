/* What the move pass is given. A stage's movement has a *part* for each entry whose near field
 * depends on the land, and one for all other entries. A part's movers *hop* to an offset of its
 * stencil, or jump beyond it. */
#pragma once

#include "kernels/model/dispersal/travel.h"

typedef struct {
    int8_t down, across;
} kz_hop;

enum { KZ_GROUP_HOPS = 4 };

/* One, two or four hops with the same share, such as mirror images. A cell draws a count for the
 * first few groups, which are the likeliest, and sends its other movers one by one. */
typedef struct __attribute__((aligned(16))) {
    double share; /* of each hop, among all of the part's movers */
    kz_hop hops[KZ_GROUP_HOPS];
    kz_chance chance; /* for a mover that no earlier group took */
    float from;       /* a cell with fewer movers sends this group's one by one */
    uint8_t size;
    uint8_t level; /* the alias table of a cell that stops after this group */
} kz_hop_group;

/* The top bits of a word pick a column, and the whole word is compared with its threshold. */
typedef struct __attribute__((aligned(8))) {
    uint32_t threshold;
    kz_hop below, above;
} kz_alias_column;

typedef struct {
    uint32_t first; /* column */
    uint32_t shift; /* leaves a word's top bits; 0 if the table is empty */
} kz_alias_table;

/* The groups form levels that double in size. A level's alias table has its hops and all later
 * ones. An attracted part has no tables. */
enum { KZ_HOP_LEVELS = 15 };

KZ_SHARED int kz_groups_before(int level) {
    return (1 << level) / 2;
}

typedef struct {
    kz_chance chance;  /* for a mover that no earlier part took */
    kz_chance jumping; /* for one of its own, on even land */
    const kz_hop_group *groups;
    const kz_alias_column *columns;
    const uint32_t *ties; /* the next 32 bits of each threshold */
    kz_alias_table tables[KZ_HOP_LEVELS];
    int group_count;
    bool takes_every_group; /* in every cell */
    int reach;
    /* Which of the move's jumps has the entry's tail, permeability and attraction. If negative, the
     * part has neither, and jumps by those that the move counts. */
    int slot;
} kz_move_part;

KZ_SHARED int kz_level_end(const kz_move_part *part, int level) {
    int end = kz_groups_before(level + 1);
    return end < part->group_count ? end : part->group_count;
}

enum { KZ_MOVE_PARTS = KZ_JUMP_SLOTS };

/* What a move needs, each with all before it. A GPU has a CUDA kernel for each, since code that is
 * never reached would still take registers from the rest. The first two are for Philox, and have
 * only radial jumps outside the parts with a slot. */
typedef enum { KZ_PLAIN_MOVE, KZ_MOVE_WITH_BARRIERS, KZ_ANY_MOVE } kz_move_kind;

typedef struct {
    kz_move_kind kind;
    int stage;
    kz_chance leaving;
    const kz_move_part *parts;
    int part_count;
    int reach;              /* the greatest of the parts' */
    uint32_t most_buffered; /* larger counts go straight to the map, so no tile's sum overflows */
    kz_jumps jumps;
    kz_plane marks; /* says which cells are outside, and is not the stage's own, which changes */
} kz_move;

/* Individuals of one stage leave their cells, and wait in `incoming` where they arrive. */
typedef struct kz_move_pass {
    kz_population_state population;
    kz_event_counts *events; /* added to */
    kz_move move;
} kz_move_pass;
