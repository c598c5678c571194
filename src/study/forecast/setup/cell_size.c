#include "study/forecast/setup/cell_size.h"

#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

/* Cells grow for the sake of the records only while the range stays so many across. */
enum { LEAST_CELLS_ACROSS = 12, FEWEST_RECORDED_CELLS = 100, MOST_SAMPLED = 2000 };

/* A lattice in degrees is a few percent wider at one edge of a map than at the other. */
static const double SPACING_TOLERANCE = 0.95;

/* The round numbers from 1 up: 1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 25, 30, 40 ... */
static double next_round(double number) {
    static const double steps[] = {1.5, 2, 2.5, 3, 4, 5, 6, 8, 10};
    double power = 1;
    while (10 * power <= number)
        power *= 10;
    const double *step = steps;
    while (floor(*step * power) <= number)
        step++;
    return floor(*step * power);
}

static int by_uncertainty(const void *left, const void *right) {
    const kz_locality *a = left;
    const kz_locality *b = right;
    return (a->uncertainty > b->uncertainty) - (a->uncertainty < b->uncertainty);
}

/* Records that are vaguer than a cell are dropped, and the old ones often are. So cells grow to
 * keep nearly all records if that costs little detail, and to keep most if it costs much. */
static bool find_uncertainty(const kz_cell_request *request, double *uncertainty, kz_error *error) {
    static const struct {
        double share, cells_across;
    } aims[] = {{0.98, 60}, {0.95, 40}, {0.8, LEAST_CELLS_ACROSS}, {0.5, 4}};
    size_t count = request->localities->count;
    kz_locality *localities = kz_allocate(count, sizeof *localities, error);
    if (!localities)
        return false;
    memcpy(localities, request->localities->items, count * sizeof *localities);
    qsort(localities, count, sizeof *localities, by_uncertainty);
    for (size_t i = 1; i < count; i++)
        localities[i].records += localities[i - 1].records;
    *uncertainty = 0;
    for (size_t aim = 0; aim < sizeof aims / sizeof *aims; aim++) {
        const kz_locality *locality = localities;
        while ((double)locality->records < aims[aim].share * (double)localities[count - 1].records)
            locality++;
        if (locality->uncertainty <= request->span / aims[aim].cells_across)
            *uncertainty = fmax(*uncertainty, locality->uncertainty);
    }
    free(localities);
    return true;
}

static double nearest_neighbour(const kz_cell_request *request, size_t index) {
    const kz_locality *localities = request->localities->items;
    double nearest = INFINITY;
    for (ptrdiff_t step = -1; step <= 1; step += 2)
        for (ptrdiff_t i = (ptrdiff_t)index + step;
             i >= 0 && i < (ptrdiff_t)request->localities->count; i += step) {
            double across = fabs(localities[i].x - localities[index].x) * request->metres[0];
            if (across >= nearest)
                break;
            nearest = fmin(nearest, hypot(across, (localities[i].y - localities[index].y) *
                                                      request->metres[1]));
        }
    return nearest;
}

static double usual_neighbour(const kz_cell_request *request, double *room) {
    size_t count = request->localities->count;
    size_t sampled = count < MOST_SAMPLED ? count : MOST_SAMPLED;
    for (size_t i = 0; i < sampled; i++)
        room[i] = nearest_neighbour(request, i * count / sampled);
    return kz_summarise(room, sampled).median;
}

/* Of an atlas's squares or of rounded coordinates, where many localities share each value; or else
 * 0. */
static double lattice_spacing(const kz_cell_request *request, int axis, double *room) {
    const kz_localities *localities = request->localities;
    for (size_t i = 0; i < localities->count; i++)
        room[i] = axis ? localities->items[i].y : localities->items[i].x;
    kz_sort(room, localities->count);
    size_t gaps = 0;
    for (size_t i = 1; i < localities->count; i++)
        if (room[i] > room[i - 1])
            room[gaps++] = (room[i] - room[i - 1]) * request->metres[axis];
    return gaps > 1 && 2 * (gaps + 1) <= localities->count ? kz_summarise(room, gaps).median : 0;
}

typedef struct {
    double lattice, uncertainty, neighbour; /* the least sides that each allows */
} record_limits;

static bool find_limits(const kz_cell_request *request, record_limits *limits, kz_error *error) {
    *limits = (record_limits){0};
    if (request->localities->count < 2)
        return true;
    double *room = kz_allocate(request->localities->count, sizeof *room, error);
    if (!room)
        return false;
    double most = request->span / LEAST_CELLS_ACROSS;
    limits->lattice = SPACING_TOLERANCE *
                      fmax(lattice_spacing(request, 0, room), lattice_spacing(request, 1, room));
    limits->neighbour = fmin(SPACING_TOLERANCE * usual_neighbour(request, room), most);
    free(room);
    return find_uncertainty(request, &limits->uncertainty, error);
}

typedef struct {
    size_t recorded, adjoining; /* of those, the cells beside another */
    size_t records, singletons; /* the cells with one record */
} range_on_grid;

/* `marks` has room for the cells with a rim. */
static range_on_grid count_range(const kz_cell_request *request, double side, size_t rows,
                                 size_t cols, uint8_t *marks) {
    size_t width = cols + 2;
    range_on_grid range = {0};
    memset(marks, 0, (rows + 2) * width);
    for (const kz_locality *locality = request->localities->items;
         locality < request->localities->items + request->localities->count; locality++) {
        double col = (locality->x - request->box[0]) * request->metres[0] / side;
        double row = (request->box[3] - locality->y) * request->metres[1] / side;
        if (col >= 0 && row >= 0 && col < (double)cols && row < (double)rows) {
            uint8_t *mark = &marks[((size_t)row + 1) * width + (size_t)col + 1];
            *mark = *mark + locality->records > 1 ? 2 : 1;
            range.records += locality->records;
        }
    }
    for (const uint8_t *at = marks + width; at < marks + (rows + 1) * width; at++) {
        if (!*at)
            continue;
        const uint8_t *above = at - width;
        const uint8_t *below = at + width;
        range.recorded++;
        range.singletons += *at == 1;
        range.adjoining += (above[-1] | above[0] | above[1] | at[-1] | at[1] | below[-1] |
                            below[0] | below[1]) != 0;
    }
    return range;
}

/* Where most records are alone in their cells, a new cell is mostly a find within the range, and
 * the fit would take it for spread that is seen at once. The measure is Good's sample coverage. */
static bool is_undersampled(const kz_cell_request *request, const record_limits *limits,
                            double side, range_on_grid range, bool scattered) {
    if (range.recorded <= FEWEST_RECORDED_CELLS || side >= request->span / LEAST_CELLS_ACROSS)
        return false;
    double coverage = 1 - (double)range.singletons / (double)range.records;
    bool first_records_only = coverage < 0.02 && !scattered;
    bool users_cells = side == request->least_side || side < 1.6 * limits->lattice;
    return !first_records_only && coverage < (users_cells ? 0.5 : 0.85);
}

/* Why cells of that side will not do, or NULL. */
static const char *find_objection(const kz_cell_request *request, const record_limits *limits,
                                  double side, uint8_t *marks) {
    const double *box = request->box;
    double cols = fmax(ceil((box[2] - box[0]) * request->metres[0] / side - 1e-3), 1);
    double rows = fmax(ceil((box[3] - box[1]) * request->metres[1] / side - 1e-3), 1);
    if (side < limits->lattice)
        return "the records lie on a lattice";
    if (side < limits->uncertainty)
        return "the records are no more precise";
    if (rows * cols > KZ_MOST_CHOSEN_CELLS)
        return "more cells would slow the fit";
    range_on_grid range = count_range(request, side, (size_t)rows, (size_t)cols, marks);
    bool scattered =
        2 * range.adjoining < range.recorded && side < request->span / LEAST_CELLS_ACROSS;
    if (!request->of_first_years && is_undersampled(request, limits, side, range, scattered))
        return "too many would then hold one record only";
    if (request->prefers_least)
        return NULL;
    if (range.recorded > KZ_MOST_RECORDED_CELLS)
        return "more cells with records would slow the fit";
    return side < limits->neighbour || scattered ? "the records are no denser" : NULL;
}

bool kz_choose_cell_size(const kz_cell_request *request, kz_cell_size *size, kz_error *error) {
    record_limits limits;
    /* A grid of one row has the largest rim. */
    uint8_t *marks = find_limits(request, &limits, error)
                         ? kz_allocate(KZ_MOST_CHOSEN_CELLS + 2, 3, error)
                         : NULL;
    if (!marks)
        return false;
    double unit = request->in_multiples ? request->least_side : 1;
    double multiple = 1;
    while (multiple * unit < request->least_side)
        multiple = next_round(multiple);
    *size = (kz_cell_size){0};
    for (const char *objection;
         (objection = find_objection(request, &limits, multiple * unit, marks));) {
        size->reason = objection;
        multiple = next_round(multiple);
    }
    size->side = multiple * unit;
    free(marks);
    return true;
}
