"""Java: a class for each C++ class, whose methods hand a plan to the runtime in `runtime/`."""
