"""Edits a library of functions, one of them traced by `tf.function`."""

import tensorflow as tf

import tfraw
from tfraw import FunctionDef, FunctionLibraryDefinition


def unary(name: str, op: str) -> FunctionDef:
    return FunctionDef.from_text(f"""
        signature {{
          name: "{name}" input_arg {{ name: "x" type: DT_FLOAT }} output_arg {{ name: "y" type: DT_FLOAT }}
        }}
        node_def {{ name: "result" op: "{op}" input: "x" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}
        ret {{ key: "y" value: "result:y:0" }}
    """)


def gradient(function: str, of: str) -> tfraw.GradientDef:
    return tfraw.GradientDef.from_text(f'function_name: "{of}" gradient_func: "{function}"')


library = FunctionLibraryDefinition(tfraw.OpRegistry.Global(), tfraw.FunctionDefLibrary())
for name, op in (("square", "Square"), ("sine", "Sin"), ("cosine", "Cos"), ("spare", "Abs")):
    library.AddFunctionDef(unary(name, op)).check()

library.ReplaceFunction("square", unary("square", "Sqrt")).check()
library.RemoveFunction("spare").check()
print("found:", library.Find("square").node_def(0).op(), library.Find("spare"), library.Contains("sine"))

library.AddGradientDef(gradient("square", of="sine")).check()
library.ReplaceGradient(gradient("cosine", of="sine")).check()
print("gradient:", library.FindGradient("sine"))

registration = tfraw.OpRegistrationData.null()
library.LookUp("sine", registration).check()
print("looked up:", registration.op_def().name(), registration.is_function_op())

graph = tfraw.GraphDef.from_text('node { name: "call" op: "sine" input: "x" }')
print("reachable:", sorted(library.ReachableDefinitions(graph).ListFunctionNames()))
print("unique name:", library.UniqueFunctionName("sine"))

traced = tf.function(lambda x: tf.tanh(x)).get_concrete_function(tf.TensorSpec([], tf.float32)).function_def
parsed = FunctionDef.FromString(traced.SerializeToString())
other = FunctionLibraryDefinition(library.default_registry(), tfraw.FunctionDefLibrary())
other.AddFunctionDef(parsed).check()
other.CopyFunctionDefFrom("square", library).check()
print("traced:", [node.op() for node in other.Find(traced.signature.name).node_def()])

merged = FunctionLibraryDefinition(library)
merged.AddLibrary(other).check()
merged.AddLibrary(other.ToProto()).check()
print("sizes:", library.num_functions(), merged.ToProto().function_size())
print("constants:", FunctionLibraryDefinition.kArgOp(), FunctionLibraryDefinition.kGradientOp)
