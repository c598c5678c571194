#include "study/forecast/setup/scenario_text.h"

#include "base/path.h"
#include "base/text.h"
#include "io/vector/vector.h"
#include "study/compare/map_source.h"
#include "study/starter/key_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    NAME_SIZE = 48,
    MOST_LAYERS = KZ_MAX_COVARIATES + KZ_MAX_EFFORT_LAYERS + KZ_MAX_TREATED_LAYERS
};

static const char *const OWN_NAMES = "habitat|first_year|regions|zones";

typedef struct {
    const char *file;
    char name[NAME_SIZE];
} named_layer;

typedef struct {
    FILE *text;
    const kz_forecast_request *request;
    const kz_forecast_choices *choices;
    named_layer layers[MOST_LAYERS]; /* those that are named after their files */
    int layer_count;
    kz_error *error;
} writer;

static const kz_memory_input *memory_of(const writer *self) {
    return self->request->starter.habitat.memory;
}

static bool is_vector(const writer *self, const char *file) {
    return !kz_memory_find(memory_of(self), file) && kz_is_vector(file);
}

static bool is_table(const writer *self, const char *file) {
    return kz_map_source_kind_of(memory_of(self), file) == KZ_MAP_SOURCE_RECORDS;
}

static bool is_taken(const writer *self, const char *name) {
    for (int i = 0; i < self->layer_count; i++)
        if (strcmp(self->layers[i].name, name) == 0)
            return true;
    return kz_is_among(name, OWN_NAMES);
}

/* The file's name in ASCII letters and digits, which a key may have. */
static void name_layer(const writer *self, const char *file, char name[NAME_SIZE]) {
    char stem[NAME_SIZE - 12];
    file = kz_file_name(file);
    snprintf(stem, sizeof stem, "%s%.*s", isalpha((unsigned char)*file) ? "" : "map_",
             kz_stem_length(file), file);
    for (char *letter = stem; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    snprintf(name, NAME_SIZE, "%s", stem);
    for (int number = 2; is_taken(self, name) || kz_is_among(name, "true|false"); number++)
        snprintf(name, NAME_SIZE, "%s_%d", stem, number);
}

static const char *layer_of(const writer *self, const char *file) {
    for (int i = 0; i < self->layer_count; i++)
        if (strcmp(self->layers[i].file, file) == 0)
            return self->layers[i].name;
    return NULL;
}

static bool put_path(const writer *self, const char *key, const char *file) {
    char path[PATH_MAX] = "";
    if (!kz_relative_path(self->request->starter.path, file, memory_of(self), path, self->error))
        return false;
    fprintf(self->text, "%s = ", key);
    kz_put_quoted(self->text, path);
    fputc(';', self->text);
    return true;
}

static void put_inline(const writer *self, const char *key, const char *value) {
    if (!value)
        return;
    fprintf(self->text, " %s = ", key);
    kz_put_quoted(self->text, value);
    fputc(';', self->text);
}

/* Leaves its group open. */
static bool begin_layer(const writer *self, const char *name, const char *file) {
    fprintf(self->text, "  %s = { ", name);
    return put_path(self, "file", file);
}

static bool end_layer(const writer *self) {
    fputs(" };\n", self->text);
    return true;
}

static bool put_habitat(const writer *self) {
    const kz_starter *starter = &self->request->starter;
    const kz_undeclared_nodata *nodata = &self->choices->nodata;
    if (!starter->habitat.path)
        return true;
    if (!begin_layer(self, "habitat", starter->habitat.path))
        return false;
    put_inline(self, "variable", starter->habitat.variable);
    put_inline(self, "crs", starter->habitat.crs);
    if (starter->band)
        fprintf(self->text, " band = %d;", starter->band);
    char marks[KZ_FILL_LIST_TEXT];
    if (nodata->count)
        fprintf(self->text, " nodata = %s;",
                kz_fill_list_text(NULL, 0, nodata->values, nodata->count, marks));
    if (starter->code_count) {
        fputc('\n', self->text);
        kz_put_classes(self->text, starter->codes, starter->code_count);
        fputc(' ', self->text);
    }
    return end_layer(self);
}

/* The first of these attributes that the file has, or NULL. */
static const char *find_attribute(const char *file, const char *const *usual) {
    for (const char *const *field = usual; *field; field++) {
        kz_grid extent = {0};
        bool found = kz_vector_extent(&(kz_vector_source){.path = file, .field = *field}, &extent,
                                      &(kz_error){0});
        kz_grid_free(&extent);
        if (found)
            return *field;
    }
    return NULL;
}

static bool put_named_map(const writer *self, const char *name, const char *flag,
                          const kz_named_map *map) {
    static const char *const usual[] = {"name",  "name_2",   "name_1", "name_en", "county",
                                        "state", "province", "region", NULL};
    if (!map->file)
        return true;
    if (!begin_layer(self, name, map->file))
        return false;
    if (!is_vector(self, map->file))
        return (!map->names ||
                (fputc(' ', self->text) && put_path(self, "names_from", map->names))) &&
               end_layer(self);
    const char *attribute = map->names ? map->names : find_attribute(map->file, usual);
    kz_grid extent = {0};
    bool ok = kz_vector_extent(
        &(kz_vector_source){.path = map->file, .field = attribute ? attribute : *usual}, &extent,
        self->error);
    kz_grid_free(&extent);
    if (!ok && strstr(self->error->message, "has no attribute")) {
        kz_append(self->error->message, sizeof self->error->message, ". Choose one with %s", flag);
        return false;
    }
    put_inline(self, "attribute", attribute ? attribute : *usual);
    return end_layer(self);
}

static bool put_layers_of(writer *self, const kz_words *files) {
    static const char *const years[] = {"year", "treated", "year_treated", NULL};
    for (int i = 0; i < files->count; i++) {
        const char *file = files->words[i];
        if (layer_of(self, file) || (files == &self->request->effort && is_table(self, file)))
            continue;
        named_layer *layer = &self->layers[self->layer_count];
        layer->file = file;
        name_layer(self, file, layer->name);
        self->layer_count++;
        if (!begin_layer(self, layer->name, file))
            return false;
        if (files == &self->request->treated && is_vector(self, file))
            put_inline(self, "attribute", find_attribute(file, years));
        end_layer(self);
    }
    return true;
}

static const char *basemap_zones(const writer *self) {
    if (self->request->zones.file || self->request->regions.file || !self->choices->zones)
        return NULL;
    return self->choices->zones == KZ_BASEMAP_STATES ? "states" : "countries";
}

static bool put_layers(writer *self) {
    const kz_forecast_request *request = self->request;
    fputs("layers = {\n", self->text);
    bool ok = (!request->first_year ||
               (begin_layer(self, "first_year", request->first_year) && end_layer(self))) &&
              put_habitat(self) && put_layers_of(self, &request->covariates) &&
              put_layers_of(self, &request->effort) && put_layers_of(self, &request->treated) &&
              put_named_map(self, "regions", "--region-names", &request->regions) &&
              put_named_map(self, "zones", "--zone-names", &request->zones);
    if (basemap_zones(self))
        fprintf(self->text, "  zones = { basemap = \"%s\"; };\n", basemap_zones(self));
    fputs("};\n\n", self->text);
    return ok;
}

static void put_grid(const writer *self) {
    const kz_grid_spec *grid = self->choices->grid;
    FILE *text = self->text;
    if (!grid)
        return;
    const double *box = grid->bounds.values;
    if (grid->bounds.count)
        fputs("# The bounds are west, south, east and north. Degrees become an equal-area grid.\n",
              text);
    if (grid->land)
        fputs("# `land` leaves out the cells that are all sea, unless they have a record.\n", text);
    fputs("grid = {", text);
    put_inline(self, "like", self->choices->like);
    put_inline(self, "crs", grid->crs);
    if (grid->bounds.count)
        fprintf(text, " bounds = [%.14g, %.14g, %.14g, %.14g];", box[0], box[1], box[2], box[3]);
    if (grid->cell_size > 0) {
        fputc(' ', text);
        kz_put_distance(text, "cell_size", grid->cell_size);
    }
    fputs(grid->land ? " land = true; };\n\n" : " };\n\n", text);
}

static bool put_list(const writer *self, const char *key, const kz_words *files,
                     const char *meaning) {
    if (!files->count)
        return true;
    fprintf(self->text, "  # %s\n  %s = (", meaning, key);
    bool ok = true;
    for (int i = 0; ok && i < files->count; i++) {
        const char *layer = layer_of(self, files->words[i]);
        fputs(i ? ", " : "", self->text);
        if (layer) {
            kz_put_quoted(self->text, layer);
            continue;
        }
        fputs("{ ", self->text);
        ok = put_path(self, "records", files->words[i]);
        fputs(" }", self->text);
    }
    fputs(");\n", self->text);
    return ok;
}

static bool put_source(const writer *self) {
    const kz_forecast_request *request = self->request;
    const kz_records_spec *records = &request->starter.records;
    FILE *text = self->text;
    fputs(request->first_year ? "  first_year = \"first_year\";" : "  ", text);
    if (!request->first_year && !put_path(self, "records", records->file))
        return false;
    fputs(request->regions.file ? "\n  regions = \"regions\";\n" : "\n", text);
    kz_put_record_keys(text, "  ", records);
    if (request->visits != KZ_VISITS_BY_ABSENCES)
        fprintf(text, "  visits = %s;\n", request->visits == KZ_VISITS_YES ? "true" : "false");
    kz_put_key(text, "  ", "start", request->start);
    kz_put_key(text, "  ", "step_length", request->step_length);
    if (!records->has_until)
        fputs("  # The fit ends with the records' last whole year, unless `until` names another.\n",
              text);
    if (request->years > 0)
        fprintf(text, "  years = %.15g;\n", request->years);
    else
        fputs("  # It looks five years ahead, unless `years` says otherwise.\n", text);
    return true;
}

static bool put_forecast(const writer *self) {
    const kz_forecast_request *request = self->request;
    fputs("forecast = {\n", self->text);
    if (!put_source(self))
        return false;
    if (request->starter.habitat.path)
        fputs("  # The chance of colonisation is proportional to it.\n  habitat = \"habitat\";\n",
              self->text);
    bool ok = put_list(self, "covariates", &request->covariates,
                       "Their effects on the chance of colonisation are fitted.") &&
              put_list(self, "effort", &request->effort,
                       "Their effects on the chance of a record are fitted.") &&
              put_list(self, "treated", &request->treated,
                       "Cells stop being sources once they are treated.");
    fputs("};\n", self->text);
    return ok;
}

static bool put_outlines(const writer *self) {
    const kz_words *files = &self->request->outlines;
    for (int i = 0; i < files->count; i++) {
        char path[PATH_MAX] = "";
        if (!kz_relative_path(self->request->starter.path, files->words[i], memory_of(self), path,
                              self->error))
            return false;
        fputs(i ? ", " : "\noutput = { outlines = [", self->text);
        kz_put_quoted(self->text, path);
    }
    fputs(files->count ? "]; };\n" : "", self->text);
    return true;
}

static bool put_scenario(writer *self) {
    FILE *text = self->text;
    fprintf(text, "seed = %" PRIu64 ";\nreplicates = %d;\n\n", self->choices->seed,
            self->choices->replicates);
    put_grid(self);
    if (!put_layers(self) || !put_forecast(self) || !put_outlines(self))
        return false;
    if (self->request->zones.file || basemap_zones(self))
        fputs("\n# These are ranked by their risk.\n"
              "zones = { zone = { layer = \"zones\"; by_code = true; }; };\n",
              text);
    if (self->request->title) {
        fputs("\nreport = {", text);
        put_inline(self, "title", self->request->title);
        fputs(" };\n", text);
    }
    return true;
}

char *kz_forecast_scenario_text(const kz_forecast_request *request,
                                const kz_forecast_choices *choices, kz_error *error) {
    char *text = NULL;
    size_t size = 0;
    writer self = {open_memstream(&text, &size), request, choices, .error = error};
    bool ok = self.text && put_scenario(&self);
    if (!self.text || fclose(self.text) != 0)
        ok = kz_fail(error, "out of memory");
    if (ok)
        return text;
    free(text);
    return NULL;
}
