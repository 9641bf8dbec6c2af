"""Measures tfraw beside its peers, on one TensorFlow and in one run. `python -m bench --help` says how."""
