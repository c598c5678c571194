#include "world/routes/routes.h"

#include "base/text.h"
#include "scenario/uses.h"

#include <stdlib.h>

enum { KEY_SIZE = 8192 };

typedef struct kz_routes {
    struct kz_routes *next;
    char key[KEY_SIZE];
    kz_lookup table;
} kz_routes;

bool kz_has_routes(const kz_kernel *kernel) {
    return kernel->network.file || kernel->links.file;
}

static void write_key(const kz_kernel *kernel, char key[KEY_SIZE]) {
    const kz_network_spec *network = &kernel->network;
    const kz_links_spec *links = &kernel->links;
    const char *parts[] = {network->directed ? "directed" : NULL,
                           network->file,
                           network->variable,
                           links->file,
                           links->from_x,
                           links->from_y,
                           links->to_x,
                           links->to_y,
                           links->weight,
                           network->crs,
                           links->crs};
    /* A column of "" is none, and one that is left out is found by name. */
    *key = '\0';
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        kz_append(key, KEY_SIZE, "%s%s\n", parts[i] ? "=" : "", parts[i] ? parts[i] : "");
}

static const kz_routes *find(const kz_world *world, const kz_kernel *kernel) {
    char key[KEY_SIZE];
    write_key(kernel, key);
    const kz_routes *routes = world->routes;
    while (routes && strcmp(routes->key, key) != 0)
        routes = routes->next;
    return routes;
}

bool kz_routes_find(const kz_world *world, const kz_kernel *kernel, kz_lookup *table,
                    kz_error *error) {
    const kz_routes *routes = find(world, kernel);
    if (!routes)
        return kz_fail(error, "%s: the world was loaded without these routes", kernel->source);
    *table = routes->table;
    return true;
}

static bool read_network(kz_lookup *table, const kz_network_spec *spec, const kz_world *world,
                         const kz_notes *notes, kz_error *error) {
    const kz_grid *grid = &world->grid;
    kz_vector_source source = {.path = spec->file,
                               .crs = spec->crs,
                               .layer = spec->variable,
                               .as_in_0_1 = world->scenario->begun_by_0_1};
    kz_lines lines;
    if (!kz_lines_read(&source, grid, &lines, notes, error))
        return false;
    bool ok = kz_network_tabulate(table, &lines, spec->directed, grid, error);
    kz_lines_free(&lines);
    if (!ok)
        kz_error_prefix(error, "%s", spec->file);
    return ok;
}

static bool load_list(kz_world *world, const kz_kernels *kernels, const kz_notes *notes,
                      kz_error *error) {
    for (int i = 0; i < kernels->count; i++) {
        const kz_kernel *kernel = &kernels->entries[i];
        if (!kz_has_routes(kernel) || find(world, kernel))
            continue;
        kz_routes *routes = kz_allocate(1, sizeof *routes, error);
        if (!routes)
            return false;
        write_key(kernel, routes->key);
        routes->next = world->routes;
        world->routes = routes;
        if (kernel->links.file
                ? !kz_links_read(&routes->table, &kernel->links, world, notes, error)
                : !read_network(&routes->table, &kernel->network, world, notes, error)) {
            kz_error_prefix(error, "%s", kernel->source);
            return false;
        }
    }
    return true;
}

bool kz_routes_load(kz_world *world, const kz_scenario *scenario, const kz_notes *notes,
                    kz_error *error) {
    const kz_kernels *lists[KZ_MAX_KERNEL_LISTS];
    bool ok = true;
    for (int i = 0, count = kz_list_kernels(scenario, lists); ok && i < count; i++)
        ok = load_list(world, lists[i], notes, error);
    return ok;
}

void kz_routes_free(kz_world *world) {
    while (world->routes) {
        kz_routes *routes = world->routes;
        world->routes = routes->next;
        free((void *)routes->table.numbers);
        free(routes);
    }
}

double kz_route_cell(const kz_grid *grid, double x, double y) {
    int row = 0;
    int col = 0;
    return kz_grid_cell_at(grid, x, y, &row, &col) ? (double)row * grid->cols + col : -1;
}

/* A total order, so that no result depends on how the C library sorts ties. */
static int compare_departures(const void *first, const void *second) {
    const kz_departure *a = first;
    const kz_departure *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    if (a->target != b->target)
        return a->target < b->target ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

double *kz_routes_tabulate(kz_lookup *table, kz_departure *departures, size_t count, size_t extra,
                           kz_error *error) {
    qsort(departures, count, sizeof *departures, compare_departures);
    size_t origin_count = 0;
    for (size_t i = 0; i < count; i++)
        origin_count += i == 0 || departures[i].cell != departures[i - 1].cell;
    size_t length = kz_routes_length(origin_count, count);
    double *numbers = kz_allocate(length + extra, sizeof *numbers, error);
    if (!numbers)
        return NULL;
    *table = (kz_lookup){numbers, length + extra};
    numbers[KZ_ORIGIN_COUNT] = (double)origin_count;
    numbers[KZ_DEPARTURE_COUNT] = (double)count;
    double *origins = numbers + KZ_ROUTES_HEADER;
    double *firsts = origins + origin_count;
    double *chances = firsts + origin_count + 1;
    for (size_t origin = 0, first = 0, end = 0; first < count; origin++, first = end) {
        while (end < count && departures[end].cell == departures[first].cell)
            end++;
        origins[origin] = -departures[first].cell;
        firsts[origin + 1] = (double)end;
        double sum = 0;
        for (size_t i = end; i-- > first;)
            chances[i] = sum += departures[i].weight;
        for (size_t i = first; i < end; i++) {
            chances[i] /= sum;
            chances[count + i] = departures[i].target;
        }
    }
    return numbers + length;
}
