"""Random members, printed in each layout, read back as themselves."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from listings import layouts
from tfraw_codegen.listings.files import read_page
from tfraw_codegen.listings.model import Annotation, ListedMember, ListedParam, Location

quick = settings(max_examples=25, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])

class_names = st.sampled_from(["Tensor", "Stage.Attrs", "TF_Buffer", "A.B.C", "Method", "Status"])
plain_types = class_names | st.sampled_from(["int", "long", "boolean", "tensorflow.Fn", "mutex"])
generic_types = st.recursive(
    plain_types,
    lambda inner: (
        st.builds("List<{}>".format, inner)
        | st.builds("Map<{},? extends {}>".format, inner, inner)
        | st.builds("{}[]".format, inner)
    ),
    max_leaves=3,
)
names = st.sampled_from(["x", "dim_size", "Run", "capacity_", "_a", "default_registry", "public_key", "static_", "k2"])
values = st.none() | st.text('ab:*&<>(),"\\|@ {}[]`_', max_size=12)
annotations = st.lists(st.builds(Annotation, st.sampled_from(["Cast", "ByRef"]), values), max_size=2).map(tuple)


@st.composite
def members_of(draw, owner):
    kind = draw(st.sampled_from(["constructor", "method", "field"]))
    params = (
        [] if kind == "field" else draw(st.lists(st.builds(ListedParam, generic_types, names, annotations), max_size=3))
    )
    if params and draw(st.booleans()):
        params[-1] = replace(params[-1], type=params[-1].type + "...")
    if kind == "constructor":
        name, returns, static = owner.rpartition(".")[2], None, False
    else:
        name, returns, static = draw(names), draw(generic_types), draw(st.booleans())
    return ListedMember(owner, name, kind, tuple(params), returns, static, draw(annotations), Location("", 0))


classes = class_names.flatmap(
    lambda owner: st.lists(members_of(owner), min_size=1, max_size=5, unique_by=lambda m: m.key)
)


def bare(members):
    """A summary table shows no annotations."""
    return [replace(m, annotations=(), params=tuple(replace(p, annotations=()) for p in m.params)) for m in members]


def assert_reads_as(text, members):
    listing = read_page(text, "page")
    assert listing.problems == ()
    assert sorted(listing.members, key=repr_of_key) == sorted(members, key=repr_of_key)


def repr_of_key(member):
    return repr(member.key)


@quick
@given(classes)
def test_hand_typed(members):
    assert_reads_as("\n".join(member.signature() for member in members), members)


@pytest.mark.parametrize("style", ["pipes", "markdown", "tabs", "lines"])
@quick
@given(members=classes)
def test_text(style, members):
    owner = members[0].owner
    assert_reads_as(layouts.text_page(style, owner, members), members)
    assert_reads_as(layouts.text_page(style, owner, members, details=False), bare(members))
    assert_reads_as(layouts.text_uses_page(style, members), bare(members))


@pytest.mark.parametrize("jdk", [8, 11, 17])
@quick
@given(members=classes)
def test_html(jdk, members):
    assert_reads_as(layouts.html_page(jdk, members[0].owner, members), members)
    assert_reads_as(layouts.html_uses_page(jdk, members), bare(members))
