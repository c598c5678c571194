#include "world/layers/shuffled_years.h"

#include "scenario/uses.h"
#include "world/layers/aggregate.h"
#include "world/layers/layer_dates.h"

/* Sets these draws apart from others that hash the seed. */
static const uint64_t YEARS_KEY = 0x7965617273U;

static kz_timeline *shuffled_timeline(const kz_world *world, int layer) {
    const kz_layer_spec *spec = &world->scenario->layers[layer];
    return spec->shuffle_years && !spec->of_history ? world->layers[layer].timeline : NULL;
}

static bool list_own_years(kz_shuffled_years *list, const kz_timeline *timeline, kz_error *error) {
    kz_period end = timeline->slices[timeline->count - 1].days;
    int first = kz_civil_of(timeline->slices[0].days.first).year;
    int last = kz_civil_of(end.last == KZ_FOR_EVER - 1 ? end.first : end.last).year;
    list->years = kz_allocate((size_t)(last - first) + 1, sizeof *list->years, error);
    for (int year = first; list->years && year <= last; year++)
        list->years[list->count++] = year;
    return list->years;
}

static bool keep_years_of(kz_shuffled_years *list, const kz_layer_spec *layer,
                          const kz_timeline *timeline, kz_error *error) {
    if (!timeline->dated || timeline->repeat_years)
        return kz_refuse(
            error,
            "%s: %s is the same in every year, so there is nothing to shuffle. Give it "
            "dates over several years, or remove `shuffle_years`",
            layer->source, layer->file);
    bool is_first = !list->years;
    if (is_first && !list_own_years(list, timeline, error))
        return false;
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (kz_timeline_has_year(timeline, list->years[i]))
            list->years[kept++] = list->years[i];
    list->count = kept;
    char dates[2][KZ_DATE_TEXT];
    return kept > 1 ||
           kz_refuse(error,
                     "%s: `shuffle_years` needs at least two whole calendar years, and this layer "
                     "has %d%s. Its bands begin from %s to %s; add those of more years",
                     layer->source, kept,
                     is_first ? "" : " in common with the shuffled ones before it",
                     kz_date_text(timeline->slices[0].days.first, dates[0]),
                     kz_date_text(timeline->slices[timeline->count - 1].days.first, dates[1]));
}

typedef struct {
    const kz_world *world;
    kz_error *error;
} use_check;

static bool check_use(void *self, kz_use use) {
    const use_check *check = self;
    const kz_scenario *scenario = check->world->scenario;
    for (int i = 0; use.time == KZ_OBSERVED && i < use.quantity->factor_count; i++) {
        int layer = use.quantity->factors[i].layer;
        if (layer != KZ_NO_LAYER &&
            shuffled_timeline(check->world, kz_layer_input(scenario, layer, 0)))
            return kz_refuse(check->error,
                             "%s: what was observed has its own dates, but the layer \"%s\" is "
                             "shuffled. Remove its `shuffle_years`",
                             use.quantity->source, scenario->layers[layer].name);
    }
    return true;
}

bool kz_list_shuffled_years(kz_world *world, const kz_notes *notes, kz_error *error) {
    const kz_scenario *scenario = world->scenario;
    kz_shuffled_years *list = &world->shuffled;
    list->first_simulated = kz_civil_of(scenario->calendar.start).year;
    for (int i = 0; i < kz_all_layers(scenario); i++) {
        const kz_timeline *timeline = shuffled_timeline(world, i);
        if (timeline && !keep_years_of(list, &scenario->layers[i], timeline, error))
            return false;
    }
    if (!list->count)
        return true;
    kz_note(notes, KZ_NOTE, "shuffled layers draw from %d whole years, %d to %d", list->count,
            list->years[0], list->years[list->count - 1]);
    for (int i = 0; i < kz_all_layers(scenario); i++) {
        kz_timeline *timeline = shuffled_timeline(world, i);
        if (!timeline)
            continue;
        timeline->shuffled = *list;
        if (!kz_timeline_cover_run(timeline, scenario, &scenario->layers[i], notes, error)) {
            kz_error_prefix(error, "%s", scenario->layers[i].source);
            return false;
        }
    }
    return kz_each_use(scenario, check_use, &(use_check){world, error});
}

int kz_draw_year_shift(const kz_scenario *scenario, const kz_world *world, int replicate,
                       int step) {
    int count = world->shuffled.count;
    if (!count)
        return 0;
    int year = kz_civil_of(kz_days_of_step(scenario, step).first).year;
    uint64_t key = kz_hash_number(scenario->seed ^ YEARS_KEY, 0);
    int drawn = (int)(kz_hash_number(kz_hash_number(key, replicate), year) % (unsigned)count);
    return (drawn + count - (year - world->shuffled.first_simulated) % count) % count;
}
