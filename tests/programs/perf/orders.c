#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char text[4096];

static inline __attribute__((always_inline)) unsigned mix(unsigned hash, char byte) {
    for (int round = 0; round < 200; round++)
        hash = (hash ^ byte) * 16777619u;
    return hash;
}

__attribute__((noinline)) unsigned checksum(const char *bytes) {
    unsigned hash = 0;
    for (size_t i = 0; i < strlen(bytes); i++)
        hash = mix(hash, bytes[i]);
    return hash;
}

__attribute__((noinline)) void *serve(void *rounds) {
    unsigned sum = 0;
    for (long i = 0; i < (long)rounds; i++) {
        text[i] = 'b';
        sum += checksum(text);
    }
    printf("%u\n", sum);
    return NULL;
}

int main(void) {
    pthread_t worker;
    memset(text, 'a', sizeof text - 1);
    pthread_create(&worker, NULL, serve, (void *)100);
    serve((void *)200);
    pthread_join(worker, NULL);
    return 0;
}
