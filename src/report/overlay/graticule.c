#include "report/overlay/graticule.h"

#include "report/overlay/labels.h"
#include "report/picture/scale.h"

#include <math.h>
#include <stdio.h>

enum { X, Y };
enum { PIXELS_A_LINE = 70, PIECES = 96, TICK = 5, MOST_LINES = 40 };

typedef struct {
    kz_drawing *drawing;
    const kz_overlay *overlay;
    const kz_viewport *view;
    kz_grid frame; /* its cells are pixels */
    double low[2], high[2];
    kz_error *error;
} graticule;

/* Coordinates are degrees on Earth, and else the grid's. */
static kz_position coordinates_at(const graticule *job, kz_position pixels) {
    const kz_grid *grid = job->overlay->grid;
    kz_position cells = kz_in_cells(job->drawing, job->view, pixels);
    kz_position at = {grid->west + cells.x * grid->cell_width,
                      grid->north - cells.y * grid->cell_height};
    kz_coordinate_transform_apply(job->overlay->to_degrees, 1, &at.x, &at.y);
    return at;
}

static kz_position pixels_at(const graticule *job, double x, double y) {
    kz_coordinate_transform_apply(job->overlay->from_degrees, 1, &x, &y);
    return kz_in_frame(job->drawing, job->view, kz_position_of(job->overlay->grid, x, y));
}

static void take_in(graticule *job, double x, double y) {
    job->low[X] = fmin(job->low[X], x);
    job->high[X] = fmax(job->high[X], x);
    job->low[Y] = fmin(job->low[Y], y);
    job->high[Y] = fmax(job->high[Y], y);
}

/* Longitudes are taken near that of the middle, and so may pass 180. */
static void find_ranges(graticule *job) {
    enum { SIDE = 12 };
    bool on_earth = job->overlay->from_degrees;
    double width = job->frame.cols;
    double height = job->frame.rows;
    double middle = coordinates_at(job, (kz_position){width / 2, height / 2}).x;
    for (int row = 0; row <= SIDE; row++)
        for (int col = 0; col <= SIDE; col++) {
            kz_position at =
                coordinates_at(job, (kz_position){width * col / SIDE, height * row / SIDE});
            take_in(job, on_earth ? middle + remainder(at.x - middle, 360) : at.x, at.y);
        }
    for (int pole = -90; on_earth && pole <= 90; pole += 180) {
        kz_position at = pixels_at(job, middle, pole);
        if (at.x >= 0 && at.x <= width && at.y >= 0 && at.y <= height) {
            take_in(job, middle - 180, pole);
            take_in(job, middle + 180, pole);
        }
    }
}

/* Beside the point where a line meets an edge of the frame. */
static bool label_at_edge(graticule *job, kz_position end, const char *text) {
    kz_drawn_label label = kz_label_for(KZ_LABEL_COORDINATE, text);
    double half_width = label.width / 2 + TICK + 1;
    double half_height = kz_label_styles[KZ_LABEL_COORDINATE].size / 2 + TICK;
    label.middle = label.place = end;
    if (end.y < 0.5 || end.y > job->frame.rows - 0.5)
        label.middle.y += end.y < 0.5 ? half_height : -half_height;
    else if (end.x < 0.5 || end.x > job->frame.cols - 0.5)
        label.middle.x += end.x < 0.5 ? half_width : -half_width;
    return kz_drawing_add_label(job->drawing, &label);
}

/* At the top for a meridian and the left for a parallel, unless it is a ring around a pole. */
static void label_line(graticule *job, int axis, double degrees, size_t first_line) {
    const kz_polylines *lines = &job->drawing->lines[KZ_LINE_GRATICULE];
    char text[32];
    degrees = remainder(degrees, 360);
    bool neither = fabs(degrees) < 1e-9 || fabs(degrees) > 180 - 1e-9;
    snprintf(text, sizeof text, "%.8g°%s", neither ? round(fabs(degrees)) : fabs(degrees),
             neither     ? ""
             : axis == X ? (degrees < 0 ? "W" : "E")
                         : (degrees < 0 ? "S" : "N"));
    bool polar = job->high[X] - job->low[X] >= 360 && fmax(job->high[Y], -job->low[Y]) >= 90;
    for (size_t line = first_line; line < lines->count; line++)
        for (int side = 0; side < 2; side++) {
            kz_position end = lines->points[lines->starts[line + side] - side];
            bool at_edge = fmin(end.x, job->frame.cols - end.x) < 0.5 ||
                           fmin(end.y, job->frame.rows - end.y) < 0.5;
            bool wanted = polar ? at_edge || axis == Y : (axis == X ? end.y : end.x) < 0.5;
            if (wanted && label_at_edge(job, end, text))
                return;
        }
}

static bool add_line(graticule *job, int axis, double degrees) {
    kz_polylines *lines = &job->drawing->lines[KZ_LINE_GRATICULE];
    size_t first_line = lines->count;
    /* The ranges come from samples, and may fall a little short. */
    double margin = (job->high[!axis] - job->low[!axis]) / 20;
    double middle = (job->high[X] + job->low[X]) / 2;
    double from = fmax(job->low[!axis] - margin, axis == X ? -90 : middle - 180);
    double to = fmin(job->high[!axis] + margin, axis == X ? 90 : middle + 180);
    kz_position last = {NAN, NAN};
    for (int i = 0; i <= PIECES; i++) {
        double along = from + (to - from) * i / PIECES;
        kz_position next =
            axis == X ? pixels_at(job, degrees, along) : pixels_at(job, along, degrees);
        bool jumps =
            hypot(next.x - last.x, next.y - last.y) > (job->frame.rows + job->frame.cols) / 4.0;
        if (!jumps && !kz_polylines_add(lines, &job->frame, last, next, job->error))
            return false;
        last = next;
    }
    label_line(job, axis, degrees, first_line);
    return true;
}

static bool add_tick(graticule *job, int axis, double value) {
    kz_position from = pixels_at(job, value, value);
    from = axis == X ? (kz_position){from.x, 0} : (kz_position){0, from.y};
    kz_position to = {from.x + (axis == Y) * TICK, from.y + (axis == X) * TICK};
    char text[32];
    snprintf(text, sizeof text, "%.12g", value + 0.0);
    return !(from.x + from.y > 1) || !label_at_edge(job, from, text) ||
           kz_polylines_add(&job->drawing->lines[KZ_LINE_GRATICULE], &job->frame, from, to,
                            job->error);
}

bool kz_drawing_add_graticule(kz_drawing *drawing, const kz_overlay *overlay,
                              const kz_viewport *view, kz_error *error) {
    graticule job = {drawing,
                     overlay,
                     view,
                     {.rows = drawing->frame.height, .cols = drawing->frame.width},
                     {INFINITY, INFINITY},
                     {-INFINITY, -INFINITY},
                     error};
    bool on_earth = overlay->from_degrees;
    find_ranges(&job);
    for (int axis = X; axis <= Y; axis++) {
        double pixels = axis == X ? job.frame.cols : job.frame.rows;
        double least = (job.high[axis] - job.low[axis]) / fmin(fmax(pixels / PIXELS_A_LINE, 2), 9);
        if (!(least > 0 && isfinite(least)))
            continue;
        double step =
            on_earth && least > 10 ? (least > 15 ? 30 : 15) : kz_round_figure(2.4 * least);
        step = on_earth && step == 20 ? 10 : step;
        double first = ceil(job.low[axis] / step);
        for (int i = 0; i < MOST_LINES && (first + i) * step < job.high[axis]; i++)
            if (!(on_earth && axis == Y && fabs((first + i) * step) >= 90) &&
                !(on_earth ? add_line : add_tick)(&job, axis, (first + i) * step))
                return false;
    }
    return true;
}
