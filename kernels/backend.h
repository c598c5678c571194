/* What a back end offers: memory where the grids live, and a few passes over them. */
#pragma once

#include "kernels/model/core/plane.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { KZ_BACKEND_AUTO, KZ_BACKEND_CPU, KZ_BACKEND_CUDA } kz_backend_kind;

enum { KZ_MAX_THREADS = 1024 };

typedef struct {
    kz_backend_kind kind;
    int device;
    int neighbours;  /* processes before it on this machine: it takes the next GPU after theirs */
    int threads;     /* 0: every core */
    int vector_bits; /* the widest CPU instructions to use; 0: the widest there are */
} kz_backend_options;

typedef struct {
    int contexts; /* 1 if one run fills the hardware */
    int threads;  /* to share them among */
} kz_context_counts;

typedef struct kz_backend kz_backend;
typedef struct kz_update kz_update;
typedef struct kz_cell_pass kz_cell_pass;
typedef struct kz_jump_pass kz_jump_pass;
typedef struct kz_move_pass kz_move_pass;
typedef struct kz_management_pass kz_management_pass;
typedef struct kz_path_pass kz_path_pass;
typedef struct kz_barrier_mapping kz_barrier_mapping;
typedef struct kz_fourier kz_fourier;
typedef struct kz_measure kz_measure;
typedef struct kz_window kz_window;
typedef struct kz_downsample kz_downsample;
typedef struct kz_expansion kz_expansion;

/* Passes are queued in order and may return before they are done; `download` and `finish` wait.
 * The first failure is kept in `failure`, and every later call does nothing. One thread at a time
 * may use a back end. */
struct kz_backend {
    kz_backend_kind kind; /* never KZ_BACKEND_AUTO */
    const char *name;     /* "cpu" or "cuda" */
    char hardware[128];
    char failure[256];
    size_t bytes_in_use;
    /* In the host's memory, and shared with its execution contexts. Any thread or signal handler
     * may set it, to cut short the passes that move individuals one by one. */
    uint8_t *interrupt;
    /* Itself, or the back end whose execution context this is. While contexts are at work, their
     * threads take turns to use the root for the maps that they share, and no one else may. */
    kz_backend *root;

    void (*close)(kz_backend *);
    size_t (*bytes_free)(kz_backend *);
    void *(*allocate)(kz_backend *, size_t bytes); /* zeroed; NULL on failure */
    void (*release)(kz_backend *, void *memory, size_t bytes);
    void (*clear)(kz_backend *, void *memory, size_t bytes);
    void (*copy)(kz_backend *, void *to, const void *from, size_t bytes);
    /* Copies `rows` rows of `bytes`, whose starts are a pitch apart in bytes. */
    void (*upload)(kz_backend *, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                   size_t bytes, size_t rows);
    void (*download)(kz_backend *, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                     size_t bytes, size_t rows);
    void (*finish)(kz_backend *);
    /* An upload with no copy on the host and no wait: the caller fills the host memory that it is
     * given, and then sends it. If it is given NULL, it must use `upload`. */
    void *(*begin_strip)(kz_backend *, void *to, size_t bytes);
    void (*send_strip)(kz_backend *, void *to, size_t bytes);

    /* A small map cannot fill the hardware, so runs go side by side, each with its own execution
     * context. A context that is opened from another must share its thread, and there `download`
     * and `begin_step` may call kz_yield. Contexts are opened and closed by the back end's own
     * thread, before it is closed. NULL on failure. */
    kz_backend *(*open_context)(kz_backend *);
    kz_context_counts (*useful_contexts)(kz_backend *, const kz_shape *);
    void (*begin_step)(kz_backend *); /* may be NULL */

    void (*seed_xorwow)(kz_backend *, const kz_shape *, uint64_t seed, uint32_t replicate,
                        uint32_t *planes);
    void (*update)(kz_backend *, const kz_update *);
    void (*each_cell)(kz_backend *, const kz_cell_pass *);
    void (*jump)(kz_backend *, const kz_jump_pass *);
    void (*move)(kz_backend *, const kz_move_pass *);
    void (*manage)(kz_backend *, const kz_management_pass *);
    void (*map_barriers)(kz_backend *, const kz_barrier_mapping *);
    void (*add_paths)(kz_backend *, const kz_path_pass *);
    void (*fourier)(kz_backend *, const kz_fourier *);
    void (*measure)(kz_backend *, const kz_measure *);
    void (*window)(kz_backend *, const kz_window *);
    void (*downsample)(kz_backend *, const kz_downsample *);
    void (*expand)(kz_backend *, const kz_expansion *);
};

/* NULL, with the reason in `why`, if the back end cannot be had. The caller chooses for
 * KZ_BACKEND_AUTO. */
kz_backend *kz_backend_open(const kz_backend_options *options, char *why, size_t why_size);

#ifdef __cplusplus
}
#endif
