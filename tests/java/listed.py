"""Turns the members of a listing into a Java program that calls each, with exactly its listed types."""

import json

# An expression of Samples.java for each listed type. Where a type is not enough, the parameter's name picks one.
VALUES = {
    "boolean": "true",
    "int": "0",
    "long": "3",
    "String": '"f"',
    "BytePointer": 'new BytePointer("f")',
    "Pointer": "new RunnerFn(work -> work.call())",
    "PointerPointer": "new PointerPointer(1)",
    "IntPointer": "new IntPointer(new int[] {-2})",
    "tensorflow.Fn": "new tensorflow.Fn(() -> {})",
}
NAMED = {
    ("int", "type"): "DataType.DT_FLOAT.value",
    ("OpKernel", "kernel"): "new OpKernel((Pointer) null)",
    ("OpRegistrationData", "op_reg_data"): "new OpRegistrationData((Pointer) null)",
    ("Pointer", "p"): None,  # A cast takes an object of its own class.
    ("long", "i"): "0",
    ("long", "position"): "0",
    ("boolean", "log_memory"): "false",
    ("NodeExecStats", "stats"): "null",
    ("StepStats", "step_stats"): "null",
    ("GraphCollector", "graph_collector"): "null",
}


def program(members):
    """It prints a line for each member: its signature, and what it gave or threw."""
    cases = "\n".join(f"Samples.report({json.dumps(m.signature())}, () -> {{ {_body(m)} }});" for m in members)
    return f"import tfraw.*;\npublic class Listed {{ public static void main(String[] args) {{\n{cases}\n}} }}"


def _body(member):
    lines = [f"{param.type} a{i} = {_value(member, param)};" for i, param in enumerate(member.params)]
    arguments = "" if member.kind == "field" else f"({', '.join(f'a{i}' for i in range(len(member.params)))})"
    if member.kind == "constructor":
        return " ".join([*lines, f"return new {member.owner}{arguments};"])
    if not member.static:
        lines.append(f"{member.owner} self = {_object(member.owner)};")
    call = f"{member.owner if member.static else 'self'}.{member.name}{arguments}"
    if member.returns == "void":
        return " ".join([*lines, f"{call}; return null;"])
    lines.append(f"{member.returns} result = {call};")
    if len(member.params) == 1 and member.params[0].name == "setter":
        return " ".join([*lines, f"return Samples.readBack(result == self, a0, self.{member.name}());"])
    return " ".join([*lines, "return result;"])


def _value(member, param):
    if (param.type, param.name) in NAMED:
        return NAMED[param.type, param.name] or _object(member.owner)
    return VALUES.get(param.type) or _object(param.type)


def _object(type_):
    return f"Samples.{type_.replace('.', '_')}()"
