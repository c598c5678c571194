#include "ensemble/description.h"

#include "base/text.h"
#include "io/checksum.h"
#include "scenario/schema/document.h"
#include "world/layers/landscape.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A layer that introduces into more cells than this is a range, not places to mark. */
enum { MOST_LAYER_PLACES = 2000 };

static const kz_result_map maps[KZ_MAP_SUBTOTAL] = {
    [KZ_MAP_ABUNDANCE] = {"abundance", "individuals", .timed = true},
    [KZ_MAP_ARRIVAL] = {"arrival", "first step occupied, or -1 if never"},
    [KZ_MAP_WINDOW_MEAN] = {"window_mean", "mean abundance in the window", .timed = true},
    [KZ_MAP_WINDOW_VARIANCE] = {"window_variance", "variance of abundance in the window",
                                .timed = true},
    [KZ_MAP_LEVEL] = {"level", "index of the nearest level", .timed = true},
    [KZ_MAP_HOSTS] = {"hosts", "capacity", .timed = true},
    [KZ_MAP_FOUND] = {"found", "individuals found in the latest step with a survey", .timed = true},
};

static bool list_days(kz_result_header *header, const kz_calendar *calendar, kz_error *error) {
    if (!calendar->given)
        return true;
    header->days = kz_allocate((size_t)header->steps + 1, sizeof *header->days, error);
    for (int step = 0; header->days && step <= header->steps; step++)
        header->days[step] = kz_first_day(calendar, step + 1);
    return header->days;
}

static bool copy_files(const kz_world *world, kz_input_file **files, int *count, kz_error *error) {
    *files = kz_allocate((size_t)world->file_count, sizeof **files, error);
    bool ok = *files;
    for (int i = 0; ok && i < world->file_count; i++) {
        kz_input_file *input = &(*files)[(*count)++];
        memcpy(input->sha256, world->files[i].sha256, sizeof input->sha256);
        input->path = kz_copy_text(world->files[i].path, error);
        ok = input->path;
    }
    return ok;
}

/* A scenario may also come from a pipe, or be built into the program. */
static bool add_source(kz_result_header *header, const char *path, kz_error *error) {
    struct stat file;
    return stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
           kz_checksum_add(&header->sources, &header->source_count, path, false, error);
}

static bool was_read(const kz_world *world, const char *path) {
    for (int i = 0; i < world->file_count; i++)
        if (strcmp(world->files[i].path, path) == 0)
            return true;
    return false;
}

/* A layer's files of other dates are not read, so dashes stand for their checksums. */
static bool add_unread_files(kz_result_header *header, const kz_layer_spec *layer,
                             const kz_world *world, kz_error *error) {
    if (!layer->file_count)
        return true;
    size_t room = (size_t)header->source_count + (size_t)layer->file_count;
    kz_input_file *sources = realloc(header->sources, room * sizeof *sources);
    if (!sources)
        return kz_fail(error, "out of memory");
    header->sources = sources;
    for (int i = 0; i < layer->file_count; i++) {
        if (was_read(world, layer->files[i]))
            continue;
        kz_input_file source = {.path = kz_copy_text(layer->files[i], error)};
        if (!source.path)
            return false;
        memset(source.sha256, '-', sizeof source.sha256 - 1);
        sources[header->source_count++] = source;
    }
    return true;
}

static bool list_files(kz_result_header *header, const kz_scenario *scenario, const kz_world *world,
                       kz_error *error) {
    const kz_document *document = scenario->document;
    bool ok = copy_files(world, &header->inputs, &header->input_count, error) &&
              copy_files(world, &header->sources, &header->source_count, error) &&
              add_source(header, document->path, error);
    for (const kz_include *each = document->includes; ok && each; each = each->next)
        ok = add_source(header, each->path, error);
    ok = ok && kz_checksums_end(kz_checksums_begin(header->sources + world->file_count,
                                                   header->source_count - world->file_count, error),
                                true, error);
    for (int i = 0; ok && i < scenario->layer_count; i++)
        ok = add_unread_files(header, &scenario->layers[i], world, error);
    return ok;
}

static bool list_layer_places(kz_result_header *header, const kz_scenario *scenario,
                              const kz_world *world, const kz_introduction *entry,
                              kz_error *error) {
    float *line = kz_allocate((size_t)world->grid.cols, sizeof *line, error);
    kz_landscape *landscape = line ? kz_landscape_open(scenario, world, error) : NULL;
    bool ok = landscape && kz_landscape_seek(landscape, entry->step, error);
    kz_quantity_in_step amount =
        ok ? kz_landscape_read(landscape, &entry->amount) : (kz_quantity_in_step){0};
    kz_result_introduction *places = header->introductions + header->introduction_count;
    size_t count = 0;
    for (int row = 0; amount.has_map && row < world->grid.rows && count <= MOST_LAYER_PLACES;
         row++) {
        kz_landscape_map(landscape, &entry->amount, row, 1, line);
        for (int col = 0; col < world->grid.cols; col++)
            if (line[col] * amount.number >= 0.5 && count++ < MOST_LAYER_PLACES)
                places[count - 1] = (kz_result_introduction){row, col, entry->step};
    }
    header->introduction_count += count <= MOST_LAYER_PLACES ? count : 0;
    kz_landscape_close(landscape);
    free(line);
    return ok;
}

static bool list_introductions(kz_result_header *header, const kz_scenario *scenario,
                               const kz_world *world, kz_error *error) {
    size_t count = 0;
    for (int i = 0; i < scenario->population.introduction_count; i++)
        count += scenario->population.introductions[i].kind == KZ_AT_LAYER
                     ? MOST_LAYER_PLACES
                     : world->arrivals[i].count;
    header->introductions = kz_allocate(count, sizeof *header->introductions, error);
    for (int i = 0; header->introductions && i < scenario->population.introduction_count; i++)
        for (size_t j = 0; j < world->arrivals[i].count; j++) {
            const kz_arrival *cell = &world->arrivals[i].cells[j];
            header->introductions[header->introduction_count++] = (kz_result_introduction){
                cell->row, cell->col, scenario->population.introductions[i].step};
        }
    bool ok = header->introductions;
    for (int i = 0; ok && i < scenario->population.introduction_count; i++)
        if (scenario->population.introductions[i].kind == KZ_AT_LAYER)
            ok = list_layer_places(header, scenario, world, &scenario->population.introductions[i],
                                   error);
    return ok;
}

bool kz_describe_run(kz_result_header *header, const kz_scenario *scenario, const kz_world *world,
                     const kz_backend *backend, kz_error *error) {
    header->seed = scenario->seed;
    header->steps = scenario->steps;
    header->replicates = scenario->replicates;
    header->scenario = kz_scenario_text(scenario, error);
    return header->scenario && kz_grid_copy(&header->grid, &world->grid, error) &&
           (header->name = kz_copy_text(scenario->name, error)) &&
           (header->backend = kz_copy_text(backend->name, error)) &&
           list_days(header, &scenario->calendar, error) &&
           kz_polylines_append(&header->outlines, &world->outlines, &world->grid, error) &&
           list_files(header, scenario, world, error) &&
           list_introductions(header, scenario, world, error);
}

bool kz_describe_map(kz_result_map *entry, const kz_scenario *scenario, const kz_run *run,
                     kz_map map) {
    *entry = maps[map < KZ_MAP_SUBTOTAL ? map : KZ_MAP_ABUNDANCE];
    if (!kz_run_has_map(run, map, &entry->type))
        return false;
    if (map >= KZ_MAP_SUBTOTAL) {
        kz_subtotal subtotal = kz_subtotal_at(scenario, (int)map - KZ_MAP_SUBTOTAL);
        snprintf(entry->name, sizeof entry->name, "abundance_%s", subtotal.name);
        snprintf(entry->description, sizeof entry->description, "%s%s", subtotal.kind,
                 subtotal.name);
    }
    return true;
}

kz_result_map kz_describe_layer(const char *name) {
    kz_result_map entry = {.type = KZ_FLOAT32};
    snprintf(entry.name, sizeof entry.name, KZ_LAYER_PREFIX "%s", name);
    snprintf(entry.description, sizeof entry.description, "%s, at the start", name);
    return entry;
}
