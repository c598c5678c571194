/* What every C test includes: cmocka, and the checks that it lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Fails unless |value - expected| <= tolerance; NaN always fails. */
#define assert_near(value, expected, tolerance)                                                    \
    check_near(value, expected, tolerance, #value, __FILE__, __LINE__)

void check_near(double value, double expected, double tolerance, const char *what, const char *file,
                int line);

/* Runs a test whose state is a CUDA back end, and gives the program's exit status. */
int test_on_gpu(struct CMUnitTest test);
