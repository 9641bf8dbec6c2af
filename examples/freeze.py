"""Turns a SavedModel's variables into constants, prunes it to one signature, saves it, and draws it before and after.

Usage: freeze.py SOURCE DESTINATION [SIGNATURE]. `dot -Tsvg DESTINATION/after.dot` makes the picture.
"""

import argparse
import shutil
from pathlib import Path

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path)
parser.add_argument("destination", type=Path)
parser.add_argument("signature", nargs="?", default="serving_default")
arguments = parser.parse_args()

with tfraw.load_saved_model(arguments.source) as model:
    before, frozen = model.meta_graph_def, model.freeze(arguments.signature)

saved = tfraw.SavedModel()
saved.set_saved_model_schema_version(1)
saved.add_meta_graphs().CopyFrom(frozen)
arguments.destination.mkdir(parents=True, exist_ok=True)
(arguments.destination / "saved_model.pb").write_bytes(saved.SerializeAsString())
if (arguments.source / "assets").exists():  # Such as the words of a lookup table.
    shutil.copytree(arguments.source / "assets", arguments.destination / "assets", dirs_exist_ok=True)

for name, graph in {"before": before.graph_def(), "after": frozen.graph_def()}.items():
    (arguments.destination / f"{name}.dot").write_text(graph.to_dot(), "utf-8")
    variables = sum(node.op() == "VarHandleOp" for node in graph.node())
    print(f"{name}: {variables} variables, {graph.library().function_size()} functions")
