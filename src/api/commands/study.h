/* The commands calibrate and sweep, whose files all come from labelled arrays. */
#pragma once

#include "api/commands/study_job.h"

#include <stdio.h>

/* A table that is written beside the HDF5 file, under its name with another ending. */
typedef struct {
    const char *ending; /* ".csv"; NULL for none */
    void (*write)(const kz_arrays *findings, FILE *file);
} kz_study_table;

enum { KZ_STUDY_TABLES = 2 };

typedef struct {
    const char *kind;   /* "calibration" */
    const char *ending; /* of the default file, after the name of the scenario's result */
    const kz_priors *(*priors_of)(const kz_scenario *);
    bool (*run)(kz_study *, kz_error *);
    kz_study_table tables[KZ_STUDY_TABLES];
    /* How many replicates' numbers its runs use; NULL if it takes no posterior. */
    int (*replicates_of)(const kz_scenario *);
    double (*runs_of)(const kz_scenario *);
} kz_study_command;

bool kz_call_study(const kz_call *call, const kz_study_command *command, kz_error *error);
