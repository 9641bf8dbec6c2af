"""Turns a SavedModel's variables into constants, prunes it to one signature, saves it, and draws it before and after.

Usage: freeze.py SOURCE DESTINATION [SIGNATURE]. `dot -Tsvg DESTINATION/after.dot` makes the picture.
"""

import sys
from pathlib import Path

import tfraw

source, destination, signature, *_ = *sys.argv[1:], "serving_default"
with tfraw.load_saved_model(source) as model:
    frozen = model.freeze(signature)
    model.save(destination, frozen)

for name, graph in {"before": model.meta_graph_def.graph_def(), "after": frozen.graph_def()}.items():
    Path(destination, f"{name}.dot").write_text(graph.to_dot(), "utf-8")
    variables = sum(node.op() == "VarHandleOp" for node in graph.node())
    print(f"{name}: {variables} variables, {graph.library().function_size()} functions")
