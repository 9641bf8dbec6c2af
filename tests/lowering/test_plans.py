"""The plans that `lower` makes for the small headers. Nothing is compiled."""

import os
from pathlib import Path

import pytest

from support import skip_where_libcxx_differs
from tfraw_codegen.analysis import analyse_request
from tfraw_codegen.emit.effects import sentences
from tfraw_codegen.emit.table import plan_of
from tfraw_codegen.lower.naming import join
from tfraw_codegen.lower.plan import MEMBER_KINDS
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_ffi import plans as p
from tfraw_ffi.plans import RESULT

FEATURES = Path(__file__).parents[1] / "generator" / "features"
HEADERS = sorted(FEATURES.glob("*.h"))
PART = "ownership.Part"


@pytest.fixture(scope="module")
def calls():
    request = Request(headers=tuple(HEADERS), rules=(FEATURES / "rules.toml",), base_rules=CPP_RULES)
    return [call for call in analyse_request(request).bindings.all_calls() if call.kind in MEMBER_KINDS]


def only(calls, path, count=None):
    named = [call for call in calls if join(call.owner, call.name) == path]
    (call,) = [call for call in named if count in (None, len(call.arguments))]
    return call


@pytest.mark.parametrize(
    ("path", "passing", "result"),
    [
        ("strings.twice", [p.Text()], p.String()),
        ("strings.raw", [p.Text()], p.String(binary=True)),
        ("strings.or_null", [p.CText()], p.String()),
        ("containers.count_to", [p.Number("int32"), p.Fillable("Int32Vector")], p.Nothing()),
        ("ownership.NewPart", [p.Number("int32")], p.Owner(PART)),
        ("ownership.slow_id", [p.Object(PART), p.Numbers("IntPointer", writable=True)], p.Number("int32")),
        ("ownership.Machine.spare", [p.Object("ownership.Machine", writable=True)], p.View(PART, of=0)),
        ("ownership.Box.Take", [p.Object("ownership.Box", True), p.Object(PART, True, taken=True)], p.Nothing()),
        (
            "callbacks.plain",
            [p.Callback((p.Number("int32"), p.CText()), p.Number("int32"), plain=True)],
            p.Number("int32"),
        ),
    ],
)
def test_how_values_travel(calls, path, passing, result):
    plan = plan_of(only(calls, path))
    assert ([parameter.passing for parameter in plan.parameters], plan.result) == (passing, result)


@pytest.mark.parametrize(
    ("path", "count", "effects", "on_failure"),
    [
        ("ownership.User.__init__", 2, [p.Hold(RESULT, 0), p.Hold(RESULT, 1)], []),
        ("ownership.Machine.linked", 1, [p.Hold(0, 1, "linked"), p.Invalidate(0, ("linked",))], []),
        ("ownership.MakePart", 2, [p.Fill(1, owned=True)], []),
        ("ownership.Box.Take", 1, [p.Move(1, to=0)], [p.Move(1)]),
        ("ownership.Box.Clear", 0, [p.Invalidate(0)], [p.Invalidate(0)]),
        ("containers.count_to", 2, [p.WriteBack(1)], []),
        ("strings.twice", 1, [], []),
    ],
)
def test_effects(calls, path, count, effects, on_failure):
    call = only(calls, path, count)
    assert (list(call.effects), list(call.effects_on_failure)) == (effects, on_failure)


def test_effects_read_as_sentences(calls):
    assert "The new object keeps `part` alive." in sentences(only(calls, "ownership.User.__init__", 2))
    assert sentences(only(calls, "ownership.Machine.spare")) == [
        "The result is a view of this object, which it keeps alive."
    ]


def test_a_default_is_a_value_or_else_gets_a_call_of_its_own(calls):
    assert only(calls, "containers.increased").arguments[0].default == p.Default(None)
    assert [argument.default for argument in only(calls, "strings.joined", 2).arguments] == [None, None]
    assert only(calls, "strings.joined", 1).arguments[0].default == p.Default("  ")


def test_plans_cannot_be_changed(calls):
    with pytest.raises(AttributeError):
        calls[0].waits = False
    with pytest.raises(AttributeError):
        plan_of(calls[0]).waits = False


@pytest.mark.parametrize("feature", [header.stem for header in HEADERS])
def test_every_plan(calls, feature):
    """TFRAW_REFRESH=1 rewrites the expected files."""
    skip_where_libcxx_differs(feature)
    header, lines = FEATURES / f"{feature}.h", []
    for call in (call for call in calls if Path(call.place.header).name == header.name):
        plan = plan_of(call)
        lines += [plan.declaration + ("" if plan.waits else "  [quick]")]
        lines += [f"  {part!r}" for part in (*plan.parameters, plan.result, *plan.effects)]
        lines += [f"  on failure: {effect!r}" for effect in plan.effects_on_failure]
    expected, actual = header.with_suffix(".plans"), "".join(f"{line}\n" for line in lines)
    if os.environ.get("TFRAW_REFRESH"):
        expected.write_text(actual)
    assert lines and actual == expected.read_text()
