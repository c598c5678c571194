/* What a result calls a series. */
#pragma once

#include <stdbool.h>

enum { KZ_RESULT_NAME_SIZE = 256 };

typedef struct {
    char name[KZ_RESULT_NAME_SIZE];
    char description[KZ_RESULT_NAME_SIZE];
    bool whole; /* stored as uint64, else as double */
} kz_result_series;

/* How the description of a subtotal begins, before its name. */
#define KZ_ON_HOST_KIND "individuals on the host: "
#define KZ_OF_OTHER_SPECIES "individuals of another species: "

/* The series of clear surveys. The last is followed by an entry, as in "surveys_0". */
#define KZ_CLEAR_SERIES "survey_clear"
#define KZ_HAZARD_SERIES "survey_hazard"
#define KZ_STOPPING_SERIES "until_stop_"
