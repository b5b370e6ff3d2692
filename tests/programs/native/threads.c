// usage: threads churn|parked|orphaned SECONDS [THREADS]
#include "work.h"
#include <pthread.h>

static double seconds;

static FRAME void *brief(void *unused) {
    spin(0.002);
    return unused;
}

static FRAME void *parked(void *unused) {
    pause();
    return unused;
}

static FRAME void *worker(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    spin(seconds);
    exit(unused != NULL);
}

int main(int count, char **words) {
    seconds = atof(words[2]);
    pthread_t threads[3];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (int i = 0; count > 3 && i < atoi(words[3]); i++)
        if (pthread_create(threads, &small, parked, NULL)) return 1;
    say_ready();
    if (!strcmp(words[1], "churn")) {
        for (double end = now() + seconds; now() < end;) {
            for (int i = 0; i < 3; i++) pthread_create(threads + i, &small, brief, NULL);
            for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
        }
        return 0;
    }
    pthread_create(threads, NULL, worker, NULL);
    if (!strcmp(words[1], "orphaned")) pthread_exit(NULL);
    pthread_join(threads[0], NULL);
}
