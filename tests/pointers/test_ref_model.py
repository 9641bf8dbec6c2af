"""Random sequences of operations on Refs and wrappers, against a model that keeps no links of its own."""

import gc
import itertools
from dataclasses import dataclass, field

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tfraw import IntPointer
from tfraw_ffi._native import Ref

addresses = itertools.count(1 << 40, 64)  # Nothing reads them.
picks = st.integers(0, 1000)
SETTINGS = settings(max_examples=150, stateful_step_count=40, deadline=None, derandomize=True, database=None)


@dataclass(eq=False)
class Node:
    address: int
    parent: "Node | None" = None
    held: dict = field(default_factory=dict)
    dead: bool = False

    @property
    def root(self):
        return self.parent.root if self.parent else self

    def reaches(self):
        found, pending = set(), [self]
        while pending:
            if (node := pending.pop()) not in found:
                found.add(node)
                pending += [*node.held.values(), *([node.parent] if node.parent else [])]
        return found


class RefGraph(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.nodes, self.refs, self.released = [], {}, []

    def pick(self, number):
        return list(self.refs)[number % len(self.refs)]

    def add(self, parent=None):
        node = Node(next(addresses), parent, dead=bool(parent and parent.dead))
        self.nodes.append(node)
        self.refs[node] = Ref(node.address, self.refs[parent] if parent else None)
        return self.refs[node]

    def spread_death(self):
        while doomed := [
            node
            for node in self.nodes
            if not node.dead and any(other and other.dead for other in (node.parent, *node.held.values()))
        ]:
            for node in doomed:
                node.dead = True

    @rule()
    def new_owner(self):
        self.add().own(self.released.append, 8)

    @precondition(lambda self: self.refs)
    @rule(parent=picks)
    def new_view(self, parent):
        self.add(self.pick(parent))

    @precondition(lambda self: self.refs)
    @rule(holder=picks, held=picks, key=st.sampled_from([None, "a", "b"]))
    def hold(self, holder, held, key):
        holder, held = self.pick(holder), self.pick(held)
        if held.dead or holder.dead or (held.root is not holder.root and holder.root in held.reaches()):
            return  # No call passes a dead object, and objects that hold each other are never freed.
        self.refs[holder].hold(self.refs[held], key)
        if held.root is not holder.root:
            holder.root.held[(holder, key) if key else held] = held

    @precondition(lambda self: self.refs)
    @rule(which=picks)
    def drop(self, which):
        del self.refs[self.pick(which)]

    @precondition(lambda self: self.refs)
    @rule(which=picks)
    def kill(self, which):
        node = self.pick(which)
        self.refs[node].kill("was killed")
        node.dead = True
        self.spread_death()

    @precondition(lambda self: self.refs)
    @rule(which=picks)
    def invalidate(self, which):
        changed = self.pick(which)
        self.refs[changed].invalidate("was reset")
        for node in self.nodes:
            node.dead |= node.parent is changed
        self.spread_death()

    @invariant()
    def only_the_dead_refuse(self):
        for node, ref in self.refs.items():
            assert (ref.death is not None) == node.dead
            if node.dead:
                with pytest.raises(ValueError):
                    int(ref)
            else:
                assert int(ref) == node.address

    @invariant()
    def just_the_unreachable_are_released_and_holders_first(self):
        alive = set().union(*(node.reaches() for node in self.refs))
        gone = [node for node in self.nodes if node.parent is None and node not in alive]
        assert sorted(self.released) == [node.address for node in gone]
        for node in gone:
            for target in (held.root for held in node.held.values() if held.root not in alive):
                assert self.released.index(node.address) < self.released.index(target.address)


@dataclass(eq=False)
class Window:
    array: int
    is_owner: bool
    position: int = 0
    ended: str = ""


class Wrappers(RuleBasedStateMachine):
    """Each wrapper is usable until it is closed or made null, and while its position is inside the array."""

    LENGTH = 3

    def __init__(self):
        super().__init__()
        self.wrappers, self.arrays, self.released = {}, 0, []

    def pick(self, number):
        return list(self.wrappers.items())[number % len(self.wrappers)]

    @rule()
    def new_array(self):
        self.arrays += 1
        number, released = self.arrays, self.released
        array = IntPointer([number * 10 + index for index in range(self.LENGTH)])
        self.wrappers[Window(number, True)] = array.deallocator(lambda: released.append(number))

    @precondition(lambda self: self.wrappers)
    @rule(which=picks)
    def cast(self, which):
        window, wrapper = self.pick(which)
        if not window.ended:
            self.wrappers[Window(window.array, False, window.position)] = IntPointer(wrapper)

    @precondition(lambda self: self.wrappers)
    @rule(which=picks, position=st.integers(-1, LENGTH))
    def move(self, which, position):
        window, wrapper = self.pick(which)
        wrapper.position(position)
        window.position = position

    @precondition(lambda self: self.wrappers)
    @rule(which=picks)
    def close(self, which):
        window, wrapper = self.pick(which)
        wrapper.close()
        window.ended = "closed"

    @precondition(lambda self: self.wrappers)
    @rule(which=picks)
    def set_null(self, which):
        window, wrapper = self.pick(which)
        wrapper.setNull()
        window.ended = window.ended or "null"

    @invariant()
    def each_reads_its_element_or_says_why_not(self):
        for window, wrapper in self.wrappers.items():
            assert wrapper.isNull() == bool(window.ended)
            if window.ended:
                with pytest.raises(ValueError, match=f"is {window.ended}"):
                    wrapper.get()
            elif 0 <= window.position < self.LENGTH:
                assert wrapper.get() == window.array * 10 + window.position and wrapper._unusable() is None
            else:
                assert isinstance(wrapper._unusable(), IndexError)

    @invariant()
    def memory_goes_with_its_last_open_wrapper(self):
        in_use = {window.array for window in self.wrappers if window.ended != "closed"}
        assert sorted(self.released) == sorted(set(range(1, self.arrays + 1)) - in_use)

    def teardown(self):
        self.wrappers.clear()
        if len(self.released) < self.arrays:
            gc.collect()
        assert sorted(self.released) == list(range(1, self.arrays + 1))


TestRefGraph, TestWrappers = RefGraph.TestCase, Wrappers.TestCase
TestRefGraph.settings = TestWrappers.settings = SETTINGS
