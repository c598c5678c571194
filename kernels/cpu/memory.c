/* The CPU back end's memory, which is the host's. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { COPY_CHUNK = 1 << 20, LEAST_MAPPED = 1 << 20, HUGE_PAGE = 2 << 20 };

static size_t bytes_free(kz_backend *backend) {
    (void)backend;
    return (size_t)kz_host_memory_free();
}

/* Untouched pages, so a small outbreak takes little of a large map. */
static void *allocate_pages(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    /* Only a hint: a tile's rows lie on as many small pages. */
    if (bytes > 4 * (size_t)HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void *allocate_lines(size_t bytes) {
    void *memory = NULL;
    return posix_memalign(&memory, KZ_CACHE_LINE, bytes > 0 ? bytes : 1) ? NULL
                                                                         : memset(memory, 0, bytes);
}

/* Either way a row starts a cache line, so that no vector straddles two. */
static void *allocate(kz_backend *backend, size_t bytes) {
    void *memory = NULL;
    if (!backend->failure[0])
        memory = bytes < LEAST_MAPPED ? allocate_lines(bytes) : allocate_pages(bytes);
    if (memory)
        backend->bytes_in_use += bytes;
    else if (!backend->failure[0])
        snprintf(backend->failure, sizeof backend->failure, "out of memory asking for %.3g GB",
                 (double)bytes / 1e9);
    return memory;
}

static void release(kz_backend *backend, void *memory, size_t bytes) {
    if (!memory)
        return;
    backend->bytes_in_use -= bytes;
    if (bytes < LEAST_MAPPED)
        free(memory);
    else
        munmap(memory, bytes);
}

static void clear(kz_backend *backend, void *memory, size_t bytes) {
    if (!backend->failure[0])
        memset(memory, 0, bytes);
}

static void copy(kz_backend *backend, void *to, const void *from, size_t bytes) {
    if (backend->failure[0])
        return;
#pragma omp parallel for num_threads(((kz_cpu *)backend)->threads) if (bytes > COPY_CHUNK)
    for (size_t at = 0; at < bytes; at += COPY_CHUNK)
        memcpy((char *)to + at, (const char *)from + at,
               bytes - at < COPY_CHUNK ? bytes - at : COPY_CHUNK);
}

static void copy_rows(kz_backend *backend, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t bytes, size_t rows) {
    if (backend->failure[0] || bytes == 0)
        return;
#pragma omp parallel for num_threads(((kz_cpu *)backend)->threads) if (bytes * rows > COPY_CHUNK)
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, bytes);
}

static void *begin_strip(kz_backend *backend, void *to, size_t bytes) {
    (void)bytes;
    return backend->failure[0] ? NULL : to;
}

static void send_strip(kz_backend *backend, void *to, size_t bytes) {
    (void)backend, (void)to, (void)bytes;
}

void kz_cpu_set_memory_functions(kz_backend *backend) {
    backend->bytes_free = bytes_free;
    backend->allocate = allocate;
    backend->release = release;
    backend->clear = clear;
    backend->copy = copy;
    backend->upload = copy_rows;
    backend->download = copy_rows;
    backend->begin_strip = begin_strip;
    backend->send_strip = send_strip;
}
