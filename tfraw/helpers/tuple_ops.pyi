# The ops that have no output, several, or a list. tests/test_types.py writes this from TensorFlow's registry.
from typing import Literal, TypeAlias

TupleOp: TypeAlias = Literal[]
