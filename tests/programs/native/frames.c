// usage: frames KIND [LIBRARY]
// Spends half a second below a kind of frame that is hard to unwind.
#include "work.h"
#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>

static FRAME void handler(int number) { spin(0.5 + 0 * number); }

static FRAME void below_signal(void) {
    sigaltstack(&(stack_t){.ss_sp = malloc(1 << 16), .ss_size = 1 << 16}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

static FRAME void below_vdso(void) {
    for (double end = now() + 0.5; now() < end;) {}
}

static FRAME void below_recursion(int depth) {
    volatile char locals[200];
    locals[0] = 0;
    depth ? below_recursion(depth - 1 + locals[0]) : spin(0.5);
}

static FRAME void below_library(const char *path) {
    usleep(50000);
    void (*in_library)(void) = dlsym(dlopen(path, RTLD_NOW), "in_library");
    in_library();
}

static FRAME void forget_caller(void) {
    void *volatile *slot = (void **)__builtin_frame_address(0) + 1, *caller = *slot;
    *slot = (void *)8;
    spin(0.5);
    *slot = caller;
}

int main(int count, char **words) {
    if (!strcmp(words[1], "signal")) below_signal();
    if (!strcmp(words[1], "vdso")) below_vdso();
    if (!strcmp(words[1], "recursion")) below_recursion(5000);
    if (!strcmp(words[1], "library")) below_library(words[count - 1]);
    if (!strcmp(words[1], "damaged")) forget_caller();
    return 0;
}
