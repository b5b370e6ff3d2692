#include "work.h"

FRAME void in_library(void) {
    spin(0.5); // in the library
}
