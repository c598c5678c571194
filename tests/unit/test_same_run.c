/* Every key of the schema: a change is refused by name, and a default that is spelt out is not. */
#include "base/text.h"
#include "ensemble/same_run.h"
#include "scenario/schema/schema.h"
#include "scenario/schema/syntax.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT = 256, MOST_SETTINGS = 16 };

/* A group, and the settings that make the least scenario which has it. */
typedef struct {
    char path[TEXT];
    char settings[MOST_SETTINGS][2 * TEXT];
    int count;
} place;

static int changes_tried, defaults_tried;

/* Two values that the key takes, and that mean different things. */
static void sample(const kz_key *key, int which, char text[TEXT]) {
    static const char *const words[][2] = {[KZ_KEY_BOOLEAN] = {"false", "true"},
                                           [KZ_KEY_TEXT] = {"one", "two"},
                                           [KZ_KEY_PATH] = {"/one.tif", "/two.tif"},
                                           [KZ_KEY_DATE] = {"2020-03-04", "2020-03-05"},
                                           [KZ_KEY_MONTH] = {"March", "4"},
                                           [KZ_KEY_DURATION] = {"1 week", "1 month"},
                                           [KZ_KEY_NUMBER_OR_DURATION] = {"7", "7 days"},
                                           [KZ_KEY_QUANTITY] = {"0.25", "0.5"},
                                           [KZ_KEY_GROUP] = {NULL, NULL}};
    double number = fmax(0, key->range.min) +
                    (key->range.max > 0 && key->range.max <= 1 ? 0.25 : 2) * (1 + which);
    if (key->choices) {
        const char *choice = which ? strrchr(key->choices, '|') + 1 : key->choices;
        snprintf(text, TEXT, "%.*s", (int)strcspn(choice, "|"), choice);
    } else if (words[key->type][which]) {
        snprintf(text, TEXT, key->lists == 2 ? "((1, \"%s\"))" : "%s", words[key->type][which]);
    } else {
        snprintf(text, TEXT, key->lists == 2 ? "((1, %g))" : "%g", number);
    }
}

static void name_key(const place *group, const kz_key *key, char path[TEXT]) {
    *path = '\0';
    kz_append(path, TEXT, "%s%s%s", group->path, *group->path ? "." : "",
              strcmp(key->name, "*") == 0 ? "any" : key->name);
}

static void add_setting(place *at, const char *path, const char *value) {
    assert_true(at->count < MOST_SETTINGS);
    snprintf(at->settings[at->count++], sizeof *at->settings, "%s=%s", path, value);
}

static void add_required(place *at, const kz_topic *topic);

static place enter(place at, const kz_key *key) {
    char path[TEXT];
    name_key(&at, key, path);
    kz_append(path, TEXT, "%s", key->lists && key->topic ? ".[0]" : "");
    memcpy(at.path, path, TEXT);
    add_setting(&at, path, "{}");
    add_required(&at, key->topic ? key->topic : &kz_quantity_topic);
    return at;
}

static void add_required(place *at, const kz_topic *topic) {
    for (const kz_key *key = topic->keys; key->name; key++) {
        char path[TEXT];
        char value[TEXT];
        if (key->required && key->type == KZ_KEY_GROUP) {
            place inner = enter(*at, key);
            memcpy(inner.path, at->path, TEXT);
            *at = inner;
        } else if (key->required) {
            name_key(at, key, path);
            sample(key, 0, value);
            add_setting(at, path, value);
        }
    }
}

/* `value` may be NULL, to leave the key out. */
static kz_document *document_with(place at, const char *path, const char *value) {
    kz_error error;
    kz_document *document = kz_document_new("test.cfg", &error);
    if (value)
        add_setting(&at, path, value);
    for (int i = 0; i < at.count; i++)
        if (!kz_document_set(document, at.settings[i], &error))
            fail_msg("%s", error.message);
    if (!kz_schema_check(document, &error))
        fail_msg("%s", error.message);
    return document;
}

static const char *command_for(const char *path) {
    static const char *const studies[] = {"calibrate", "sweep", "optimise", "design"};
    for (size_t i = 0; i < sizeof studies / sizeof *studies; i++)
        if (strncmp(path, studies[i], strlen(studies[i])) == 0)
            return studies[i];
    return "run";
}

/* A path stands for a file with a checksum of its own. */
static bool is_same(const place *at, const char *path, const char *old, const char *new,
                    kz_error *error) {
    kz_scenario before = {.document = document_with(*at, path, old)};
    kz_scenario now = {.document = document_with(*at, path, new)};
    bool is_file = old && new &&*new == '/';
    kz_input_file files[] = {{.sha256 = "1"}, {(char *)new, .sha256 = "2"}};
    kz_result_header header = {
        .scenario = kz_scenario_text(&before, error), .inputs = files, .input_count = is_file};
    bool same = kz_is_same_run((kz_earlier_run){"old.h5", &header, false}, command_for(path), &now,
                               files + 1, is_file, error);
    free(header.scenario);
    kz_document_free(before.document);
    kz_document_free(now.document);
    return same;
}

static void try_change(const place *at, const kz_key *key, const char *path) {
    char values[2][TEXT];
    sample(key, 0, values[0]);
    sample(key, 1, values[1]);
    kz_error error = {0};
    bool same = is_same(at, path, values[0], values[1], &error);
    bool harmless =
        kz_is_among(path, "name|output.file|output.checkpoint_every|treatments.[0].name") ||
        strncmp(path, "report.", strlen("report.")) == 0;
    if (same != harmless)
        fail_msg("%s: %s", path, same ? "a change is let through" : error.message);
    /* A posterior is known by its checksum alone. */
    if (!same && strcmp(path, "posterior.file") != 0 &&
        !(strstr(error.message, path) && strstr(error.message, ", and is now ")))
        fail_msg("%s is not named: %s", path, error.message);
    if (!harmless && !key->required && key->type != KZ_KEY_PATH &&
        (is_same(at, path, NULL, values[1], &error) ||
         is_same(at, path, values[1], NULL, &error)) &&
        !(key->fallback && strcmp(key->fallback, values[1]) == 0) &&
        strcmp(key->name, "stages") != 0)
        fail_msg("%s = %s is taken for its default", path, values[1]);
    changes_tried++;
}

static void try_default(const place *at, const kz_key *key, const char *path) {
    kz_error error;
    if (!is_same(at, path, NULL, key->fallback, &error) ||
        !is_same(at, path, key->fallback, NULL, &error))
        fail_msg("%s", error.message);
    defaults_tried++;
}

static void try_topic(const place *at, const kz_topic *topic) {
    for (const kz_key *key = topic->keys; key->name; key++) {
        char path[TEXT];
        name_key(at, key, path);
        if (key->fallback)
            try_default(at, key, path);
        if (key->type != KZ_KEY_GROUP && !(key->choices && !strchr(key->choices, '|')))
            try_change(at, key, path);
        if (key->topic || (key->type == KZ_KEY_QUANTITY && topic != &kz_quantity_topic)) {
            place inner = enter(*at, key);
            try_topic(&inner, key->topic ? key->topic : &kz_quantity_topic);
        }
    }
}

static void every_key_is_compared_by_its_meaning(void **state) {
    (void)state;
    place top = {0};
    add_required(&top, &kz_scenario_topic);
    try_topic(&top, &kz_scenario_topic);
    print_message("%d changes, %d defaults\n", changes_tried, defaults_tried);
    assert_true(changes_tried > 400 && defaults_tried > 50);
}

/* The earlier text lacks keys to which this version gives a default, from the table or worked out.
 */
static void a_default_that_was_added_later_is_no_change(void **state) {
    (void)state;
    char text[] = "time = { steps = 3; }; grid = { rows = 2; cols = 2; cell_size = 1; };";
    kz_error error;
    kz_scenario *now = kz_scenario_parse(text, "test.cfg", NULL, NULL, &error);
    assert_non_null(now);
    assert_true(
        kz_is_same_run((kz_earlier_run){"old.h5", &(kz_result_header){.scenario = text}, false},
                       "run", now, NULL, 0, &error));
    kz_scenario_free(now);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_compared_by_its_meaning),
        cmocka_unit_test(a_default_that_was_added_later_is_no_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
