/* A first pass finds each row's nearest source. Seen from one column, the rows' candidates then
 * rank as straight lines do, on the plane and on the sphere alike, so their lower envelope gives
 * the nearest of all (Felzenszwalb and Huttenlocher, 2012). */
#include "geo/distance.h"

#include <math.h>
#include <stdlib.h>

static const double earth_radius = 6371008.8;
static const double degree = M_PI / 180;

typedef struct {
    double slope, intercept;
    double from; /* where it becomes the lowest */
    int row;
    float gap;
} candidate;

struct kz_distances {
    const kz_grid *grid;
    bool sphere;
    float *gaps; /* columns to the nearest source in the same row */
    candidate *envelope;
    double *metres;
};

/* `turn` is the number of columns that would go round the world. */
static void find_gaps(const uint8_t *marks, uint8_t source, int cols, double turn, float *gaps) {
    double first = INFINITY;
    double last = -INFINITY;
    for (int col = 0; col < cols; col++) {
        if (marks[col] & source) {
            first = fmin(first, col);
            last = col;
        }
        gaps[col] = (float)(col - last);
    }
    double next = first + turn;
    for (int col = cols - 1; col >= 0; col--) {
        if (marks[col] & source)
            next = col;
        double west = gaps[col] < INFINITY ? gaps[col] : col - (last - turn);
        gaps[col] = (float)(west < next - col ? west : next - col);
    }
}

kz_distances *kz_distances_create(const kz_grid *grid, const uint8_t *marks, uint8_t source,
                                  kz_error *error) {
    kz_distances *distances = kz_allocate(1, sizeof *distances, error);
    if (!distances)
        return NULL;
    distances->grid = grid;
    distances->sphere = grid->metres_per_unit == 0;
    distances->gaps = kz_allocate(kz_grid_cells(grid), sizeof(float), error);
    distances->envelope = kz_allocate((size_t)grid->rows, sizeof(candidate), error);
    distances->metres = kz_allocate((size_t)grid->rows, sizeof(double), error);
    if (!distances->gaps || !distances->envelope || !distances->metres) {
        kz_distances_free(distances);
        return NULL;
    }
    double turn = distances->sphere ? 360 / grid->cell_width : INFINITY;
#pragma omp parallel for
    for (int row = 0; row < grid->rows; row++) {
        size_t start = (size_t)row * (size_t)grid->cols;
        find_gaps(marks + start, source, grid->cols, turn, distances->gaps + start);
    }
    return distances;
}

void kz_distances_free(kz_distances *distances) {
    if (!distances)
        return;
    free(distances->gaps);
    free(distances->envelope);
    free(distances->metres);
    free(distances);
}

static double latitude(const kz_grid *grid, int row) {
    return kz_grid_y(grid, row) * degree;
}

/* Where a row lies along the lines' axis; it rises southward. */
static double position(const kz_distances *distances, int row) {
    return distances->sphere ? -tan(latitude(distances->grid, row)) : row;
}

static candidate candidate_in(const kz_distances *distances, int row, float gap) {
    const kz_grid *grid = distances->grid;
    if (distances->sphere) {
        double north = latitude(grid, row);
        double east = gap * grid->cell_width * degree;
        return (candidate){sin(north), -cos(north) * cos(east), -INFINITY, row, gap};
    }
    double east = gap * (grid->cell_width / grid->cell_height);
    return (candidate){-2.0 * row, (double)row * row + east * east, -INFINITY, row, gap};
}

static double metres_to(const kz_distances *distances, const candidate *source, int row) {
    const kz_grid *grid = distances->grid;
    double east = source->gap * grid->cell_width;
    double north = (row - source->row) * grid->cell_height;
    if (!distances->sphere)
        return sqrt(east * east + north * north) * grid->metres_per_unit;
    double narrowing = cos(latitude(grid, row)) * cos(latitude(grid, source->row));
    double haversine = pow(sin(north * degree / 2), 2) + narrowing * pow(sin(east * degree / 2), 2);
    return 2 * earth_radius * asin(sqrt(fmin(haversine, 1)));
}

static int build_envelope(kz_distances *distances, int col) {
    const kz_grid *grid = distances->grid;
    int count = 0;
    for (int row = 0; row < grid->rows; row++) {
        float gap = distances->gaps[(size_t)row * (size_t)grid->cols + (size_t)col];
        if (isinf(gap))
            continue;
        candidate next = candidate_in(distances, row, gap);
        for (; count > 0; count--) {
            const candidate *top = &distances->envelope[count - 1];
            next.from = (next.intercept - top->intercept) / (top->slope - next.slope);
            if (next.from > top->from)
                break;
        }
        distances->envelope[count++] = next;
    }
    return count;
}

const double *kz_distances_column(kz_distances *distances, int col) {
    int count = build_envelope(distances, col);
    int nearest = 0;
    for (int row = 0; row < distances->grid->rows; row++) {
        double here = position(distances, row);
        while (nearest + 1 < count && distances->envelope[nearest + 1].from < here)
            nearest++;
        distances->metres[row] =
            count ? metres_to(distances, &distances->envelope[nearest], row) : INFINITY;
    }
    return distances->metres;
}

double kz_cell_aspect(const kz_grid *grid) {
    double narrowing = grid->metres_per_unit == 0 ? cos(latitude(grid, grid->rows / 2)) : 1;
    return grid->cell_height / (grid->cell_width * fmax(narrowing, 0.01));
}
