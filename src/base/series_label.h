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
