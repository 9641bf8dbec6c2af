import gc

import pytest
from tfraw.sharing import Item, Keeper, Self, Special, Watcher

from tfraw import sharing


@pytest.fixture(autouse=True)
def nothing_leaks():
    yield
    gc.collect()
    assert sharing.alive() == 0


@pytest.mark.parametrize("make", [Item, Special, Self, sharing.make])
def test_a_weak_pointer_lasts_as_long_as_the_object(make):
    item, watcher = make(3), Watcher()
    watcher.watch(item)
    assert (watcher.expired(), watcher.seen().id()) == (False, 3)
    del item
    assert (watcher.expired(), watcher.seen()) == (True, None)


def test_cpp_keeps_what_python_lets_go():
    item, watcher = Item(3), Watcher()
    keeper = Keeper().kept(item)
    watcher.seen(item)
    item.close()
    assert (watcher.expired(), keeper.kept().id()) == (False, 3)
    del keeper
    assert watcher.expired()


def test_every_pointer_to_an_object_has_one_control_block():
    ours, theirs = Special(1), sharing.make(2)
    assert sharing.same_owner(ours, ours)
    assert sharing.same_owner(theirs, Special.cast(theirs))
    assert not sharing.same_owner(theirs, ours)


def test_shared_from_this():
    first = Self(4)
    second, third = first.again(), first.shared_from_this()
    del first
    assert second.again().id() == third.id() == 4


def test_a_filled_list_owns_its_elements():
    items, by_name = [], {}
    sharing.add(items, 1)
    sharing.add(items, 2)
    sharing.index(by_name)
    assert (sharing.consume_one(items.pop(0)), sharing.consume(items), sharing.consume_one(by_name["a"])) == (1, 2, 1)
    with pytest.raises(ValueError, match="moved"):
        items[0].id()


def test_an_owner_can_be_taken_out_of_a_result():
    items = sharing.two()
    assert [sharing.consume_one(each) for each in (items.pop_back(), items.release(0), sharing.maybe())] == [2, 1, 4]
    assert list(items) == [None]


def test_lists_and_callbacks():
    assert sharing.total([Item(1), sharing.make(2)]) == 3
    assert (sharing.from_unique(Item), sharing.from_shared(lambda item: item)) == (5, 6)
    assert sharing.from_many(lambda: [Item(1), Item(7)]) == 7


def test_a_unique_pointer_keeps_its_deleter():
    item = sharing.pooled(9)
    assert (item.id(), sharing.recycled()) == (9, 0)
    del item
    assert sharing.recycled() == 9


def test_empty_and_filled_shared_pointers():
    keeper = Keeper().kept(Item(1))
    assert (keeper.kept(None).kept(), sharing.is_empty(None), sharing.is_empty(Item(1))) == (None, True, False)
    sharing.fetch(item := Item.null())
    assert item.id() == 8
