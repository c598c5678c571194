/* The tables of scenario keys, and the checks that they drive. */
#pragma once

#include "scenario/schema/document.h"

typedef enum {
    KZ_KEY_NUMBER,
    KZ_KEY_WHOLE,
    KZ_KEY_BOOLEAN,
    KZ_KEY_TEXT,
    KZ_KEY_PATH,
    KZ_KEY_CHOICE,
    KZ_KEY_DISTANCE,
    KZ_KEY_DIRECTION,
    KZ_KEY_DATE,
    KZ_KEY_MONTH,
    KZ_KEY_DURATION,
    KZ_KEY_NUMBER_OR_DURATION,
    KZ_KEY_SEED,
    KZ_KEY_QUANTITY,
    KZ_KEY_GROUP,
} kz_key_type;

/* Any number will do if `max` is 0. */
typedef struct {
    double min, max;
    bool above_min;
} kz_key_range;

typedef struct kz_topic kz_topic;

typedef struct {
    const char *name; /* "*" stands for any name that the user chooses */
    const char *help;
    kz_key_type type;
    int lists; /* 1: a list of these, or a lone one; 2: a list of lists */
    kz_key_range range;
    const char *choices; /* between bars, in the order of their enum */
    const char *fallback;
    bool required;
    bool stays_lone;       /* is not made a list of one, since stored scenarios have it so */
    const kz_topic *topic; /* of a group */
} kz_key;

struct kz_topic {
    const char *title;
    const kz_key *keys;  /* the last has no name */
    bool first_suffices; /* "x" is short for { first key = "x"; } */
};

extern const kz_topic kz_scenario_topic, kz_quantity_topic;

/* Refuses unknown keys and values of the wrong type or range, works out what each text means, and
 * adds the defaults. */
bool kz_schema_check(kz_document *document, kz_error *error);

/* The same for one more default, which depends on other keys. It must be a single value. */
bool kz_schema_imply(kz_document *document, kz_value *group, const char *name, kz_form form,
                     const char *text, kz_error *error);

/* Writes the reference tables, in Markdown. */
void kz_schema_describe(FILE *stream);

/* "a distance above 0" */
void kz_key_expects(const kz_key *key, char *text, size_t size);
