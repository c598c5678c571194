#include "dispersal/hop_tables.h"

#include "dispersal/costs.h"

#include <stdlib.h>

_Static_assert((2 * KZ_MAX_REACH + 1) * (2 * KZ_MAX_REACH + 1) <= 1 << (KZ_HOP_LEVELS - 2),
               "the last level leaves out every group");

/* In instructions: a binomial, a further hop of a group, and one mover by itself. */
enum { BINOMIAL = 150, GROUPED_HOP = 35, MOVER = 35 };

/* Under attraction: a hop's count, one mover by itself, and each hop that it searches. */
enum { WEIGHTED_HOP = 230, ATTRACTED_MOVER = 200, SEARCHED_HOP = 12 };

enum { FEW_GROUPS = 4, CROWDED = 8 };

/* Shares that differ by less are taken as equal, far below what a float's chance can tell. */
#define SAME_SHARE 1e-9

typedef struct {
    kz_hop hop;
    double share;
} weighted_hop;

static int by_offset(kz_hop left, kz_hop right) {
    return left.down != right.down ? left.down - right.down : left.across - right.across;
}

static int likeliest_hop_first(const void *a, const void *b) {
    const weighted_hop *left = a;
    const weighted_hop *right = b;
    if (left->share != right->share)
        return left->share > right->share ? -1 : 1;
    return by_offset(left->hop, right->hop);
}

static double share_of(const kz_hop_group *group) {
    return group->size * group->share;
}

static int likeliest_group_first(const void *a, const void *b) {
    const kz_hop_group *left = a;
    const kz_hop_group *right = b;
    if (share_of(left) != share_of(right))
        return share_of(left) > share_of(right) ? -1 : 1;
    return by_offset(left->hops[0], right->hops[0]);
}

/* `total` turns weights into shares. Gives the number of groups. */
static int make_groups(weighted_hop *hops, int count, double total, kz_hop_group *groups) {
    qsort(hops, (size_t)count, sizeof *hops, likeliest_hop_first);
    kz_hop_group *group = groups;
    for (int first = 0; first < count; first += group->size, group++) {
        group->size = KZ_GROUP_HOPS;
        while (first + group->size > count ||
               hops[first + group->size - 1].share < hops[first].share * (1 - SAME_SHARE))
            group->size /= 2;
        for (int i = 0; i < group->size; i++) {
            group->hops[i] = hops[first + i].hop;
            group->share += hops[first + i].share / total / group->size;
        }
    }
    qsort(groups, (size_t)(group - groups), sizeof *groups, likeliest_group_first);
    return (int)(group - groups);
}

/* Under attraction each level is decided by itself, from the movers that have chosen it. */
static void set_attracted_levels(kz_hop_group *groups, const kz_move_part *part) {
    for (int level = 0; kz_groups_before(level) < part->group_count; level++) {
        double hops = 0;
        for (int i = kz_groups_before(level); i < kz_level_end(part, level); i++)
            hops += groups[i].size;
        if (hops > KZ_GROUP_HOPS)
            groups[kz_groups_before(level)].from =
                (float)(WEIGHTED_HOP * (hops - 1) / (ATTRACTED_MOVER + SEARCHED_HOP * hops));
    }
}

/* A cell takes a level's groups if that costs less than sending their movers one by one. It costs
 * nothing more where its neighbours take them, hence the half. */
static void set_chances_and_levels(kz_hop_group *groups, const kz_move_part *part) {
    double later = 0;
    for (int i = part->group_count - 1; i >= 0; i--) {
        groups[i].chance = kz_chance_of_odds(share_of(&groups[i]), later);
        later += share_of(&groups[i]);
    }
    double from = 0;
    for (int level = 0; kz_groups_before(level) < part->group_count; level++) {
        double cost = 0;
        double saving = 0;
        for (int i = kz_groups_before(level); i < kz_level_end(part, level); i++) {
            cost += BINOMIAL * (i + 1 < part->group_count) + GROUPED_HOP * (groups[i].size - 1);
            saving += share_of(&groups[i]) / later * MOVER;
        }
        from = fmin(fmax(from, cost / saving / 2), 1e30);
        for (int i = kz_groups_before(level); i < kz_level_end(part, level); i++) {
            groups[i].from = (float)from;
            groups[i].level = (uint8_t)(level + 1);
        }
    }
}

static size_t columns_of(kz_alias_table table) {
    return table.shift ? (size_t)1 << (32 - table.shift) : 0;
}

/* Gives the number of columns in all. */
static size_t lay_out_tables(const kz_hop_group *groups, kz_move_part *part) {
    size_t columns = 0;
    for (int level = 0; kz_groups_before(level) < part->group_count; level++) {
        size_t hops = 0;
        for (int i = kz_groups_before(level); i < part->group_count; i++)
            hops += groups[i].size;
        kz_alias_table table = {(uint32_t)columns, 31};
        while (columns_of(table) < hops)
            table.shift--;
        part->tables[level] = table;
        columns += columns_of(table);
    }
    return columns;
}

/* Walker's alias method. `hops` has an element for each column, whose shares sum to their number.
 * Two cursors pair each column that is short with one that has too much. */
static void fill_table(weighted_hop *hops, kz_alias_table table, kz_alias_column *columns,
                       uint32_t *ties) {
    size_t count = columns_of(table);
    columns += table.first;
    ties += table.first;
    for (size_t i = 0; i < count; i++)
        columns[i] = (kz_alias_column){0, hops[i].hop, hops[i].hop};
    size_t donor = 0;
    for (size_t next = 0; next < count; next++)
        for (size_t i = next; i <= next && hops[i].share < 1;) {
            while (donor < count && hops[donor].share < 1)
                donor++;
            if (donor == count)
                return;
            uint64_t threshold = (uint64_t)ldexp(hops[i].share, (int)table.shift + 32);
            columns[i].threshold = (uint32_t)(i << table.shift) + (uint32_t)(threshold >> 32);
            ties[i] = (uint32_t)threshold;
            columns[i].above = hops[donor].hop;
            hops[donor].share -= 1 - hops[i].share;
            i = donor;
        }
}

static void fill_level(const kz_hop_group *groups, const kz_move_part *part, int level,
                       weighted_hop *hops, kz_alias_column *columns, uint32_t *ties) {
    kz_alias_table table = part->tables[level];
    const kz_hop_group *first = groups + kz_groups_before(level);
    double total = 0;
    for (int i = part->group_count - 1; i >= kz_groups_before(level); i--)
        total += share_of(&groups[i]);
    double scale = (double)columns_of(table) / total;
    size_t count = 0;
    for (const kz_hop_group *group = first; group < groups + part->group_count; group++)
        for (int i = 0; i < group->size; i++)
            hops[count++] = (weighted_hop){group->hops[i], group->share * scale};
    while (count < columns_of(table))
        hops[count++] = (weighted_hop){first->hops[0], 0};
    fill_table(hops, table, columns, ties);
}

static bool make_block(kz_hop_tables *tables, kz_move_part *part, const kz_hop_group *groups,
                       weighted_hop *scratch, kz_error *error) {
    size_t group_bytes = (size_t)part->group_count * sizeof *groups;
    tables->bytes =
        group_bytes + tables->column_count * (sizeof(kz_alias_column) + sizeof(uint32_t));
    tables->block = kz_allocate(tables->bytes, 1, error);
    if (!tables->block)
        return false;
    memcpy(tables->block, groups, group_bytes);
    kz_alias_column *columns =
        (kz_alias_column *)((kz_hop_group *)tables->block + part->group_count);
    for (int level = 0; part->tables[level].shift; level++)
        fill_level(groups, part, level, scratch, columns,
                   (uint32_t *)(columns + tables->column_count));
    return true;
}

bool kz_hop_tables_make(kz_hop_tables *tables, kz_move_part *part, const double *weights, int reach,
                        double jumping, bool attracted, double crowd, kz_error *error) {
    size_t offsets = kz_offset_count((kz_offsets){0, reach, reach});
    weighted_hop *hops = kz_allocate(2 * offsets, sizeof *hops, error);
    kz_hop_group *groups = hops ? kz_allocate(offsets, sizeof *groups, error) : NULL;
    if (!groups) {
        free(hops);
        return false;
    }
    int count = 0;
    double hopping = 0;
    for (int down = -reach; down <= reach; down++)
        for (int across = -reach; across <= reach; across++, weights++)
            if (*weights > 0) {
                hops[count++] = (weighted_hop){{(int8_t)down, (int8_t)across}, *weights};
                hopping += *weights;
                int further = abs(down) > abs(across) ? abs(down) : abs(across);
                part->reach = further > part->reach ? further : part->reach;
            }
    part->jumping = count ? kz_chance_of_odds(jumping, hopping) : (kz_chance){1, 0};
    part->group_count = make_groups(hops, count, hopping + jumping, groups);
    if (attracted)
        set_attracted_levels(groups, part);
    else
        set_chances_and_levels(groups, part);
    tables->column_count = attracted ? 0 : lay_out_tables(groups, part);
    /* Where few cells have too few movers for a small stencil, they cost less by the same way as
     * their neighbours. */
    part->takes_every_group = count > 0 && part->group_count <= FEW_GROUPS &&
                              crowd * hopping >= CROWDED * groups[part->group_count - 1].from;
    bool ok = make_block(tables, part, groups, hops, error);
    free(groups);
    free(hops);
    return ok;
}

void kz_hop_tables_place(const kz_hop_tables *tables, const void *copy, kz_move_part *part) {
    part->groups = copy;
    part->columns = (const kz_alias_column *)(part->groups + part->group_count);
    part->ties = (const uint32_t *)(part->columns + tables->column_count);
}
