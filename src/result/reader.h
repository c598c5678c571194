/* Reads a result. Whatever is wrong with the file is KZ_BAD_INPUT, and the message names it. */
#pragma once

#include "result/arrays.h"
#include "result/result.h"

typedef struct kz_result_file kz_result_file;
struct kz_memory_file;

/* All of it is read-only. One thread at a time may use a result. */
typedef struct kz_result {
    char *path;    /* or what it is called, if it is in memory */
    char *version; /* of the kudzu that wrote it */
    kz_result_header header;
    bool in_memory, stopped_early;
    int *snapshot_steps; /* rising; there are none if the run kept no maps */
    int snapshot_count;
    kz_result_map *maps;
    int map_count;
    kz_result_series *series;
    int series_count;
    kz_arrays arrays;
    char *study;      /* "calibration", "sweep", "search", "design" or "forecast"; NULL for a run */
    bool is_forecast; /* it has a grid, steps, maps and series, as a run has */
    bool is_design;   /* it has those but the series */
    kz_result_file *file;
} kz_result;

/* Whether the file is HDF5 that claims to be a result, for commands that also take rasters. A
 * truncated HDF5 file counts as one, so that opening it gives the right message. */
bool kz_is_result(const char *path);

static inline bool kz_result_has_grid(const kz_result *result) {
    return !result->study || result->is_forecast || result->is_design;
}

/* The first refuses the file of a study that has no grid. */
kz_result *kz_result_open(const char *path, kz_error *error);
kz_result *kz_result_or_study_open(const char *path, kz_error *error);

/* Takes over a result or NULL, and refuses a study that has no grid. */
kz_result *kz_result_unless_study(kz_result *result, kz_error *error);

/* Of one that is finished. The result becomes one of its users. */
kz_result *kz_result_of_memory_file(struct kz_memory_file *file, kz_error *error);

/* Another reader of the same data, which may outlive the first. One in memory takes that name. */
kz_result *kz_result_reopen(const kz_result *result, const char *name, kz_error *error);

/* Its HDF5 handle, which stays the result's. */
int64_t kz_result_file_id(const kz_result *result);

/* A run or a study; NULL, without a reason, for any other file or none. */
kz_result *kz_result_open_if_any(const char *path);
void kz_result_close(kz_result *result);

/* NULL if there is none; the message then lists what there is. `error` may be NULL. */
const kz_result_map *kz_result_find_map(const kz_result *result, const char *name, kz_error *error);
const kz_result_series *kz_result_find_series(const kz_result *result, const char *name,
                                              kz_error *error);

/* The snapshot of that step, or -1 and a message that names the nearest steps kept. */
int kz_result_find_snapshot(const kz_result *result, int step, kz_error *error);

/* "2016-01-31"; false and "" without a calendar. */
enum { KZ_RESULT_DATE_SIZE = 16 };
bool kz_result_date(const kz_result *result, int step, char date[KZ_RESULT_DATE_SIZE]);

/* Rows in the map's own type, `cols` to a row. A map that is not timed ignores `snapshot`. */
bool kz_result_read(kz_result *result, const kz_result_map *map, int snapshot, int first_row,
                    int rows, void *cells, kz_error *error);

/* The same as floats, with NaN outside. Arrival's "never" stays -1. */
bool kz_result_read_floats(kz_result *result, const kz_result_map *map, int snapshot, int first_row,
                           int rows, float *cells, kz_error *error);

/* The header's steps + 1 values of one replicate. */
bool kz_result_read_series(kz_result *result, const kz_result_series *series, int replicate,
                           double *values, kz_error *error);

/* The same for a series that is `whole`, exact past 2^53. */
bool kz_result_read_counts(kz_result *result, const kz_result_series *series, int replicate,
                           uint64_t *values, kz_error *error);
