#include "engine/ecology/host_kinds.h"

#include "engine/ecology/delays.h"
#include "engine/passes.h"

_Static_assert((int)KZ_MAX_HOST_KINDS < (int)KZ_STAGE_SLOTS, "a sum has a term for each kind");

void kz_want_host_kinds(kz_state *state, const kz_population *population) {
    if (population->host_kinds && !population->sites.given)
        kz_state_want_map(state, KZ_STATE_SITES, KZ_FLOAT32);
    if (population->host_kinds && population->cell_survival.given)
        kz_state_want_map(state, KZ_STATE_TOSSES, KZ_FLOAT32);
}

static void add_term(kz_terms *terms, kz_plane counts, kz_field weight) {
    terms->at[terms->count].counts = counts;
    terms->at[terms->count++].weight = weight;
}

/* Lists the capacities of the first `count` kinds that have a map, and sums the others. */
static float list_capacities(const kz_run *run, int count, kz_terms *terms) {
    float even = 0;
    for (int i = 0; i < count; i++) {
        const kz_habitat *habitat = &run->others[i]->pass.population.habitat;
        if (habitat->capacity_map.cells)
            add_term(terms, habitat->capacity_map, kz_field_of(1, NULL));
        else
            even += (float)habitat->capacity;
    }
    return even;
}

static kz_field sum_capacities(kz_run *run) {
    kz_count_sum *sum = &run->pass.with.sum;
    *sum = (kz_count_sum){.to = kz_state_plane(&run->state, KZ_STATE_SITES)};
    sum->even = list_capacities(run, run->population->host_kinds, &sum->terms);
    if (sum->terms.count == 0)
        return kz_field_of(sum->even, NULL);
    bool changed = false;
    KZ_EACH_PART (kind, run)
        changed |= kind->capacity_changed;
    if (changed)
        kz_run_pass(run, KZ_PASS_SUM_WEIGHTED, false);
    return kz_field_of(1, sum->to.cells);
}

void kz_share_sites(kz_run *run) {
    if (!run->population->host_kinds)
        return;
    const kz_habitat *whole = &run->pass.population.habitat;
    kz_field sites = whole->sites_given ? whole->sites : sum_capacities(run);
    KZ_EACH_PART (kind, run) {
        kz_habitat *habitat = &kind->pass.population.habitat;
        habitat->sites = sites;
        habitat->sites_given = true;
        kz_set_establishment(habitat, habitat->establishment);
    }
}

/* `field` is that of each kind, and of their sum. */
static void sum_field(kz_run *run, int field, bool live_only) {
    kz_count_sum *sum = &run->pass.with.sum;
    *sum = (kz_count_sum){.to = kz_state_plane(&run->state, field)};
    KZ_EACH_PART (kind, run)
        add_term(&sum->terms, kz_state_plane(&kind->state, field), kz_field_of(1, NULL));
    kz_run_pass(run, KZ_PASS_SUM_COUNTS, live_only);
}

void kz_sum_host_kinds(kz_run *run) {
    if (!run->population->host_kinds)
        return;
    KZ_EACH_PART (kind, run) {
        run->pass.with.derive = (kz_derive){.from.cells = kind->pass.population.live};
        kz_run_pass_over_list(run, KZ_PASS_MERGE_LIVE_TILES,
                              run->state.fields[KZ_STATE_LIVE].bytes);
    }
    for (int stage = 0; stage < run->population->stage_count; stage++)
        sum_field(run, KZ_STATE_COUNTS + stage, true);
}

void kz_sum_living_hosts(kz_run *run) {
    if (!run->population->host_kinds)
        return;
    KZ_EACH_PART (kind, run)
        kz_map_living_hosts(kind);
    sum_field(run, KZ_STATE_HOSTS, false);
    run->pass.population.habitat.capacity_map = kz_state_plane(&run->state, KZ_STATE_HOSTS);
}

kz_field kz_take_cell_survival(kz_run *run) {
    kz_habitat *habitat = &run->pass.population.habitat;
    kz_field chance = habitat->cell_survival;
    if (run->population->host_kinds && !kz_is_certain(chance)) {
        kz_sum_host_kinds(run);
        kz_fill_live_rates(run);
        run->pass.with.derive = (kz_derive){.to = kz_state_plane(&run->state, KZ_STATE_TOSSES)};
        kz_run_pass(run, KZ_PASS_TOSS_CELLS, true);
        chance = kz_field_of(1, run->pass.with.derive.to.cells);
    }
    habitat->cell_survival = kz_field_of(1, NULL);
    return chance;
}

const float *kz_produce_on_host_kinds(kz_run *run) {
    bool disperses = run->population->dispersal.count > 0;
    kz_plane output = kz_state_plane(&run->state, disperses ? KZ_STATE_OUTPUT : KZ_STATE_PRESSURE);
    kz_count_sum *sum = &run->pass.with.sum;
    *sum = (kz_count_sum){.to = output};
    KZ_EACH_PART (kind, run)
        for (int index = 0; index < kind->population->stage_count; index++) {
            const kz_stage_state *stage = &kind->pass.population.stages[index];
            if (sum->terms.count == KZ_STAGE_SLOTS) {
                kz_run_pass(run, KZ_PASS_SUM_WEIGHTED, true);
                *sum = (kz_count_sum){.to = output, .adds = true};
            }
            if (stage->rates.fecundity.number > 0)
                add_term(&sum->terms, stage->counts, stage->rates.fecundity);
        }
    kz_run_pass(run, KZ_PASS_SUM_WEIGHTED, true);
    if (run->population->allee == 0)
        return output.cells;
    kz_sum_host_kinds(run);
    kz_encounter *encounter = &run->pass.with.encounter;
    *encounter =
        (kz_encounter){{output.cells, output.cells}, .allee = (float)run->population->allee};
    kz_list_stages(run, kz_resident_stages(run->population), kz_field_of(1, NULL), &encounter->own);
    kz_run_pass(run, KZ_PASS_MATE, true);
    return output.cells;
}

static void empty_map(kz_run *run, kz_state_name name) {
    run->pass.with.derive = (kz_derive){.to = kz_state_plane(&run->state, name)};
    kz_run_pass(run, KZ_PASS_COPY, true);
}

void kz_begin_host_kinds(kz_run *run) {
    if (run->population->dispersal.count > 0)
        empty_map(run, KZ_STATE_OUTPUT);
    KZ_EACH_PART (kind, run)
        run->backend->copy(run->backend, kind->pass.population.live, run->pass.population.live,
                           run->state.fields[KZ_STATE_LIVE].bytes);
}

void kz_land_jumps_on(kz_run *kind) {
    const kz_run *top = kind->top;
    kz_host_landing *landing = &kind->pass.with.landing;
    *landing = (kz_host_landing){.landed = kz_state_memory(&top->state, KZ_STATE_LANDED),
                                 .is_last = kind->population->index == top->population->host_kinds};
    landing->even_earlier = list_capacities(top, kind->population->index - 1, &landing->earlier);
    if (landing->landed)
        kz_run_pass_over(kind, KZ_PASS_LAND_ON_KIND, kind->state.shape, top->pass.population.live);
}

void kz_finish_host_kinds(kz_run *run) {
    empty_map(run, KZ_STATE_PRESSURE);
    kz_field cell_survival = kz_take_cell_survival(run);
    if (kz_is_certain(cell_survival))
        return;
    KZ_EACH_PART (kind, run) {
        kind->pass.with.deaths = (kz_deaths){
            .stages = UINT32_MAX, .survival = kz_field_of(1, NULL), .cell_survival = cell_survival};
        kz_run_pass(kind, KZ_PASS_DEATHS, true);
        kz_note_emptied_cells(kind);
    }
}
