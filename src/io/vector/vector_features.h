/* A vector file's features, projected to the grid's coordinates. */
#pragma once

#include "geo/gdal.h"
#include "geo/projection.h"
#include "io/vector/cover.h"
#include "io/vector/vector_source.h"

typedef struct {
    GDALDatasetH dataset;
    OGRLayerH layer;
    int field; /* or -1 */
    kz_grid extent;
    kz_coordinate_transform *transform; /* NULL if the coordinates stay */
    kz_shapes by_dimension[3];          /* in the grid's coordinates */
    kz_part *parts;
    size_t part_count, part_room, dropped;
} kz_features;

/* `file` starts as zeros, and is to be freed even after a failure. Call both inside kz_gdal_enter.
 */
bool kz_features_read(kz_features *file, const kz_vector_source *source, const kz_grid *grid,
                      const kz_notes *notes, kz_error *error);
void kz_features_free(kz_features *file);

/* Adds the names of the layers that hold shapes to a list of GDAL's. */
bool kz_vector_layers(const char *path, char ***names, kz_error *error);

/* The first step of reading: finds the dataset, the layer, the field and the extent. */
bool kz_features_open(kz_features *file, const kz_vector_source *source, kz_error *error);

/* What the feature has in the file's field; NULL if that is blank, or marked as missing. */
const char *kz_feature_text(const kz_features *file, OGRFeatureH feature);
