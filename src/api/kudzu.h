/* libkudzu: step a scenario from your own program, and read its maps. See library.md. */
#ifndef KUDZU_H
#define KUDZU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* One replicate at a time of one scenario. One thread at a time may use it. */
typedef struct kudzu_run kudzu_run;

/* The program's exit statuses. After any but KUDZU_OK, kudzu_message says why. */
typedef enum { KUDZU_OK = 0, KUDZU_FAILED = 1, KUDZU_BAD_INPUT = 2 } kudzu_status;

/* Such as "0.1.0". */
const char *kudzu_version(void);

/* A run without a scenario, or NULL if memory is short. */
kudzu_run *kudzu_new(void);

/* Accepts NULL. */
void kudzu_free(kudzu_run *run);

/* The reason for the latest failure, good until the next one. `run` may be NULL. */
const char *kudzu_message(const kudzu_run *run);

/* ---- Before kudzu_open ---- */

/* As --set does: "dispersal.[0].scale=120". kudzu_open checks it. */
kudzu_status kudzu_set(kudzu_run *run, const char *setting);

/* "auto" (the default), "cpu" or "cuda"; which GPU, from 0; CPU threads, or 0 for every core. */
kudzu_status kudzu_choose_backend(kudzu_run *run, const char *name, int device, int threads);

/* Hears the notes and warnings of kudzu_open, which are otherwise dropped. */
typedef void kudzu_listener(void *context, int is_warning, const char *message);
void kudzu_listen(kudzu_run *run, kudzu_listener *listener, void *context);

/* Reads the scenario and its files, and stands at step 0 of replicate 0. It writes no file. After a
 * failure the run is still without a scenario, and may be opened again. */
kudzu_status kudzu_open(kudzu_run *run, const char *scenario_path);

/* ---- After kudzu_open. Until then numbers are 0, text is empty, and the other calls fail. ---- */

/* "cpu" or "cuda". */
const char *kudzu_backend(const kudzu_run *run);

int kudzu_rows(const kudzu_run *run);
int kudzu_cols(const kudzu_run *run);

/* WKT; empty if the grid has none. */
const char *kudzu_crs(const kudzu_run *run);

/* The map's outer edges in the units of the CRS: west, south, east, north. */
void kudzu_bounds(const kudzu_run *run, double bounds[4]);

/* The current step, and the scenario's last. */
int kudzu_step(const kudzu_run *run);
int kudzu_last_step(const kudzu_run *run);

/* Takes that many steps, or none if they would pass the last. */
kudzu_status kudzu_advance(kudzu_run *run, int steps);

/* Goes to step 0 of a replicate, from 0. It may lie past the scenario's `replicates`. */
kudzu_status kudzu_restart(kudzu_run *run, int replicate);

/* `total` and `occupied` of the current step, without copying a map. Either may be NULL. */
kudzu_status kudzu_count(kudzu_run *run, uint64_t *individuals, uint64_t *occupied_cells);

/* Copies a map of the current step, named as in a result: "abundance", "arrival", "layer_hosts".
 * `cells` has room for `room` values, and gets rows x cols, row by row from the north-west. Outside
 * cells are NaN. */
kudzu_status kudzu_read_map(kudzu_run *run, const char *name, double *cells, size_t room);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
