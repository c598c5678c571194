/* The inside of a writer, which its journal shares. */
#pragma once

#include "io/hdf5/deflater.h"
#include "io/temporary_file.h"
#include "result/arrays.h"
#include "result/coordinates.h"
#include "result/memory_file.h"

/* A map is made of snapshots, or of one part if it is not timed. A series is made of replicates. */
typedef struct {
    char name[KZ_RESULT_NAME_SIZE], description[KZ_RESULT_NAME_SIZE];
    hid_t id;
    kz_axis first_axis; /* the others follow it */
    int rank;
    kz_type type; /* of a map */
    bool whole;   /* of a series */
    bool sampled; /* its first axis is "sample", in the place of time */
    int parts, parts_in_journal;
} kz_dataset;

typedef struct kz_writer kz_writer;

/* HDF5 is called on the caller's thread alone. */
struct kz_writer {
    const kz_result_header *header;
    int threads;
    kz_temporary_file temporary;
    kz_memory_file *memory; /* in its place */
    hid_t file;
    kz_deflater *deflater; /* made for the first map */
    kz_arrays arrays;
    kz_dataset *datasets; /* which move when one is added */
    int dataset_count, dataset_room, last_found;
    int *snapshot_steps;
    int snapshot_count, snapshots_in_journal;
    bool is_incomplete;
};

int kz_strip_rows(const kz_grid *grid, kz_type type);

/* The map's dataset, made or lengthened to hold that snapshot. */
kz_dataset *kz_writer_extend(kz_writer *writer, const kz_result_map *map, int snapshot,
                             kz_error *error);

bool kz_writer_store(kz_writer *writer, const kz_chunk *chunk, kz_error *error);

/* Always false, with the reason why HDF5 failed. */
bool kz_writer_failed(const kz_writer *writer, kz_error *error);
