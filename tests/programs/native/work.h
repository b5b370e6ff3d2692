// Ways to spend time that the test programs share.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static volatile unsigned long sink;

static FRAME __attribute__((unused)) void spin(double seconds) {
    for (double end = now() + seconds; now() < end;)
        for (int i = 0; i < 500; i++) sink += i;
}

static inline void say_ready(void) {
    printf("ready %d\n", getpid());
    fflush(stdout);
}
