"""Turns every Relu of a SavedModel into a Tanh, and saves the result.

Usage: edit_saved_model.py SOURCE DESTINATION
"""

import sys

import tfraw

source, destination = sys.argv[1:]
with tfraw.load_saved_model(source) as model:
    print("changed ops:", tfraw.replace_op(model.meta_graph_def, "Relu", "Tanh"))
    model.save(destination)
