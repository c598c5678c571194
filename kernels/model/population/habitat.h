/* A cell's hosts and chances in one step, and the flags that end a run. */
#pragma once

#include "kernels/model/core/lanes.h"
#include "kernels/model/core/tiles.h"
#include "kernels/model/random/lane_samplers.h"

/* How arriving propagules compete for a cell. */
typedef enum {
    KZ_FOR_SITES,
    KZ_FREELY,
    KZ_AS_BEVERTON_HOLT,
    KZ_AS_RICKER,
} kz_competition_rule;

typedef struct {
    kz_plane capacity_map; /* optional */
    uint32_t capacity;     /* where there is no map */
    kz_plane hosts_killed; /* optional */
    kz_field sites;
    bool sites_given; /* else they are the capacity before any host died */
    kz_field establishment, cell_survival;
    float per_site; /* kz_per_site of the numbers, for where no map comes into it */
} kz_habitat;

/* Whether hosts are alike everywhere, and no cell fails as a whole. */
KZ_SHARED bool kz_is_homogeneous(const kz_habitat *habitat) {
    return !habitat->capacity_map.cells && !habitat->hosts_killed.cells && !habitat->sites.map &&
           !habitat->establishment.map && kz_is_certain(habitat->cell_survival);
}

/* A copy of such a habitat, in which the compiler can see that it is one. */
KZ_RULE kz_habitat kz_as_homogeneous(kz_habitat habitat) {
    kz_field certain = {NULL, 1.0F, 0.0F};
    habitat.capacity_map.cells = habitat.hosts_killed.cells = NULL;
    habitat.sites.map = habitat.establishment.map = NULL;
    habitat.cell_survival = certain;
    return habitat;
}

/* Flags that end a run with an error. */
typedef struct {
    uint8_t overflow, too_many_jumps, abort_flag, interrupted;
    uint32_t jump_batches; /* see KZ_JUMP_BATCH */
} kz_alarms;

KZ_RULE uint32_t kz_hosts_at(const kz_habitat *habitat, size_t cell) {
    uint32_t hosts =
        habitat->capacity_map.cells ? kz_count_at(habitat->capacity_map, cell) : habitat->capacity;
    if (habitat->hosts_killed.cells)
        hosts -= kz_least(hosts, kz_count_at(habitat->hosts_killed, cell));
    return hosts;
}

KZ_SHARED float kz_per_site(float establishment, float sites) {
    return sites > 0.0F ? establishment / sites : 0.0F;
}

/* Once the capacity and the sites are set. */
KZ_SHARED void kz_set_establishment(kz_habitat *habitat, kz_field establishment) {
    habitat->establishment = establishment;
    habitat->per_site =
        kz_per_site(establishment.number,
                    habitat->sites_given ? habitat->sites.number : (float)habitat->capacity);
}

/* A propagule's chance to take one given free host. `capacity` is that before any host died. */
KZ_RULE void kz_load_per_site(const kz_habitat *habitat, size_t cell,
                              const uint32_t capacity[KZ_LANES], float per_site[KZ_LANES]) {
    bool sites_vary =
        habitat->sites_given ? habitat->sites.map != NULL : habitat->capacity_map.cells != NULL;
    if (!sites_vary && !habitat->establishment.map) {
        KZ_EACH_LANE (lane)
            per_site[lane] = habitat->per_site;
        return;
    }
    float sites[KZ_LANES];
    if (habitat->sites_given) {
        kz_load_field(habitat->sites, cell, sites);
    } else {
        KZ_EACH_LANE (lane)
            sites[lane] = (float)capacity[lane];
    }
    kz_load_field(habitat->establishment, cell, per_site);
    KZ_EACH_LANE (lane)
        per_site[lane] = kz_per_site(per_site[lane], sites[lane]);
}

KZ_RULE void kz_load_capacity(const kz_habitat *habitat, size_t cell, uint32_t capacity[KZ_LANES]) {
    if (habitat->capacity_map.cells) {
        kz_load_counts(habitat->capacity_map, cell, capacity);
    } else {
        KZ_EACH_LANE (lane)
            capacity[lane] = habitat->capacity;
    }
}

KZ_RULE void kz_deduct_killed(const kz_habitat *habitat, size_t cell, uint32_t hosts[KZ_LANES]) {
    if (!habitat->hosts_killed.cells)
        return;
    uint32_t killed[KZ_LANES];
    kz_load_counts(habitat->hosts_killed, cell, killed);
    KZ_EACH_LANE (lane)
        hosts[lane] -= kz_least(hosts[lane], killed[lane]);
}

KZ_RULE void kz_load_living_hosts(const kz_habitat *habitat, size_t cell,
                                  uint32_t hosts[KZ_LANES]) {
    kz_load_capacity(habitat, cell, hosts);
    kz_deduct_killed(habitat, cell, hosts);
}

/* The living hosts, and kz_load_per_site. */
KZ_RULE void kz_load_hosts(const kz_habitat *habitat, size_t cell, uint32_t hosts[KZ_LANES],
                           float per_site[KZ_LANES]) {
    kz_load_capacity(habitat, cell, hosts);
    kz_load_per_site(habitat, cell, hosts, per_site);
    kz_deduct_killed(habitat, cell, hosts);
}

/* A count that does not fit its plane raises the alarm, and stays short of the outside mark. */
KZ_RULE uint32_t kz_saturated(uint64_t count, kz_type type, kz_alarms *alarms) {
    if (count < kz_outside(type))
        return (uint32_t)count;
    kz_set_flag(&alarms->overflow);
    return kz_outside(type) - 1;
}

/* The same for a sum. */
KZ_RULE void kz_add_saturating(uint32_t counts[KZ_LANES], const uint32_t more[KZ_LANES],
                               kz_type type, kz_alarms *alarms) {
    uint32_t excess = 0;
    KZ_EACH_LANE (lane) {
        uint32_t fitting = kz_least(more[lane], kz_outside(type) - 1 - counts[lane]);
        excess |= more[lane] ^ fitting;
        counts[lane] += fitting;
    }
    if (excess)
        kz_set_flag(&alarms->overflow);
}
