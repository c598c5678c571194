/* What is drawn over a grid's maps so that they can be recognised. Positions are in cells. */
#pragma once

#include "geo/projection.h"
#include "io/basemap/basemap.h"
#include "io/code_names.h"
#include "io/records/records.h"
#include "result/result.h"
#include "scenario/scenario.h"

/* Each kind is drawn over those before it. */
typedef enum {
    KZ_LINE_GRATICULE,
    KZ_LINE_STATE,
    KZ_LINE_COUNTRY,
    KZ_LINE_COAST,
    KZ_LINE_ZONE,
    KZ_LINE_OUTLINE,
    KZ_LINE_KINDS,
} kz_line_kind;

typedef enum {
    KZ_MARK_RECORDED,
    KZ_MARK_SIGHTING,
    KZ_MARK_INTRODUCTION,
    KZ_MARK_KINDS
} kz_mark_kind;

/* Marks are cells and no finer, so that a picture gives no private place away. */
typedef struct {
    kz_result_introduction *cells; /* each is shown from its step on */
    size_t count, room;
} kz_marks;

typedef struct {
    kz_position position;
    double width, height; /* of the region, through that position */
    char name[64];
} kz_region_label;

enum { KZ_MOST_TOWNS = 400, KZ_MOST_REGION_LABELS = 400 };

/* What the user asks for. Zeroed, or NULL, it gives the usual. */
typedef struct kz_overlay_options {
    bool plain; /* nothing but introductions, and the files below */
    const char *outlines[KZ_MAX_OUTLINES];
    int outline_count;
    const kz_records_spec *sightings;
    const kz_notes *notes;
} kz_overlay_options;

typedef struct kz_overlay {
    const kz_grid *grid;
    bool plain, has_basemap;
    kz_coordinate_transform *to_degrees, *from_degrees; /* NULL if the grid is not on Earth */
    kz_polylines lines[KZ_LINE_KINDS]; /* but the graticule, which follows the view */
    kz_marks marks[KZ_MARK_KINDS];
    kz_town towns[KZ_MOST_TOWNS];
    kz_region_label regions[KZ_MOST_REGION_LABELS];
    int town_count, region_count;
} kz_overlay;

/* With the header's introductions and outlines, the basemap and the user's files. The header must
 * outlive it. */
kz_overlay *kz_overlay_open(const kz_result_header *header, const kz_overlay_options *options,
                            kz_error *error);
void kz_overlay_free(kz_overlay *overlay);

bool kz_overlay_add_mark(kz_overlay *overlay, kz_mark_kind kind, size_t cell, int step,
                         kz_error *error);

/* Takes back the sightings from the `first` on, if they are so many that they are a range, and
 * would hide the map. */
void kz_overlay_drop_range(kz_overlay *overlay, size_t first);

/* "40.27°N, 76.88°W" for a cell's centre; false if it is not on Earth. */
bool kz_overlay_place_text(const kz_overlay *overlay, int row, int col, char *text, size_t size);
