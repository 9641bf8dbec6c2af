import pytest

import tfraw
from tfraw import containers


def test_vectors_have_both_sets_of_methods():
    words = tfraw.StringVector("a", "b")
    words.push_back("d").insert(2, "c")
    assert (words.size(), len(words), words.get(1), words[-1], words[1:3]) == (4, 4, "b", "d", ["b", "c"])
    assert (words.pop_back(), list(words.put(0, "z"))) == ("d", ["z", "b", "c"])
    assert tfraw.StringVector(2) == ["", ""]
    for index in (3, -4):
        with pytest.raises(IndexError):
            words[index]


def test_an_element_raises_after_its_vector_has_grown():
    items = containers.items(1)
    first = items[0].weight(5)
    items.push_back(items[0])
    assert [item.weight() for item in items] == [5, 5]
    with pytest.raises(ValueError, match="push_back"):
        first.weight()


def test_a_container_that_cpp_has_freed_is_not_touched():
    numbers = tfraw.Int32Vector([1, 2])
    containers.discard(numbers)
    with pytest.raises(ValueError, match="moved"):
        len(numbers)


def test_a_list_is_filled_in():
    found = [0]
    containers.count_to(2, found)
    assert found == [0, 1, 2]


def test_maps_and_sets():
    lengths = containers.lengths({"a", "bcd"})
    assert (dict(lengths), "a" in lengths, 1 in lengths) == ({"a": 1, "bcd": 3}, True, False)
    with pytest.raises(KeyError, match="zz"):
        lengths["zz"]
    assert (lengths.get("zz"), len(lengths)) == (None, 2)


def test_pairs_and_tuples():
    pair = containers.swapped(("x", 1))
    assert (pair.first(), pair.second(), tuple(pair.put(2, "y"))) == (1, "x", (2, "y"))
    assert tuple(containers.triple()) == (1, 2.5, True)


def test_optionals_and_variants_are_their_contents():
    assert (containers.increased(1), containers.increased(None), containers.increased()) == (2, None, None)
    assert (containers.same(1), containers.same("x")) == (1, "x")


def test_an_initializer_list():
    assert containers.total([1, 5, 7]) == 8


def test_a_wrong_element_is_named():
    with pytest.raises(TypeError, match="expected a str or bytes, got int"):
        containers.lengths([1])
