"""The compiled part of the engine: lifetimes, calls, and the memory of choices. See `native/`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, final

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])

# A kind's flags; `native/ref.h` explains each.
MAY_BLOCK: int
VALUE_LIKE: int
INDEPENDENT: int
ROOT_OWNED: int
EXCLUSIVE: int
SHARES: int

@final
class Kind:
    """What all wrappers of one C++ class, or one type of array, share. Without `family` it founds one."""

    key: str
    flags: int
    vectors: tuple[int, ...] | None  # The offsets of the `std::vector`s in it.

    def __new__(
        cls,
        wrapper: type[Wrapper],
        key: str,
        family: Kind | None,
        release: int,
        size: int,
        flags: int,
        vectors: tuple[int, ...] = ...,
        /,
    ) -> Kind: ...
    def become(self, model: Kind, /) -> None:
        """Takes all but the wrapper and the key from `model`, once a class that was only declared is defined."""

    def release_quickly_if(self, thunk: int, /) -> None:
        """Keep the GIL to release an object that holds nothing, if this member, which cannot fail, gives true."""

@final
class Ref:
    """The address of a native object. `int(ref)` raises ValueError once the address may no longer be used.

    A Ref is a root, or a view that keeps its parent alive and dies with it. A root that owns releases its object when
    the last wrapper, view, holder and running call has dropped it, and then drops what it holds.
    """

    address: int
    death: str | None  # Completes "this object ...".
    parent: Ref | None
    root: Ref
    owned: bool
    is_unread: bool  # See `watch`.
    nbytes: int
    epoch: int  # Of a root: how often elements have moved in it.
    release: int
    successor: Any  # See `bequeath`.
    finalizer: Callable[[int], object] | None  # May be set. An owner calls it just before `release`.
    peer: Any  # Not counted: whoever sets it clears it before that instance goes.

    def __new__(cls, address: int, parent: Ref | None = None, kind: Kind = ..., /) -> Ref:
        """A Ref that owns nothing yet."""

    def __index__(self) -> int: ...
    def own(self, release: int | Callable[[int], object] | None, nbytes: int, /) -> None:
        """Make a root own its object. `release` is the address of a C function, or a callable; both get the address."""

    def disown(self) -> dict[object, object] | None:
        """Stop owning, without releasing. The caller takes over what was held, which is returned."""

    def hold(self, value: object, key: object = None, /) -> None:
        """Keep `value` alive, in place of what `key` kept before. If a held Ref dies, so does its holder."""

    def keep(self, value: object, /) -> None:
        """Like `hold`, but only for as long as the root lives, even if that owns nothing: `value` is the memory."""

    def walk(self, source: object, tag: str, /) -> None:
        """Die when this part of the Ref `source`, or of one that it holds, is invalidated."""

    def inherit(self, source: object, same_class: bool = False, /) -> None:
        """Hold what a copy of the Ref `source` may point to."""

    def inherit_as(self, source: object, key: object, /) -> None:
        """Like `inherit`, in place of what `key` kept before."""

    @property
    def holds(self) -> bool:
        """Whether this is a root that keeps anything alive."""

    def held_under(self, key: object, /) -> object: ...
    def let_go(self, addresses: set[int], /) -> None:
        """Drop the owners at these addresses."""

    def store_callback(self, callback: object, key: object, /) -> None:
        """Note that the object has a copy of this lowered callable or `std::function`, in place of that under `key`."""

    def show_to_collector(self) -> None:
        """Let the cycle collector release this root, whose finalizer may refer to its wrapper."""

    def forget(self) -> None:
        """Drop all that is held, if this is a root."""

    def kill(self, reason: str, /) -> None:
        """End this Ref, its views and their holders."""

    def retire(self, reason: str, new_owner: object = None, /) -> None:
        """End every Ref of this object. Its holders die too, unless it lives on in `new_owner`: they hold that."""

    def invalidate(self, reason: str, tags: tuple[str, ...] | None = None, /) -> None:
        """End the views into this object, or those with one of `tags`."""

    def restructure(self, reason: str, /) -> None:
        """End the views of this container's elements, which have moved."""

    def bequeath(self, successor: Wrapper | None, /) -> None:
        """Give every Ref of this object a copy of it, as it is about to be overwritten.

        None takes that back. The caller must still have the copy then, since nothing may be freed meanwhile.
        """

    def pin(self, address: int, /) -> Ref:
        """A view that keeps the memory at this address readable, even after C++ has freed it."""

    def renumber(self) -> None:
        """From now on an index or an address may mean another element."""

    def overlaps(self, other: Ref, /) -> bool:
        """Whether the two are one object, or one was reached through the other."""

    def watch(self, if_unread: Callable[[int], object], /) -> None:
        """Call `if_unread(address)` just before the release, unless the Ref is used first."""

NULL_REF: Ref

class Wrapper:
    @property
    def _tf_ref(self) -> Ref:
        """What a call receives. It is dead if this may not be used, and its address is 0 if this has let go of it."""

    @property
    def _tf_writable(self) -> bool: ...
    @property
    def _tf_state(self) -> Any: ...
    def _tf_set(self, ref: Ref, writable: bool, state: object = None, /) -> None:
        """Change all three in one step."""

    def _tf_swap(self, old_ref: Ref, old_state: object, ref: Ref, state: object, /) -> bool:
        """Change the two in one step, unless another thread has changed them."""

def own(kind: Kind, address: int, writable: bool = True, wrapper: Wrapper | None = None, /) -> Any:
    """An owning wrapper, which is new unless one is given. None for null."""

def borrow(kind: Kind, address: int, writable: bool = True, parent: object = None, tag: str | None = None, /) -> Any:
    """A new view, or None for null. Its parent is the object's own owner, where Python has one. Tags are interned."""

def has_other_views(wrapper: Wrapper, /) -> bool: ...
def watch_frees(library: int, /) -> None:
    """From now on, a Ref dies when code in this library frees its memory. Takes a handle from `dlopen`."""

def clear_on_main_thread(items: list[Any], /) -> None:
    """Empty the list soon. It must always be the same one, and live for ever."""

@final
class Entry:
    """A callable, or any object, for as long as C++ holds its context."""

    function: Any
    lent: dict[int, object]  # What it has returned as raw pointers, by address.

def new_context(value: object, /) -> int: ...
def entry_at(context: int, /) -> Entry: ...
def drop_entry(later: list[Any], context: int, /) -> None:
    """End a context. On one of C++'s own threads its value goes to `later`, for `clear_on_main_thread`."""

def count_copies_with(function: int, /) -> None:
    """The C function that says how many copies of a context C++ has. With 0, no callback is ever collected."""

def note_collection(*arguments: object) -> None:
    """For `gc.callbacks`."""

def begin_callback() -> Ref:
    """Gives a Ref for the callback's arguments to lie in. Its caller must be the first Python frame of the callback."""

def take_step(step: tuple[Any, ...], result: Any, values: Iterable[Any], held: Iterable[Any], /) -> None: ...
def leaking_on_error(function: _F, /) -> _F:
    """A function or method that never frees its arguments if it raises, as it may at any step on Ctrl-C."""

def interruption_check() -> int:
    """The address of a `tfraw_interruption_check` that runs the handlers of signals. The call raises what they do."""

def fail_at_exit() -> None:
    """Make the process end with status 1 if it would end with 0."""

def set_adoption_hook(hook: Callable[[Any], object] | None, /) -> None:
    """Have each new owner passed to `hook`. If that raises, so does what made the owner."""

def totals() -> tuple[int, int]:
    """How many objects are owned, and their bytes."""

def call_counted(function: Callable[..., _T], /, *arguments: Any) -> _T:
    """Make a call that the three functions below count."""

def call_clock() -> int: ...
def is_inside_call() -> bool: ...
def is_any_call_running() -> bool: ...

# For which later calls the choice of an overload holds.
HOLDS_ONCE: int
HOLDS_FOR_COUNT: int
HOLDS_FOR_TYPES: int
HOLDS_FOR_OUTLINES: int
HOLDS_FOR_TRAITS: int

def new_call(
    routine: tuple[Any, ...],
    dropped: dict[int, Any],
    through_cffi: Callable[[Any], tuple[Any, list[Any]]],
    is_accelerated: bool,
    /,
) -> Callable[..., Any]:
    """What runs a Routine. It asks `through_cffi` unless it is accelerated and fits `native/registers.h`."""

@final
class Method:
    """Stands in for `member`, whose `choose(values, names=())` gives a callable, and for which later calls that holds.

    The last of the values were given by those names. The callable gets them all by position.
    """

    def __new__(cls, member: object, /) -> Method: ...
    def __call__(self, *values: Any, **named: Any) -> Any: ...

def summarize_with(function: Callable[[Any], object], /) -> None:
    """For values that `native/keys.h` does not know. It gives one object for all that rank alike, or else None."""

def traits_of(*values: object) -> bytes | None:
    """Equal for values that one choice serves if it HOLDS_FOR_TRAITS. None if such a choice is not remembered."""

@final
class Placing:
    """Calls `function` with the argument at each of `places`, or where there is none, with that place's default."""

    def __new__(cls, function: Callable[..., Any], places: bytes, defaults: tuple[object, ...], /) -> Placing: ...
    def __call__(self, *values: Any) -> Any: ...

def construct(cls: type, constructor: Callable[..., None], /, *values: Any) -> Any: ...
def spread(function: Callable[..., Any], values: tuple[Any, ...], /) -> Any: ...
def then(first: Callable[..., Any], second: Callable[[Any], Any], /, *values: Any) -> Any: ...
def or_else(first: Callable[..., Any], second: Callable[..., Any], /, *values: Any) -> Any:
    """What `first` gives, or if that raises, what `second` does."""

def pack_elements(values: object, form: str, /) -> bytes | None:
    """The data for a container's `from_packed`. None unless the items of this list, tuple or array plainly fit."""

@final
class Iterating:
    """A sequence container's `__iter__`, from its members. Elements that have a form are read in bulk."""

    def __new__(
        cls, size: object, get: object, packed: object = ..., form: str = ..., is_binary: bool = ..., /
    ) -> Iterating: ...
    def __call__(self, container: object, /) -> Iterator[Any]: ...
