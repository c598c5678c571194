#include "kernels/coroutines.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)(saved))  // NOLINT
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved)) // NOLINT
#endif

/* A stack takes memory only as far as it is used. Its guard is a whole page on any machine. */
enum { STACK_BYTES = 1 << 20, GUARD_BYTES = 1 << 16 };

typedef struct {
    ucontext_t context;
    bool returned;
} coroutine;

struct kz_coroutines {
    char *stacks;
    int most, unfinished, current;
    bool may_yield;
    void (*body)(void *self, int index);
    void *self;
    ucontext_t scheduler;
    const void *scheduler_stack; /* for AddressSanitizer */
    size_t scheduler_stack_bytes;
    coroutine all[];
};

static _Thread_local kz_coroutines *running;

static char *stack_of(const kz_coroutines *coroutines, int index) {
    return coroutines->stacks + (size_t)index * STACK_BYTES;
}

kz_coroutines *kz_coroutines_create(int most) {
    kz_coroutines *coroutines = calloc(1, sizeof *coroutines + (size_t)most * sizeof(coroutine));
    if (!coroutines || most == 1)
        return coroutines;
    coroutines->stacks = mmap(NULL, (size_t)most * STACK_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    bool ok = coroutines->stacks != MAP_FAILED;
    coroutines->most = ok ? most : 0;
    for (int i = 0; ok && i < most; i++)
        ok = mprotect(stack_of(coroutines, i), GUARD_BYTES, PROT_NONE) == 0;
    if (ok)
        return coroutines;
    kz_coroutines_free(coroutines);
    return NULL;
}

void kz_coroutines_free(kz_coroutines *coroutines) {
    if (coroutines && coroutines->most)
        munmap(coroutines->stacks, (size_t)coroutines->most * STACK_BYTES);
    free(coroutines);
}

static void enter(void) {
    kz_coroutines *all = running;
    __sanitizer_finish_switch_fiber(NULL, &all->scheduler_stack, &all->scheduler_stack_bytes);
    all->body(all->self, all->current);
    all->all[all->current].returned = true;
    all->unfinished--;
    __sanitizer_start_switch_fiber(NULL, all->scheduler_stack, all->scheduler_stack_bytes);
}

static void prepare(kz_coroutines *coroutines, int index) {
    ucontext_t *context = &coroutines->all[index].context;
    coroutines->all[index].returned = false;
    getcontext(context);
    context->uc_stack.ss_sp = stack_of(coroutines, index) + GUARD_BYTES;
    context->uc_stack.ss_size = STACK_BYTES - GUARD_BYTES;
    context->uc_link = &coroutines->scheduler;
    makecontext(context, enter, 0);
}

static void resume(kz_coroutines *coroutines, int index) {
    void *saved = NULL;
    coroutines->current = index;
    __sanitizer_start_switch_fiber(&saved, stack_of(coroutines, index) + GUARD_BYTES,
                                   STACK_BYTES - GUARD_BYTES);
    swapcontext(&coroutines->scheduler, &coroutines->all[index].context);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

void kz_coroutines_run(kz_coroutines *coroutines, int count, void (*body)(void *self, int index),
                       void *self) {
    if (count == 1) {
        body(self, 0);
        return;
    }
    coroutines->body = body;
    coroutines->self = self;
    coroutines->unfinished = count;
    coroutines->may_yield = true;
    for (int i = 0; i < count; i++)
        prepare(coroutines, i);
    running = coroutines;
    while (coroutines->unfinished)
        for (int i = 0; i < count; i++)
            if (!coroutines->all[i].returned)
                resume(coroutines, i);
    running = NULL;
}

void kz_yield(void) {
    kz_coroutines *all = running;
    if (!all || !all->may_yield || all->unfinished == 1)
        return;
    void *saved = NULL;
    __sanitizer_start_switch_fiber(&saved, all->scheduler_stack, all->scheduler_stack_bytes);
    swapcontext(&all->all[all->current].context, &all->scheduler);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

void kz_allow_yield(bool allowed) {
    if (running)
        running->may_yield = allowed;
}

int kz_coroutines_unfinished(void) {
    return running ? running->unfinished : 1;
}
