/* The cases of `kudzu bench`, and how each is measured. */
#pragma once

#include "api/call.h"

typedef enum {
    KZ_TIME_STEPS,      /* the median step */
    KZ_TIME_WINDOW,     /* the window statistics alone */
    KZ_TIME_SIMULATION, /* all steps and replicates, without set-up */
    KZ_TIME_PROCESS,    /* from reading the scenario to closing the result */
} kz_bench_method;

enum { KZ_BENCH_SETTINGS = 3 };

/* Rows that share a name are one case. */
typedef struct {
    const char *name;
    const char *file;
    kz_bench_method method;
    int first_step;
    int floor_bytes; /* what a cell's update must read and write; 0 if that is not fixed */
    int window;
    bool centred;     /* its introduction follows the centre when --set changes the grid */
    bool slow;        /* it runs only when named */
    bool is_file;     /* the user's own, and not built in */
    bool has_weather; /* which is generated for its grid */
    bool has_sites;   /* as are these, of traps */
    const char *settings[KZ_BENCH_SETTINGS];
} kz_bench_case;

/* Up to one with no name. */
extern const kz_bench_case kz_bench_cases[];

typedef struct {
    int rows, cols, steps, replicates;
    double step_seconds;
    double total_seconds; /* NaN where single steps are timed */
    size_t backend_bytes;
    double peak_host_bytes; /* NaN if the system does not say */
} kz_bench_figures;

/* `opening_seconds` is what the back end took to start, which is part of a whole process. */
bool kz_bench_measure(const kz_bench_case *bench, const kz_call *call, kz_backend *backend,
                      double opening_seconds, kz_bench_figures *figures, kz_error *error);
