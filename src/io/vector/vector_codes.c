/* Gives a cell to each code whose shapes cover no cell's centre. */
#include "io/vector/burn_job.h"

#include <stdlib.h>

typedef struct {
    float code;
    size_t cells;
} code_count;

typedef struct {
    code_count *codes; /* rising */
    size_t count;
} histogram;

static int by_code(const void *first, const void *second) {
    float a = ((const code_count *)first)->code;
    float b = ((const code_count *)second)->code;
    return (a > b) - (a < b);
}

/* NULL for the background. */
static code_count *find(const histogram *all, float code) {
    return bsearch(&(code_count){code, 0}, all->codes, all->count, sizeof *all->codes, by_code);
}

static bool count_codes(const kz_burn_job *map, histogram *all) {
    all->codes = kz_allocate(map->file.part_count + 1, sizeof *all->codes, map->error);
    if (!all->codes)
        return false;
    for (size_t i = 0; i < map->file.part_count; i++)
        all->codes[i].code = map->file.parts[i].value;
    qsort(all->codes, map->file.part_count, sizeof *all->codes, by_code);
    for (size_t i = 0; i < map->file.part_count; i++) {
        float code = all->codes[i].code;
        if (code != map->legend->background &&
            (!all->count || code != all->codes[all->count - 1].code))
            all->codes[all->count++].code = code;
    }
    code_count *entry = NULL;
    for (size_t i = 0, cells = kz_grid_cells(map->grid); i < cells; i++) {
        if (i == 0 || map->values[i] != map->values[i - 1])
            entry = find(all, map->values[i]);
        if (entry)
            entry->cells++;
    }
    return true;
}

/* The one with most of the part, of those that are no code's last. */
static void take_cell(kz_burn_job *map, const histogram *all, code_count *own) {
    const kz_share *best = NULL;
    for (size_t i = 0; i < map->shares.count; i++) {
        const kz_share *run = &map->shares.runs[i];
        const code_count *entry = find(all, map->values[run->first]);
        if ((!entry || entry->cells > 1) && (!best || run->amount > best->amount))
            best = run;
    }
    if (!best)
        return;
    code_count *entry = find(all, map->values[best->first]);
    if (entry)
        entry->cells--;
    map->values[best->first] = own->code;
    own->cells++;
}

static bool visit_lost(kz_burn_job *map, const histogram *all, bool refusing) {
    for (size_t i = 0; i < map->file.part_count; i++) {
        const kz_part *part = &map->file.parts[i];
        code_count *own = find(all, part->value);
        if (!own || own->cells || (part->dimension == 2 && !part->size.narrow))
            continue;
        if (!kz_share_out_part(map, part))
            return false;
        if (refusing && map->shares.count)
            return kz_refuse_doubtful(map->notes, map->error,
                                      "%s: code %.9g (feature %lld) shares its cell with another "
                                      "code, and a cell holds one. Use smaller cells, or merge "
                                      "codes with classes",
                                      map->path, part->value, part->feature);
        take_cell(map, all, own);
    }
    return true;
}

bool kz_place_lost_codes(kz_burn_job *map) {
    histogram all = {0};
    bool ok = count_codes(map, &all) && visit_lost(map, &all, false) && visit_lost(map, &all, true);
    free(all.codes);
    return ok;
}
