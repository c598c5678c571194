/* What lets a rule be written once, as both C11 and CUDA. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A rule that works on KZ_LANES neighbouring cells of a row becomes registers on a GPU and vector
 * instructions on a CPU. No result depends on the number of lanes. KZ_RARE marks a rule that is
 * large and seldom reached, and is kept out of line. KZ_SHARED marks one that host code calls too.
 */
#ifdef __CUDACC__
#define KZ_RULE static __device__ __forceinline__
#define KZ_RARE static __device__ __noinline__ __attribute__((unused))
#define KZ_LARGE_RULE KZ_RULE
#define KZ_SHARED static __host__ __device__ __forceinline__
#define KZ_TABLE static __constant__ const
#define KZ_LANES 4
#define KZ_EACH_LANE(lane) _Pragma("unroll") for (int lane = 0; lane < KZ_LANES; lane++)
#define KZ_UNROLL _Pragma("unroll")
#define KZ_NO_UNROLL _Pragma("unroll 1")
#else
#ifdef __SANITIZE_ADDRESS__ /* Inlined whole, the passes take many minutes to instrument. */
#define KZ_RULE static inline __attribute__((unused))
#else
#define KZ_RULE static inline __attribute__((always_inline, unused))
#endif
#define KZ_RARE static __attribute__((noinline, unused))
/* With 64 lanes a call costs next to nothing, and one function with every rule in it takes minutes
 * to compile. */
#define KZ_LARGE_RULE KZ_RARE
#define KZ_SHARED KZ_RULE
#define KZ_TABLE static const
#define KZ_LANES 64
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `lane` is declared. */
#define KZ_EACH_LANE(lane) for (int lane = 0; (lane) < KZ_LANES; (lane)++)
#define KZ_UNROLL _Pragma("GCC unroll 16")
#define KZ_NO_UNROLL
#endif

/* Moves the code for a rare case out of the way of the common one. */
#define KZ_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

__extension__ typedef unsigned __int128 kz_uint128;
