"""Writes one program: it takes views, then does what may change their source, then reads them."""

from __future__ import annotations

import contextlib
import random

from sweep.programs import recipes
from sweep.programs.arguments import Unmakeable
from sweep.programs.calls import Calls
from sweep.programs.disturbances import Disturbances
from sweep.programs.members import Overload, Param
from sweep.programs.pool import Pool, Variable
from sweep.programs.readers import reader
from sweep.programs.steps import Step

_MOST_READS = 6


class Author:
    def __init__(self, pool: Pool, seed: str) -> None:
        self._pool, self._members = pool, pool.members
        self._chance = random.Random(seed)
        self._calls = Calls(pool, self._chance)
        self._calls.disturbances = Disturbances(random.Random(f"{seed} beside"))
        self._scopes: list[tuple[str, int]] = []  # The open PointerScopes, with when each began.

    def write(self, calls: int) -> None:
        chance, pool = self._chance, self._pool
        if chance.random() < 0.25:
            what, source = chance.choice(list(recipes.VALID.items()))
            self._calls.recipe(source, "call", what, is_valid=True)
        for _ in range(calls * 4):  # An episode may find nothing to call.
            if self._calls.count >= calls:
                break
            with contextlib.suppress(Unmakeable):
                self._episode()
        while self._scopes:
            self._end_scope()
        while pool.variables:
            self._drop(variable := chance.choice(pool.variables))
            self._read_family(variable, most=1)
        pool.run(Step("kept.clear(); gc.collect()", "release", "gc"))

    def _episode(self) -> None:
        chance = self._chance
        if chance.random() < 0.1:
            name = self._pool.new_name("scope")
            source = f"{name} = contextlib.ExitStack(); {name}.enter_context(tfraw.PointerScope())"
            self._pool.run(Step(source, "setup", "PointerScope"))
            self._scopes.append((name, self._pool.clock))
        if not (root := self._root()):
            return
        self._read(view := root)
        for _ in range(chance.randint(1, 3)):
            view = self._take_view(view if chance.random() < 0.7 else root) or view
            self._read(view)
        for _ in range(chance.randint(1, 3)):
            sources = [variable for variable in view.ancestry()[1:] if self._is_open(variable)]
            target = chance.choice(sources) if sources and chance.random() < 0.85 else view
            if self._is_open(target):
                self._disturb(target)
                self._read_family(view, _MOST_READS)
        if view in self._pool.variables:
            self._calls.member(view, lambda *_: True)

    def _is_open(self, variable: Variable) -> bool:
        return variable in self._pool.variables and not variable.is_closed

    def _root(self) -> Variable | None:
        chance, known = self._chance, list(filter(self._is_open, self._pool.variables))
        if known and chance.random() < 0.55:
            return chance.choice(known)
        return self._calls.seed(chance.choice(self._members.plain if chance.random() < 0.1 else list(recipes.SEEDS)))

    def _is_container(self, variable: Variable) -> bool:
        return variable.cls in self._members.parts and self._members.kinds[variable.cls].endswith(("vector", "map"))

    def _take_view(self, source: Variable) -> Variable | None:
        if self._is_container(source) and self._chance.random() < 0.85:
            return self._calls.element(source)
        view = self._calls.idiom(source) if self._chance.random() < 0.3 else None
        return view or self._calls.member(source, self._may_give_view)

    def _may_give_view(self, overload: Overload, param: Param) -> bool:
        if overload.result_kind == "object" and overload.kind != "setter":
            return overload.is_borrowed or not self._members.is_value(overload.result)
        return any(
            other is not param and other.name != "self" and (other.is_writable or other.c_type.endswith("**"))
            for other in overload.params
            if other.cls and other.cls != "TSL_Status"
        )

    def _disturb(self, target: Variable) -> None:
        pool, luck = self._pool, self._chance.random()
        if luck < 0.08:
            pool.run(self._calls.disturbed(Step(f"tfraw.Pointer.close({target.name})", "release", "close"), [target]))
            target.is_closed, target.is_readable = True, False
        elif luck < 0.18:
            self._drop(target)
            if self._chance.random() < 0.5:
                pool.run(Step("gc.collect()", "release", "gc"))
        elif luck < 0.24:
            self._copy(target)
        elif luck < 0.34 and self._scopes:
            self._end_scope()
        elif luck < 0.42:
            self._calls.idiom(target)
        elif self._is_container(target) and luck < 0.85:
            self._calls.edit(target)
        else:
            self._calls.member(target, _may_change)

    def _copy(self, original: Variable) -> None:
        name, how = self._pool.new_name(), self._chance.choice(["copy.copy", "copy.deepcopy", "pickle"])
        source = f"pickle.loads(pickle.dumps({original.name}))" if how == "pickle" else f"{how}({original.name})"
        self._pool.run(Step(f"{name} = {source}", "call", f"{how} of {original.cls}"))
        self._calls.count += 1
        if made := self._pool.adopt(name, [] if self._members.is_value(original.cls) else [original]):
            self._read(made)

    def _drop(self, variable: Variable) -> None:
        self._pool.variables.remove(variable)
        self._pool.run(self._calls.disturbed(Step(f"del {variable.name}", "release", "del"), []))
        self._released(variable)

    def _released(self, variable: Variable) -> None:
        """A destructor may change what the object was made from, and its views, as a writer does that flushes."""
        if not self._members.is_data(variable.cls) and not self._members.is_value(variable.cls):
            sources = variable.ancestry()[1:]
            for relative in variable.family:
                if any(source in sources for source in relative.ancestry()):
                    relative.copy = ""

    def _end_scope(self) -> None:
        name, began = self._scopes.pop()
        self._pool.run(Step(f"{name}.close()", "release", "PointerScope"))
        for variable in self._pool.variables:
            if variable.born > began:
                variable.is_closed, variable.is_readable = True, False

    def _read_family(self, variable: Variable, most: int) -> None:
        relatives = [relative for relative in variable.family if self._is_open(relative)]
        others = self._chance.sample(relatives, min(len(relatives), most))
        for relative in dict.fromkeys([variable, *others]):
            self._read(relative)

    def _read(self, variable: Variable) -> None:
        """Compares with the last copy if that must still hold, and otherwise makes a new one."""
        found = reader(self._members, variable.cls, variable.name)
        if not found or variable not in self._pool.variables:
            return
        is_steady = not any(relative.is_volatile for relative in variable.family)
        name = variable.copy if is_steady and variable.copy else self._pool.new_name("copy")
        if name == variable.copy:
            source = f"assert sound({found.source}) == {name}"
        else:
            source = f"{name} = sound({found.source}){self._old_or_new(variable, name) if is_steady else ''}"
        is_valid = is_steady and variable.is_readable and not variable.is_closed
        variable.is_readable = self._pool.run(Step(source, "read", f"reading {variable.cls}", is_valid))
        variable.copy = name if variable.is_readable and found.is_exact else ""
        variable.stale = None

    def _old_or_new(self, view: Variable, name: str) -> str:
        """After a change to a message, a view of its part shows what it did before, or what the message holds now."""
        if view.stale is None:
            return ""
        before, changed = view.stale
        ancestry = view.ancestry()
        if changed not in ancestry[1:] or changed not in self._pool.variables:
            return ""
        if not all(self._members.is_data(variable.cls) for variable in ancestry):
            return ""
        if not (self._members.is_message(view.cls) and self._members.is_message(changed.cls)):
            return ""
        part, whole = (f"''.join({variable.name}.to_text().split())" for variable in (view, changed))
        return f"; assert {name} == {before} or {part} in {whole}"


def _may_change(overload: Overload, param: Param) -> bool:
    is_accessor = overload.kind == "getter" or (overload.is_borrowed and len(overload.params) == 1)
    return param.is_writable and not is_accessor
