"""The cffi layer at run time: finding a build, checking it against TensorFlow, loading it."""
