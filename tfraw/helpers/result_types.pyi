# Kernel and Function as type checkers see them: generic in their result, which depends on the op or the function.
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any, Generic, overload

from tfraw_bindings import Tensor  # type: ignore[import-not-found, unused-ignore]
from typing_extensions import TypeVar

from tfraw.helpers import function, kernel
from tfraw.helpers.tuple_ops import TupleOp

_KernelResult = TypeVar("_KernelResult", covariant=True, default=Any)
_FunctionResult = TypeVar("_FunctionResult", covariant=True, default=TensorOrNest)

class TensorOrNest(Tensor):  # type: ignore[misc, unused-ignore]
    """A Tensor, or tuples, lists and dicts of them. A union would refuse every use that one of those lacks."""

    def __getitem__(self, key: int | slice | str) -> TensorOrNest: ...
    def __iter__(self) -> Iterator[TensorOrNest]: ...
    def keys(self) -> KeysView[str]: ...
    def values(self) -> ValuesView[TensorOrNest]: ...
    def items(self) -> ItemsView[str, TensorOrNest]: ...

class Kernel(kernel.Kernel, Generic[_KernelResult]):
    """Makes an op's CPU kernel once. `kernel(*inputs)` runs it, and gives a Tensor, or a tuple of all outputs."""

    @overload
    def __init__(self: Kernel[tuple[Tensor, ...]], op: TupleOp, /, **attrs: Any) -> None: ...
    @overload
    def __init__(self: Kernel[Tensor], op: str, /, **attrs: Any) -> None: ...
    def __call__(self, /, *inputs: Any) -> _KernelResult: ...

class Function(function.Function, Generic[_FunctionResult]):
    """Calls a concrete function, or a FunctionDef. `Function[X](...)` says that its result is an X."""

    def __call__(self, /, *inputs: Any, **named: Any) -> _FunctionResult: ...
