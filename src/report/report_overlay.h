/* An overlay as page/overlay.js draws it. */
#pragma once

#include "base/json.h"
#include "kernels/model/observe/downsample.h"
#include "report/overlay/overlay.h"

/* For the part of the grid that the report shows. */
json_t *kz_report_overlay(const kz_overlay *overlay, kz_span down, kz_span across, kz_error *error);

/* The styles of lines, marks and labels, by name. */
json_t *kz_report_overlay_styles(void);
