"""Reference counts, deallocators, scopes and accounting."""

import gc
import os
import subprocess
import sys
import threading

import pytest

from tfraw import BytePointer, IntPointer, Pointer, PointerScope


@pytest.fixture
def owned():
    """How many more objects are owned than when the test began."""
    gc.collect()
    before = Pointer.totalCount()
    return lambda: Pointer.totalCount() - before


def test_reference_counts(owned):
    p = IntPointer(1)
    assert p.referenceCount() == 0
    assert p.retainReference().retainReference().referenceCount() == 2
    p.close()
    assert p and p.referenceCount() == 1
    assert p.releaseReference() and not p.releaseReference()
    p.close()
    assert (p.address(), p.capacity(), p.referenceCount(), owned()) == (0, 1, -1, 0)
    with pytest.raises(ValueError, match="IntPointer is closed"):
        p.get()


def test_views_forward_counts_and_survive_their_owner(owned):
    p = IntPointer([5])
    view, survivor = BytePointer(p), p.getPointer()
    p.getPointer().close()
    assert view.retainReference() is view and p.referenceCount() == 1
    view.deallocate()
    assert not p and not view and survivor.get() == 5
    assert survivor.referenceCount() == survivor.getPointer().referenceCount() == -1
    survivor.close()
    assert owned() == 0


def test_a_borrowed_pointer_releases_nothing():
    p = Pointer(bytearray(1))
    p.retainReference().deallocate()
    assert not p.releaseReference() and p and p.deallocator() is None


def test_set_null_frees_later(owned):
    p = IntPointer(1)
    p.setNull()
    assert p.isNull() and not p._tf_ref.address and owned() == 1
    del p
    assert owned() == 0


def test_deallocate_false(owned):
    calls = []
    dropped, closed = (IntPointer([1]).deallocator(calls.append) for _ in range(2))
    address = closed.address()
    dropped.deallocate(False)
    closed.deallocate(False)
    assert owned() == 0 and dropped.get() == 1
    del dropped
    closed.deallocate()
    assert calls == [address] and owned() == 0


def test_a_deallocator_runs_once_after_the_last_view(owned):
    calls = []

    class Deallocator:
        def deallocate(self):
            calls.append("second")

    p, second = Pointer(bytearray(8)), Deallocator()
    assert p.deallocator(lambda: calls.append("first")) is p and owned() == 1
    assert p.deallocator(second).deallocator() is second and calls == ["first"]
    view = p.getPointer(1)
    p.close()
    assert calls == ["first"]
    del view
    assert calls == ["first", "second"] and owned() == 0


def test_a_deallocator_on_part_of_a_block():
    calls, block = [], Pointer(bytearray(8))
    part = block.getPointer(4).deallocator(calls.append).deallocator(lambda address: calls.append(-address))
    address = part.address()
    part.close()
    assert calls == [address, -address] and address
    with pytest.raises(ValueError, match="deallocator"):
        block.zero()


def test_with_deallocator():
    calls = []

    class Handle(Pointer):
        @staticmethod
        def deallocate(p):
            calls.append((type(p), p.address()))

    with Pointer.withDeallocator(Handle(bytearray(1))) as handle:
        address = handle.address()
    assert calls == [(Handle, address)]
    with pytest.raises(RuntimeError, match="static method"):
        Pointer.withDeallocator(IntPointer(1))


def test_scope_releases_newest_first():
    order = []
    with PointerScope() as scope:
        assert PointerScope.getInnerScope() is scope
        members = [IntPointer(1).deallocator(lambda i=i: order.append(i)) for i in range(3)]
        kept = IntPointer(1).retainReference()
        assert [member.referenceCount() for member in members] == [1, 1, 1]
        assert kept.getPointer().referenceCount() == 2
    assert order == [2, 1, 0] and kept.referenceCount() == 1
    assert PointerScope.getInnerScope() is None


def test_scope_for_classes_and_detach():
    with PointerScope(), PointerScope(IntPointer) as inner:
        number, text, detached = IntPointer(1), BytePointer(1), IntPointer(1)
        inner.detach(detached)
        assert not detached
        with pytest.raises(ValueError, match="only IntPointer"):
            inner.attach(text)
        inner.close()
        assert text and not number
    assert not text


def test_scope_extend_and_deallocate():
    with PointerScope() as scope:
        retained = IntPointer(1).retainReference()
        scope.deallocate()
        p = IntPointer(1)
        scope.extend()
    assert not retained and p and IntPointer(1).referenceCount() == 0
    scope.close()
    assert not p


def test_scopes_belong_to_a_thread():
    made = []
    with PointerScope():
        thread = threading.Thread(target=lambda: made.append(IntPointer(1)))
        thread.start()
        thread.join()
    assert made[0].get() == 0


def test_a_filled_out_parameter_takes_over_ownership_and_scope(owned):
    out = IntPointer.null()
    with PointerScope():
        out._become(IntPointer([3]))
        assert (out.get(), out.referenceCount()) == (3, 1)
    assert not out and owned() == 0
    out._become(IntPointer(memoryview(bytes(4))))
    assert isinstance(out._unusable(writing=True), TypeError)
    out._become(None)
    assert "is null" in str(out._unusable())


def test_close_during_reads_on_another_thread(owned):
    seen = set()

    def read(p):
        try:
            while True:
                seen.add(p.get(1))
        except ValueError as error:
            seen.add(str(error))

    for _ in range(20):
        p = IntPointer([7, 7])
        thread = threading.Thread(target=read, args=[p])
        thread.start()
        p.close()
        thread.join()
    assert seen - {7} == {"this IntPointer is closed"} and owned() == 0


def test_max_bytes(owned):
    start = Pointer.totalBytes()
    Pointer.maxBytes(start + 400)
    try:
        cycle = [IntPointer(100)]
        cycle.append(cycle)
        assert Pointer.totalBytes() == Pointer.maxBytes()
        with pytest.raises(MemoryError, match="maxBytes"):
            BytePointer(1)
        del cycle
        assert len(IntPointer(100)) == 100
    finally:
        Pointer.maxBytes(0)
    assert owned() == 0


def test_caps_from_the_environment():
    code = "from tfraw.pointers import Pointer; print(Pointer.maxBytes(), Pointer.maxPhysicalBytes())"
    environment = {**os.environ, "TFRAW_MAX_BYTES": "2k", "TFRAW_MAX_PHYSICAL_BYTES": "50%"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output.split() == ["2048", str(Pointer.totalPhysicalBytes() // 2)]


def test_physical_memory():
    before = Pointer.physicalBytes()
    with BytePointer(64 << 20):
        assert Pointer.physicalBytesInaccurate(0) - before > 48 << 20
    assert 0 < Pointer.availablePhysicalBytes() <= Pointer.totalPhysicalBytes()
    Pointer.maxPhysicalBytes(1)
    try:
        with pytest.raises(MemoryError, match="maxPhysicalBytes"):
            BytePointer(1)
    finally:
        Pointer.maxPhysicalBytes(0)


def test_format_and_parse_bytes():
    sizes = [1024, 102399, 102400, 2**20, 100 * 2**20, 2**30, 2**40, 2**50]
    assert " ".join(map(Pointer.formatBytes, sizes)) == "1024 102399 100K 1024K 100M 1024M 1024G 1024T"
    assert [Pointer.parseBytes(text, 1000) for text in ("512", "2k", "3 MB", "25%")] == [512, 2048, 3145728, 250]
    for text in ("", "k", "-1", "1.5g", "10b", " 1k", "1k\n"):
        with pytest.raises(ValueError, match="cannot read"):
            Pointer.parseBytes(text, 0)


def test_a_scope_in_a_suspended_generator_leaves_the_callers_objects_alone():
    def produce():
        with PointerScope():
            yield IntPointer(1)
            yield IntPointer(1)

    theirs, ours = [], []
    for pointer in produce():
        theirs.append(pointer), ours.append(IntPointer(1))
    assert not any(theirs) and all(ours)
