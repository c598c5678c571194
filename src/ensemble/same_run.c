/* The earlier scenario's text is parsed and checked, which fills in today's defaults, and the two
 * trees of keys are compared by what their values mean. Files are compared by their checksums. */
#include "ensemble/same_run.h"

#include "base/text.h"
#include "ensemble/key_meaning.h"
#include "scenario/schema/keys.h"
#include "scenario/schema/syntax.h"

#include <stdlib.h>
#include <string.h>

#define REMEDY "; undo the change, or start again with --overwrite in place of --resume"

enum { SHOWN_BYTES = 200 };

typedef struct {
    const kz_value *before, *now;
} path_pair;

typedef struct {
    kz_earlier_run earlier;
    const char *command;
    const kz_input_file *inputs;
    int input_count;
    path_pair *paths;
    size_t path_count, path_room;
    kz_error *error;
} comparison;

static void append_value(const kz_value *value, char *text, size_t size) {
    if (value->text) {
        kz_append(text, size, value->form == KZ_STRING ? "\"%s\"" : "%s", value->text);
        return;
    }
    bool is_list = value->form == KZ_LIST;
    kz_append(text, size, is_list ? "(" : "{ ");
    KZ_EACH_VALUE (part, value) {
        if (part->implied)
            continue;
        if (!is_list)
            kz_append(text, size, "%s = ", part->name);
        append_value(part, text, size);
        kz_append(text, size, "%s", !is_list ? "; " : part->next ? ", " : "");
    }
    kz_append(text, size, is_list ? ")" : "}");
}

/* One of the two may be NULL. */
static bool refuse_change(const comparison *self, const kz_value *before, const kz_value *now) {
    char key[SHOWN_BYTES] = "";
    const kz_value *named = now ? now : before;
    while (!named->name && named->parent->count == 1)
        named = named->parent;
    kz_value_append_key(named, key, sizeof key);
    char shown[2][SHOWN_BYTES] = {"", ""};
    if (before)
        append_value(before, shown[0], sizeof shown[0]);
    if (now)
        append_value(now, shown[1], sizeof shown[1]);
    return kz_refuse(
        self->error,
        "the scenario has changed since %s was written: %s was %s, and is now %s" REMEDY,
        self->earlier.path, key, before ? shown[0] : "left out", now ? shown[1] : "left out");
}

/* Whether the key cannot change the command's datasets. A posterior is known by its checksum. A
 * search's `replicates` has another default than a run's, so its caller compares that. */
static bool is_irrelevant(const comparison *self, const kz_value *group, const char *name) {
    const char *command = self->command;
    if (!group->parent)
        return kz_is_among(name, "name|report") ||
               (kz_is_among(name, "calibrate|sweep|optimise|design") &&
                strcmp(name, command) != 0) ||
               (strcmp(name, "output") == 0 && strcmp(command, "run") != 0) ||
               (strcmp(name, "replicates") == 0 &&
                kz_is_among(command, "calibrate|optimise|design"));
    const kz_value *top = group;
    while (top->parent->parent)
        top = top->parent;
    return (strcmp(top->name, "output") == 0 && kz_is_among(name, "file|checkpoint_every")) ||
           (strcmp(top->name, "posterior") == 0 && strcmp(name, "file") == 0) ||
           (strcmp(top->name, "treatments") == 0 && strcmp(name, "name") == 0);
}

static const kz_key *key_named(const kz_topic *topic, const char *name) {
    const kz_key *key = topic->keys;
    while (key->name && strcmp(key->name, name) != 0 && strcmp(key->name, "*") != 0)
        key++;
    return key;
}

static bool compare_values(comparison *self, const kz_value *before, const kz_value *now,
                           const kz_key *key);

static bool may_be_left_out(const comparison *self, const kz_value *value, const kz_key *key) {
    /* The earlier text has every key that was given, so both left this one out: a later version
     * has given it a default. */
    if (value->implied || kz_is_as_if_left_out(value, key))
        return true;
    if (key->topic != &kz_posterior_topic)
        return false;
    KZ_EACH_VALUE (member, value)
        if (!is_irrelevant(self, value, member->name))
            return false;
    return true;
}

static bool compare_groups(comparison *self, const kz_value *before, const kz_value *now,
                           const kz_topic *topic) {
    KZ_EACH_VALUE (member, now) {
        if (is_irrelevant(self, now, member->name))
            continue;
        const kz_key *key = key_named(topic, member->name);
        const kz_value *old = kz_value_find(before, member->name);
        if (old ? !compare_values(self, old, member, key)
                : !may_be_left_out(self, member, key) && !refuse_change(self, NULL, member))
            return false;
    }
    KZ_EACH_VALUE (old, before)
        if (!kz_value_find(now, old->name) && !is_irrelevant(self, before, old->name) &&
            !may_be_left_out(self, old, key_named(topic, old->name)))
            return refuse_change(self, old, NULL);
    return true;
}

static bool list_path(comparison *self, const kz_value *before, const kz_value *now) {
    if (self->path_count == self->path_room) {
        self->path_room = 2 * self->path_room + 16;
        path_pair *paths = realloc(self->paths, self->path_room * sizeof *paths);
        if (!paths)
            return kz_fail(self->error, "out of memory");
        self->paths = paths;
    }
    self->paths[self->path_count++] = (path_pair){before, now};
    return true;
}

static bool compare_values(comparison *self, const kz_value *before, const kz_value *now,
                           const kz_key *key) {
    before = kz_unwrap_value(before, key);
    now = kz_unwrap_value(now, key);
    if (before->text && now->text)
        return key->type == KZ_KEY_PATH
                   ? list_path(self, before, now)
                   : kz_is_same_scalar(before, now, key) || refuse_change(self, before, now);
    if (before->form != now->form || (now->form == KZ_LIST && before->count != now->count))
        return refuse_change(self, before, now);
    if (now->form == KZ_GROUP)
        return compare_groups(self, before, now,
                              key->type == KZ_KEY_QUANTITY ? &kz_quantity_topic : key->topic);
    if (kz_is_same_set(before, now, key))
        return true;
    const kz_value *old = before->first;
    for (const kz_value *entry = now->first; entry; entry = entry->next, old = old->next)
        if (!compare_values(self, old, entry, key))
            return false;
    return true;
}

static bool is_input(const comparison *self, const char *path) {
    for (int i = 0; i < self->input_count; i++)
        if (strcmp(self->inputs[i].path, path) == 0)
            return true;
    return false;
}

/* The checksums are listed without their keys, once for each path. They speak for a key whose path
 * has changed only if the same keys share a file as before. */
static bool compare_moved_file(const comparison *self, path_pair moved) {
    if (!moved.now->path)
        return refuse_change(self, moved.before, moved.now);
    /* A layer's files of other dates are not read. */
    if (!is_input(self, moved.now->path) && moved.now->name)
        return refuse_change(self, moved.before, moved.now);
    for (const path_pair *other = self->paths; other < self->paths + self->path_count; other++)
        if (other->now->path && (strcmp(other->before->text, moved.before->text) == 0) !=
                                    (strcmp(other->now->path, moved.now->path) == 0))
            return refuse_change(self, moved.before, moved.now);
    return true;
}

static bool has_moved(path_pair pair) {
    return strcmp(pair.before->text, pair.now->text) != 0;
}

static bool has_checksum(const kz_input_file *files, int count, const char *sha256) {
    for (int i = 0; i < count; i++)
        if (strcmp(files[i].sha256, sha256) == 0)
            return true;
    return false;
}

/* Version 0.1 listed other files for some scenarios, such as none behind a nested VRT. */
static bool share_inputs(const comparison *self) {
    const kz_result_header *before = self->earlier.header;
    bool ok = true;
    for (int i = 0; ok && i < before->input_count && i < self->input_count; i++)
        ok = before->input_count < self->input_count
                 ? has_checksum(self->inputs, self->input_count, before->inputs[i].sha256)
                 : has_checksum(before->inputs, before->input_count, self->inputs[i].sha256);
    return ok || kz_refuse(self->error, "an input file has changed since %s was written" REMEDY,
                           self->earlier.path);
}

static bool refuse_input(const comparison *self, const char *path) {
    for (const path_pair *pair = self->paths; pair < self->paths + self->path_count; pair++)
        if (has_moved(*pair) && pair->now->path && strcmp(pair->now->path, path) == 0)
            return refuse_change(self, pair->before, pair->now);
    return kz_refuse(self->error, "%s has changed since %s was written" REMEDY, path,
                     self->earlier.path);
}

static bool compare_inputs(const comparison *self) {
    const kz_result_header *before = self->earlier.header;
    bool as_many = before->input_count == self->input_count;
    for (const path_pair *pair = self->paths; pair < self->paths + self->path_count; pair++)
        if (has_moved(*pair) && !(as_many ? compare_moved_file(self, *pair)
                                          : refuse_change(self, pair->before, pair->now)))
            return false;
    if (self->earlier.begun_by_0_1 && !as_many)
        return share_inputs(self);
    for (int i = 0; i < self->input_count && i < before->input_count; i++)
        if (strcmp(before->inputs[i].sha256, self->inputs[i].sha256) != 0)
            return refuse_input(self, self->inputs[i].path);
    return as_many ||
           kz_refuse(self->error,
                     "the inputs were %d files when %s was written, and are now %d" REMEDY,
                     before->input_count, self->earlier.path, self->input_count);
}

static kz_document *parse_earlier(const char *text, const kz_scenario *now, kz_error *error) {
    kz_document *document = kz_document_new("its scenario", error);
    if (document)
        document->memory = now->memory;
    if (document && kz_document_parse(document, text, error) && kz_schema_check(document, error))
        return document;
    kz_document_free(document);
    return NULL;
}

bool kz_is_same_run(kz_earlier_run earlier, const char *command, const kz_scenario *scenario,
                    const kz_input_file *inputs, int input_count, kz_error *error) {
    kz_error cause;
    kz_document *before = parse_earlier(earlier.header->scenario, scenario, &cause);
    if (!before)
        return kz_refuse(error,
                         "%s is damaged, or from a later version (%.500s); resume with that one, "
                         "or start again with --overwrite in place of --resume",
                         earlier.path, cause.message);
    comparison self = {earlier, command, inputs, input_count, .error = error};
    bool ok = compare_groups(&self, before->root, scenario->document->root, &kz_scenario_topic) &&
              compare_inputs(&self);
    free(self.paths);
    kz_document_free(before);
    return ok;
}

bool kz_has_same_entries(const char *earlier_text, const kz_scenario *scenario, const char *name,
                         int count) {
    kz_error ignored;
    kz_document *before = parse_earlier(earlier_text, scenario, &ignored);
    if (!before)
        return false;
    comparison self = {{.path = ""}, "run", .error = &ignored};
    const kz_key *key = key_named(&kz_scenario_topic, name);
    const kz_value *old = kz_value_find(before->root, name);
    const kz_value *now = kz_value_find(scenario->document->root, name);
    bool same = old && now ? count != KZ_ALL_ENTRIES || compare_values(&self, old, now, key)
                           : old == now || count == 0;
    old = old ? old->first : NULL;
    now = now ? now->first : NULL;
    for (int i = 0; same && i < count; i++) {
        same = old && now && compare_values(&self, old, now, key);
        old = same ? old->next : NULL;
        now = same ? now->next : NULL;
    }
    free(self.paths);
    kz_document_free(before);
    return same;
}

static void move_to_end(kz_value *member) {
    kz_value *group = member->parent;
    kz_value_remove(member);
    *(group->last ? &group->last->next : &group->first) = member;
    group->last = member;
    member->next = NULL;
    group->count++;
}

/* Tells whether the order has changed. Groups with other members are left to be refused. */
static bool reorder(kz_value *group, const kz_value *earlier) {
    bool differs = false;
    const kz_value *member = group->first;
    for (const kz_value *old = earlier->first; old; old = old->next, member = member->next) {
        if (!member || !kz_value_find(group, old->name))
            return false;
        differs = differs || strcmp(old->name, member->name) != 0;
    }
    for (const kz_value *old = earlier->first; differs && old; old = old->next)
        move_to_end(kz_value_find(group, old->name));
    return differs;
}

bool kz_scenario_in_earlier_order(kz_scenario *scenario, const char *earlier_text,
                                  kz_scenario **reordered, kz_error *error) {
    static const char *const groups[] = {"layers", "zones", "impacts"};
    *reordered = NULL;
    /* kz_is_same_run refuses a text that cannot be read. */
    kz_document *before = parse_earlier(earlier_text, scenario, &(kz_error){0});
    const kz_value *top = scenario->document->root;
    bool differs = false;
    for (size_t i = 0; before && i < sizeof groups / sizeof *groups; i++)
        differs |= reorder(kz_value_find(top, groups[i]), kz_value_find(before->root, groups[i]));
    kz_document_free(before);
    if (!differs)
        return true;
    /* The grid is by default that of the first layer as the scenario was written. */
    kz_value *like = kz_value_find(kz_value_find(top, "grid"), "like");
    if (like)
        like->implied = like->parent->implied = false;
    return (*reordered = kz_scenario_amend(scenario, &(kz_overrides){0}, error));
}
