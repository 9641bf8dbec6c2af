import copy
import pickle

import pytest
from tfraw.classes import Both, Left, Point, Right

import tfraw
from tfraw import classes


def test_fields_read_write_and_chain():
    point = Point()
    assert point.x(3).y(1.5) is point
    assert (point.x(), point.y(), point.Move(1).Move(1).x()) == (3, 1.5, 5)
    with pytest.raises(AttributeError):
        point.x = 4


def test_statics_and_nested_classes():
    assert Point.kDimensions == Point.kDimensions() == Point.twice(1) == 2
    assert Point.kUnnamed == 6
    assert isinstance(Point().inner(), Point.Inner)


def test_a_second_base_is_passed_at_its_offset_and_cast_back():
    both = Both().right(20).left(10)
    second = classes.as_right(both)
    assert second.address() != both.address()
    assert (classes.right_of(both), second.who(), Both.cast(second).left()) == (20, 3, 10)
    with pytest.raises(TypeError, match=r"not a classes\.Both"):
        Both.cast(Right())
    with pytest.raises(TypeError, match=r"expected a classes\.Right, got Left"):
        classes.right_of(Left())


def test_virtual_and_template_bases():
    assert classes.shared_of(classes.Diamond().shared(5)) == 5
    assert classes.Derived().held() == 7


def test_a_const_result_is_read_only_all_the_way_down():
    for write in (lambda: classes.origin().x(1), lambda: classes.origin().inner().depth(1)):
        with pytest.raises(TypeError, match="read-only"):
            write()
    assert classes.origin().inner().depth() == 9


def test_layout_comes_from_the_compiler():
    assert (Point.sizeof(), Point.offsetof("y"), Point.offsetof("inner")) == (24, 8, 16)
    points = Point(3)
    points.position(2).x(7)
    assert [point.x() for point in points.position(0)] == [0, 0, 7]


def test_only_plain_data_can_be_overwritten_as_bytes():
    assert Point().x(5).zero().x() == 0
    with pytest.raises(TypeError, match="more than plain data"):
        Left().zero()


def test_a_member_wins_over_a_pointer_method():
    point = Point()
    assert point.close() == -1
    tfraw.Pointer.close(point)
    with pytest.raises(ValueError, match="closed"):
        point.x()


def test_a_copy_is_real_and_pickling_raises():
    point = Point().x(1)
    twin = copy.copy(point)
    point.x(2)
    assert twin.x() == 1
    with pytest.raises(TypeError):
        pickle.dumps(point)
