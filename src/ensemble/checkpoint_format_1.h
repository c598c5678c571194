/* Reads the checkpoints of formats 1 and 1.1, which held blocks of memory with no names. It lists
 * their contents as the fields of format 2. */
#pragma once

#include "io/named_fields.h"
#include "result/writer.h"
#include "world/world.h"

/* From just after the name of the format: the seed, scenario, inputs, replicate and step. */
bool kz_format_1_list_header(kz_field_group *state, kz_error *error);

/* Then the rest, which can be told apart only with the scenario. */
bool kz_format_1_list_state(kz_field_group *state, const kz_scenario *scenario,
                            const kz_world *world, int replicate, int step, kz_error *error);

/* Replays the first `bytes` of a journal. */
bool kz_format_1_replay_journal(kz_serialiser *journal, uint64_t bytes, kz_writer *writer,
                                const kz_result_header *header, kz_error *error);
