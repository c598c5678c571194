#include "geo/warp_scatter.h"

#include "geo/block_position.h"

enum { MOST_CORNERS = 16, MOST_QUARTERINGS = 3 };

/* So small a share beyond the grid's edge is an error of its bounds, and takes no individuals. */
static const double OVERHANG = 0.01;

typedef struct {
    const kz_scattering *maps;
    bool counts;
    void (*take)(void *taker, const kz_overlap *overlap);
    void *taker;
    int turned; /* columns between the file's and the window's, which may circle the Earth */
    kz_overlap overlap; /* has the file's cell that is being divided */
    double centre[2];   /* of that cell */
} scatterer;

/* Part of a file's cell. Its corners are east and south of the grid's corner, in the grid's cells.
 */
typedef struct {
    int count;
    double at[MOST_CORNERS][2];
} polygon;

typedef struct {
    double area, share, count;
} portion;

static double area_of(const polygon *shape) {
    const double(*at)[2] = shape->at;
    double twice = 0;
    for (int i = 2; i < shape->count; i++)
        twice += (at[i - 1][0] - at[0][0]) * (at[i][1] - at[0][1]) -
                 (at[i][0] - at[0][0]) * (at[i - 1][1] - at[0][1]);
    return fabs(twice) / 2;
}

static void add_corner(polygon *shape, const double *at) {
    if (shape->count == MOST_CORNERS)
        return;
    shape->at[shape->count][0] = at[0];
    shape->at[shape->count++][1] = at[1];
}

/* Into what lies before and after the line at which that axis has that value. */
static void cut(const polygon *shape, int axis, double line, polygon parts[2]) {
    parts[0].count = parts[1].count = 0;
    for (int i = 0, before = shape->count - 1; i < shape->count; before = i++) {
        const double *from = shape->at[before];
        const double *to = shape->at[i];
        if ((from[axis] < line) != (to[axis] < line)) {
            double crossing[2] = {line, line};
            crossing[!axis] = from[!axis] + (to[!axis] - from[!axis]) * (line - from[axis]) /
                                                (to[axis] - from[axis]);
            add_corner(&parts[0], crossing);
            add_corner(&parts[1], crossing);
        }
        add_corner(&parts[to[axis] >= line], to);
    }
}

static bool meet(kz_raster_window a, kz_raster_window b) {
    return a.row < b.row + b.rows && b.row < a.row + a.rows && a.col < b.col + b.cols &&
           b.col < a.col + a.cols;
}

/* Of `count` individuals, those for the part that is nearer the centre and has that weight. */
static double nearer_count(double count, double weight) {
    return count > 0 && weight > 0 ? kz_greater(1, floor(count * weight + 0.5)) : 0;
}

/* Halves the grid's cells around the shape until one is left. */
static void divide(scatterer *job, const polygon *shape, kz_raster_window cells, portion whole) {
    kz_raster_window target = job->maps->target;
    if (!meet(cells, target))
        return;
    if (cells.rows == 1 && cells.cols == 1) {
        kz_overlap *overlap = &job->overlap;
        overlap->cell = (size_t)(cells.row - target.row) * (size_t)target.cols +
                        (size_t)(cells.col - target.col);
        overlap->area = whole.area;
        overlap->share = whole.share;
        overlap->count = whole.count;
        job->take(job->taker, overlap);
        return;
    }
    kz_raster_window halves[2] = {cells};
    halves[1] = kz_window_halve(&halves[0]);
    int axis = halves[1].row != cells.row;
    double line = axis ? halves[1].row : halves[1].col;
    polygon parts[2];
    cut(shape, axis, line, parts);
    int near = job->centre[axis] + KZ_CELL_TOLERANCE >= line;
    double areas[2] = {area_of(&parts[0]), area_of(&parts[1])};
    double weight = areas[0] + areas[1] > 0 ? areas[near] / (areas[0] + areas[1]) : 1;
    int smaller = weight < 0.5 ? near : !near;
    kz_raster_window map = {0, 0, job->maps->grid->rows, job->maps->grid->cols};
    if (areas[smaller] < (meet(halves[smaller], map) ? KZ_CELL_TOLERANCE * kz_lesser(whole.area, 1)
                                                     : OVERHANG * whole.area))
        weight = smaller != near;
    double count = nearer_count(whole.count, weight);
    if (weight > 0)
        divide(job, &parts[near], halves[near],
               (portion){areas[near], whole.share * weight, count});
    if (weight < 1)
        divide(job, &parts[!near], halves[!near],
               (portion){areas[!near], whole.share * (1 - weight), whole.count - count});
}

/* All that lies beyond an edge of the grid counts as one more cell. */
static int cell_at(double place, int cells) {
    return (int)(kz_lesser(kz_greater(place, -1), cells) + 1) - 1;
}

static void scatter_shape(scatterer *job, const polygon *shape, portion whole) {
    const int sides[] = {job->maps->grid->cols, job->maps->grid->rows};
    int first[2];
    int count[2];
    for (int axis = 0; axis < 2; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        double sum = 0;
        for (int i = 0; i < shape->count; i++) {
            low = kz_lesser(low, shape->at[i][axis]);
            high = kz_greater(high, shape->at[i][axis]);
            sum += shape->at[i][axis];
        }
        job->centre[axis] = sum / shape->count;
        first[axis] = cell_at(low + KZ_CELL_TOLERANCE, sides[axis]);
        count[axis] =
            cell_at(kz_greater(high - KZ_CELL_TOLERANCE, low + KZ_CELL_TOLERANCE), sides[axis]) -
            first[axis] + 1;
    }
    whole.area = area_of(shape);
    divide(job, shape, (kz_raster_window){first[1], first[0], count[1], count[0]}, whole);
}

/* The northern and southern edges of a row of a block, along each axis of the grid. */
typedef struct {
    kz_parabola edges[2][2];
    double step;
} block_row;

static block_row row_of(const kz_block_axis place[2], kz_raster_window block, int row) {
    block_row line = {.step = 2.0 / block.cols};
    for (int edge = 0; edge < 2; edge++)
        for (int axis = 0; axis < 2; axis++)
            line.edges[edge][axis] =
                kz_block_row(&place[axis], 2.0 * (row + edge) / block.rows - 1);
    return line;
}

static void scatter_cell(scatterer *job, const block_row *line, int col, portion whole) {
    polygon shape;
    shape.count = 4;
    for (int i = 0; i < 4; i++)
        for (int axis = 0; axis < 2; axis++)
            shape.at[i][axis] = kz_parabola_at(line->edges[i / 2][axis],
                                               (col + (i == 1 || i == 2)) * line->step - 1);
    scatter_shape(job, &shape, whole);
}

static bool is_smooth(const kz_block_axis place[2]) {
    return kz_block_is_smooth(&place[0], true) && kz_block_is_smooth(&place[1], true);
}

/* A cell on the wrapping meridian or a pole of the grid's CRS goes in quarters, and the last ones
 * as points. */
static void scatter_quarters(scatterer *job, kz_grid cell, portion whole, int depth) {
    cell.cell_width /= 2;
    cell.cell_height /= 2;
    for (int i = 0; i < 4; i++) {
        kz_raster_window quarter = {i / 2, i % 2, 1, 1};
        portion part = {.share = whole.share / 4,
                        .count = nearer_count(whole.count, 1.0 / (4 - i))};
        whole.count -= part.count;
        kz_block_axis place[2];
        if (!kz_block_locate(&cell, quarter, job->maps->transform, job->maps->grid, place,
                             place + 1))
            continue;
        polygon point = {1, {{place[0].at[KZ_BLOCK_NODES / 2], place[1].at[KZ_BLOCK_NODES / 2]}}};
        block_row line = row_of(place, quarter, 0);
        if (is_smooth(place))
            scatter_cell(job, &line, 0, part);
        else if (depth < MOST_QUARTERINGS)
            scatter_quarters(job, kz_grid_part(&cell, quarter), part, depth + 1);
        else if (!isnan(point.at[0][0]))
            scatter_shape(job, &point, part);
    }
}

static void scatter_rows(scatterer *job, kz_raster_window block, const kz_block_axis place[2],
                         bool smooth) {
    const kz_cells *source = &job->maps->source;
    int top = block.row - job->maps->window.row;
    int left = block.col + job->turned - job->maps->window.col;
    for (int row = top > 0 ? top : 0; row < top + block.rows && row < source->rows; row++) {
        block_row line = row_of(place, block, row - top);
        for (int col = left > 0 ? left : 0; col < left + block.cols && col < source->cols; col++) {
            float value = source->values[(size_t)row * source->stride + (size_t)col];
            if (isnan(value))
                continue;
            job->overlap = (kz_overlap){.row = row, .col = col, .value = value};
            portion whole = {.share = 1, .count = 1};
            if (job->counts)
                whole.count = value > 0 && isfinite(value) ? floorf(value) : 0;
            if (smooth)
                scatter_cell(job, &line, col - left, whole);
            else
                scatter_quarters(job, kz_grid_part(job->maps->file, block), whole, 1);
        }
    }
}

/* Blocks are halves of the whole file, so that every target gives a cell the same corners. */
static void scatter_block(scatterer *job, kz_raster_window block) {
    const kz_scattering *maps = job->maps;
    kz_raster_window wanted = maps->window;
    wanted.col -= job->turned;
    kz_block_axis place[2];
    if (!meet(block, wanted) ||
        !kz_block_locate(maps->file, block, maps->transform, maps->grid, place, place + 1))
        return;
    bool smooth = is_smooth(place);
    if (smooth || (block.rows == 1 && block.cols == 1)) {
        scatter_rows(job, block, place, smooth);
        return;
    }
    kz_raster_window other = kz_window_halve(&block);
    scatter_block(job, block);
    scatter_block(job, other);
}

void kz_raster_scatter(const kz_scattering *maps, bool counts,
                       void (*take)(void *taker, const kz_overlap *overlap), void *taker) {
    kz_scattering once = *maps;
    scatterer job = {.maps = &once, .counts = counts, .take = take, .taker = taker};
    kz_raster_window file = {0, 0, maps->file->rows, maps->file->cols};
    if (!kz_grid_circles_earth(maps->file)) {
        scatter_block(&job, file);
        return;
    }
    /* No cell is taken twice, however far round the Earth the window goes. */
    file.cols = (int)lround(360 / maps->file->cell_width);
    if (once.window.cols > file.cols)
        once.window.cols = once.source.cols = file.cols;
    for (job.turned = -file.cols; job.turned <= file.cols; job.turned += file.cols)
        scatter_block(&job, file);
}
