/* Reading only the varied groups again gives what reading the whole scenario does. */
#include "scenario/layer_roles.h"
#include "scenario/management.h"
#include "scenario/schema/document.h"
#include "scenario/uses.h"
#include "scenario/vary_groups.h"
#include "support/testing.h"

#include <stdlib.h>
#include <string.h>

static const char TEXT[] =
    "grid = { like = \"hosts\"; };\n"
    "time = { start = \"2016-01-01\"; end = \"2017-12-31\"; step_length = \"1 month\"; };\n"
    "layers = { hosts = \"hosts.tif\"; heat = { file = \"heat.tif\"; times = 2; }; };\n"
    "population = { capacity = (\"hosts\", 2.0); sites = 100; allee = 2;\n"
    "  survival = { value = 0.8; per = \"1 year\"; };\n"
    "  cell_survival = { value = \"heat\"; months = [1]; otherwise = 1; };\n"
    "  stages = ({ name = \"egg\"; advance = { value = (\"heat\", 0.5); per = \"2 months\"; }; },\n"
    "            { name = \"adult\"; fecundity = (1.6, \"hosts\");\n"
    "              movement = { kernel = \"gaussian\"; scale = 90; share = 0.5; }; }); };\n"
    "dispersal = ({ kernel = \"weibull\"; median = 800; shape = 2; permeability = \"heat\"; },\n"
    "             { kernel = \"uniform\"; share = 0.125; });\n"
    "introductions = ({ layer = \"hosts\"; }, { row = 1; col = 2; step = 2; stage = \"adult\"; "
    "});\n"
    "observations = ({ layer = \"hosts\"; step = 3; detect = 0.5; regions = \"heat\"; });\n"
    "surveys = ({ where = (\"heat\", 0.5); detect = 0.5; cost_per_ha = 5; months = [6]; });\n"
    "treatments = ({ where = \"detected\"; buffer = 400; kill = 0.9; stages = [\"adult\"];\n"
    "                at_steps = [7]; });\n"
    "zones = { park = \"hosts\"; }; impacts = { trees = { value = 100; discount = 0.03; }; };\n"
    "analysis = { stages = [\"adult\"]; };\n";

static void print_quantity(FILE *stream, const kz_quantity *quantity) {
    fprintf(stream, "%s %d:", quantity->source, quantity->given);
    for (const kz_factor *factor = quantity->factors;
         factor < quantity->factors + quantity->factor_count; factor++)
        fprintf(stream, " %a %d %u %a", factor->number, factor->layer, factor->idle_months,
                factor->periods);
}

static bool print_use(void *stream, kz_use use) {
    print_quantity(stream, use.quantity);
    return fprintf(stream, " %d\n", use.range) > 0;
}

static void print_kernels(FILE *stream, const kz_kernels *kernels) {
    for (const kz_kernel *at = kernels->entries; at < kernels->entries + kernels->count; at++)
        fprintf(stream, "%a %a %a %a\n", at->share, at->scale, at->median, at->shape);
}

static void print_plan(FILE *stream, const kz_management *plan) {
    fprintf(stream, "%a %a %d %d %d %a\n", plan->budget.amount, plan->surveys->cost.factors->number,
            plan->zones->layer, plan->impact_count, plan->protects, plan->impacts->discount);
    for (int i = 0; i < plan->treatment_count; i++)
        fprintf(stream, "%a %u\n", plan->treatments[i].buffer, plan->treatments[i].target.stages);
}

static char *parameters_of(const kz_scenario *scenario) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const kz_population *population = &scenario->population;
    kz_each_use(scenario, print_use, stream);
    print_quantity(stream, &population->sites);
    print_kernels(stream, &scenario->population.dispersal);
    for (int i = 0; i < population->stage_count; i++) {
        print_kernels(stream, &population->stages[i].movement);
        fprintf(stream, "%s %d\n", population->stages[i].name, population->stages[i].analysed);
    }
    for (int i = 0; i < scenario->population.introduction_count; i++)
        fprintf(stream, "%u %d %a\n", scenario->population.introductions[i].count,
                scenario->population.introductions[i].step,
                scenario->population.introductions[i].place.x);
    print_plan(stream, scenario->management);
    fprintf(stream, "%a %a %d %d\n", population->allee, scenario->layers[1].times,
            scenario->observations->step, scenario->observations->entry->regions);
    fclose(stream);
    return text;
}

typedef struct {
    kz_scenario *base;
    int partly_read, wholly_read, refused;
} comparison;

static void compare(comparison *self, const char *key) {
    const double values[] = {-1, 0, 0.25, 1, 3, 150};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        kz_error errors[2];
        kz_parameter parameter = {key, values[i]};
        kz_scenario *whole = kz_scenario_vary(self->base, &parameter, 1, &errors[0]);
        kz_scenario *part = kz_scenario_vary_groups(self->base, &parameter, 1, &errors[1]);
        assert_int_equal(!whole, !part);
        if (!whole || !part) {
            assert_string_equal(errors[0].message, errors[1].message);
            self->refused++;
            continue;
        }
        char *texts[] = {parameters_of(whole), parameters_of(part)};
        assert_string_equal(texts[0], texts[1]);
        assert_true(kz_same_layer_roles(whole, part));
        ++*(part->layers == self->base->layers ? &self->partly_read : &self->wholly_read);
        free(texts[0]);
        free(texts[1]);
        kz_scenario_free(whole);
        kz_scenario_free(part);
    }
}

static void compare_all_within(comparison *self, const kz_value *group) {
    KZ_EACH_VALUE (value, group) {
        char key[256] = "";
        kz_value_append_key(value, key, sizeof key);
        if (kz_key_may_vary(key))
            compare(self, key);
        compare_all_within(self, value);
    }
}

static void any_key_gives_the_same_parameters_or_error(void **state) {
    (void)state;
    kz_error error;
    comparison self = {.base = kz_scenario_parse(TEXT, "s.cfg", NULL, NULL, &error)};
    if (!self.base) {
        fail_msg("%s", error.message);
        return;
    }
    char *before = parameters_of(self.base);
    compare_all_within(&self, self.base->document->root);
    const char *absent[] = {"budget.per_year",        "dispersal.[0].scale",
                            "dispersal.[2].share",    "introductions.[0].rate",
                            "introductions.[2].rate", "impacts.more.value",
                            "treatments.[1].kill",    "treatments.[0].protect_steps",
                            "population.unknown",     "population.stages.[1].fecundity.[2]"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        compare(&self, absent[i]);
    assert_true(self.partly_read > 100 && self.wholly_read > 20 && self.refused > 100);
    char *after = parameters_of(self.base);
    assert_string_equal(before, after);
    free(before);
    free(after);
    kz_scenario_free(self.base);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_key_gives_the_same_parameters_or_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
