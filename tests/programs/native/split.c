// usage: split SECONDS
// Computes at one line and sleeps at another, in a steady beat of 10 ms, and prints the sleep's share.
#include "work.h"

static FRAME void doze(int size) {
    // Locals of a size known only at run time need the frame pointer, and hold stale return addresses.
    volatile char locals[size];
    locals[0] = 0;
    usleep(3000 + locals[0]);
}

static inline __attribute__((always_inline)) void inlined(void) {
    spin(0.007); // inlined call
}

int main(int count, char **words) {
    double start = now(), asleep = 0;
    say_ready();
    while (now() - start < atof(words[1])) {
        inlined(); // computes
        double before = now();
        doze(count * 300); // sleeps
        asleep += now() - before;
    }
    printf("asleep %f\n", asleep / (now() - start));
}
