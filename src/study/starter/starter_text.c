/* Writes the text of the starter scenario. */
#include "study/starter/starter_fit.h"

#include "base/text.h"
#include "study/starter/key_text.h"
#include "world/world.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { GENERATED, EVEN, SUITABILITY, SCORES, HOSTS, CODES } habitat_kind;

/* Whole numbers past this are no counts of hosts. */
static const double MOST_HOSTS = 1e6;

static const char INDENT[] = "    ";

typedef struct {
    FILE *text;
    const kz_starter *starter;
    kz_starter_fit fit;
    habitat_kind habitat;
    double sites;                                        /* the most hosts in a cell of the grid */
    char habitat_path[PATH_MAX], records_path[PATH_MAX]; /* as the scenario names them */
} starter_writer;

static habitat_kind kind_of(const kz_starter *starter, const kz_starter_fit *fit) {
    if (!starter->habitat.path)
        return starter->records.file ? EVEN : GENERATED;
    if (starter->code_count)
        return CODES;
    if (starter->holds == KZ_HOLDS_HOSTS)
        return HOSTS;
    if (fit->min >= 0 && fit->max <= 1)
        return SUITABILITY;
    bool counts = fit->whole && fit->min >= 0 && fit->max <= MOST_HOSTS;
    return counts && starter->holds == KZ_HOLDS_UNSET ? HOSTS : SCORES;
}

static void put_grid(const starter_writer *at) {
    const double *box = at->fit.bounds;
    if (at->habitat == GENERATED) {
        fputs("grid = { rows = 300; cols = 400; ", at->text);
    } else if (at->habitat == EVEN || at->fit.too_wide) {
        fputs("# The ground around the outbreak: west, south, east, north.\ngrid = { crs = ",
              at->text);
        kz_put_quoted(at->text, at->fit.crs);
        fprintf(at->text, "; bounds = [%.8g, %.8g, %.8g, %.8g]; ", box[0], box[1], box[2], box[3]);
    } else {
        fputs("# The cells follow the habitat map. A larger cell_size makes a run faster.\n"
              "grid = { like = \"habitat\"; ",
              at->text);
    }
    if (at->starter->cell_size > 0 || !at->starter->habitat.path || at->fit.too_wide) {
        kz_put_distance(at->text, "cell_size", at->fit.cell_size);
        fputc(' ', at->text);
    }
    fputs("};\n\n", at->text);
}

static void put_time(const starter_writer *at) {
    char date[KZ_DATE_TEXT];
    if (at->fit.last_seen == KZ_NO_DATE)
        fputs("# For dates: { start = \"2030-01-01\"; end = \"2039-12-31\"; step_length = \"1 "
              "year\"; }\ntime = { steps = 20; };\n\n",
              at->text);
    else
        fprintf(at->text,
                "# Ten years on from the records.\n"
                "time = { start = \"%s\"; steps = 10; step_length = \"1 year\"; };\n\n",
                kz_date_text(at->fit.last_seen + 1, date));
}

static void put_interpretation(const starter_writer *at) {
    const kz_starter_fit *fit = &at->fit;
    FILE *text = at->text;
    fprintf(text, "    # It holds %g to %g, read as ", fit->min, fit->max);
    if (at->habitat == SUITABILITY) {
        fputs("suitability.\n", text);
        return;
    }
    if (at->habitat == SCORES)
        fprintf(text, "suitability: this range becomes 0 to 1.\n    range = [%.17g, %.17g];\n",
                fmin(fit->min, 0), fit->max);
    else
        fprintf(text,
                "hosts a cell. For a suitability score, add\n"
                "    # range = [0, %.0f]; and set capacity = 100; establishment = \"habitat\"; "
                "below.\n",
                fit->max);
}

static void put_layers(const starter_writer *at) {
    FILE *text = at->text;
    if (at->habitat == EVEN) {
        fputs("# Every cell is alike, the sea too, until a map says otherwise:\n"
              "# layers = { habitat = { file = \"suitability.tif\"; }; };\n\n",
              text);
        return;
    }
    fputs("layers = {\n  habitat = {\n", text);
    if (at->habitat == GENERATED) {
        fputs("    # Generated suitability. For your own: kudzu init --habitat MAP\n"
              "    noise = { seed = 7; ",
              text);
        kz_put_distance(text, "patch", 30 * at->fit.cell_size);
        fputs(" };\n    curve = ((0, 0), (0.15, 0), (0.4, 0.7), (1, 1));\n", text);
    } else {
        kz_put_key(text, INDENT, "file", at->habitat_path);
        kz_put_key(text, INDENT, "variable", at->starter->habitat.variable);
        kz_put_key(text, INDENT, "crs", at->starter->habitat.crs);
        if (at->starter->band)
            fprintf(text, "    band = %d;\n", at->starter->band);
        char marks[KZ_FILL_LIST_TEXT];
        if (at->fit.nodata_count > 0)
            fprintf(text, "    nodata = %s;   # far from the other values, so taken for no data\n",
                    kz_fill_list_text(NULL, 0, at->fit.nodata, at->fit.nodata_count, marks));
        if (at->habitat == CODES)
            kz_put_classes(text, at->starter->codes, at->starter->code_count);
        else
            put_interpretation(at);
    }
    fputs("  };\n};\n\n", text);
}

/* A sighting says that a cell is occupied, and not by how many. */
static bool is_of_occupancy(const starter_writer *at) {
    return at->starter->records.file && at->habitat != HOSTS;
}

static void put_occupancy(const starter_writer *at) {
    fprintf(at->text,
            "  # Sightings say where the species is, not how many there are, so a cell is either\n"
            "  # occupied or free. A larger capacity needs a `count` in the introduction too.\n"
            "  capacity      = 1;\n"
            "  survival      = 1;           # an occupied cell's chance to stay so for a step\n"
            "  fecundity     = 2;           # its propagules, a step\n"
            "  establishment = %-12s # a propagule's chance to take a free cell\n",
            at->habitat == EVEN ? "0.5;" : "\"habitat\";");
}

static void put_abundance(const starter_writer *at) {
    FILE *text = at->text;
    fputs("  survival      = 0.7;         # an individual's chance to last a step\n"
          "  fecundity     = 3;           # its propagules, a step\n",
          text);
    if (at->habitat == HOSTS)
        fprintf(text,
                "  capacity      = \"habitat\";   # each host holds one individual\n"
                "  # Places that a propagule may hit, hosts or not, so that thin stands slow it.\n"
                "  sites         = %.0f;\n",
                at->sites);
    else
        fputs("  capacity      = 100;         # individuals that a cell holds\n"
              "  establishment = \"habitat\";   # a propagule's chance to take a free place\n",
              text);
}

static void put_species(const starter_writer *at) {
    FILE *text = at->text;
    fputs("# The numbers from here on are placeholders, not estimates for any species. They alone\n"
          "# decide whether and how fast the range grows.\n"
          "population = {\n",
          text);
    (is_of_occupancy(at) ? put_occupancy : put_abundance)(at);
    fputs("};\n\ndispersal = (\n"
          "  # Most propagules stay near. For wind, add wind_from = \"SW\"; concentration = 1;\n"
          "  # They set out from anywhere in a cell, not from its centre.\n"
          "  { kernel = \"exponential\"; start = \"anywhere\"; ",
          text);
    kz_put_distance(text, "median", kz_two_digits(at->fit.cell_size));
    fputs(" },\n  # A few travel far, and found outbreaks ahead of the front.\n"
          "  { kernel = \"cauchy\"; start = \"anywhere\"; ",
          text);
    kz_put_distance(text, "median", kz_two_digits(10 * at->fit.cell_size));
    fprintf(text, " share = %g; }\n);\n\n", is_of_occupancy(at) ? 0.01 : 0.001);
}

static void put_records(const starter_writer *at) {
    kz_records_spec spec = at->starter->records;
    spec.year_starts = spec.has_from || spec.has_until ? spec.year_starts : 0;
    FILE *text = at->text;
    fputs("introductions = (\n  {\n", text);
    kz_put_key(text, INDENT, "records", at->records_path);
    kz_put_record_keys(text, INDENT, &spec);
    if (!is_of_occupancy(at))
        fputs("    # A cell starts with what its records count, or else 1. That is the least there "
              "can\n"
              "    # be, and slows the first years. Give a `count`, or fit it with `kudzu "
              "calibrate`.\n",
              text);
    fputs("  }\n);\n\n", text);
}

static void put_point(const starter_writer *at) {
    const kz_starter_fit *fit = &at->fit;
    fputs("# One made-up outbreak, with one individual a cell unless you add a `count`.\n"
          "# To start from sightings: kudzu init --records FILE\n"
          "introductions = ( { ",
          at->text);
    if (at->habitat == GENERATED)
        fputs("row = 160; col = 180; ", at->text);
    else if (!fit->placed)
        fprintf(at->text, "row = %d; col = %d; ", fit->best_row, fit->best_col);
    else if (fit->on_earth)
        fprintf(at->text, "lon = %.7f; lat = %.7f; ", fit->best_lon, fit->best_lat);
    else
        fprintf(at->text, "x = %.10g; y = %.10g; ", fit->best_x, fit->best_y);
    kz_put_distance(at->text, "radius", kz_two_digits(2 * fit->cell_size));
    fputs(" } );\n\n", at->text);
}

static void put_scenario(const starter_writer *at) {
    fputs("# A starter scenario. `kudzu check` reads it, and `kudzu run --view` shows it.\n"
          "# scenario.md, in kudzu's manual, lists every key.\n"
          "#\n"
          "# It shows what follows from the numbers below, and is no forecast. For one that is\n"
          "# fitted to dated sightings and tested on them: kudzu forecast FILE\n\n"
          "seed = 1;\n"
          "replicates = 1;   # 100 or more give each cell's chance of being invaded\n\n",
          at->text);
    put_grid(at);
    put_time(at);
    put_layers(at);
    put_species(at);
    if (at->starter->records.file)
        put_records(at);
    else
        put_point(at);
    fputs("# Maps of the mean and variance in the 9 x 9 cells around each cell.\n"
          "analysis = { window = 9; };\n\n"
          "# The result goes to output/, under this file's name, unless -o says otherwise.\n",
          at->text);
}

/* The habitat and the records may come from two lists, and a scenario takes one. */
static const kz_memory_input *list_memory_inputs(const kz_starter *starter,
                                                 kz_memory_input copies[2]) {
    const kz_memory_input *found[] = {
        kz_memory_find(starter->habitat.memory, starter->habitat.path),
        kz_memory_find(starter->records.memory, starter->records.file)};
    kz_memory_input *list = NULL;
    for (int i = 0; i < 2; i++)
        if (found[i]) {
            copies[i] = *found[i];
            copies[i].next = list;
            list = &copies[i];
        }
    return list;
}

/* Writes the text, and loads it. That tells how many hosts a cell of the grid can have. */
static char *write_and_load(starter_writer *at, const kz_notes *notes, kz_error *error) {
    char *text = NULL;
    size_t size = 0;
    at->text = open_memstream(&text, &size);
    if (at->text)
        put_scenario(at);
    bool written = (at->text && fclose(at->text) == 0) || kz_fail(error, "out of memory");
    kz_memory_input copies[2];
    kz_overrides overrides = {.memory = list_memory_inputs(at->starter, copies)};
    kz_scenario *scenario =
        written ? kz_scenario_parse(text, at->starter->path, &overrides, notes, error) : NULL;
    kz_world *world = scenario ? kz_world_load(scenario, notes, error) : NULL;
    if (world && at->habitat == HOSTS)
        at->sites = ceilf(world->layers[0].max);
    if (!world) {
        kz_error_prefix(error, "these files make no scenario, so none was written");
        free(text);
        text = NULL;
    }
    kz_world_free(world);
    kz_scenario_free(scenario);
    return text;
}

static bool check_interpretation(const starter_writer *at, const kz_notes *notes, kz_error *error) {
    const kz_starter_fit *fit = &at->fit;
    const char *path = at->starter->habitat.path;
    char values[400] = "";
    kz_list_values(&fit->tally, values, sizeof values);
    if (at->habitat == CODES)
        return fit->has_code ||
               kz_refuse(error, "%s has none of --codes. It holds %s", path, values);
    bool guessed = at->starter->holds == KZ_HOLDS_UNSET;
    if (guessed && fit->whole && !kz_refuse_possible_codes(&fit->tally, path, error))
        return false;
    kz_note(notes, KZ_NOTE, "%s holds %g to %g, and is read as %s%s", path, fit->min, fit->max,
            at->habitat == HOSTS ? "hosts a cell" : "suitability",
            guessed && at->habitat != SUITABILITY ? "; --holds or --codes says otherwise" : "");
    return true;
}

char *kz_starter_text(const kz_starter *starter, const kz_notes *notes, kz_error *error) {
    starter_writer at = {.starter = starter, .sites = INT_MAX};
    if (!kz_fit_starter(starter, &at.fit, notes, error) ||
        !kz_relative_path(starter->path, starter->habitat.path, starter->habitat.memory,
                          at.habitat_path, error) ||
        !kz_relative_path(starter->path, starter->records.file, starter->records.memory,
                          at.records_path, error))
        return NULL;
    at.habitat = kind_of(starter, &at.fit);
    if (starter->habitat.path && !check_interpretation(&at, notes, error))
        return NULL;
    if (at.habitat == HOSTS)
        free(write_and_load(&at, NULL, error));
    char *text = write_and_load(&at, notes, error);
    if (text && starter->records.file)
        kz_note(notes, KZ_NOTE,
                "the scenario's biology is a placeholder%s. For a forecast that is fitted to the "
                "sightings, use kudzu forecast",
                is_of_occupancy(&at) ? ""
                                     : ", and each cell starts with only what its records count, "
                                       "or 1");
    return text;
}
