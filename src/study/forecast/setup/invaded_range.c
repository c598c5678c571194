#include "study/forecast/setup/invaded_range.h"

#include "base/text.h"
#include "geo/longitudes.h"
#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>

enum {
    BIN_DEGREES = 4,
    BIN_COLS = 360 / BIN_DEGREES,
    BINS = BIN_COLS * (180 / BIN_DEGREES),
    LEAST_LOCALITIES = 10, /* of a range, as against strays */
    EARLY_LOCALITIES = 8,
    RANGES_LISTED = 5,
};

static const double EARTH_RADIUS = 6371e3;
static const double WIDEST_GAP = 1000e3, WIDEST_RANGE = 4500e3, LEAST_STRAY_DISTANCE = 100e3;
static const double LEAST_SHARE = 0.01, EARLY_SHARE = 0.1, STRAY_SHARE = 0.02;

/* An invasion's early localities lie within this share of its later spread. */
static const double SMALL_START = 0.7;

/* From the Earth's centre, in metres. Straight lines stand for distances on the ground. */
typedef struct {
    double x, y, z;
} point;

static double distance(point a, point b) {
    return sqrt(pow(a.x - b.x, 2) + pow(a.y - b.y, 2) + pow(a.z - b.z, 2));
}

typedef struct {
    double count, squares;
    point sum;
} cloud;

static void add_point(cloud *to, point at) {
    *to = (cloud){to->count + 1,
                  to->squares + at.x * at.x + at.y * at.y + at.z * at.z,
                  {to->sum.x + at.x, to->sum.y + at.y, to->sum.z + at.z}};
}

static point centre_of(const cloud *of) {
    return (point){of->sum.x / of->count, of->sum.y / of->count, of->sum.z / of->count};
}

static double spread_of(const cloud *of) {
    double squares = of->squares - of->count * pow(distance(centre_of(of), (point){0}), 2);
    return sqrt(fmax(squares, 0) / fmax(of->count - 1, 1));
}

/* The localities in one bin of longitude and latitude, or in all that have joined it. */
typedef struct {
    cloud localities;
    int joined; /* another bin, or itself */
} bin;

typedef struct {
    kz_localities *localities;
    const double *lon, *lat;
    bin *bins;
} globe;

static point point_of(const globe *self, size_t locality) {
    double lon = self->lon[locality] * M_PI / 180;
    double lat = self->lat[locality] * M_PI / 180;
    return (point){EARTH_RADIUS * cos(lat) * cos(lon), EARTH_RADIUS * cos(lat) * sin(lon),
                   EARTH_RADIUS * sin(lat)};
}

static int root_of(const globe *self, int at) {
    while (self->bins[at].joined != at)
        at = self->bins[at].joined = self->bins[self->bins[at].joined].joined;
    return at;
}

static int range_of(const globe *self, size_t locality) {
    double col = (remainder(self->lon[locality], 360) + 180) / BIN_DEGREES;
    double row = (self->lat[locality] + 90) / BIN_DEGREES;
    return root_of(self, (int)fmax(fmin(row, 180.0 / BIN_DEGREES - 1), 0) * BIN_COLS +
                             (int)fmax(fmin(col, BIN_COLS - 1), 0));
}

static void count_localities(globe *self) {
    for (int i = 0; i < BINS; i++)
        self->bins[i].localities = (cloud){0};
    for (size_t i = 0; i < self->localities->count; i++)
        add_point(&self->bins[range_of(self, i)].localities, point_of(self, i));
}

static void join_neighbours(globe *self) {
    bin *bins = self->bins;
    for (int i = 0; i < BINS; i++)
        for (int other = 0; bins[i].localities.count && other < i; other++)
            if (bins[other].localities.count &&
                distance(centre_of(&bins[i].localities), centre_of(&bins[other].localities)) <
                    WIDEST_GAP)
                bins[root_of(self, i)].joined = root_of(self, other);
    count_localities(self);
}

/* The range with the most localities, of those that are not `done`; -1 if there is none. */
static int take_largest(const globe *self, bool done[BINS]) {
    int largest = -1;
    for (int i = 0; i < BINS; i++)
        if (!done[i] && self->bins[i].localities.count >
                            (largest < 0 ? 0 : self->bins[largest].localities.count))
            largest = i;
    if (largest >= 0)
        done[largest] = true;
    return largest;
}

/* Foci on the two coasts of a continent are one invasion. */
static void join_within_continents(globe *self) {
    bool done[BINS] = {0};
    for (int host; (host = take_largest(self, done)) >= 0;)
        for (int i = 0; i < BINS; i++) {
            const cloud *a = &self->bins[host].localities;
            const cloud *b = &self->bins[i].localities;
            if (done[i] || !b->count ||
                distance(centre_of(a), centre_of(b)) + spread_of(a) + spread_of(b) > WIDEST_RANGE)
                continue;
            done[i] = true;
            self->bins[i].joined = host;
        }
    count_localities(self);
}

typedef struct {
    int bin;
    size_t localities;
    kz_date first;
    bool has_grown;
    double box[4];
} range;

static bool describe_range(const globe *self, range *found, kz_error *error) {
    kz_localities own = {kz_allocate(found->localities, sizeof *own.items, error), 0};
    for (size_t i = 0; own.items && i < self->localities->count; i++)
        if (range_of(self, i) == found->bin)
            own.items[own.count++] = self->localities->items[i];
    kz_date early_end = 0;
    bool ok = own.items && kz_localities_date(&own, 0, &found->first, error) &&
              kz_localities_date(&own, fmax(EARLY_SHARE, EARLY_LOCALITIES / (double)own.count),
                                 &early_end, error);
    free(own.items);
    cloud early = {0};
    kz_longitudes longitudes = KZ_NO_LONGITUDES;
    found->box[1] = found->box[3] = NAN;
    for (size_t i = 0; i < self->localities->count; i++) {
        if (range_of(self, i) != found->bin)
            continue;
        if (self->localities->items[i].first <= early_end)
            add_point(&early, point_of(self, i));
        kz_longitudes_add(&longitudes, self->lon[i], self->lon[i]);
        found->box[1] = fmin(found->box[1], self->lat[i]);
        found->box[3] = fmax(found->box[3], self->lat[i]);
    }
    kz_longitudes_range(&longitudes, &found->box[0], &found->box[2]);
    found->has_grown =
        spread_of(&early) < SMALL_START * spread_of(&self->bins[found->bin].localities);
    return ok;
}

static bool refuse_ranges(const range *ranges, int count, const char *file, kz_error *error) {
    char list[600] = "";
    for (const range *each = ranges; each < ranges + count && each < ranges + RANGES_LISTED;
         each++) {
        const double *box = each->box;
        double room = fmin(fmax(box[2] - box[0], box[3] - box[1]) / 4, 5);
        kz_append(list, sizeof list, "%s--bounds=%.0f,%.0f,%.0f,%.0f for %zu places since %d",
                  *list ? "; or " : "", floor(box[0] - room), floor(fmax(box[1] - room, -90)),
                  ceil(box[2] + room), ceil(fmin(box[3] + room, 90)), each->localities,
                  kz_civil_of(each->first).year);
    }
    return kz_refuse(error,
                     "%s has %d ranges that lie too far apart for one map, and does not show which "
                     "is the invasion. Choose one: %s",
                     file, count, list);
}

/* -1 unless exactly one has grown, and it is not the oldest. */
static int find_invasion(const range *ranges, int count) {
    int grown = -1;
    kz_date oldest_other = INT32_MAX;
    for (int i = 0; i < count; i++) {
        if (ranges[i].has_grown && grown >= 0)
            return -1;
        if (ranges[i].has_grown)
            grown = i;
        else if (ranges[i].first < oldest_other)
            oldest_other = ranges[i].first;
    }
    bool is_oldest =
        grown >= 0 && kz_civil_of(ranges[grown].first).year < kz_civil_of(oldest_other).year;
    return is_oldest ? -1 : grown;
}

static bool choose_range(const globe *self, const char *file, int *chosen, kz_error *error) {
    enum { MOST_RANGES = 64 };
    range ranges[MOST_RANGES];
    bool done[BINS] = {0};
    int count = 0;
    *chosen = take_largest(self, done);
    double least = fmax(LEAST_LOCALITIES, LEAST_SHARE * self->bins[*chosen].localities.count);
    for (int at = *chosen;
         at >= 0 && self->bins[at].localities.count >= least && count < MOST_RANGES;
         at = take_largest(self, done))
        ranges[count++] = (range){at, .localities = (size_t)self->bins[at].localities.count};
    if (count < 2)
        return true;
    for (int i = 0; i < count; i++)
        if (!describe_range(self, &ranges[i], error))
            return false;
    int invasion = find_invasion(ranges, count);
    if (invasion < 0)
        return refuse_ranges(ranges, count, file, error);
    *chosen = ranges[invasion].bin;
    return true;
}

bool kz_keep_invaded_range(kz_localities *localities, const double *degrees, const char *file,
                           kz_error *error) {
    globe self = {localities, degrees, degrees + localities->count,
                  kz_allocate(BINS, sizeof *self.bins, error)};
    if (!self.bins)
        return false;
    for (int i = 0; i < BINS; i++)
        self.bins[i].joined = i;
    count_localities(&self);
    join_neighbours(&self);
    join_within_continents(&self);
    int chosen;
    bool ok = choose_range(&self, file, &chosen, error);
    size_t kept = 0;
    for (size_t i = 0; ok && i < localities->count; i++)
        if (range_of(&self, i) == chosen)
            localities->items[kept++] = localities->items[i];
    localities->count = kept;
    free(self.bins);
    return ok;
}

bool kz_find_core(const kz_localities *localities, double core[4], kz_error *error) {
    size_t count = localities->count;
    size_t outer = count < LEAST_LOCALITIES ? 0 : (size_t)ceil(STRAY_SHARE * (double)count);
    double *values = kz_allocate(count, sizeof *values, error);
    for (int axis = 0; values && axis < 2; axis++) {
        for (size_t i = 0; i < count; i++)
            values[i] = axis ? localities->items[i].y : localities->items[i].x;
        kz_sort(values, count);
        core[axis] = values[outer];
        core[axis + 2] = values[count - 1 - outer];
    }
    bool ok = values;
    free(values);
    return ok;
}

double kz_span_of(const double box[4], const double metres[2]) {
    return fmax((box[2] - box[0]) * metres[0], (box[3] - box[1]) * metres[1]);
}

bool kz_drop_strays(kz_localities *localities, const double metres[2], kz_error *error) {
    double core[4];
    if (!kz_find_core(localities, core, error))
        return false;
    double reach = fmax(2 * kz_span_of(core, metres), LEAST_STRAY_DISTANCE);
    size_t kept = 0;
    for (const kz_locality *locality = localities->items;
         locality < localities->items + localities->count; locality++) {
        double across = fmax(fmax(core[0] - locality->x, locality->x - core[2]), 0);
        double down = fmax(fmax(core[1] - locality->y, locality->y - core[3]), 0);
        if (hypot(across * metres[0], down * metres[1]) <= reach)
            localities->items[kept++] = *locality;
    }
    localities->count = kept;
    return true;
}
