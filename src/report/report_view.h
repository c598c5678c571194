/* The part of its grid that a report shows of a result, and in how many pixels. */
#pragma once

#include "kernels/model/observe/downsample.h"
#include "result/reader.h"

typedef struct {
    kz_span down, across;
} kz_report_view;

/* Zooms in on the cells that were ever occupied, or that a forecast gives some chance, where they
 * are a small part of the grid. Results on the same grid get the same view. */
bool kz_report_views(kz_result *const *results, int count, kz_report_view *views, kz_error *error);
