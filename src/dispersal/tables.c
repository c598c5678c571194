#include "dispersal/tables.h"

#include "dispersal/knots.h"

#include <stdlib.h>

enum { MAX_PIECES = 1 << 22 };

double *kz_table_extend(kz_lookup *table, size_t count, size_t *at, kz_error *error) {
    size_t length = table->length + count;
    double *numbers = realloc((void *)table->numbers, (length + 1) * sizeof *numbers);
    if (!numbers) {
        kz_error_set(error, KZ_FAILED, "out of memory for a dispersal table of %zu numbers",
                     length);
        return NULL;
    }
    *at = table->length;
    *table = (kz_lookup){numbers, length};
    return memset(numbers + *at, 0, count * sizeof *numbers);
}

double kz_weights_to_chances(double *weights, size_t count) {
    double sum = 0;
    for (size_t i = count; i-- > 0;)
        weights[i] = sum += weights[i];
    for (size_t i = 0; i < count && sum > 0; i++)
        weights[i] /= sum;
    return sum;
}

typedef struct {
    double from, to;
    double first, last; /* the chances at its ends */
    double cubic[4];
} piece;

static double chance_beyond(const kz_tail *tail, double x) {
    return tail->beyond.at(tail->beyond.context, x);
}

static double least_chance(const kz_tail *tail) {
    return KZ_LEAST_CHANCE / (1 << tail->spare_bits);
}

static double tolerance(const kz_tail *tail, double chance) {
    double within_own_tail = chance * (1 << tail->spare_bits);
    return 1e-7 * chance /
               sqrt(sqrt(within_own_tail > KZ_LEAST_CHANCE ? within_own_tail : KZ_LEAST_CHANCE)) +
           tail->noise;
}

/* Fits a cubic, and returns its largest error as a multiple of what is tolerated. */
static double fit_cubic(const kz_tail *tail, piece *fit) {
    double width = fit->to - fit->from;
    double values[4] = {fit->from, fit->from + width / 4, fit->to - width / 4, fit->to};
    double past[4] = {0, fit->first - chance_beyond(tail, values[1]),
                      fit->first - chance_beyond(tail, values[2]), fit->first - fit->last};
    if (!(0 < past[1] && past[1] < past[2] && past[2] < past[3]))
        return INFINITY;
    const double *cubic = fit->cubic;
    kz_polynomial_through(4, past, values, fit->cubic);
    double worst = 0;
    for (int i = 0; i < 3; i++) {
        double t = (past[i] + past[i + 1]) / 2;
        double value = cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]));
        if (!(values[i] < value && value < values[i + 1]))
            return INFINITY;
        double chance = fit->first - t;
        worst = fmax(worst, fabs(chance_beyond(tail, value) - chance) / tolerance(tail, chance));
    }
    return worst;
}

/* Finds where a piece may end, trying `*width` first, and leaves there a width for the next. */
static void fit_piece(const kz_tail *tail, piece *fit, double *width) {
    size_t corner = kz_count_up_to(tail->corners, fit->from);
    double limit = corner < tail->corners.count ? tail->corners.values[corner] : INFINITY;
    double narrowest = 1e-11 * fmax(fit->from, tail->unit);
    for (;;) {
        fit->to = fmin(fit->from + fmax(*width, narrowest), fmin(limit, tail->to));
        fit->last = fmin(chance_beyond(tail, fit->to), fit->first);
        double span = fit->to - fit->from;
        double mass = fit->first - fit->last;
        /* A fit is checked at three points only, which would miss the end of a steep fall. */
        bool gentle = fit->last >= fit->first / 2 || fit->to == tail->to;
        double error = gentle ? fit_cubic(tail, fit) : INFINITY;
        if (error <= 1) {
            *width = span * fmin(0.9 / sqrt(sqrt(error)), 4);
            return;
        }
        if (mass <= tolerance(tail, fit->last) || span < 2 * narrowest) {
            double line[4] = {fit->from, mass > 0 ? span / mass : 0, 0, 0};
            memcpy(fit->cubic, line, sizeof line);
            *width = 2 * span;
            return;
        }
        *width = span / 2;
    }
}

static bool store_pieces(kz_lookup *table, const piece *pieces, size_t count, kz_inverse *inverse,
                         kz_error *error) {
    double *chances = kz_table_extend(table, 5 * count + 1, &inverse->at, error);
    if (!chances)
        return false;
    chances[0] = 1;
    for (size_t i = 0; i < count; i++) {
        chances[i + 1] = pieces[i].last;
        memcpy(chances + count + 1 + 4 * i, pieces[i].cubic, sizeof pieces[i].cubic);
    }
    return true;
}

bool kz_table_invert(kz_lookup *table, const kz_tail *tail, kz_inverse *inverse, kz_error *error) {
    piece *pieces = NULL;
    size_t count = 0;
    piece fit = {.to = tail->from, .last = 1};
    double width = tail->unit / 4;
    while (fit.to < tail->to && fit.last > least_chance(tail)) {
        if (count % 256 == 0) {
            piece *more = count < MAX_PIECES ? realloc(pieces, (count + 256) * sizeof fit) : NULL;
            if (!more) {
                free(pieces);
                return kz_fail(error, "out of memory for the table of a kernel");
            }
            pieces = more;
        }
        fit = (piece){.from = fit.to, .first = fit.last};
        fit_piece(tail, &fit, &width);
        pieces[count++] = fit;
    }
    *inverse = (kz_inverse){.pieces = count, .last = fit.to};
    bool ok = store_pieces(table, pieces, count, inverse, error);
    free(pieces);
    return ok;
}

kz_shared_inverse *kz_shared_inverse_of(const kz_tail *tail, double share, kz_error *error) {
    kz_lookup table = {0};
    kz_shared_inverse head = {.share = share};
    kz_shared_inverse *shared = kz_table_invert(&table, tail, &head.inverse, error)
                                    ? kz_allocate(1, kz_shared_inverse_bytes(&head), error)
                                    : NULL;
    if (shared) {
        *shared = head;
        memcpy(shared->numbers, table.numbers, table.length * sizeof(double));
    }
    free((void *)table.numbers);
    return shared;
}

size_t kz_shared_inverse_bytes(const kz_shared_inverse *shared) {
    return sizeof *shared + (5 * shared->inverse.pieces + 1) * sizeof(double);
}

/* Makes it begin `past` further on. */
static void shift_cubic(double cubic[4], double past) {
    for (int order = 0; order < 3; order++)
        for (int i = 2; i >= order; i--)
            cubic[i] += past * cubic[i + 1];
}

bool kz_table_take_tail(kz_lookup *table, const kz_shared_inverse *shared, double share,
                        double scale, double to, kz_inverse *inverse, kz_error *error) {
    const double *all = shared->numbers;
    size_t pieces = shared->inverse.pieces;
    double start = fmin(share / shared->share, 1);
    size_t first = start < 1 ? kz_last_at_least(all, pieces + 1, start) : 0;
    size_t end = first;
    while (end < pieces && all[end] > KZ_LEAST_CHANCE * start &&
           scale * kz_inverse_knot(all, shared->inverse, end) < to)
        end++;
    size_t count = end - first;
    *inverse = (kz_inverse){0, count, scale * kz_inverse_knot(all, shared->inverse, end)};
    double *chances = kz_table_extend(table, 5 * count + 1, &inverse->at, error);
    if (!chances)
        return false;
    const double factors[4] = {scale, scale * start, scale * start * start,
                               scale * start * start * start};
    const double *from = all + pieces + 1 + 4 * first;
    double *cubics = chances + count + 1;
    double stretch = 1 / start;
    chances[0] = 1;
    for (size_t i = 1; i <= count; i++)
        chances[i] = all[first + i] * stretch;
    for (size_t i = 0; i < count; i++)
        for (size_t power = 0; power < 4; power++)
            cubics[4 * i + power] = from[4 * i + power] * factors[power];
    if (count)
        shift_cubic(cubics, all[first] * stretch - 1);
    return true;
}

double kz_inverse_knot(const double *table, kz_inverse inverse, size_t index) {
    return index < inverse.pieces ? table[inverse.at + inverse.pieces + 1 + 4 * index]
                                  : inverse.last;
}
