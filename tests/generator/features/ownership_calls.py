import copy
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from tfraw.ownership import Box, Machine, Owner, Part, User, alive

import tfraw
from tfraw import ownership


@pytest.fixture(autouse=True)
def nothing_leaks():
    yield
    gc.collect()
    assert alive() == 0


def test_a_borrowed_result_outlives_its_owner():
    dropped = Machine().spare()
    with Machine() as machine:
        closed = machine.spare()
    assert (dropped.id(), closed.id()) == (1, 1)


def test_closing_twice_releases_once():
    part = Part(1)
    part.close()
    part.close()
    assert alive() == 0
    with pytest.raises(ValueError, match="closed"):
        part.id()


def test_a_field_holds_only_its_last_value():
    machine = Machine()
    for number in range(1000):
        machine.linked(Part(number))
    assert (machine.linked().id(), alive()) == (999, 2)
    earlier = machine.linked()
    machine.linked(None)
    assert (machine.linked(), earlier.id()) == (None, 999)


def test_an_element_holds_only_its_last_value():
    parts = tfraw.OwnershipPartPtrVector([Part(0), Part(1)])
    for number in range(100):
        parts[1] = Part(number)
    del parts[0]
    parts.push_back(Part(7))
    parts[1] = Part(8)
    assert (ownership.first_id(parts), parts[1].id()) == (99, 8)
    assert alive() < 10


def test_a_copy_holds_what_the_original_did():
    original = Machine().linked(Part(5))
    twin = copy.copy(original)
    original.linked(None)
    assert twin.linked().id() == 5


def test_a_holder_goes_first_even_in_a_cycle():
    seen_last = tfraw.IntPointer(1)
    cycle = [Part(8)]
    cycle += [User(cycle[0], seen_last), cycle]
    del cycle
    gc.collect()
    assert seen_last.get() == 8


def test_a_field_that_its_holder_deletes():
    owner, first = Owner(), Part(1)
    view = owner.part(first).part()
    with pytest.raises(ValueError, match="moved"):
        first.id()
    owner.part(Part(2))
    assert (owner.part().id(), alive()) == (2, 1)
    with pytest.raises(ValueError, match="invalidated"):
        view.id()
    with pytest.raises(TypeError, match="copy"):
        copy.copy(owner)


def test_moving_into_a_unique_ptr():
    box, part = Box(), Part(3)
    box.Take(part)
    with pytest.raises(ValueError, match="moved"):
        part.id()
    with pytest.raises(ValueError, match="borrowed"):
        Box().Take(box.peek())
    assert (box.Give().id(), box.Give()) == (3, None)


def test_the_holder_of_a_moved_object_keeps_its_new_owner():
    part = Part(4)
    machine = Machine().linked(part)
    Box().Take(part)
    assert machine.linked().id() == 4


def test_a_view_and_its_holder_end_when_the_object_is_freed():
    box = Box()
    box.Take(Part(6))
    view = box.peek()
    machine = Machine().linked(view)
    box.Clear()
    for use in (view.id, machine.linked):
        with pytest.raises(ValueError, match=r"invalidated|no longer valid"):
            use()


def test_factories_and_out_pointers_own():
    filled, made, slots = Part.null(), Part.null(), tfraw.PointerPointer(1)
    ownership.FillPart(1, filled)
    ownership.MakePart(2, made)
    ownership.MakePart(3, slots)
    parts = [filled, made, slots.get(Part), ownership.NewPart(4), ownership.SharePart(5)]
    assert ([part.id() for part in parts], alive()) == ([1, 2, 3, 4, 5], 5)
    assert ownership.shared_id(parts[-1]) + ownership.shared_id(Part(1)) == 6


def test_closing_during_a_call_on_another_thread():
    part, flags = Part(9), tfraw.IntPointer(2)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(ownership.slow_id, part, flags)
        while not flags.get(0) and not result.done():
            pass
        part.close()
        flags.put(1, 1)
        assert result.result() == 9


def test_a_long_chain_is_freed_without_recursion():
    before, head = tfraw.Pointer.totalCount(), None
    for _ in range(200_000):
        head = ownership.Link().next(head)
    del head
    assert tfraw.Pointer.totalCount() == before
