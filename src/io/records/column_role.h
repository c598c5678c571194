/* What each column of a table tells about a row's status or count. */
#pragma once

#include "io/records/record_row.h"
#include "io/records/status_words.h"

typedef enum {
    KZ_SAYS_NOTHING,
    KZ_SAYS_PRESENCE, /* `present`: a number above 0 is a presence */
    KZ_SAYS_STATUS,   /* `result`: numbers other than 0 and 1 are codes */
    KZ_SAYS_ABSENCE,  /* `not_detected`: yes is an absence */
    KZ_SAYS_FATE,     /* `eradicated`: yes, or the date */
    KZ_SAYS_COUNT,
    KZ_SAYS_PART,    /* `n_nymphs`: adds up with the other stages and sexes */
    KZ_SAYS_NUMBER,  /* `Number of plants`: the count, unless a plainer column gives one */
    KZ_SAYS_ASSAY,   /* `Ct`: an amount, of which whatever is no number is an absence */
    KZ_SAYS_AMOUNT,  /* `cover`, `established`: its 0 is an absence where no other column speaks */
    KZ_SAYS_REMARK,  /* free text */
    KZ_SAYS_REVIEW,  /* whether the record was accepted */
    KZ_SAYS_ORIGIN,  /* `basisOfRecord`: its words may say captive */
    KZ_SAYS_CAPTIVE, /* yes or no */
    KZ_SAYS_WILD,    /* yes or no */
    KZ_SAYS_SUSPECT, /* nothing explains it, and it may hold absences */
} kz_column_says;

/* The sexes may be those of the adults, and are not added to them. */
typedef enum { KZ_ADDS_UP, KZ_ADDS_ADULTS, KZ_ADDS_SEX, KZ_ADDS_NOTHING } kz_adds;

/* What a blank in the column means, if no other speaks. */
typedef enum { KZ_BLANK_SIGHTING, KZ_BLANK_UNSURE, KZ_BLANK_UNCLEAR } kz_blank_means;

typedef struct {
    size_t place; /* in the header */
    kz_column_says says;
    kz_blank_means blank;
    bool chosen; /* by `columns.present` */
    bool named;  /* by `columns.count` */
    bool weak;   /* it may be about the search: `n`, `Number of plants`, a status of "verified" */
    kz_adds adds;
    bool doubts_no, doubts_zero, doubts_words; /* of a suspect */
    bool has_plus;                             /* so that "-" is its opposite */
} kz_status_column;

typedef struct {
    kz_status_column *columns;
    size_t count;
    bool has_status;
    bool settled; /* by `columns.present`, or as the table is a download of sightings */
    bool has_fates;
} kz_status_columns;

static inline bool kz_states_status(kz_column_says says) {
    return says == KZ_SAYS_PRESENCE || says == KZ_SAYS_STATUS || says == KZ_SAYS_ABSENCE;
}

static inline bool kz_states_count(kz_column_says says) {
    return says == KZ_SAYS_COUNT || says == KZ_SAYS_PART || says == KZ_SAYS_NUMBER;
}
