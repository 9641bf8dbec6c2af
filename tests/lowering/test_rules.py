"""What the generator finds out about a small header before it compiles anything."""

import json
import subprocess

import pytest

from tfraw_codegen.analysis import analyse_request
from tfraw_codegen.request import Request
from tfraw_codegen.rules import CPP_RULES
from tfraw_codegen.toolchain import find_compiler

HEADER = """
#include <map>
struct Box {
  int at(int index) const { return index; }
  void fill(int value) {}
  void fill(std::map<int, int> (Box::*maker)(int, int), int count) {}
  int weight() const;
};
"""


@pytest.fixture
def analysed(tmp_path):
    def analysed(listing="Box", rules=(), libraries=()):
        (tmp_path / "box.h").write_text(HEADER)
        (tmp_path / "list.txt").write_text(listing)
        paths = [tmp_path / str(number) / "rules.toml" for number in range(len(rules))]
        for path, text in zip(paths, rules, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"[[member]]\n{text}")
        request = Request(
            listings=(tmp_path / "list.txt",),
            headers=(tmp_path / "box.h",),
            libraries=libraries,
            rules=tuple(paths),
            base_rules=CPP_RULES,
        )
        return analyse_request(request)

    return analysed


def statuses(analysis):
    return [match.status for match in analysis.without_unexported().matches()]


@pytest.mark.parametrize("part", ['before = "tfraw::require_index($position, 3)"', 'nullable = "position"'])
def test_a_rule_on_a_parameter_that_is_not_there_is_noted(analysed, part):
    notes = analysed(rules=[f'match = "Box::at"\n{part}']).bindings.notes
    assert [("No overload has" in note, "position" in note) for note in notes] == [(True, True)]


def lost_guards(analysis):
    return {call.declaration: call for call in analysis.bindings.all_calls() if call.lost_guards}


@pytest.mark.parametrize("match", ["Box::at", "*::at"])
def test_a_member_that_a_guard_no_longer_fits_is_marked(analysed, match):
    (call,) = lost_guards(
        analysed(rules=[f'match = "{match}"\nbefore = "tfraw::require_index($position, 3)"'])
    ).values()
    assert call.name == "at" and "lost a guard" in call.hazard and "$position" in call.hazard
    assert not lost_guards(analysed(rules=['match = "Box::*"\nbefore = "tfraw::require_index($index, 3)"']))


def test_the_record_tells_which_member_a_wide_rule_was_meant_for(analysed, tmp_path, monkeypatch):
    rules = ['match = "Box::*"\nbefore = "tfraw::require_index($index, 3)"']
    (guard,) = next(call.fitting for call in analysed(rules=rules).bindings.all_calls() if call.name == "at")
    (tmp_path / "record.json").write_text(json.dumps({"Box.fill": {"tfraw_Box__fill__int32": [guard]}}))
    monkeypatch.setattr("tfraw_codegen.lower.lost_guards.RECORD", tmp_path / "record.json")
    assert list(lost_guards(analysed(rules=rules))) == ["void Box::fill(int value)"]


def test_rules_files_of_one_name_are_told_apart(analysed, tmp_path):
    fitting = 'match = "Box::at"\nbefore = "tfraw::require_index($index, 3)"'
    notes = analysed(rules=[fitting, 'match = "Box::gone"']).bindings.notes
    assert notes == (f"This rule matches nothing: {tmp_path / '1' / 'rules.toml'}, [[member]] number 1: Box::gone",)


@pytest.mark.parametrize("pattern", ["Box::{at", "Box::at}", "Box::}at,fill{"])
def test_a_pattern_with_unpaired_braces_matches_nothing(analysed, pattern):
    (note,) = analysed(rules=[f'match = "{pattern}"']).bindings.notes
    assert note.startswith("This rule matches nothing")


def test_an_overload_is_blamed_by_its_parameters_and_not_its_commas(analysed):
    listing = "Box.fill(Pointer maker, int count)\nBox.fill(int a, int b, int c, int d)"
    assert statuses(analysed(listing)) == ["unavailable", "changed"]


def test_a_library_makes_its_members_available(analysed, tmp_path):
    source = HEADER + "int Box::weight() const { return 1; }"
    command = [*find_compiler().command, "-shared", "-fPIC", "-xc++", "-", "-o", tmp_path / "libbox.so"]
    subprocess.run(command, input=source, text=True, check=True)
    assert statuses(analysed("Box.weight()")) == ["unavailable"]
    assert statuses(analysed("Box.weight()", libraries=(tmp_path / "libbox.so",))) == ["exact"]


def test_a_listing_may_name_only_a_class(analysed):
    assert analysed("class Box").finds_a_listed_class()
    assert not analysed("class Crate").finds_a_listed_class()


def test_a_friend_is_planned_only_if_a_call_could_find_it(tmp_path):
    (tmp_path / "friends.h").write_text("""
        struct Plain {};
        struct Host {
            struct Inner {};
            friend int hidden(Plain);
            friend int nested(Inner);
            friend int declared(Plain);
        };
        struct Guest : Host { friend int own(const Guest*); };
        int declared(Plain);
    """)
    bindings = analyse_request(Request(headers=(tmp_path / "friends.h",), base_rules=CPP_RULES)).bindings
    assert {call.name for call in bindings.functions} == {"nested", "declared", "own"}
    assert [each.name for each in bindings.omissions if "as a friend" in each.reason] == ["hidden"]
