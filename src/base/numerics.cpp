#include "base/numerics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/roots.hpp>
#include <boost/random/sobol.hpp>
#include <charconv>

namespace {

namespace policies = boost::math::policies;

// No exception may reach C, and long double would cost ten times as much.
using quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

// Boost's own subdivision has no absolute tolerance, so rounding noise would keep it going.
double integrate(kz_function function, double from, double to, double negligible, int halvings) {
    const double middle = (from + to) / 2;
    const double half = (to - from) / 2;
    double error = 0;
    const double integral = boost::math::quadrature::gauss_kronrod<double, 15, quiet>::integrate(
        [&](double t) { return half * function.at(function.context, middle + half * t); }, -1.0,
        1.0, 0, 0.0, &error);
    if (halvings == 0 || !(error > 1e-8 * std::fabs(integral) + negligible))
        return integral;
    return integrate(function, from, middle, negligible, halvings - 1) +
           integrate(function, middle, to, negligible, halvings - 1);
}

} // namespace

double kz_student_quantile(double degrees_of_freedom, double share) {
    return quantile(boost::math::students_t_distribution<double, quiet>(degrees_of_freedom), share);
}

double kz_inverse_gamma(double shape, double share) {
    return boost::math::gamma_p_inv(shape, share, quiet());
}

double kz_inverse_beta(double a, double b, double share) {
    return boost::math::ibeta_inv(a, b, share, quiet());
}

double kz_gamma_tail(double shape, double x) {
    // Far below the mean, Boost's series overflows on the way to 1.
    if (x <= 0 || (shape > 100 && x < shape / 100))
        return 1;
    return std::isinf(x) ? 0 : boost::math::gamma_q(shape, x, quiet());
}

double kz_integrate(kz_function function, double from, double to, double negligible) {
    return integrate(function, from, to, negligible, 24);
}

const kz_kronrod_rule *kz_kronrod() {
    static const kz_kronrod_rule rule = [] {
        using kronrod = boost::math::quadrature::gauss_kronrod<double, 15, quiet>;
        using gauss = boost::math::quadrature::gauss<double, 7, quiet>;
        kz_kronrod_rule made{};
        for (int node = 0; node < 15; node++) {
            const size_t away = std::abs(node - 7);
            made.nodes[node] = node < 7 ? -kronrod::abscissa()[away] : kronrod::abscissa()[away];
            made.weights[node] = kronrod::weights()[away];
            made.errors[node] = made.weights[node] - (away % 2 ? 0 : gauss::weights()[away / 2]);
        }
        return made;
    }();
    return &rule;
}

int kz_least_digits(double number) {
    char text[32];
    char *end = std::to_chars(text, std::end(text), number, std::chars_format::scientific).ptr;
    return static_cast<int>(std::count_if(text, std::find(text, end, 'e'),
                                          [](char c) { return c >= '0' && c <= '9'; }));
}

void kz_write_decimal(double number, int digits, char *text, size_t size) {
    *std::to_chars(text, text + size - 1, number, std::chars_format::general, digits).ptr = '\0';
}

const char *kz_read_decimal(const char *text, const char *end, double *number) {
    const auto read = std::from_chars(text, end, *number);
    return read.ec == std::errc() ? read.ptr : nullptr;
}

double kz_bisect(kz_function function, double from, double to) {
    const auto at = [&](double x) { return function.at(function.context, x); };
    if (!(at(from) > 0))
        return from;
    if (!(at(to) < 0))
        return to;
    std::uintmax_t halvings = 64;
    return boost::math::tools::bisect(
               at, from, to, [](double low, double high) { return high - low < 1e-15; }, halvings,
               quiet())
        .second;
}

bool kz_sobol_bits(uint32_t *bits, size_t count, size_t dimensions) try {
    // Boost skips the origin, without which 2^k points are not balanced.
    boost::random::sobol_engine<uint32_t, 32> engine(dimensions);
    for (size_t i = 0; i < count * dimensions; i++)
        bits[i] = i < dimensions ? 0 : engine();
    return true;
} catch (const std::exception &) {
    return false;
}
