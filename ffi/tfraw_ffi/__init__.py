"""The FFI layer: it finds and loads a build, reads its call table, and makes native calls and callbacks."""
