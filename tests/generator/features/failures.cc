#include "failures.h"

int failures::defined_in_library(int x) { return x + 1; }
#include "usings.h"
namespace names {
int länge() { return 8; }
}  // namespace names
template struct usings::Declared<double>;
