"""The compiled code that takes tensors in and out of a call. See `native/`."""

from collections.abc import Callable, Iterable
from typing import Any

from tfraw_ffi._native import Kind, Wrapper

def run_key(output: type, hash_output: Callable[[Any], int], /, *groups: tuple[object, ...]) -> tuple[object, ...]:
    """Equal for groups that have the same strings, Outputs of the same hashes, and the very same other objects."""

def connect_tensors(
    kind: Kind,
    exchange: object,
    view: object,
    view_strings: object,
    data_type_of: Callable[[Any], int | None],
    dtype_of: Callable[[int], object],
    share: Callable[[Any], object],
    /,
) -> None:
    """Tensor's kind and three of its members, which all below need. An array whose dtype gives None is left alone."""

def connect_eager_tensors(kind: type, handle_of: int, tensor_in: object, has_no_tape: Callable[[], bool], /) -> None:
    """Lets a Caller take TensorFlow's own tensors. `tensor_in` gives an address, or 0, for that of a handle."""

def array_of_tensor(tensor: object, /) -> Any: ...
def tensor_of_value(value: object, data_type: int, is_loose: bool = False, /) -> Any:
    """A new Tensor, or NotImplemented if C cannot read the value. The type may be 0.

    An array that `is_loose` is typed as a list of its numbers would be.
    """

GIVES_TENSOR: int
GIVES_TUPLE: int
GIVES_ARRAYS: int  # A list of them, or else a PendingRun.

class Caller:
    """Passes all inputs in one native call. What that leaves alone goes to the subclass's `_call_slowly(inputs)`."""

    def __call__(self, /, *inputs: Any) -> Any: ...
    def _connect(
        self, member: object, receiver: Wrapper, lists: bytes, gives: int, detail: object = ..., pending: Kind = ..., /
    ) -> None:
        """`lists` says for each input whether it is one. The member's last argument is `detail`."""

    def _exchange(self, inputs: Iterable[Any], member: object = ..., convert: object = ..., /) -> Any:
        """The outputs. NotImplemented, with nothing done, unless all inputs are plainly right.

        Another `member` gets `convert` as its last argument, and a loose value with no type for what C cannot read.
        """
