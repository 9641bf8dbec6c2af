"""What JavaCPP's preset for TensorFlow wrote by hand, under its names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tfraw._engine.generated import Generated
from tfraw._engine.registry import api
from tfraw.mixins.c_tensors import HasTensor
from tfraw.mixins.printing import Printed, counted
from tfraw.pointers import Pointer, SizeTPointer

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self

    from tfraw._engine.overloads import Overloads


class AbstractTensor(Generated):
    __slots__ = ()

    @classmethod
    def create(cls, data: Any, shape: Sequence[int] | Generated) -> Self:
        """A tensor of this shape with a copy of the flat `data`, typed as by `from_value`. Bytes are int8."""
        import numpy as np

        values = np.frombuffer(data, np.int8) if isinstance(data, bytes | bytearray) else data
        sizes = list(api.TensorShape(shape))
        tensor: Self = api.Tensor.from_value(api.Tensor.from_value(values).numpy().reshape(sizes))
        return tensor

    def createBuffer(self: Any, index: int = 0) -> Any:
        """A typed pointer to the elements from `index` on, which shares them."""
        from tfraw import pointers

        elements = self.flat()
        if not 0 <= index <= len(elements):
            raise IndexError(f"index {index} is outside a tensor of {len(elements)} elements")
        name = _POINTERS.get(f"{elements.dtype.kind.replace('u', 'i')}{elements.dtype.itemsize}")
        if name is None:
            raise TypeError(f"no typed pointer holds {elements.dtype}; use numpy()")
        return getattr(pointers, name)(memoryview(elements[index:].view("B")))

    def createIndexer(self: Any) -> NDArray[Any]:
        """The elements with their shape, shared: `numpy()`."""
        array: NDArray[Any] = self.numpy()
        return array


_POINTERS = {
    "b1": "BoolPointer",
    "i1": "BytePointer",
    "i2": "ShortPointer",
    "i4": "IntPointer",
    "i8": "LongPointer",
    "f4": "FloatPointer",
    "f8": "DoublePointer",
}


class Session(Generated):
    """`Session(options)` is `NewSession`, and raises its error."""

    __slots__ = ()

    def _init_otherwise(self, arguments: tuple[Any, ...], constructors: Overloads | None) -> bool:
        if len(arguments) != 1 or not isinstance(arguments[0], api.SessionOptions):
            return super()._init_otherwise(arguments, constructors)
        api.NewSession(arguments[0], self).check()
        return True


class TF_Buffer(Generated):
    __slots__ = ()

    @staticmethod
    def newBuffer() -> Any:
        return api.TF_NewBuffer()

    @staticmethod
    def newBufferFromString(proto: bytes | Pointer) -> Any:
        data = bytes(proto)
        return api.TF_NewBufferFromString(data, len(data))


class TF_Tensor(HasTensor):
    __slots__ = ()

    @staticmethod
    def allocateTensor(dtype: int, dims: Sequence[int], length: int) -> Any:
        return api.TF_AllocateTensor(dtype, dims, len(dims), length)

    @staticmethod
    def newTensor(dtype: int, dims: Sequence[int], data: Any) -> Any:
        """On the memory of a typed pointer or an array, which it keeps alive."""
        nbytes = Pointer.asByteBuffer(data) if isinstance(data, Pointer) else memoryview(data)
        return api.TF_NewTensor(dtype, dims, len(dims), data, nbytes.nbytes if nbytes else 0, _leave_alone, None)


def _leave_alone(*arguments: object) -> None:
    """As a deallocator: the memory is Python's."""


class TF_Graph(Printed):
    __slots__ = ()

    def _summary(self) -> str:
        place = SizeTPointer(1)
        names = [repr(api.TF_OperationName(op)) for op in iter(lambda: api.TF_GraphNextOperation(self, place), None)]
        return f"of {counted('op', names, len(names))}"

    @staticmethod
    def newGraph() -> Any:
        return api.TF_NewGraph()


class TF_ImportGraphDefOptions(Generated):
    __slots__ = ()

    @staticmethod
    def newImportGraphDefOptions() -> Any:
        return api.TF_NewImportGraphDefOptions()


class TF_SessionOptions(Generated):
    __slots__ = ()

    @staticmethod
    def newSessionOptions() -> Any:
        return api.TF_NewSessionOptions()


class TF_Session(Generated):
    __slots__ = ()

    @staticmethod
    def newSession(graph: Any, options: Any, status: Any) -> Any:
        return api.TF_NewSession(graph, options, status)

    @staticmethod
    def loadSessionFromSavedModel(
        options: Any, run_options: Any, export_dir: str, tags: Sequence[str], graph: Any, meta_graph: Any, status: Any
    ) -> Any:
        arguments = (options, run_options, export_dir, tags, len(tags), graph, meta_graph, status)
        return api.TF_LoadSessionFromSavedModel(*arguments)
