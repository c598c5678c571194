/* What surveyors and databases mean by the words in a column of status. */
#pragma once

#include <stdbool.h>

#define KZ_CAPTIVE_WORDS "captive|cultivated|captivecultivated|incaptivity|incultivation|planted"
#define KZ_DESTROYED "destroyed|nestdestroyed|colonydestroyed"
/* Said of one nest or plant as well as of all at a site. */
#define KZ_REMOVAL_WORDS "destroyed|removed|killed|culled|cleared|felled|uprooted|destruction"

typedef enum {
    KZ_STATUS_UNKNOWN, /* no word of this kind */
    KZ_STATUS_BLANK,
    KZ_STATUS_PRESENT,
    KZ_STATUS_ABSENT,
    KZ_STATUS_GONE,     /* it was there, and then eradicated or failed */
    KZ_STATUS_UNSURE,   /* not known, or not looked for */
    KZ_STATUS_REJECTED, /* the record was rejected */
    KZ_STATUS_CAPTIVE,
} kz_status_meaning;

/* What a word shows of a column whose name says nothing. */
typedef enum {
    KZ_WORD_ANSWER, /* yes, no, 1 or 0: to any question */
    KZ_WORD_COMMON, /* "none", "treated": also said of other things */
    KZ_WORD_LIKELY, /* "no beetles found": a status, if it is about the species */
    KZ_WORD_PLAIN,  /* "not detected": a status */
} kz_word_specificity;

typedef struct {
    kz_status_meaning meaning;
    kz_word_specificity specificity;
} kz_status_word;

kz_status_word kz_status_word_of(const char *text);

/* Whether it would be an absence if it were said of the species: "healthy", "no damage". */
bool kz_may_mean_absence(const char *text);

/* Of a value in a column about a record's origin. */
bool kz_means_captive(const char *text);
