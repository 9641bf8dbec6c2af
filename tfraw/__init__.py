"""TensorFlow C++ API."""
