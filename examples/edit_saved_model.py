"""Turns every Relu in a SavedModel's functions into a Tanh, prunes the library, runs Grappler, and saves the result.

Usage: edit_saved_model.py SOURCE DESTINATION
"""

import argparse
import shutil
from pathlib import Path

import tfraw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", type=Path)
parser.add_argument("destination", type=Path)
arguments = parser.parse_args()

model = tfraw.SavedModel()
tfraw.ReadSavedModel(str(arguments.source), model).check()
meta_graph = model.mutable_meta_graphs(0)
graph = meta_graph.mutable_graph_def()

changed = 0
for function in graph.mutable_library().mutable_function():
    relus = [node for node in function.mutable_node_def() if node.op() == "Relu"]
    # Inside a function, an input names the producer's output argument, and Tanh calls that `y`.
    renamed = {f"{node.name()}:activations:0": f"{node.name()}:y:0" for node in relus}
    for node in relus:
        node.set_op("Tanh")
        changed += 1
    for node in function.mutable_node_def():
        for index, name in enumerate(list(node.input())):
            node.set_input(index, renamed.get(name, name))
    for key, name in list(function.ret().items()):
        function.mutable_ret()[key] = renamed.get(name, name)
print("changed ops:", changed)

# Keep one signature, the initializer and the saver, and only the nodes and functions that they need.
meta_graph.clear_object_graph_def()
signatures, saver = meta_graph.mutable_signature_def(), meta_graph.saver_def()
for key in set(signatures) - {"serving_default", "__saved_model_init_op"}:
    del signatures[key]
wanted = [saver.filename_tensor_name(), saver.save_tensor_name(), saver.restore_op_name()]
for signature in signatures.values():
    wanted += [info.name() for info in (*signature.inputs().values(), *signature.outputs().values())]

pruned = tfraw.Graph(tfraw.OpRegistry.Global())
tfraw.ConvertGraphDefToGraph(tfraw.GraphConstructorOptions(), graph, pruned).check()
nodes = pruned.BuildNodeNameIndex()
tfraw.PruneForReverseReachability(pruned, [nodes[name.partition(":")[0]] for name in wanted])
pruned.ToGraphDef(graph)
graph.mutable_library().CopyFrom(pruned.flib_def().ReachableDefinitions(graph).ToProto())
print("functions:", pruned.flib_def().num_functions(), "->", graph.library().function_size())

item = tfraw.grappler.GrapplerItem().graph(graph).fetch(wanted)
config = tfraw.ConfigProto.from_text("""graph_options { rewrite_options {
    optimizers: ["function", "constfold", "arithmetic", "dependency"] min_graph_nodes: -1 } }""")
optimized = tfraw.GraphDef()
tfraw.grappler.RunMetaOptimizer(item, config, None, None, optimized).check()
print("inlined:", any(node.op() == "Tanh" for node in optimized.node()))
graph.CopyFrom(optimized)

# The fingerprint is that of the old graph.
shutil.copytree(arguments.source, arguments.destination, ignore=shutil.ignore_patterns("fingerprint.pb"))
tfraw.WriteBinaryProto(tfraw.Env.Default(), str(arguments.destination / "saved_model.pb"), model).check()
