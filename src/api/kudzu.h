/* libkudzu: all that the kudzu program does, from your own. See library.md. */
#ifndef KUDZU_H
#define KUDZU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Holds settings, inputs and callbacks. It carries out any number of commands in turn, or is opened
 * and steps one scenario. One thread at a time may use it. */
typedef struct kudzu_run kudzu_run;

/* Named, labelled arrays, in memory or in an HDF5 file. One thread at a time may use it. */
typedef struct kudzu_result kudzu_result;

/* The first three are the program's exit statuses. After any but KUDZU_OK, kudzu_message says why.
 * Only a command can be stopped; it then gives the result so far, if it has one. */
typedef enum {
    KUDZU_OK = 0,
    KUDZU_FAILED = 1,
    KUDZU_BAD_INPUT = 2,
    KUDZU_STOPPED = 3
} kudzu_status;

typedef enum {
    KUDZU_DOUBLE,
    KUDZU_FLOAT,
    KUDZU_INT32,
    KUDZU_UINT32,
    KUDZU_INT16,
    KUDZU_UINT16,
    KUDZU_UINT8,
    KUDZU_UINT64, /* this and text are types of results alone */
    KUDZU_TEXT
} kudzu_type;

/* Such as "0.2.0". */
const char *kudzu_version(void);

/* A run without a scenario, or NULL if memory is short. */
kudzu_run *kudzu_new(void);

/* Accepts NULL. */
void kudzu_free(kudzu_run *run);

/* The reason for the latest failure, good until the next one. `run` may be NULL. */
const char *kudzu_message(const kudzu_run *run);

/* ---- Settings. They last, and come before kudzu_open. ---- */

/* As --set does: "dispersal.[0].scale=120". Whatever reads the scenario checks it. */
kudzu_status kudzu_set(kudzu_run *run, const char *setting);

/* "auto" (the default), "cpu" or "cuda"; which GPU, from 0; CPU threads, or 0 for every core. */
kudzu_status kudzu_choose_backend(kudzu_run *run, const char *name, int device, int threads);

/* How processes that share the work reach each other, as through MPI. Each calls these functions in
 * the same order, on the thread that called kudzu. */
typedef struct {
    int rank, size;
    int local_rank,
        local_size; /* among those on this machine, which share its GPUs and its quota */
    int cores;      /* this one's share, or 0 for every core */
    void *context;
    /* Gives every rank the bytes of rank `from`. */
    void (*broadcast)(void *context, void *bytes, size_t size, int from);
    /* `parts` has `size` bytes for each rank, in order. Each fills its own, and gets the others. */
    void (*gather)(void *context, void *parts, size_t size);
    /* Gives rank 0 the sums over all ranks of `count` unsigned integers of 4 or 8 bytes. */
    void (*sum)(void *context, void *values, size_t count, size_t value_size);
} kudzu_ranks;

/* Every rank then gives the same commands. Rank 0 alone gets results, messages and progress. */
kudzu_status kudzu_share_work(kudzu_run *run, const kudzu_ranks *ranks);

/* Whether the other ranks do not know of the latest failure. They may wait for ever, so end them.
 */
int kudzu_failed_alone(const kudzu_run *run);

/* ---- Inputs in memory. They last, and come before kudzu_open. ----
 *
 * Each has a name, which stands wherever the path of such a file would: in a scenario, an option or
 * a command's operand. It comes before a file of that name. Giving a name again replaces it. */

/* A scenario's text, which is copied. Paths in it start from the folder in `name`, if it has one.
 */
kudzu_status kudzu_give_scenario(kudzu_run *run, const char *name, const char *text);

/* All but `cells`, `rows` and `cols` may be left 0. */
typedef struct {
    const void *cells; /* band by band, and row by row from the north-west; NaN is no data */
    kudzu_type type;
    int rows, cols, bands;
    double bounds[4]; /* west, south, east, north; without them it fits any grid of its shape */
    const char *crs;  /* "EPSG:5070", WKT or a PROJ string */
    const char *const *dates; /* of each band: "2020", "2020-07", or a day as a file has it */
} kudzu_layer;

/* The cells are not copied. Keep them as they are until the run and its copies are freed, or the
 * name is given again. */
kudzu_status kudzu_give_layer(kudzu_run *run, const char *name, const kudzu_layer *layer);

/* It has either numbers or texts. NaN and NULL are blanks. Dates are texts. */
typedef struct {
    const char *heading;
    const double *numbers;
    const char *const *texts;
} kudzu_column;

/* Sightings, surveys or links, under the headings that a file would have. They are copied. */
kudzu_status kudzu_give_table(kudzu_run *run, const char *name, const kudzu_column *columns,
                              int column_count, size_t rows);

/* As a posterior, or for a command that reads results. The caller may free it afterwards. */
kudzu_status kudzu_give_result(kudzu_run *run, const char *name, const kudzu_result *result);

/* ---- Callbacks. All run on the thread that called kudzu; NULL removes one. ---- */

/* Hears each note and warning. */
typedef void kudzu_listener(void *context, int is_warning, const char *message);
void kudzu_listen(kudzu_run *run, kudzu_listener *listener, void *context);

typedef struct {
    double share;     /* done, from 0 to 1; each stage of a search starts again at 0 */
    const char *unit; /* "step", "replicate" or "run"; or "fit", whose count is 0 */
    int number, count;
} kudzu_progress;

/* Hears a command's progress at its start and end, and up to ten times a second between. */
typedef void kudzu_progress_listener(void *context, const kudzu_progress *progress);
void kudzu_on_progress(kudzu_run *run, kudzu_progress_listener *listener, void *context);

/* Asked between steps and between batches of runs. Anything but 0 acts as kudzu_stop. */
typedef int kudzu_stop_check(void *context);
void kudzu_stop_when(kudzu_run *run, kudzu_stop_check *check, void *context);

/* Gets what the program prints on stdout: text for people or, with the option "json", JSON. */
typedef void kudzu_printer(void *context, const char *text);
void kudzu_on_print(kudzu_run *run, kudzu_printer *printer, void *context);

/* Asks the command under way to save its work and stop. Any thread or signal handler may call it.
 * It gives 0 if no simulation has begun yet, so that ending the process would lose nothing. */
int kudzu_stop(kudzu_run *run);

/* ---- Commands, for a run that is not open ---- */

/* A flag of the next command alone, without its dashes: "seed", "output", "resume". `value` is NULL
 * for one that takes none. The command checks it. */
kudzu_status kudzu_option(kudzu_run *run, const char *name, const char *value);

/* Carries out any command of the program, such as "compare" or "report".
 *
 * If `result` is NULL, it writes the files that the program would. Otherwise `*result` gets the
 * command's result, or NULL if it makes none, for the caller to free. That result is in memory, and
 * no file is written for it, unless the option "output" names one. */
kudzu_status kudzu_execute(kudzu_run *run, const char *command, const char *const *operands,
                           int operand_count, kudzu_result **result);

/* Short for kudzu_execute with "run", "calibrate", "sweep", "optimise" and "design". */
kudzu_status kudzu_simulate(kudzu_run *run, const char *scenario, kudzu_result **result);
kudzu_status kudzu_calibrate(kudzu_run *run, const char *scenario, kudzu_result **result);
kudzu_status kudzu_sweep(kudzu_run *run, const char *scenario, kudzu_result **result);
kudzu_status kudzu_optimise(kudzu_run *run, const char *scenario, kudzu_result **result);
kudzu_status kudzu_design(kudzu_run *run, const char *scenario, kudzu_result **result);

/* The object that --json prints for the latest command, also after a failure. */
const char *kudzu_summary(const kudzu_run *run);

/* Those of the latest command or kudzu_open, one to a line. */
const char *kudzu_warnings(const kudzu_run *run);

typedef struct {
    const char *name;     /* "export" */
    const char *operands; /* "RESULT VARIABLE" */
    const char *summary;
} kudzu_command_help;

typedef struct {
    const char *name;  /* "step" */
    const char *value; /* "N"; NULL if it takes none */
    const char *help;
} kudzu_option_help;

/* Both count from 0, and give NULL after the last. A command of NULL lists the options that every
 * command takes. */
const kudzu_command_help *kudzu_describe_command(int index);
const kudzu_option_help *kudzu_describe_option(const char *command, int index);

/* ---- Results. `run` is any run, and only gets the message of a failure. ---- */

kudzu_status kudzu_result_open(kudzu_run *run, const char *path, kudzu_result **result);

/* Writes it as the HDF5 file that a command would have. It refuses a path that exists. */
kudzu_status kudzu_result_save(kudzu_run *run, kudzu_result *result, const char *path);

/* Accepts NULL. */
void kudzu_result_free(kudzu_result *result);

/* A map, a series, a table, or the labels of an axis, which is an array of the axis's name. */
typedef struct {
    char name[256], description[256];
    kudzu_type type;
    int rank; /* 0 to 3 */
    char axes[3][256];
    size_t shape[3];
    size_t count; /* of values */
} kudzu_array;

/* The names of a result's arrays, from 0; NULL after the last. */
const char *kudzu_array_name(const kudzu_result *result, int index);

kudzu_status kudzu_describe_array(kudzu_run *run, kudzu_result *result, const char *name,
                                  kudzu_array *array);

/* Copies a whole array of numbers, its last axis changing fastest. Outside cells are NaN. `values`
 * has room for `room` of them. */
kudzu_status kudzu_read_array(kudzu_run *run, kudzu_result *result, const char *name,
                              double *values, size_t room);

/* Copies `count` places from `first` along the first axis, such as one snapshot of a map, into
 * `room` bytes. `type` is KUDZU_DOUBLE, or the array's own, in which outside cells are its
 * "_FillValue". Texts come as `const char *`, good until the result is freed. */
kudzu_status kudzu_read_slice(kudzu_run *run, kudzu_result *result, const char *name, size_t first,
                              size_t count, kudzu_type type, void *values, size_t room);

/* An attribute as text, good until the result is freed; NULL if there is none. It is of an array,
 * as "units" of "time" or "crs_wkt" of "crs", or with NULL of the result, as "warnings". */
const char *kudzu_attribute(kudzu_result *result, const char *array, const char *name);

/* ---- Stepping. Until a run is open numbers are 0, text is empty, and the other calls fail. ----
 */

/* Reads the scenario and its files, and stands at step 0 of replicate 0. It writes no file. After a
 * failure the run is still without a scenario, and may be opened again. */
kudzu_status kudzu_open(kudzu_run *run, const char *scenario_path);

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

/* Sets "abundance", or the map of a stage, a kind of host or a species, to `count` values laid out
 * likewise. Outside cells are ignored. If any other value is impossible, it changes nothing. */
kudzu_status kudzu_write_map(kudzu_run *run, const char *name, const double *cells, size_t count);

/* Gives `to` the whole state of `from`. `to` is a run that is not open, or that shares its scenario
 * with `from` by an earlier copy. Such runs share their layers and back end, so one thread at a
 * time may use any of them. They may be freed in any order. */
kudzu_status kudzu_copy(kudzu_run *to, kudzu_run *from);

/* Keeps the state, and takes later steps with that replicate's random numbers, so that copies can
 * have different futures. */
kudzu_status kudzu_set_replicate(kudzu_run *run, int replicate);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
