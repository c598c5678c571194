/* How large a forecast's cells must be, for its records and for a quick fit. */
#pragma once

#include "study/forecast/setup/presences.h"

enum { KZ_MOST_CHOSEN_CELLS = 60000, KZ_MOST_RECORDED_CELLS = 4000 };

typedef struct {
    const kz_localities *localities; /* by rising x; there may be none */
    double metres[2];                /* of a unit of x, and of y */
    double span;                     /* of the localities, in metres */
    double box[4];                   /* that the cells are to cover */
    double least_side;               /* of the cells of a map, in metres; or 0 */
    bool in_multiples;               /* of that, and not a round number */
    bool prefers_least;              /* however many the recorded cells then are */
    bool of_first_years;             /* the localities are the cells of such a map */
} kz_cell_request;

typedef struct {
    double side;        /* in metres */
    const char *reason; /* why it is no smaller: "the records are no more precise" */
} kz_cell_size;

bool kz_choose_cell_size(const kz_cell_request *request, kz_cell_size *size, kz_error *error);
