/* The keys of `surveys`, `treatments`, `budget`, `zones` and `impacts`. */
#include "base/text.h"
#include "kernels/model/random/random.h"
#include "scenario/from_forecast.h"
#include "scenario/quantity.h"
#include "scenario/reader.h"
#include "scenario/step_events.h"

#include <math.h>

static bool read_target(kz_reader *reader, const kz_value *group, kz_target *target) {
    *target = (kz_target){.stages = UINT32_MAX};
    const kz_value *hosts = kz_ask(group, "hosts");
    if (!kz_find_population(reader, kz_ask(group, "species"), false, &target->population))
        return false;
    if (hosts && target->population)
        return kz_refuse_value(reader->error, hosts,
                               "are those of the top-level population; remove it, or `species`");
    for (const kz_value *name = hosts ? hosts->first : NULL; name; name = name->next) {
        int kind = 1;
        if (!kz_find_population(reader, name, true, &kind))
            return false;
        target->hosts |= 1U << (kind - 1);
    }
    return kz_find_stages(reader, kz_population_at(reader->scenario, target->population),
                          kz_ask(group, "stages"), &target->stages);
}

static bool is_unambiguous(kz_reader *reader, const kz_value *word) {
    for (int i = 0; i < reader->scenario->layer_count; i++)
        if (strcmp(reader->scenario->layers[i].name, word->text) == 0)
            return kz_refuse_value(reader->error, word,
                                   "has a meaning of its own here, but is also a layer's name; "
                                   "rename the layer");
    return true;
}

static kz_value *find_detected(kz_value *where) {
    if (where->form == KZ_STRING)
        return kz_is_among(where->text, "detected") ? where : NULL;
    for (kz_value *factor = where->first; factor && where->form == KZ_LIST; factor = factor->next)
        if (find_detected(factor))
            return find_detected(factor);
    return NULL;
}

/* `plain` leaves delimiting surveys out. */
static bool is_surveyed(const kz_management *plan, int population, bool plain) {
    for (int i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i].target.population == population &&
            !(plain && plan->surveys[i].delimits))
            return true;
    return false;
}

/* An entry for a species that nobody looks for goes where the top-level population is found. */
static bool add_response(kz_reader *reader, const char *source, int own, bool is_survey,
                         int *surveyed) {
    kz_management *plan = reader->scenario->management;
    *surveyed = is_surveyed(plan, own, is_survey) ? own : 0;
    if (!is_surveyed(plan, *surveyed, is_survey) && !kz_is_from_forecast(reader->document))
        return kz_refuse(reader->error,
                         "%s.where: nothing is detected without an entry in `surveys`%s", source,
                         is_surveyed(plan, *surveyed, false) ? " that does not wait for detections"
                         : plan->survey_count ? " that looks for the top-level population"
                                              : "");
    return ++plan->response_count <= KZ_MAX_RESPONSES ||
           kz_refuse(reader->error,
                     "%s.where: at most %d treatments and surveys can wait for detections", source,
                     KZ_MAX_RESPONSES);
}

static bool read_where(kz_reader *reader, const kz_value *group, kz_quantity *where, bool *responds,
                       double *buffer) {
    kz_value *detected = find_detected(kz_ask(group, "where"));
    if (!detected) {
        bool ok = kz_read_quantity(reader, group, "where", KZ_CHANCE, where);
        if (!ok || !kz_given(group, "buffer"))
            return ok;
        /* A 0 in place of "detected" switches the response off. */
        *responds = true;
        *buffer = kz_ask_number(group, "buffer", 0);
        return kz_quantity_peak(where, true) == 0 ||
               kz_refuse_value(reader->error, kz_ask(group, "buffer"),
                               "lies around detections, so it needs where = \"detected\"");
    }
    if (!is_unambiguous(reader, detected))
        return false;
    *responds = true;
    *buffer = kz_ask_number(group, "buffer", 0);
    /* In the product it counts as 1. */
    detected->form = KZ_WORD;
    detected->number = 1;
    bool ok = kz_read_quantity(reader, group, "where", KZ_CHANCE, where);
    detected->form = KZ_STRING;
    return ok;
}

bool kz_read_cost(kz_reader *reader, const kz_value *group, const char *name, kz_quantity *cost,
                  bool *has_cost) {
    if (!kz_value_find(group, name))
        *cost = (kz_quantity){.factors = {{.number = 0, .layer = KZ_NO_LAYER}}, .factor_count = 1};
    bool ok = kz_read_quantity(reader, group, name, KZ_AMOUNT, cost);
    *has_cost = ok && kz_quantity_peak(cost, true) > 0;
    return ok;
}

static bool read_traps(kz_reader *reader, const kz_value *group, kz_survey_spec *survey) {
    if (survey->delimits)
        return kz_refuse_value(reader->error, kz_ask(group, "sites"),
                               "are fixed, so they cannot go with where = \"detected\". Give the "
                               "delimiting survey an entry of its own");
    if (kz_given(group, "cost_per_ha"))
        return kz_refuse_value(reader->error, kz_ask(group, "cost_per_ha"),
                               "traps cover no area; give them a `cost_per_site`");
    survey->half_distance = kz_ask_number(group, "half_distance", 0);
    return (survey->sites = kz_read_points(reader, group, "sites")) &&
           kz_read_cost(reader, group, "cost_per_site", &survey->cost, &survey->has_cost) &&
           (!(survey->cost.modifiers || survey->where.modifiers) ||
            kz_refuse_value(reader->error, group,
                            "the `where` and the cost of traps take no random layer; their "
                            "`detect` may"));
}

static bool read_survey(kz_reader *reader, kz_value *group, kz_survey_spec *survey) {
    kz_value_source(group, survey->source, sizeof survey->source);
    survey->stop_after_clear = (int)kz_ask_number(group, "stop_after_clear", 0);
    KZ_EACH_VALUE (key, group)
        if (kz_is_among(key->name, "half_distance|cost_per_site|crs|columns|table|filter") &&
            !kz_needs(reader, group, key->name, "sites"))
            return false;
    return read_where(reader, group, &survey->where, &survey->delimits, &survey->buffer) &&
           kz_read_quantity(reader, group, "detect", KZ_CHANCE, &survey->detect) &&
           (kz_given(group, "sites")
                ? read_traps(reader, group, survey)
                : kz_read_cost(reader, group, "cost_per_ha", &survey->cost, &survey->has_cost)) &&
           read_target(reader, group, &survey->target) &&
           kz_read_schedule(reader, group, &survey->schedule) &&
           kz_all_asked(reader, group, "a list of steps or dates");
}

static bool read_dispersal_factors(kz_reader *reader, const kz_value *list,
                                   kz_treatment *treatment) {
    kz_scale_factors *scale = &treatment->scale;
    int entries =
        kz_is_from_forecast(reader->document)
            ? 1
            : kz_population_at(reader->scenario, treatment->target.population)->dispersal.count;
    if (entries == 0)
        return kz_refuse_value(reader->error, list,
                               "there is no entry of `dispersal` to scale. It does not act on "
                               "`movement`");
    if (list->count != 1 && list->count != entries)
        return kz_refuse_value(reader->error, list,
                               "has %d factors for %d entr%s of `dispersal`. Give one for each, or "
                               "one for all",
                               list->count, entries, entries == 1 ? "y" : "ies");
    bool alike = true;
    KZ_EACH_VALUE (factor, list)
        alike &= factor->number == list->first->number;
    if (alike) {
        scale->fecundity *= list->first->number;
        return true;
    }
    double *next = scale->dispersal;
    KZ_EACH_VALUE (factor, list)
        *next++ = factor->number;
    return !treatment->target.hosts ||
           kz_refuse_value(reader->error, list,
                           "acts on the propagules of all kinds of host together; remove `hosts`");
}

static bool read_scale(kz_reader *reader, const kz_value *group, kz_treatment *treatment) {
    const kz_value *factors = kz_ask(group, "scale");
    if (!kz_needs(reader, group, "scale", "for_steps") ||
        !kz_needs(reader, group, "for_steps", "scale"))
        return false;
    if (!factors)
        return true;
    if (factors->count == 0)
        return kz_refuse_value(reader->error, factors,
                               "needs `fecundity`, `establishment` or `dispersal`");
    kz_scale_factors *scale = &treatment->scale;
    *scale = (kz_scale_factors){.steps = (int)kz_ask_number(group, "for_steps", 0),
                                .fecundity = kz_ask_number(factors, "fecundity", 1),
                                .establishment = kz_ask_number(factors, "establishment", 1)};
    for (int i = 0; i < KZ_MAX_KERNELS; i++)
        scale->dispersal[i] = 1;
    reader->scenario->management->scaling_count++;
    const kz_value *dispersal = kz_ask(factors, "dispersal");
    return !dispersal || read_dispersal_factors(reader, dispersal, treatment);
}

static bool read_path(kz_reader *reader, const kz_value *group, kz_treatment *treatment) {
    const kz_value *path = kz_ask(group, "path");
    if (!kz_needs(reader, group, "path", "radius") || !kz_needs(reader, group, "radius", "path"))
        return false;
    if (!path)
        return true;
    if (path->count > KZ_MAX_PATH_POINTS)
        return kz_refuse_value(reader->error, path,
                               "has more than %d points; give a longer line as a layer",
                               KZ_MAX_PATH_POINTS);
    KZ_EACH_VALUE (point, path)
        if (point->count != 2)
            return kz_refuse_value(reader->error, point, "must be a point, like (1500, 2500)");
    treatment->radius = kz_ask_number(group, "radius", 0);
    return kz_ask_numbers(reader, group, "path", &treatment->path);
}

static bool read_priority(kz_reader *reader, const kz_value *group, kz_treatment *treatment) {
    const kz_value *priority = kz_ask(group, "priority");
    treatment->priority = treatment->responds ? KZ_FOUND_FIRST : KZ_RANDOM_FIRST;
    if (!priority)
        return true;
    int named = priority->form == KZ_STRING
                    ? kz_place_among(priority->text, "random|found|outliers|front")
                    : -1;
    treatment->priority = named < 0 ? KZ_HIGHEST_FIRST : (kz_priority)named;
    if (named < 0 && kz_read_quantity(reader, group, "priority", KZ_AMOUNT, &treatment->ranking))
        return true;
    if (named < 0) {
        kz_append(reader->error->message, sizeof reader->error->message,
                  " (a priority is a layer, \"found\", \"outliers\", \"front\" or \"random\")");
        return false;
    }
    if (named == KZ_OUTLIERS_FIRST)
        treatment->neighbourhood = kz_ask_number(group, "neighbourhood", 0);
    return is_unambiguous(reader, priority) &&
           (named == KZ_RANDOM_FIRST || treatment->responds ||
            kz_refuse_value(reader->error, priority,
                            "ranks detections, so it needs where = \"detected\""));
}

static bool read_treatment(kz_reader *reader, kz_value *group, kz_treatment *treatment) {
    kz_management *management = reader->scenario->management;
    kz_value_source(group, treatment->source, sizeof treatment->source);
    kz_ask(group, "name");
    treatment->stop_after_clear = (int)kz_ask_number(group, "stop_after_clear", 0);
    treatment->protect_steps = (int)kz_ask_number(group, "protect_steps", 0);
    /* Also where it is 0, so that replicates that draw it have the same maps. */
    treatment->removes_hosts = kz_given(group, "remove_hosts");
    management->removes_hosts |= treatment->removes_hosts;
    management->protects |= treatment->protect_steps > 0;
    if (!kz_given(group, "kill") && !treatment->removes_hosts &&
        !kz_given(group, "protect_steps") && !kz_given(group, "scale") &&
        !kz_given(group, "for_steps"))
        return kz_refuse_value(
            reader->error, group,
            "does nothing: give it `kill`, `remove_hosts`, `protect_steps` or `scale`");
    return read_target(reader, group, &treatment->target) &&
           read_where(reader, group, &treatment->where, &treatment->responds, &treatment->buffer) &&
           kz_read_cost(reader, group, "cost_per_ha", &treatment->cost, &treatment->has_cost) &&
           read_scale(reader, group, treatment) && read_path(reader, group, treatment) &&
           kz_read_quantity(reader, group, "kill", KZ_CHANCE, &treatment->kill) &&
           kz_read_quantity(reader, group, "remove_hosts", KZ_CHANCE, &treatment->remove_hosts) &&
           kz_needs(reader, group, "stages", "kill") && read_priority(reader, group, treatment) &&
           kz_read_schedule(reader, group, &treatment->schedule) &&
           kz_all_asked(reader, group, "a treatment with this schedule and priority");
}

/* One without a schedule comes when any other introduction would. */
static bool schedule_release(kz_reader *reader, const kz_introduction *entry,
                             kz_schedule *schedule) {
    if (entry->rate.given) {
        *schedule = (kz_schedule){
            .every = 1, .first = entry->step, .last = KZ_MAX_STEPS, .bounds = KZ_WHOLE_STEP};
        return true;
    }
    schedule->list = kz_document_allocate(reader->document, 1, sizeof(kz_occasion), reader->error);
    if (schedule->list)
        schedule->list[schedule->count++] = (kz_occasion){
            entry->step,
            entry->day == KZ_NO_DATE ? KZ_WHOLE_STEP : (kz_period){entry->day, entry->day}};
    return schedule->list;
}

bool kz_read_release(kz_reader *reader, kz_value *group, kz_introduction *entry) {
    if (!kz_at_most_one(reader, group, "step|date|at_steps|dates|months|every"))
        return false;
    bool scheduled = false;
    KZ_EACH_VALUE (key, group)
        scheduled |= kz_is_among(key->name, "at_steps|dates|months|every");
    if (!scheduled && !kz_given(group, "cost") && !kz_given(group, "where"))
        return true;
    kz_treatment *release = entry->release =
        kz_document_allocate(reader->document, 1, sizeof *release, reader->error);
    if (!release || !kz_needs(reader, group, "buffer", "where"))
        return false;
    if (entry->count > KZ_MAX_RELEASED)
        return kz_refuse_value(reader->error, kz_ask(group, "count"),
                               "a release brings a cell at most %d", KZ_MAX_RELEASED);
    *release = (kz_treatment){.responds = kz_ask(group, "where"),
                              .buffer = kz_ask_number(group, "buffer", 0),
                              .target.population = entry->population,
                              .release = entry};
    if (!kz_read_cost(reader, group, "cost", &release->cost, &release->has_cost))
        return false;
    release->priority = release->responds ? KZ_FOUND_FIRST : KZ_RANDOM_FIRST;
    kz_value_source(group, release->source, sizeof release->source);
    /* The scenario's text must not have the default beside a schedule, or it would be refused. */
    if (scheduled)
        kz_value_find(group, "step")->used = false;
    return scheduled ? kz_read_schedule(reader, group, &release->schedule)
                     : schedule_release(reader, entry, &release->schedule);
}

/* Counts them, and lists them unless `plan` is NULL. */
static int list_releases(const kz_scenario *scenario, kz_management *plan) {
    int count = 0;
    KZ_EACH_POPULATION (population, scenario)
        for (int i = 0; i < population->introduction_count; i++) {
            const kz_treatment *release = population->introductions[i].release;
            count += release != NULL;
            if (release && plan)
                plan->treatments[plan->treatment_count++] = *release;
        }
    return count;
}

static bool read_budget(kz_reader *reader, kz_value *group, kz_budget *budget) {
    if (!kz_at_most_one(reader, group, "per_step|per_year") ||
        !kz_needs(reader, group, "year_starts", "per_year"))
        return false;
    budget->yearly = kz_given(group, "per_year");
    budget->amount = kz_ask_number(group, budget->yearly ? "per_year" : "per_step", INFINITY);
    budget->year_starts = (int)kz_ask_number(group, "year_starts", 1);
    return !budget->yearly || kz_needs_calendar(reader, kz_ask(group, "per_year"));
}

static bool read_zone(kz_reader *reader, const kz_value *group, kz_zone *zone) {
    *zone = (kz_zone){.name = group->name,
                      .by_code = kz_ask_number(group, "by_code", 0) != 0,
                      .quarantine = kz_ask_number(group, "quarantine", 0) != 0};
    kz_value_source(group, zone->source, sizeof zone->source);
    if (!kz_find_layer(reader, kz_ask(group, "layer"), &zone->layer))
        return false;
    return !reader->scenario->layers[zone->layer].names || kz_given(group, "by_code") ||
           kz_refuse_doubtful_value(reader, group,
                                    "its layer's codes have names. Say by_code = true for a zone "
                                    "of each, or by_code = false for one of them all");
}

static bool read_impact(kz_reader *reader, const kz_value *group, kz_impact *impact) {
    impact->name = group->name;
    impact->by_occupancy = kz_ask_number(group, "of", 0) == 1;
    const kz_value *shared = kz_value_find(reader->document->root, "discount");
    impact->discount = shared && !kz_given(group, "discount") ? shared->number
                                                              : kz_ask_number(group, "discount", 0);
    return kz_read_quantity(reader, group, "value", KZ_RATE, &impact->value) &&
           read_target(reader, group, &impact->target) &&
           (!impact->by_occupancy || __builtin_popcount(impact->target.hosts) < 2 ||
            kz_refuse_value(reader->error, kz_ask(group, "hosts"),
                            "would count a cell once for each kind. Name one, or leave it out for "
                            "the cells with any"));
}

static bool may_cover_part(const kz_quantity *where) {
    bool part = where->modifiers || kz_has_layer(where);
    for (int i = 0; i < where->factor_count; i++)
        part |= where->factors[i].number != 1 &&
                (where->factors[i].number != 0 || where->factors[i].idle_months);
    return part;
}

/* Once all surveys are known. */
static bool link_to_surveys(kz_reader *reader, kz_management *plan) {
    for (kz_treatment *at = plan->treatments; at < plan->treatments + plan->treatment_count; at++) {
        int own = at->release ? 0 : at->target.population;
        at->surveyed = kz_has_survey_of(plan, own) ? own : 0;
        if (at->responds && !add_response(reader, at->source, own, false, &at->surveyed))
            return false;
        if (at->stop_after_clear && !kz_has_survey_of(plan, at->surveyed))
            return kz_refuse(reader->error,
                             "%s.stop_after_clear: counts the surveys that find nothing, so it "
                             "needs an entry in `surveys`",
                             at->source);
        plan->stopping_count += at->stop_after_clear > 0;
    }
    for (kz_survey_spec *at = plan->surveys; at < plan->surveys + plan->survey_count; at++) {
        if (at->delimits &&
            !add_response(reader, at->source, at->target.population, true, &at->surveyed))
            return false;
        plan->stopping_count += at->stop_after_clear > 0;
    }
    return true;
}

static bool read_entries(kz_reader *reader, const kz_value *top, kz_management *plan) {
    bool ok = true;
    KZ_EACH_VALUE (group, kz_ask(top, "surveys"))
        ok = ok && read_survey(reader, group, &plan->surveys[plan->survey_count++]);
    KZ_EACH_VALUE (group, kz_ask(top, "treatments"))
        ok = ok && read_treatment(reader, group, &plan->treatments[plan->treatment_count++]);
    for (kz_treatment *at = plan->treatments; at < plan->treatments + plan->treatment_count; at++) {
        at->protects_part = at->protect_steps > 0 && may_cover_part(&at->where);
        plan->protects_parts |= at->protects_part;
    }
    list_releases(reader->scenario, plan);
    ok = ok && link_to_surveys(reader, plan);
    KZ_EACH_VALUE (group, kz_ask(top, "zones"))
        ok = ok && read_zone(reader, group, &plan->zones[plan->zone_count++]);
    KZ_EACH_VALUE (group, kz_ask(top, "impacts"))
        ok = ok && read_impact(reader, group, &plan->impacts[plan->impact_count++]);
    plan->budget.pooled_years = kz_years_to_pool(reader->scenario);
    return ok;
}

bool kz_read_management(kz_reader *reader, const kz_value *top) {
    const kz_value *surveys = kz_value_find(top, "surveys");
    const kz_value *treatments = kz_value_find(top, "treatments");
    const kz_value *zones = kz_value_find(top, "zones");
    const kz_value *impacts = kz_value_find(top, "impacts");
    int measures = treatments->count + list_releases(reader->scenario, NULL);
    size_t entries = (size_t)surveys->count + measures + zones->count + impacts->count;
    if (measures > KZ_MAX_ENTRIES)
        return kz_refuse_value(reader->error, treatments, "has %d entries%s, and the limit is %d",
                               measures, measures > treatments->count ? " with the releases" : "",
                               KZ_MAX_ENTRIES);
    kz_budget budget = {.amount = INFINITY};
    if (kz_given(top, "budget") && !read_budget(reader, kz_ask(top, "budget"), &budget))
        return false;
    if (entries == 0)
        return true;
    kz_management *plan = kz_document_allocate(reader->document, 1, sizeof *plan, reader->error);
    if (!plan)
        return false;
    reader->scenario->management = plan;
    *plan = (kz_management){
        .surveys = kz_allocate_entries(reader, surveys, KZ_MAX_ENTRIES, sizeof(kz_survey_spec)),
        .treatments = kz_document_allocate(reader->document, (size_t)measures, sizeof(kz_treatment),
                                           reader->error),
        .zones = kz_allocate_entries(reader, zones, KZ_MAX_ZONES, sizeof(kz_zone)),
        .impacts = kz_allocate_entries(reader, impacts, KZ_MAX_IMPACTS, sizeof(kz_impact)),
        .budget = budget,
        .discount = kz_ask_number(top, "discount", 0),
    };
    return plan->surveys && plan->treatments && plan->zones && plan->impacts &&
           read_entries(reader, top, plan);
}
