#include "support/testing.h"

#include <math.h>

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line) {
    if (fabs(value - expected) <= tolerance)
        return;
    print_error("%s is %.17g, not %.17g within %g\n", what, value, expected, tolerance);
    _fail(file, line);
}
