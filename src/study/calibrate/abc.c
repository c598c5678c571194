#include "study/calibrate/abc.h"

#include "base/decay.h"
#include "base/vectorised.h"
#include "stats/covariance_factor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A mixture of normal distributions, one around each kept point and with their covariance. */
typedef struct kz_proposal {
    kz_covariance_factor covariance;
    double *centres; /* whitened, with a row for each parameter */
    double *weights;
    int *runs; /* that the centres were */
    int tries; /* with those that fell outside the cube */
} proposal;

typedef struct {
    double distance;
    int run;
} ranked;

/* A run that alone sets a slope has a leverage of 1, and no leave-one-out residual. */
static const double most_leverage = 0.99;

static bool allocate_posterior(kz_abc *abc, kz_error *error) {
    size_t samples = (size_t)abc->plan.samples;
    return (abc->kept = kz_allocate(samples, sizeof(int), error)) &&
           (abc->kept_points =
                kz_allocate(samples * (size_t)abc->plan.parameters, sizeof(double), error)) &&
           (abc->weights = kz_allocate(samples, sizeof(double), error)) &&
           (abc->distances = kz_allocate(samples, sizeof(double), error));
}

kz_abc *kz_abc_create(kz_abc_plan plan, kz_error *error) {
    kz_abc *abc = kz_allocate(1, sizeof *abc, error);
    if (!abc)
        return NULL;
    *abc = (kz_abc){plan, .generator = {plan.seed, KZ_STREAM_PROPOSALS, 0},
                    .metric = {plan.parameters, .statistics = plan.statistics}};
    size_t runs = (size_t)plan.runs;
    size_t to_learn =
        kz_abc_distance_room(&abc->metric, plan.runs / plan.generations + 1) * sizeof(double);
    size_t to_rank = runs * sizeof(ranked);
    if ((abc->points = kz_allocate(runs * (size_t)plan.parameters, sizeof(double), error)) &&
        (abc->statistics = kz_allocate(runs * (size_t)plan.statistics, sizeof(float), error)) &&
        (abc->proposals = kz_allocate((size_t)plan.generations, sizeof(proposal), error)) &&
        (abc->room = kz_allocate(to_learn > to_rank ? to_learn : to_rank, 1, error)) &&
        allocate_posterior(abc, error))
        return abc;
    kz_abc_free(abc);
    return NULL;
}

static void free_runs(kz_abc *abc) {
    for (int i = 0; abc->proposals && i < abc->plan.generations; i++) {
        free(abc->proposals[i].centres);
        free(abc->proposals[i].weights);
        free(abc->proposals[i].runs);
    }
    free(abc->proposals);
    free(abc->points);
    free(abc->statistics);
    free(abc->room);
}

void kz_abc_free(kz_abc *abc) {
    if (!abc)
        return;
    if (!abc->borrows)
        free_runs(abc);
    kz_abc_distance_free(&abc->metric);
    free(abc->kept);
    free(abc->kept_points);
    free(abc->weights);
    free(abc->distances);
    free(abc);
}

static void draw_point(const kz_abc *abc, const proposal *from, kz_generator generator,
                       double *point) {
    int p = abc->plan.parameters;
    const double *centre =
        abc->kept_points +
        (size_t)kz_generator_pick(&generator, from->weights, abc->plan.samples) * p;
    for (int i = 0; i < p; i++)
        point[i] = kz_generator_normal(&generator);
    kz_covariance_factor_correlate(&from->covariance, point);
    for (int i = 0; i < p; i++)
        point[i] += centre[i];
}

/* Draws `count` points, and keeps in a row those that are inside the cube. The proposal's weights
 * are cumulative. */
static size_t try_points(kz_abc *abc, proposal *from, size_t count, double *points) {
    size_t p = (size_t)abc->plan.parameters;
    size_t draws = 1 + KZ_DRAWS_FOR_NORMAL * p;
#pragma omp parallel for schedule(static) if (count > 1000)
    for (size_t n = 0; n < count; n++) {
        kz_generator generator = abc->generator;
        generator.drawn += n * draws;
        draw_point(abc, from, generator, points + n * p);
    }
    abc->generator.drawn += count * draws;
    from->tries += (int)count;
    size_t kept = 0;
    for (const double *point = points; point < points + count * p; point += p) {
        bool inside = true;
        for (size_t i = 0; i < p; i++)
            inside = inside && point[i] > 0 && point[i] < 1;
        if (inside)
            memmove(points + kept++ * p, point, p * sizeof *point);
    }
    return kept;
}

/* With many loose parameters, nearly every point would fall outside the cube in one of them. */
static void narrow_for_many(kz_covariance_factor *covariance) {
    double factor = fmin(1, 12.0 / covariance->dimensions);
    for (int i = 0; i < covariance->dimensions; i++)
        for (int j = 0; j <= i; j++)
            covariance->lower[i][j] *= factor;
}

bool kz_abc_propose(kz_abc *abc, kz_error *error) {
    const kz_abc_plan *plan = &abc->plan;
    size_t p = (size_t)plan->parameters;
    size_t samples = (size_t)plan->samples;
    abc->next = (plan->runs - abc->done) / (plan->generations - abc->generation);
    double *points = abc->points + (size_t)abc->done * p;
    proposal *own = &abc->proposals[abc->generation];
    if (abc->generation == 0) {
        own->tries = abc->next;
        for (size_t i = 0; i < (size_t)abc->next * p; i++)
            points[i] = kz_generator_uniform(&abc->generator);
        return true;
    }
    if (!(own->centres = kz_allocate(samples * p, sizeof(double), error)) ||
        !(own->weights = kz_allocate(samples, sizeof(double), error)) ||
        !(own->runs = kz_allocate(samples, sizeof(int), error)))
        return false;
    kz_covariance_factor_fit(&own->covariance, abc->kept_points, abc->weights, plan->samples,
                             plan->parameters);
    narrow_for_many(&own->covariance);
    memcpy(own->runs, abc->kept, samples * sizeof(int));
    for (size_t n = 0; n < samples; n++) {
        double white[KZ_MAX_DIMENSIONS];
        memcpy(white, abc->kept_points + n * p, p * sizeof *white);
        kz_covariance_factor_whiten(&own->covariance, white);
        for (size_t i = 0; i < p; i++)
            own->centres[i * samples + n] = white[i];
        own->weights[n] = abc->weights[n] + (n ? own->weights[n - 1] : 0);
    }
    for (size_t made = 0; made < (size_t)abc->next;)
        made += try_points(abc, own, (size_t)abc->next - made, points + made * p);
    memcpy(own->weights, abc->weights, samples * sizeof(double));
    return true;
}

/* Of all components but the run's own, less their common factor. */
KZ_VECTORISED
static double sum_components(const proposal *from, int samples, int p, int run,
                             const double *white) {
    enum { LANES = 64 };
    double sums[LANES] = {0};
    for (int first = 0; first < samples; first += LANES) {
        int count = samples - first < LANES ? samples - first : LANES;
        double squares[LANES] = {0};
        for (int i = 0; i < p; i++)
            for (int n = 0; n < count; n++) {
                double offset = white[i] - from->centres[(size_t)i * samples + first + n];
                squares[n] += offset * offset;
            }
        const double *weights = from->weights + first;
        const int *runs = from->runs + first;
#pragma omp simd
        for (int n = 0; n < count; n++)
            sums[n] += (runs[n] != run) * weights[n] * kz_decay(squares[n] / 2);
    }
    double sum = 0;
    for (int n = 0; n < LANES; n++)
        sum += sums[n];
    return sum;
}

/* A proposal's density at the point, times the number of points that were drawn from it. The run's
 * own component is left out: it is there only because the run was kept, and with many parameters it
 * would take the weight from those in the tails. */
static double proposal_density(const proposal *from, const kz_abc_plan *plan, int run,
                               const double *point) {
    if (!from->centres)
        return from->tries;
    int p = plan->parameters;
    double white[KZ_MAX_DIMENSIONS];
    memcpy(white, point, (size_t)p * sizeof *white);
    kz_covariance_factor_whiten(&from->covariance, white);
    return from->tries * sum_components(from, plan->samples, p, run, white) *
           exp(fmin(600, -kz_covariance_factor_log_determinant(&from->covariance) -
                             p * log(2 * M_PI) / 2));
}

static void normalise(double *weights, int count, double most) {
    double total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i] = fmin(weights[i], most);
    for (int i = 0; i < count; i++)
        weights[i] /= total;
}

static void set_importance_weights(kz_abc *abc) {
    const kz_abc_plan *plan = &abc->plan;
#pragma omp parallel for schedule(static) if (plan->samples > 400)
    for (int n = 0; n < plan->samples; n++) {
        double sum = 0;
        for (int i = 0; i < abc->generation; i++)
            sum += proposal_density(&abc->proposals[i], plan, abc->kept[n],
                                    abc->kept_points + (size_t)n * plan->parameters);
        abc->weights[n] = 1 / sum;
    }
    /* Ionides's truncation, so that one outlying run cannot become the posterior. */
    normalise(abc->weights, plan->samples, INFINITY);
    normalise(abc->weights, plan->samples, 1 / sqrt(plan->samples));
    double squares = 0;
    for (int n = 0; n < plan->samples; n++)
        squares += abc->weights[n] * abc->weights[n];
    abc->effective_samples = 1 / squares;
}

static int nearest_first(const void *a, const void *b) {
    const ranked *left = a;
    const ranked *right = b;
    if (left->distance != right->distance)
        return left->distance < right->distance ? -1 : 1;
    return left->run - right->run;
}

static double distance_of(const kz_abc *abc, int run, double *shift) {
    return kz_abc_distance_of(&abc->metric, abc->statistics + (size_t)run * abc->plan.statistics,
                              abc->plan.observed, shift);
}

/* Back into 0 to 1, by reflection at the ends. */
static double reflected(double value) {
    return 1 - fabs(1 - fmod(fabs(value), 2));
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Whether the point is no further from the origin than some row is. */
static bool is_among(const double *point, const double *rows, size_t count, size_t p) {
    for (const double *row = rows; row < rows + count * p; row += p)
        if (dot(point, point, p) <= dot(row, row, p))
            return true;
    return false;
}

/* Beaumont's regression adjustment. The kept runs only come near the observations, which widens
 * their spread and biases their mean. So each becomes the fitted value at the observations' shift
 * of 0, plus its residual. Where that would extrapolate, as when the model cannot reproduce the
 * observations, the mean stays. Residuals are leave-one-out: a fit's own are too small. */
static bool adjust_by_regression(kz_abc *abc, kz_error *error) {
    size_t p = (size_t)abc->plan.parameters;
    size_t samples = (size_t)abc->plan.samples;
    if (abc->effective_samples < 10.0 * (double)p)
        return true;
    double *shifts = kz_allocate(samples * p, sizeof *shifts, error);
    if (!shifts)
        return false;
    for (size_t n = 0; n < samples; n++)
        distance_of(abc, abc->kept[n], shifts + n * p);
    kz_covariance_factor covariance;
    kz_covariance_factor_fit(&covariance, shifts, abc->weights, (int)samples, (int)p);
    for (size_t n = 0; n < samples; n++)
        kz_covariance_factor_standardise(&covariance, shifts + n * p);
    double observed[KZ_MAX_DIMENSIONS] = {0};
    kz_covariance_factor_standardise(&covariance, observed);
    bool interpolates = is_among(observed, shifts, samples, p);
    for (size_t i = 0; i < p; i++) {
        double mean = 0;
        double slopes[KZ_MAX_DIMENSIONS] = {0};
        double *values = abc->kept_points + i;
        for (size_t n = 0; n < samples; n++) {
            mean += abc->weights[n] * values[n * p];
            for (size_t k = 0; k < p; k++)
                slopes[k] += abc->weights[n] * values[n * p] * shifts[n * p + k];
        }
        double centre = mean + (interpolates ? dot(slopes, observed, p) : 0);
        for (size_t n = 0; n < samples; n++) {
            const double *shift = shifts + n * p;
            double residual = values[n * p] - mean - dot(slopes, shift, p);
            double leverage = fmin(abc->weights[n] * (1 + dot(shift, shift, p)), most_leverage);
            values[n * p] = reflected(centre + residual / (1 - leverage));
        }
    }
    free(shifts);
    return true;
}

static void keep_nearest(kz_abc *abc) {
    const kz_abc_plan *plan = &abc->plan;
    size_t p = (size_t)plan->parameters;
    ranked *order = abc->room;
#pragma omp parallel for schedule(static) if (abc->done > 5000)
    for (int run = 0; run < abc->done; run++) {
        double shift[KZ_MAX_DIMENSIONS];
        order[run] = (ranked){distance_of(abc, run, shift), run};
    }
    /* No run that is further than all that were kept before can be among the nearest. */
    double furthest = abc->generation > 1 ? 0 : INFINITY;
    for (int n = 0; n < plan->samples; n++)
        furthest = fmax(furthest, order[abc->kept[n]].distance);
    size_t count = 0;
    for (int run = 0; run < abc->done; run++)
        if (!(order[run].distance > furthest))
            order[count++] = order[run];
    qsort(order, count, sizeof *order, nearest_first);
    for (int n = 0; n < plan->samples; n++) {
        abc->kept[n] = order[n].run;
        abc->distances[n] = order[n].distance;
        memcpy(abc->kept_points + n * p, abc->points + order[n].run * p, p * sizeof(double));
    }
}

bool kz_abc_learn(kz_abc *abc, kz_error *error) {
    const kz_abc_plan *plan = &abc->plan;
    const float *statistics = abc->statistics + (size_t)abc->done * plan->statistics;
    int finished = 0;
    for (size_t n = 0; n < (size_t)abc->next; n++)
        finished += !isnan(statistics[n * plan->statistics]);
    if (finished < plan->samples)
        return kz_refuse(error, "only %d of a generation's %d runs could be finished", finished,
                         abc->next);
    if (!kz_abc_distance_learn(&abc->metric, abc->points + (size_t)abc->done * plan->parameters,
                               statistics, abc->next, abc->room, error))
        return false;
    abc->done += abc->next;
    abc->generation++;
    keep_nearest(abc);
    set_importance_weights(abc);
    return adjust_by_regression(abc, error);
}

kz_abc *kz_abc_without(const kz_abc *abc, const bool *unused, kz_error *error) {
    kz_abc *other = kz_allocate(1, sizeof *other, error);
    if (!other)
        return NULL;
    *other = (kz_abc){abc->plan,
                      abc->generation - 1,
                      abc->done - abc->next,
                      abc->next,
                      abc->points,
                      abc->statistics,
                      .metric = {abc->plan.parameters, abc->plan.statistics, .unused = unused},
                      .proposals = abc->proposals,
                      .borrows = true,
                      .room = abc->room};
    bool ok = allocate_posterior(other, error);
    if (ok)
        memcpy(other->kept, abc->kept, (size_t)abc->plan.samples * sizeof *abc->kept);
    ok = ok && kz_abc_learn(other, error);
    other->metric.unused = NULL;
    if (ok)
        return other;
    kz_abc_free(other);
    return NULL;
}
