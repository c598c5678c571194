/* The keys of `design`. */
#include "base/path.h"
#include "scenario/design_spec.h"
#include "scenario/reader.h"

enum { USUAL_REPLICATES = 500 };

static bool read_layer(kz_reader *reader, const kz_value *group, const char *name, int *layer) {
    *layer = KZ_NO_LAYER;
    return !kz_given(group, name) || kz_find_layer(reader, kz_ask(group, name), layer);
}

static bool read_candidates(kz_reader *reader, const kz_value *group, kz_design_spec *spec) {
    kz_value *given = kz_ask(group, "candidates");
    spec->candidates = given ? kz_path_as_layer(reader->scenario, given) : KZ_NO_LAYER;
    if (!given || spec->candidates != KZ_NO_LAYER)
        return true;
    /* A word without an extension was meant for a layer, and gets that message. */
    if (!given->path[kz_stem_length(given->path)] &&
        !kz_memory_find(reader->scenario->memory, given->path)) {
        given->text = (char *)kz_file_name(given->path);
        return kz_find_layer(reader, given, &spec->candidates);
    }
    return (spec->points = kz_read_points(reader, group, "candidates"));
}

static bool read_limit(kz_reader *reader, kz_value *group, kz_design_spec *spec) {
    if (!kz_at_most_one(reader, group, "traps|budget") ||
        !kz_needs(reader, group, "budget", "cost_per_site") ||
        !kz_read_cost(reader, group, "cost_per_site", &spec->cost, &spec->has_cost))
        return false;
    spec->traps = (int)kz_ask_number(group, "traps", 0);
    spec->budget = kz_ask_number(group, "budget", 0);
    if (!spec->traps && !kz_given(group, "budget"))
        return kz_refuse_value(reader->error, group,
                               "needs `traps`, or a `budget` with a `cost_per_site`");
    return spec->traps || spec->has_cost ||
           kz_refuse_value(reader->error, kz_ask(group, "cost_per_site"),
                           "is 0, so the budget limits nothing; give `traps` in its place");
}

bool kz_read_design(kz_reader *reader, kz_value *top) {
    kz_scenario *scenario = reader->scenario;
    kz_value *group = kz_ask(top, "design");
    if (!group)
        return true;
    kz_design_spec *spec = scenario->design =
        kz_document_allocate(reader->document, 1, sizeof *spec, reader->error);
    if (!spec)
        return false;
    kz_value_source(group, spec->source, sizeof spec->source);
    spec->goal = (kz_design_goal)kz_ask_number(group, "goal", 0);
    spec->half_distance = kz_ask_number(group, "half_distance", 0);
    spec->replicates = kz_given(top, "replicates") ? scenario->replicates : USUAL_REPLICATES;
    return read_limit(reader, group, spec) &&
           kz_read_quantity(reader, group, "detect", KZ_CHANCE, &spec->detect) &&
           (!(spec->detect.modifiers || spec->cost.modifiers) ||
            kz_refuse_value(
                reader->error, group,
                "its `detect` and cost take no random layer; give that layer's mean")) &&
           kz_ask_stages(reader, group, UINT32_MAX, &spec->stages) &&
           read_candidates(reader, group, spec) &&
           read_layer(reader, group, "known", &spec->known) &&
           read_layer(reader, group, "validate", &spec->validate) &&
           kz_read_schedule(reader, group, &spec->schedule) &&
           kz_all_asked(reader, group, "a design with this schedule and these candidates");
}
