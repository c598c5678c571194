/* Marks a function whose loops run over whole maps. It is built for each width of vector, and the
 * widest that the processor has is chosen at start-up. All give the same values. */
#pragma once

#if defined(__x86_64__) && defined(__linux__)
#define KZ_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define KZ_VECTORISED
#endif
