/* The scenario that forecast writes for a file of records. */
#pragma once

#include "api/call.h"
#include "scenario/scenario.h"

#include <limits.h>

/* Start from a zeroed one, and free `text`. */
typedef struct {
    char path[PATH_MAX];
    kz_file_stamp seen; /* what was there when the command began */
    char *text;
} kz_written_scenario;

/* Its place is beside the result's. Refuses a file there, unless --overwrite was given and the file
 * is just as forecast wrote it. */
bool kz_written_scenario_name(kz_written_scenario *self, const kz_call *call, const char *result,
                              kz_error *error);

/* Makes the text from the call's options, and gives the scenario that it holds. */
kz_scenario *kz_written_scenario_make(kz_written_scenario *self, const kz_call *call,
                                      kz_error *error);

/* Adds to a message about one of its keys, which the user cannot edit since it is in no file. */
void kz_written_scenario_advise(const kz_written_scenario *self, kz_error *error);

bool kz_written_scenario_save(const kz_written_scenario *self, kz_error *error);
