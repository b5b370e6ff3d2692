// usage: victim ROUNDS PARKED_THREADS
// Does a fixed amount of work a few calls deep, reading the clock all the time. It prints its run time,
// and then each gap in which it did not run because it was stopped, in microseconds.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MOST_GAPS 100000
static double gaps[MOST_GAPS];
static int gap_count;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

// A stop is a voluntary switch; an interrupt or another process's turn is not.
static long stops(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static __attribute__((noipa)) void work(long rounds, int depth) {
    if (depth) work(rounds, depth - 1);
    long known = stops();
    for (double last = now(); !depth && rounds--;) {
        double time = now();
        if (time - last > 2 && stops() != known && gap_count < MOST_GAPS) {
            gaps[gap_count++] = time - last;
            known = stops();
        }
        last = time;
    }
}

static void *park(void *unused) {
    pause();
    return unused;
}

int main(int count, char **words) {
    pthread_t thread;
    for (int i = 0; count > 2 && i < atoi(words[2]); i++) pthread_create(&thread, NULL, park, NULL);
    double start = now();
    work(atol(words[1]), 15);
    printf("victim %f", now() - start);
    for (int i = 0; i < gap_count; i++) printf(" %.1f", gaps[i]);
    puts("");
}
