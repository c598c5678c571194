/* The headings of a layer's attributes, as they were before its format changed them. */
#pragma once

#include "geo/gdal.h"

/* NULL for a field that only says how to draw the feature. */
const char *kz_attribute_heading(GDALDatasetH dataset, OGRFeatureDefnH fields, int field);
