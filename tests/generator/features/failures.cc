#include "failures.h"

int failures::defined_in_library(int x) { return x + 1; }
