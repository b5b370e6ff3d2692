// usage: processes storm|exec|relay|vfork|crash
#include "work.h"
#include <pthread.h>
#include <sys/wait.h>

static FRAME void in_child(void) { spin(0.002); }
static FRAME void before_exec(void) { spin(0.5); }
static FRAME void after_exec(void) { spin(0.5); }

static void *replace(void *path) {
    before_exec();
    execl(path, path, "replaced", NULL);
    return NULL;
}

// Prints how many children did not end as they should.
static void storm(char *path) {
    int wrong = 0, status;
    for (double end = now() + 1.5; now() < end;) {
        for (int i = 0; i < 8; i++) {
            if (fork()) continue;
            in_child();
            if (i % 2) execl(path, path, "seven", NULL);
            _exit(7);
        }
        for (int i = 0; i < 8; i++) wrong += wait(&status) < 0 || status != 7 << 8;
    }
    printf("wrong %d\n", wrong);
}

static void *keep_busy(void *unused) {
    spin(60);
    return unused;
}

// Execs itself again and again, each time killing threads that may be in the middle of a pause.
static void relay(char *path, int left) {
    pthread_t thread;
    char next[16];
    snprintf(next, sizeof next, "%d", left - 1);
    for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, keep_busy, NULL);
    spin(0.002);
    if (left) execl(path, path, "relay", next, NULL);
}

static FRAME void in_vfork(void) {
    if (!vfork()) usleep(500000), _exit(0);
}

int main(int count, char **words) {
    pthread_t thread;
    if (!strcmp(words[1], "storm")) storm(words[0]);
    if (!strcmp(words[1], "relay")) relay(words[0], atoi(words[2]));
    if (!strcmp(words[1], "seven")) return 7;
    if (!strcmp(words[1], "vfork")) in_vfork();
    if (!strcmp(words[1], "replaced")) after_exec();
    if (!strcmp(words[1], "exec")) pthread_create(&thread, NULL, replace, words[0]), spin(60);
    if (!strcmp(words[1], "crash")) spin(0.3), *(volatile int *)(long)count = 0;
    return 0;
}
