/* Each edge is cut at the cells' borders. A piece of an outline adds the area to its east, so a sum
 * along a row leaves what the polygon covers, and the work follows the outline. */
#include "geo/shape_shares.h"

#include <math.h>
#include <stdlib.h>

/* Amounts below the first are rounding. A shape below the second is as good as a point. */
static const double NOTHING = 1e-9, SPECK = 1e-6;

typedef struct {
    double across, down; /* in cells, from the north-west corner */
} place;

typedef struct {
    size_t cell;
    double within, beyond; /* for its cell, and for each one to the east */
} piece;

typedef struct {
    const kz_grid *grid;
    double sign; /* of the ring being cut, or 0 for a line */
    piece *pieces;
    size_t count, room;
    kz_error *error;
} cutting;

static place place_of(OGRGeometryH points, int i, const kz_grid *grid) {
    return (place){(OGR_G_GetX(points, i) - grid->west) / grid->cell_width,
                   (grid->north - OGR_G_GetY(points, i)) / grid->cell_height};
}

static bool add_piece(cutting *job, place middle, double length, double fall) {
    const kz_grid *grid = job->grid;
    if (!(middle.down >= 0 && middle.down <= grid->rows && middle.across <= grid->cols) ||
        (job->sign == 0 && middle.across < 0))
        return true;
    if (job->count == job->room) {
        job->room = 2 * job->room + 64;
        piece *longer = realloc(job->pieces, job->room * sizeof *longer);
        if (!longer)
            return kz_fail(job->error, "out of memory for the outline of a shape");
        job->pieces = longer;
    }
    double across = fmax(middle.across, 0);
    double col = fmin(floor(across), grid->cols - 1);
    size_t cell = (size_t)fmin(middle.down, grid->rows - 1) * (size_t)grid->cols + (size_t)col;
    double height = job->sign * fall;
    job->pieces[job->count++] =
        (piece){cell, job->sign == 0 ? length : height * (col + 1 - across), height};
    return true;
}

/* The borders from 0 to `last` that an edge crosses along one axis, in turn. */
typedef struct {
    double from, span, border, last;
} crossings;

static crossings crossings_of(double from, double to, int last) {
    double border = to > from ? fmax(floor(from) + 1, 0) : fmin(ceil(from) - 1, last);
    return (crossings){from, to - from, border, last};
}

/* As a share of the edge. */
static double next_crossing(const crossings *axis) {
    bool none = axis->span == 0 || axis->border < 0 || axis->border > axis->last;
    return none ? 1 : fmin((axis->border - axis->from) / axis->span, 1);
}

static bool cut_edge(cutting *job, place from, place to) {
    const kz_grid *grid = job->grid;
    if (fmax(from.down, to.down) < 0 || fmin(from.down, to.down) > grid->rows ||
        fmin(from.across, to.across) > grid->cols)
        return true;
    crossings x = crossings_of(from.across, to.across, grid->cols);
    crossings y = crossings_of(from.down, to.down, grid->rows);
    double length = hypot(x.span, y.span * grid->cell_height / grid->cell_width);
    bool ok = true;
    double done = 0;
    while (ok && done < 1) {
        crossings *axis = next_crossing(&x) < next_crossing(&y) ? &x : &y;
        double end = next_crossing(axis);
        double half = (done + end) / 2;
        ok = add_piece(job, (place){x.from + half * x.span, y.from + half * y.span},
                       (end - done) * length, (end - done) * y.span);
        axis->border += copysign(1, axis->span);
        done = end;
    }
    return ok;
}

static bool cut_path(cutting *job, OGRGeometryH path) {
    int count = OGR_G_GetPointCount(path);
    bool ok = true;
    for (int i = 0; ok && i < count - (job->sign == 0); i++)
        ok =
            cut_edge(job, place_of(path, i, job->grid), place_of(path, (i + 1) % count, job->grid));
    return ok;
}

static bool runs_clockwise(OGRGeometryH ring) {
    int count = OGR_G_GetPointCount(ring);
    double sum = 0;
    for (int i = 0; i < count; i++) {
        int next = (i + 1) % count;
        sum += (OGR_G_GetX(ring, next) - OGR_G_GetX(ring, i)) *
               (OGR_G_GetY(ring, next) + OGR_G_GetY(ring, i) - 2 * OGR_G_GetY(ring, 0));
    }
    return sum > 0;
}

static bool cut_shape(cutting *job, OGRGeometryH shape) {
    if (OGR_G_GetDimension(shape) == 1)
        return cut_path(job, shape);
    bool ok = true;
    for (int i = 0; ok && i < OGR_G_GetGeometryCount(shape); i++) {
        OGRGeometryH ring = OGR_G_GetGeometryRef(shape, i);
        job->sign = runs_clockwise(ring) == (i == 0) ? -1 : 1;
        ok = cut_path(job, ring);
    }
    return ok;
}

static bool add_run(kz_shares *shares, kz_share run, kz_error *error) {
    if (shares->count == shares->room) {
        shares->room = 2 * shares->room + 64;
        kz_share *longer = realloc(shares->runs, shares->room * sizeof *longer);
        if (!longer)
            return kz_fail(error, "out of memory for the cells of a shape");
        shares->runs = longer;
    }
    shares->runs[shares->count++] = run;
    return true;
}

/* Equal cells are ordered too, so that their sum is the same with any qsort. */
static int by_cell(const void *first, const void *second) {
    const piece *a = first;
    const piece *b = second;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    if (a->within != b->within)
        return a->within < b->within ? -1 : 1;
    return (a->beyond > b->beyond) - (a->beyond < b->beyond);
}

/* An outline that crosses itself gives part of its area a minus sign. */
static bool add_cells(const cutting *job, kz_shares *shares, kz_share run) {
    run.amount = job->sign == 0 ? run.amount : fmin(fabs(run.amount), 1);
    return run.count == 0 || run.amount < NOTHING || add_run(shares, run, job->error);
}

static bool sum_rows(const cutting *job, kz_shares *shares) {
    size_t cols = (size_t)job->grid->cols;
    double carried = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < job->count;) {
        size_t cell = job->pieces[i].cell;
        double amount = carried;
        for (; i < job->count && job->pieces[i].cell == cell; i++) {
            amount += job->pieces[i].within;
            carried += job->pieces[i].beyond;
        }
        size_t row_end = (cell / cols + 1) * cols;
        size_t next =
            i < job->count && job->pieces[i].cell < row_end ? job->pieces[i].cell : row_end;
        ok = add_cells(job, shares, (kz_share){cell, 1, amount}) &&
             add_cells(job, shares, (kz_share){cell + 1, next - cell - 1, carried});
        carried = next == row_end ? 0 : carried;
    }
    return ok;
}

double kz_shape_amount(OGRGeometryH shape, const kz_grid *grid) {
    int dimension = OGR_G_GetDimension(shape);
    double amount = dimension == 0   ? 1
                    : dimension == 1 ? OGR_G_Length(shape) / grid->cell_width
                                     : OGR_G_Area(shape) / (grid->cell_width * grid->cell_height);
    return fmax(amount, NOTHING * NOTHING);
}

bool kz_shape_share_out(OGRGeometryH shape, const kz_grid *grid, kz_shares *shares,
                        kz_error *error) {
    shares->count = 0;
    double amount = kz_shape_amount(shape, grid);
    if (OGR_G_GetDimension(shape) > 0) {
        cutting job = {grid, .error = error};
        bool ok = cut_shape(&job, shape);
        if (ok && job.count)
            qsort(job.pieces, job.count, sizeof *job.pieces, by_cell);
        ok = ok && sum_rows(&job, shares);
        free(job.pieces);
        if (!ok || shares->count || amount > SPECK)
            return ok;
    }
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    int row;
    int col;
    return !kz_grid_cell_at(grid, (box.MinX + box.MaxX) / 2, (box.MinY + box.MaxY) / 2, &row,
                            &col) ||
           add_run(shares, (kz_share){(size_t)row * (size_t)grid->cols + (size_t)col, 1, amount},
                   error);
}

kz_polygon_width kz_measure_polygon(OGRGeometryH polygon, const kz_grid *grid) {
    double outline = 0;
    for (int i = 0; i < OGR_G_GetGeometryCount(polygon); i++) {
        OGRGeometryH ring = OGR_G_GetGeometryRef(polygon, i);
        for (int point = 1, count = OGR_G_GetPointCount(ring); point < count; point++) {
            place from = place_of(ring, point - 1, grid);
            place to = place_of(ring, point, grid);
            outline += hypot(to.across - from.across, to.down - from.down);
        }
    }
    OGREnvelope box;
    OGR_G_GetEnvelope(polygon, &box);
    double reach =
        fmax((box.MaxX - box.MinX) / grid->cell_width, (box.MaxY - box.MinY) / grid->cell_height);
    double width = outline > 0 ? 2 * kz_shape_amount(polygon, grid) / outline : 0;
    bool narrow = width < 1 - SPECK;
    /* The outline of a rectangle that is four times as long as wide is 12.5 of these widths. */
    return (kz_polygon_width){width, narrow, narrow && reach > 1.5 && outline > 12 * width};
}

bool kz_shape_meets_grid(OGRGeometryH shape, const kz_grid *grid) {
    OGRGeometryH ring = OGR_G_CreateGeometry(wkbLinearRing);
    for (int i = 0; i < 5; i++)
        OGR_G_AddPoint_2D(ring, grid->west + (i == 1 || i == 2) * grid->cols * grid->cell_width,
                          grid->north - (i == 2 || i == 3) * grid->rows * grid->cell_height);
    OGRGeometryH outline = OGR_G_CreateGeometry(wkbPolygon);
    OGR_G_AddGeometryDirectly(outline, ring);
    bool meets = OGR_G_Intersects(outline, shape);
    OGR_G_DestroyGeometry(outline);
    return meets;
}
