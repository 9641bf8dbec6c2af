"""The other ways to reach the same TensorFlow."""
