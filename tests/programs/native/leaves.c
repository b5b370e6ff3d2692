// usage: leaves KIND
// Spends half a second in a function without a frame, whose return address may be in a register only.
#include "work.h"
#include <sys/syscall.h>

static const struct timespec QUARTER = {0, 250000000};

static FRAME void count_up(void) {
    for (int i = 0; i < 1000000; i++) sink += i;
}

static FRAME void below_running(void) {
    for (double end = now() + 0.5; now() < end;)
        count_up(); // calls a leaf
}

static FRAME void below_blocked(void) {
    getppid();
    syscall(SYS_nanosleep, &(struct timespec){0, 500000000}, NULL); // blocks in a leaf
    getpid();
}

static FRAME void below_twice(void) {
    syscall(SYS_getpid); // never waits
    syscall(SYS_nanosleep, &QUARTER, NULL);
    syscall(SYS_nanosleep, &QUARTER, NULL);
}

static FRAME void run(const char *kind) {
    void (*volatile pointer)(void) = below_blocked;
    if (!strcmp(kind, "running")) below_running(); // running
    if (!strcmp(kind, "blocked")) below_blocked(); // blocked
    if (!strcmp(kind, "twice")) below_twice(); // twice
    if (!strcmp(kind, "pointer")) pointer(); // pointer
}

int main(int count, char **words) {
    run(words[count - 1]); // runs it
    return 0;
}
