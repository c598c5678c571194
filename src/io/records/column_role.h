/* What each column of a table tells about a row's status or count. */
#pragma once

#include "io/records/record_row.h"
#include "io/records/status_words.h"

typedef enum {
    KZ_COLUMN_IGNORED,
    KZ_COLUMN_PRESENCE,    /* `present`: a number above 0 is a presence */
    KZ_COLUMN_STATUS,      /* `result`: numbers other than 0 and 1 are codes */
    KZ_COLUMN_ABSENCE,     /* `not_detected`: yes is an absence */
    KZ_COLUMN_ERADICATION, /* `eradicated`: yes, or the date */
    KZ_COLUMN_COUNT,
    KZ_COLUMN_PARTIAL_COUNT,  /* `n_nymphs`: adds up with the other stages and sexes */
    KZ_COLUMN_POSSIBLE_COUNT, /* `Number of plants`: the count, unless a plainer column gives one */
    KZ_COLUMN_ASSAY,          /* `Ct`: an amount, of which whatever is no number is an absence */
    KZ_COLUMN_AMOUNT,  /* `cover`, `established`: its 0 is an absence if no other states a status */
    KZ_COLUMN_REMARK,  /* free text */
    KZ_COLUMN_REVIEW,  /* whether the record was accepted */
    KZ_COLUMN_ORIGIN,  /* `basisOfRecord`: its words may say captive */
    KZ_COLUMN_CAPTIVE, /* yes or no */
    KZ_COLUMN_WILD,    /* yes or no */
    KZ_COLUMN_UNEXPLAINED, /* nothing explains it, and it may hold absences */
} kz_column_role;

/* The sexes may be those of the adults, and are not added to them. */
typedef enum { KZ_ADDS_UP, KZ_ADDS_ADULTS, KZ_ADDS_SEX, KZ_ADDS_NOTHING } kz_adds;

/* What a blank in the column means, if no other states a status. */
typedef enum { KZ_BLANK_SIGHTING, KZ_BLANK_UNSURE, KZ_BLANK_UNCLEAR } kz_blank_means;

typedef struct {
    size_t place; /* in the header */
    kz_column_role role;
    kz_blank_means blank;
    bool chosen; /* by `columns.present` */
    bool named;  /* by `columns.count` */
    bool weak;   /* may describe the search: `n`, `Number of plants`, a status of "verified" */
    kz_adds adds;
    bool no_may_be_absence, zero_may_be_absence, word_may_be_absence; /* if it is unexplained */
    bool has_plus; /* so that "-" is its opposite */
} kz_status_column;

typedef struct {
    kz_status_column *columns;
    size_t count;
    bool has_status;
    bool status_is_known; /* by `columns.present`, or as the table is a download of sightings */
    bool has_eradications;
} kz_status_columns;

static inline bool kz_states_status(kz_column_role role) {
    return role == KZ_COLUMN_PRESENCE || role == KZ_COLUMN_STATUS || role == KZ_COLUMN_ABSENCE;
}

static inline bool kz_states_count(kz_column_role role) {
    return role == KZ_COLUMN_COUNT || role == KZ_COLUMN_PARTIAL_COUNT ||
           role == KZ_COLUMN_POSSIBLE_COUNT;
}
