#include "engine/management/plan_check.h"

#include "base/text.h"
#include "engine/management/feasibility.h"
#include "scenario/reader.h"
#include "scenario/step_events.h"

#include <math.h>
#include <stdlib.h>

#define SCHEDULE_KEYS "at_steps|months|every|from_step|until_step"

enum { FURTHER_STEPS = 1000, SETTING_SIZE = 128 };

/* Surveys are numbered first, and then treatments. */
typedef struct {
    bool is_treatment;
    int index;
    const char *source;
    const kz_schedule *schedule;
    const kz_feasibility *verdict;
    const kz_introduction *release; /* which the treatment carries out; or NULL */
} plan_entry;

static int entry_count(const kz_management *plan) {
    return plan ? plan->survey_count + plan->treatment_count : 0;
}

static plan_entry entry_of(const kz_management *plan, const kz_plan_feasibility *feasibility,
                           int number) {
    if (number < plan->survey_count)
        return (plan_entry){false,
                            number,
                            plan->surveys[number].source,
                            &plan->surveys[number].schedule,
                            &feasibility->surveys[number],
                            NULL};
    int i = number - plan->survey_count;
    return (plan_entry){true,
                        i,
                        plan->treatments[i].source,
                        &plan->treatments[i].schedule,
                        &feasibility->treatments[i],
                        plan->treatments[i].release};
}

static bool may_be_fixed_by_study(kz_entry_status status, const kz_varied *varied) {
    static const char *const keys[KZ_ACTS] = {
        [KZ_MISSES_CELLS] = "path|radius",
        [KZ_NEVER_DUE] = SCHEDULE_KEYS,
        [KZ_OUT_OF_SEASON] = SCHEDULE_KEYS "|otherwise|value|monthly",
        [KZ_NO_CELLS] = "layers|where|detect|kill|remove_hosts|protect_steps|path|radius",
        [KZ_NO_SURVEY_NEAR] = SCHEDULE_KEYS "|layers|where|detect|buffer|path|radius",
        [KZ_NO_SURVEY_BEFORE] = SCHEDULE_KEYS "|otherwise|value|monthly",
        [KZ_UNPAID] =
            SCHEDULE_KEYS "|budget|cost|count|cost_per_ha|cost_per_site|where|path|radius|layers",
        [KZ_PARTLY_PAID] = SCHEDULE_KEYS "|budget|cost_per_ha|where|path|radius|layers",
    };
    return kz_is_varied(varied, "surveys|treatments|species|budget|layers", keys[status]);
}

static void explain_budget_shortfall(const kz_management *plan, plan_entry entry, char *text,
                                     size_t size) {
    const kz_feasibility *verdict = entry.verdict;
    double budget = kz_period_budget(&plan->budget);
    if (!entry.is_treatment)
        kz_append(text, size, "can never be paid: the entries before it use up the budget of %.6g",
                  budget);
    else if (verdict->status == KZ_PARTLY_PAID)
        kz_append(
            text, size,
            "stops at the first cell that it cannot pay for, and its dearest costs %.6g where "
            "at most %.6g is left",
            verdict->price, verdict->left);
    else if (verdict->price > budget)
        kz_append(text, size,
                  "can never be paid: one cell costs %.6g, more than the whole budget of %.6g",
                  verdict->price, budget);
    else
        kz_append(text, size,
                  "can never be paid: the surveys and treatments before it leave at most %.6g of "
                  "the budget of %.6g, and one cell costs %.6g",
                  verdict->left, budget, verdict->price);
    const char *cheaper =
        entry.release ? "lower its `count` or `cost`" : "use smaller cells or a lower `where`";
    kz_append(text, size, ". Raise the budget, or %s",
              verdict->price > budget ? cheaper
                                      : "give those before it a lower `where` or fewer occasions");
}

static void explain(const kz_scenario *scenario, plan_entry entry, char *text, size_t size) {
    const kz_schedule *schedule = entry.schedule;
    snprintf(text, size, "%s: ", entry.source);
    switch (entry.verdict->status) {
    case KZ_MISSES_CELLS:
        kz_append(text, size,
                  "covers nothing, as no cell's centre lies within `radius` of its path. Widen the "
                  "radius, or give the area as a layer of polygons, which count by their share of "
                  "a cell");
        break;
    case KZ_NEVER_DUE:
        kz_append(text, size,
                  "none of the run's %d steps is on its schedule%s. Change the "
                  "schedule or its bounds, or run for longer",
                  scenario->steps,
                  schedule->months && !kz_is_dated(schedule, &scenario->calendar)
                      ? "; an update counts in the month of its first day"
                      : "");
        break;
    case KZ_OUT_OF_SEASON:
        kz_append(text, size,
                  "its `%s` is 0 in every step of its schedule. Schedule it in that key's season",
                  entry.verdict->key);
        break;
    case KZ_NO_CELLS:
        kz_append(text, size,
                  "acts on no cell, as `where` or %s is 0 in each of them. Check their layers, and "
                  "any `classes`, `curve` or `range`, or write where = 0 to switch it off",
                  entry.is_treatment ? "its effect" : "`detect`");
        break;
    case KZ_NO_SURVEY_NEAR:
        kz_append(text, size,
                  "waits for detections, but no survey looks on the ground that it covers, or "
                  "within its `buffer` of that. Let their `where` overlap, or widen the buffer");
        break;
    case KZ_NO_SURVEY_BEFORE:
        kz_append(text, size,
                  "waits for detections, but no survey comes before its last occasion. Survey "
                  "earlier, or %s",
                  entry.release ? "release later, by `every` or `at_steps`; without a schedule a "
                                  "release has one occasion"
                  : entry.is_treatment ? "treat later"
                                       : "delimit later, or list this entry after the others");
        break;
    default:
        explain_budget_shortfall(scenario->management, entry, text, size);
    }
}

/* Far enough for every schedule to have begun, and to have met the others. */
static int last_step_to_check(const kz_scenario *scenario, const kz_plan_feasibility *feasibility) {
    double last = scenario->steps;
    for (int i = 0; i < entry_count(scenario->management); i++) {
        const kz_schedule *schedule = entry_of(scenario->management, feasibility, i).schedule;
        last = fmax(last, schedule->count ? schedule->list[schedule->count - 1].step
                                          : schedule->first + schedule->every);
        last = fmax(last, schedule->last < KZ_MAX_STEPS ? schedule->last : 0);
    }
    return (int)fmin(last + FURTHER_STEPS, KZ_MAX_STEPS);
}

/* In a run that --set has cut short, only what would fail in a longer one too is refused.
 * `feasibility` has room for both. */
static bool check_entries(const kz_reader *reader, const kz_scenario *scenario,
                          const kz_world *world, const kz_varied *varied,
                          kz_plan_feasibility *feasibility) {
    const kz_management *plan = scenario->management;
    bool cut_short = kz_is_time_overridden(reader);
    bool looked_further = false;
    if (!kz_find_feasibility(feasibility, scenario, world, scenario->steps, reader->error))
        return false;
    for (int i = 0; i < entry_count(plan); i++) {
        plan_entry entry = entry_of(plan, feasibility, i);
        kz_entry_status status = entry.verdict->status;
        if (status == KZ_ACTS || may_be_fixed_by_study(status, varied))
            continue;
        if (cut_short && !looked_further &&
            !kz_find_feasibility(feasibility + 1, scenario, world,
                                 last_step_to_check(scenario, feasibility), reader->error))
            return false;
        looked_further = true;
        plan_entry later = cut_short ? entry_of(plan, feasibility + 1, i) : entry;
        kz_entry_status lasting = later.verdict->status;
        bool misplaced =
            (lasting == KZ_NO_CELLS || lasting == KZ_NO_SURVEY_NEAR) && !kz_world_has_dates(world);
        bool refused = cut_short ? lasting == KZ_UNPAID || lasting == KZ_MISSES_CELLS || misplaced
                                 : status != KZ_PARTLY_PAID;
        char text[sizeof reader->error->message];
        explain(scenario, refused ? later : entry, text, sizeof text);
        if (refused && !kz_refuse_doubtful(reader->notes, reader->error, "%s", text))
            return false;
        /* Each listed step beyond the run has had its warning. */
        if (!refused && !(status == KZ_NEVER_DUE && entry.schedule->count))
            kz_note(reader->notes, KZ_WARNING, "%s", text);
    }
    return true;
}

static bool has_price(const kz_value *list) {
    KZ_EACH_VALUE (entry, list)
        if (kz_given(entry, "cost_per_ha") || kz_given(entry, "cost_per_site") ||
            kz_given(entry, "cost"))
            return true;
    return false;
}

static bool check_prices(const kz_reader *reader, const kz_management *plan,
                         const kz_varied *varied) {
    const kz_value *top = reader->document->root;
    bool has_priced_release = false;
    const kz_value *species = kz_value_find(top, "species");
    for (const kz_value *each = species ? species->first : NULL; each; each = each->next)
        has_priced_release |= has_price(kz_value_find(each, "introductions"));
    return !isfinite(plan->budget.amount) || has_priced_release ||
           has_price(kz_value_find(top, "surveys")) ||
           has_price(kz_value_find(top, "treatments")) ||
           kz_is_varied(varied, "surveys|treatments|species", "cost_per_ha|cost_per_site|cost") ||
           kz_refuse_doubtful_value(
               reader, kz_value_find(top, "budget"),
               "limits nothing, as no survey or treatment has a "
               "`cost_per_ha` or `cost_per_site`%s. Give them one, or remove the budget",
               species ? ", and no release a `cost`" : "");
}

bool kz_check_plan(const kz_scenario *scenario, const kz_world *world, const kz_varied *varied,
                   const kz_notes *notes, kz_error *error) {
    if (entry_count(scenario->management) == 0)
        return true;
    const kz_reader reader = {NULL, scenario->document, notes, error, NULL};
    kz_plan_feasibility *feasibility = kz_allocate(2, sizeof *feasibility, error);
    bool ok = feasibility && check_prices(&reader, scenario->management, varied) &&
              check_entries(&reader, scenario, world, varied, feasibility);
    free(feasibility);
    return ok;
}

static void format_zero_setting(const kz_scenario *scenario, plan_entry entry,
                                char setting[SETTING_SIZE]) {
    if (entry.release) {
        const kz_population *species = kz_population_at(scenario, entry.release->population);
        snprintf(setting, SETTING_SIZE, "species.%s.introductions.[%d].count=0", species->name,
                 (int)(entry.release - species->introductions));
        return;
    }
    const kz_management *plan = scenario->management;
    const char *key = entry.verdict->key;
    bool responds = entry.is_treatment ? plan->treatments[entry.index].responds
                                       : plan->surveys[entry.index].delimits;
    snprintf(setting, SETTING_SIZE, "%s.[%d].%s=%s", entry.is_treatment ? "treatments" : "surveys",
             entry.index, key, responds && strcmp(key, "where") == 0 ? "(\"detected\", 0)" : "0");
}

kz_scenario *kz_switch_off_idle_entries(const kz_scenario *scenario, const kz_world *world,
                                        const kz_varied *varied, const kz_notes *notes,
                                        kz_error *error) {
    const kz_management *plan = scenario->management;
    const char *settings[2 * KZ_MAX_ENTRIES];
    kz_overrides zeros = {.settings = settings};
    kz_plan_feasibility feasibility;
    char(*texts)[SETTING_SIZE] = kz_allocate((size_t)entry_count(plan), sizeof *texts, error);
    bool ok = texts && kz_find_feasibility(&feasibility, scenario, world, scenario->steps, error);
    for (int i = 0; ok && i < entry_count(plan); i++) {
        plan_entry entry = entry_of(plan, &feasibility, i);
        if (entry.verdict->status >= KZ_PARTLY_PAID ||
            may_be_fixed_by_study(entry.verdict->status, varied))
            continue;
        format_zero_setting(scenario, entry, texts[i]);
        settings[zeros.count++] = texts[i];
        char why[sizeof error->message];
        explain(scenario, entry, why, sizeof why);
        kz_note(notes, KZ_WARNING, "the best plan is written with %s, since in it %s", texts[i],
                why);
    }
    kz_scenario *amended = ok ? kz_scenario_amend(scenario, &zeros, error) : NULL;
    free(texts);
    return amended;
}
