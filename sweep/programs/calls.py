"""Writes single calls into a program: recipes, members from the manifest, and the containers' Python protocols."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

from sweep.programs import recipes
from sweep.programs.arguments import Arguments, Unmakeable
from sweep.programs.disturbances import Disturbances
from sweep.programs.members import Overload, Param
from sweep.programs.pool import Pool, Variable
from sweep.programs.readers import reader
from sweep.programs.steps import Role, Step

Wanted = Callable[[Overload, Param], bool]  # Given a member, and the parameter that the object would be passed as.

_PLACEHOLDER = re.compile(r"<([\w.]+)>")
_DEEPEST = 3
_TRIES = 6


class Calls:
    def __init__(self, pool: Pool, chance: random.Random) -> None:
        self.count = 0
        self._pool, self._members, self._chance = pool, pool.members, chance
        self._depth = 0
        self.disturbances: Disturbances | None = None

    def recipe(
        self, source: str, role: Role, member: str, focus: Variable | None = None, is_valid: bool = False
    ) -> Variable | None:
        bound: dict[str, Variable] = {}
        for cls in dict.fromkeys(_PLACEHOLDER.findall(source)):
            fits = focus and cls in self._members.lineage(focus.cls)
            bound[cls] = focus if focus and fits else self.find(cls, focus)
        name = self._pool.new_name()
        source = _PLACEHOLDER.sub(lambda match: bound[match[1]].name, source).replace("@", name)
        self._run(Step(source, role, member, is_valid), list(bound.values()), list(bound.values()))
        return self._pool.adopt(name, bound.values())

    def seed(self, cls: str) -> Variable | None:
        return self.recipe(self._chance.choice(recipes.SEEDS.get(cls, [f"@ = tfraw.{cls}()"])), "setup", cls)

    def find(self, cls: str, near: Variable | None = None) -> Variable:
        """An object of the class: mostly a relative of `near`, or else any from the pool, or else a new one."""
        chance = self._chance
        known = [variable for variable in self._pool.of_class(cls) if not variable.is_closed or chance.random() < 0.1]
        related = [variable for variable in known if near and variable in near.family]
        if known and chance.random() < 0.9:
            return chance.choice(related if related and chance.random() < 0.8 else known)
        self._depth += 1
        try:
            made = self.seed(cls) if cls in recipes.SEEDS else self._make(cls, near)
        finally:
            self._depth -= 1
        if made is None or cls not in self._members.lineage(made.cls):
            raise Unmakeable(cls)
        return made

    def member(self, focus: Variable, wanted: Wanted) -> Variable | None:
        """Calls a member that takes the object, as its receiver or as an argument."""
        for _ in range(_TRIES):
            if choice := self._choose(focus, wanted):
                try:
                    return self._call(*choice, focus, "call")
                except Unmakeable:
                    continue
        return None

    def idiom(self, focus: Variable) -> Variable | None:
        marks = [f"<{cls}>" for cls in self._members.lineage(focus.cls)]
        fitting = [member for member, source in recipes.IDIOMS.items() if any(mark in source for mark in marks)]
        if not fitting:
            return None
        member = self._chance.choice(fitting)
        return self.recipe(recipes.IDIOMS[member], "call", member, focus)

    def element(self, container: Variable) -> Variable | None:
        name = self._pool.new_name()
        self._run(Step(f"{name} = {self._place(container)}", "call", f"{container.cls}.__getitem__"), [], [])
        return self._pool.adopt(name, [container])

    def edit(self, container: Variable) -> None:
        """Changes a container. Where the result is known, the same step checks it."""
        members, name, place = self._members, container.name, self._place(container)
        part, kind = members.parts[container.cls][-1], members.kinds[container.cls]
        arguments = self._arguments(Overload(container.cls, "method", "", (), "", "", False), container)
        value = arguments.value(part)
        edits = {"__delitem__": f"del {place}", "clear": f"{name}.clear()", "__setitem__": f"{place} = {value}"}
        if kind.endswith("vector"):
            edits |= {"insert": f"{name}.insert(0, {value})", "extend": f"{name}.extend([{value}] * 9)"}
            edits |= {"pop_back": f"{name}.pop_back()", "extend by itself": f"{name}.extend({name})"}
        given = reader(members, part.cls, value) if value in (variable.name for variable in arguments.used) else None
        stored, whole = reader(members, part.cls, place), reader(members, container.cls, name)
        if given and stored and given.is_exact:
            assign = f"before = sound({given.source}); {place} = {value}"
            edits["__setitem__"] = f"{assign}; assert sound({stored.source}) == before"
        if kind.endswith("vector") and whole and whole.is_exact:
            contents = f"sorted(map(sound, {whole.source}))"
            swap = f"{name}[0], {name}[-1] = {name}[-1], {name}[0]"
            # A swap that is refused halfway must not have lost an element either.
            edits["swap"] = f"before = {contents}\nwith contextlib.suppress(ValueError): {swap}\n"
            edits["swap"] += f"assert {contents} == before"
        member = self._chance.choice(list(edits))
        used = [container, *arguments.used]
        self._run(Step(edits[member], "call", f"{container.cls}.{member}"), used, used)

    def _place(self, container: Variable) -> str:
        name, index = container.name, self._chance.choice([0, -1])
        is_map = self._members.kinds[container.cls].endswith("map")
        return f"{name}[sorted({name})[{index}]]" if is_map else f"{name}[{index}]"

    def _choose(self, focus: Variable, wanted: Wanted) -> tuple[Overload, int] | None:
        chance, lineage = self._chance, self._members.lineage(focus.cls)
        is_argument = chance.random() < 0.35 or focus.cls.startswith(("TF_", "TFE_", "TSL_"))
        index = self._members.takers if is_argument and chance.random() < 0.9 else self._members.methods
        cls = lineage[0] if chance.random() < 0.6 else chance.choice(lineage)
        # Hundreds of ops come from one template, and would crowd out all else that takes a Scope.
        has_ops = index is self._members.methods or chance.random() < 0.3
        paths = [overloads for path, overloads in index[cls].items() if has_ops or not path.startswith("ops.")]
        chance.shuffle(paths)
        for overloads in paths:
            fitting = [
                (overload, position)
                for overload in overloads
                for position, param in enumerate(overload.params)
                if param.cls == cls and not param.c_type.endswith("**") and wanted(overload, param)
            ]
            if fitting:
                return chance.choice(fitting)
        return None

    def _make(self, cls: str, near: Variable | None) -> Variable | None:
        makers = [overload for overloads in self._members.makers[cls].values() for overload in overloads]
        makers = [overload for overload in makers if all(param.cls != cls for param in overload.params)]
        new = [o for o in makers if o.kind == "constructor" or o.path.startswith(("TF_New", "TFE_New"))]
        if self._depth > _DEEPEST or not makers:
            return None
        return self._call(self._chance.choice(new or makers), -1, near, "setup")

    def _arguments(self, overload: Overload, near: Variable | None) -> Arguments:
        return Arguments(self._pool, self._chance, overload, lambda c: self.find(c, near), lambda: self._meddle(near))

    def _meddle(self, focus: Variable | None) -> str:
        """A call for a callback to make, which changes what its caller may be walking."""
        choice = focus and self._choose(focus, lambda o, p: p.is_writable and o.kind == "method")
        if not focus or not choice:
            return "None"
        arguments = self._arguments(choice[0], focus)
        source = arguments.call(focus, choice[1])
        self._pool.join(arguments.used)
        focus.is_volatile = True
        return "None" if arguments.slots else source

    def _call(self, overload: Overload, position: int, focus: Variable | None, role: Role) -> Variable | None:
        pool, arguments = self._pool, self._arguments(overload, focus)
        source = arguments.call(focus, position)
        name = pool.new_name()
        if overload.result_kind in ("number", "string"):
            source = f"sound({source})"
        elif overload.result_kind == "status" and overload.kind != "constructor" and self._chance.random() < 0.9:
            source = source if role == "call" else f"{name} = {source}"
        elif overload.result_kind != "void" and overload.kind != "setter":
            source = f"{name} = {source}"
        slots = [f"{slot} = tfraw.{cls}.null()" for slot, cls in arguments.slots.items()]
        self._run(Step("; ".join([*slots, source]), role, overload.path), arguments.used, arguments.written)
        filled = [pool.adopt(slot, arguments.used) for slot in arguments.slots]
        is_apart = self._members.is_value(overload.result) and overload.kind == "constructor"
        result = pool.adopt(name, [] if is_apart else arguments.used)
        outs = [variable for variable in arguments.written if variable is not focus and variable.cls != "TSL_Status"]
        return result or next(filter(None, [*filled, *outs]), None)

    def _run(self, step: Step, used: list[Variable], written: list[Variable]) -> None:
        if written:
            self._pool.join(variable for variable in used if variable.cls != "TSL_Status")
            self._pool.touch(written)
        self.count += step.role == "call"
        self._pool.run(self.disturbed(step, used))

    def disturbed(self, step: Step, used: list[Variable]) -> Step:
        if self.disturbances is None or step.is_valid:
            return step
        readers = (reader(self._members, variable.cls, variable.name) for variable in used)
        return step._replace(source=self.disturbances.around(step.source, [each.source for each in readers if each]))
