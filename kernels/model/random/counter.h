/* Which Philox counter and key each draw has. Every result depends on this layout.
 *
 *   word 0   the low 32 bits of the cell
 *   word 1   step (20 bits), process (8), entry (4)
 *   word 2   replicate (28), the high 4 bits of the cell
 *   word 3   the block within the stream; UINT32_MAX is for draws that belong to no process
 *   key      seed + KZ_KEY_STRIDE x [species (16), portion (12), host kind (4), individual (32)]
 */
#pragma once

#include "kernels/model/random/philox.h"

#include <assert.h>

enum {
    KZ_STEP_BITS = 20,
    KZ_PROCESS_BITS = 8,
    KZ_ENTRY_BITS = 4,
    KZ_PURPOSE_BITS = KZ_PROCESS_BITS + KZ_ENTRY_BITS,
    KZ_REPLICATE_BITS = 28,
    KZ_CELL_BITS = 36,
    KZ_SPECIES_BITS = 16,
    KZ_PORTION_BITS = 12,
    KZ_HOST_KIND_BITS = 4,
    KZ_INDIVIDUAL_BITS = 32,
};

static_assert(KZ_STEP_BITS + KZ_PURPOSE_BITS == 32, "the step and the purpose share word 1");
static_assert(KZ_REPLICATE_BITS + KZ_CELL_BITS == 64, "the cell and replicate share words 0 and 2");
static_assert(KZ_SPECIES_BITS + KZ_PORTION_BITS + KZ_HOST_KIND_BITS + KZ_INDIVIDUAL_BITS == 64,
              "the species, the portion, the host kind and the individual share the key");

/* KZ_MAX_ENTRIES is of each list in a scenario. */
enum { KZ_MAX_STEPS = (1 << 20) - 1, KZ_MAX_REPLICATES = 1 << 28, KZ_MAX_ENTRIES = 256 };

/* Of a map, with the padding of its rows. */
#define KZ_MAX_PADDED_CELLS (UINT64_C(1) << KZ_CELL_BITS)

static_assert(KZ_MAX_STEPS < 1 << KZ_STEP_BITS, "the counter holds the last step");
static_assert(KZ_MAX_REPLICATES <= 1 << KZ_REPLICATE_BITS, "the counter holds every replicate");

/* One process number has enough entries for the stages. A process with an entry for each of a
 * scenario's list takes KZ_LIST_SPAN numbers, from a multiple of that. */
enum { KZ_PROCESS_ENTRIES = 1 << KZ_ENTRY_BITS, KZ_LIST_SPAN = 0x10 };

static_assert(KZ_MAX_ENTRIES <= KZ_LIST_SPAN * KZ_PROCESS_ENTRIES,
              "a list's entries stop short of the next process");

/* Each process has streams of its own, so a change to one leaves the others' draws alone. Add a new
 * one just before KZ_DRAW_END. The numbers in the gaps before KZ_DRAW_INTRODUCE are free too. */
typedef enum {
    KZ_DRAW_JUMP_COUNT = 0x00,
    KZ_DRAW_DESTINATION = 0x10,
    KZ_DRAW_SURVIVE = 0x20,
    KZ_DRAW_ADVANCE = 0x30,
    KZ_DRAW_MOVE = 0x40,
    KZ_DRAW_SETTLE = 0x50,
    KZ_DRAW_RECRUIT = 0x60,
    KZ_DRAW_LANDED = 0x70,
    KZ_DRAW_CELL_SURVIVE = 0x80,
    KZ_DRAW_INTRODUCE = 0x90, /* a list */
    KZ_DRAW_ARRIVE = 0xA0,    /* a list */
    KZ_DRAW_THIN = 0xB0,
    KZ_DRAW_MANAGE = 0xC0,  /* a list: each stage under each kind of action */
    KZ_DRAW_OBSERVE = 0xD0, /* a list */
    KZ_DRAW_OBSERVE_LAST = KZ_DRAW_OBSERVE + KZ_LIST_SPAN - 1,
    KZ_DRAW_SURVIVE_FIRST,
    KZ_DRAW_ATTACK,
    KZ_DRAW_OFFSPRING,
    KZ_DRAW_COHORT,
    KZ_DRAW_FIND_HOST,
    KZ_DRAW_END,
} kz_process;

static_assert(KZ_DRAW_END <= 1 << KZ_PROCESS_BITS, "the counter holds every process");

/* A process, and which stage or entry of the scenario it is for. */
KZ_RULE uint32_t kz_purpose(kz_process process, int entry) {
    return (uint32_t)process << KZ_ENTRY_BITS | (uint32_t)entry;
}

#define KZ_KEY_STRIDE UINT64_C(0xD1342543DE82EF95)

static_assert(KZ_KEY_STRIDE % 2 == 1, "distinct multiples of an odd number are distinct keys");

/* The key for one species' draws on one kind of host. The first of each has the seed itself, so
 * adding another leaves its draws alone. */
KZ_SHARED uint64_t kz_key_of(uint64_t seed, uint16_t species, uint16_t host_kind) {
    uint64_t population = (uint64_t)species << (KZ_PORTION_BITS + KZ_HOST_KIND_BITS) | host_kind;
    return seed + (population << KZ_INDIVIDUAL_BITS) * KZ_KEY_STRIDE;
}

/* The key for one portion of a step's travellers, from that of their population. */
KZ_SHARED uint64_t kz_key_of_portion(uint64_t key, int portion) {
    return key + ((uint64_t)portion << (KZ_HOST_KIND_BITS + KZ_INDIVIDUAL_BITS)) * KZ_KEY_STRIDE;
}
