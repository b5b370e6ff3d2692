// usage: phases [controlled]
// Three phases of 0.4 s. If asked, it has only the middle one recorded.
#include "work.h"

static void tell(const char *line) {
    FILE *control = fopen(getenv("STACKFRAC_CONTROL"), "a");
    fprintf(control, "%s\n", line);
    fclose(control);
}

static FRAME void first(void) { spin(0.4); }
static FRAME void second(void) { spin(0.4); }
static FRAME void third(void) { spin(0.4); }

int main(int count, char **words) {
    int controlled = count > 1 && words[1];
    first();
    if (controlled) tell("start");
    tell("mark middle");
    second();
    if (controlled) tell("stop");
    third();
}
