"""Makes up small C++ classes from a seed, and steps that use them, each written in C++ and in Python."""

import random
from dataclasses import dataclass, field

INTEGERS = {
    **{f"int{bits}_t": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
PREAMBLE = """
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <string>
namespace grammar_support {
template <class T>
uint64_t word(const T& value) { return static_cast<uint64_t>(value); }
inline uint64_t word(double value) { return static_cast<int64_t>(value * 4); }
inline uint64_t word(const std::string& text) { return text.size() * 256 + text[0]; }
template <class... Values>
uint64_t mix(const Values&... values) {
  uint64_t sum = 17;
  ((sum = sum * 1000003 + word(values)), ...);
  return sum ^ sum >> 29;
}
}
"""


@dataclass(frozen=True)
class Code:
    cpp: str
    python: str


@dataclass
class Class:
    name: str
    lineage: list["Class"] = field(default_factory=list)  # Itself, and then its ancestors.
    uses: list = field(default_factory=list)  # Each takes the name of an object, and adds steps.
    overloads: list = field(default_factory=list)  # Of `f`: the types of the parameters, and how many have defaults.


class Program:
    def __init__(self, seed):
        self.random, self.namespace = random.Random(seed), f"seed_{seed}"
        self.lines, self.steps = [], []  # A step is a statement, and whether its value is printed.
        self.enums, self.classes = {}, []
        for number in range(2):
            self.add_enum(f"E{number}")
        for number in range(4):
            self.add_class(f"C{number}")
        for cls in self.classes:
            start = self.random.randrange(100)
            self.do(f"{cls.name} {cls.name.lower()}({start})", f"{cls.name.lower()} = ns.{cls.name}({start})")
        for cls in self.classes:
            for use in (use for ancestor in cls.lineage for use in ancestor.uses):
                use(cls.name.lower())
            self.call_overloads(cls)

    @property
    def header(self):
        return "\n".join([f"namespace {self.namespace} {{", *self.lines, "}\n"]).replace(
            "mix(", "grammar_support::mix("
        )

    def do(self, cpp, python):
        self.steps.append((Code(cpp, python), False))

    def show(self, cpp, python=None):
        self.steps.append((Code(cpp, python or cpp), True))

    def add_enum(self, name):
        underlying = self.random.choice(list(INTEGERS))
        values = {f"k{name}{n}": self.integer(*INTEGERS[underlying]) for n in range(3)}
        listed = ", ".join(f"{own} = {literal(underlying, value)}" for own, value in values.items())
        self.lines.append(f"enum {self.random.choice(['', 'class '])}{name} : {underlying} {{ {listed} }};")
        self.enums[name] = list(values)
        for own in values:
            self.show(f"{name}::{own}", f"ns.{name}.{own}")

    def integer(self, least, most):
        return self.random.choice(
            [least, most, self.random.randint(least, most), self.random.randint(0, min(most, 99))]
        )

    def scalar_type(self):
        return self.random.choice([*INTEGERS, *self.enums, "bool", "double", "std::string"])

    def value(self, type_):
        if type_ in INTEGERS:
            number = self.integer(*INTEGERS[type_])
            return Code(literal(type_, number), str(number))
        if type_ in self.enums:
            own = self.random.choice(self.enums[type_])
            return Code(f"{type_}::{own}", f"ns.{type_}.{own}")
        if type_ == "bool":
            return self.random.choice([Code("true", "True"), Code("false", "False")])
        if type_ == "double":
            return Code(*[str(self.random.randint(-400, 400) / 4)] * 2)
        text = f'"{"".join(self.random.choices("abc xyz", k=self.random.randint(1, 20)))}"'
        return Code(f"std::string({text})", text)

    def add_class(self, name):
        cls, bases = Class(name), []
        cls.lineage.append(cls)
        for base in self.random.sample(self.classes, min(len(self.classes), self.random.randint(0, 2))):
            if all(ancestor not in cls.lineage for ancestor in base.lineage):
                bases.append(base)
                cls.lineage += base.lineage
        heading = ", ".join(f"{self.random.choice(['', 'virtual '])}{base.name}" for base in bases)
        own, outside = f"n{name}", []
        body = [f"int {own} = 5;", f"virtual int who() const {{ return {name[1:]}; }}", f"virtual ~{name}() = default;"]
        if len(bases) == 1 and "virtual" not in heading and self.random.random() < 0.5:
            body += [f"using {bases[0].name}::{bases[0].name};", f"{name}() = default;"]
        else:
            body.append(f"explicit {name}(int start = 3) : {own}(start) {{}}")
        for number in range(self.random.randint(2, 4)):
            add = self.random.choice([self.add_field, self.add_bit_field, self.add_array, self.add_std_array])
            body.append(add(cls, f"m{name}{number}"))
        body += self.add_overloads(cls, bases, own)
        body += self.add_operators(cls, own, outside)
        outside.append(f"inline int ask{name}(const {name}* object) {{ return 1000 * object->who() + object->{own}; }}")
        cls.uses.append(lambda it: self.show(f"ask{name}(std::addressof({it}))", f"ns.ask{name}({it})"))
        self.lines += [
            f"struct {name}{' : ' * bool(bases)}{heading} {{",
            *(f"  {line}" for line in body),
            "};",
            *outside,
        ]
        self.classes.append(cls)

    def read_and_write(self, cls, name, value, cpp_index="", python_index=""):
        def use(it):
            new = value()
            self.show(f"{it}.{name}{cpp_index}", f"{it}.{name}({python_index})")
            self.do(f"{it}.{name}{cpp_index} = {new.cpp}", f"{it}.{name}({python_index}{new.python})")
            self.show(f"{it}.{name}{cpp_index}", f"{it}.{name}({python_index})")

        cls.uses.append(use)

    def add_field(self, cls, name):
        type_ = self.scalar_type()
        self.read_and_write(cls, name, lambda: self.value(type_))
        return f"{type_} {name} = {self.value(type_).cpp};"

    def add_bit_field(self, cls, name):
        bits, signed = self.random.randint(2, 31), self.random.random() < 0.5
        least, most = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)

        def use(it):
            number = self.integer(least, most)
            self.do(f"{it}.{name} = {number}", f"{it}.{name}({number})")
            self.show(f"+{it}.{name}", f"{it}.{name}()")

        cls.uses.append(use)
        return f"{'int' if signed else 'unsigned'} {name} : {bits};"

    def add_array(self, cls, name):
        type_, sizes = self.scalar_type(), [self.random.randint(1, 4) for _ in range(self.random.randint(1, 2))]
        indices = [self.random.randrange(size) for size in sizes]
        cpp_index, python_index = "".join(f"[{i}]" for i in indices), "".join(f"{i}, " for i in indices)
        self.read_and_write(cls, name, lambda: self.value(type_), cpp_index, python_index)
        return f"{type_} {name}{''.join(f'[{size}]' for size in sizes)} = {{}};"

    def add_std_array(self, cls, name):
        type_ = self.random.choice(["uint8_t", "int64_t", "double"])

        def use(it):
            first, second = self.value(type_), self.value(type_)
            self.do(f"{it}.{name} = {{{first.cpp}, {second.cpp}}}", f"{it}.{name}([{first.python}, {second.python}])")
            self.show(f"{it}.{name}[1]", f"{it}.{name}()[1]")

        cls.uses.append(use)
        return f"std::array<{type_}, 2> {name} = {{}};"

    def add_overloads(self, cls, bases, own):
        """They differ in the first parameter, by what Python can tell apart."""
        lines = []
        for base in bases[: self.random.randint(0, 1)]:
            lines.append(f"using {base.name}::f;")
            cls.overloads += base.overloads
        kinds = ["int32_t", "double", "bool", "std::string", *self.enums, *(other.name for other in self.classes)]
        kinds = [kind for kind in kinds if all(kind != types[0] for types, _ in cls.overloads)]
        for first in self.random.sample(kinds, min(len(kinds), 3)):
            rest = [self.scalar_type() for _ in range(self.random.randint(0, 2))]
            defaults = self.random.randint(0, len(rest))
            params = [f"const {first}& a"]
            for number, type_ in enumerate(rest):
                default = f" = {self.default(type_)}" if number >= len(rest) - defaults else ""
                params.append(f"{type_} p{number}{default}")
            used = ["a.who()" if first[0] == "C" else "a", *(f"p{number}" for number in range(len(rest)))]
            result = self.random.choice(list(INTEGERS))
            value = f"mix({self.random.randrange(1000)}, {own}, {', '.join(used)})"
            lines.append(f"{result} f({', '.join(params)}) const {{ return {value}; }}")
            cls.overloads.append(([first, *rest], defaults))
        return lines

    def default(self, type_):
        """A literal, which Python supplies, or an expression, which C++ does."""
        value = self.value(type_)
        is_plain = type_ == "std::string" or (type_ in INTEGERS and abs(int(value.python)) < 2**63)
        return value.python if is_plain and self.random.random() < 0.6 else value.cpp

    def call_overloads(self, cls):
        firsts, it = [types[0] for types, _ in cls.overloads], cls.name.lower()
        for (first, *rest), defaults in cls.overloads:
            given = [self.value(type_) for type_ in rest[: len(rest) - self.random.randint(0, defaults)]]
            if first[0] == "C":  # Several overloads may take the object, and a Python int has no width to decide by.
                given = [with_width(type_, value) for type_, value in zip(rest, given, strict=False)]
            subjects = [Code(*[other.name.lower()] * 2) for other in self.classes if leads_to(other, first, firsts)]
            for subject in subjects or [self.value(first)]:
                cpp, python = (", ".join(getattr(a, side) for a in (subject, *given)) for side in ("cpp", "python"))
                self.show(f"{it}.f({cpp})", f"{it}.f({python})")

    def add_operators(self, cls, own, outside):
        name, sign = cls.name, self.random.choice(["+", "-", "*", "^", "|", "&"])
        result, ending = self.random.choice([("void", ""), (f"{name}&", "return *this;"), ("int", "return 0;")])
        reflected = f"int operator{sign}(int a, const {name}& b) {{ return 3 * a {sign} b.{own}; }}"
        lines = [
            f"{result} operator{sign}=(int a) {{ {own} {sign}= a; {ending} }}",
            f"int operator{sign}(int a) const {{ return {own} {sign} 7 * a; }}",
            f"bool operator<(int a) const {{ return {own} < a; }}",
        ]
        is_friend = self.random.random() < 0.5
        (lines if is_friend else outside).append(f"{'friend' if is_friend else 'inline'} {reflected}")

        def use(it):
            if it == name.lower():
                a = self.random.randint(1, 50)
                self.do(*[f"{it} {sign}= {a}"] * 2)
                for expression in (f"{it} {sign} {a}", f"{a} {sign} {it}", f"{it} < {a}"):
                    self.show(expression)

        cls.uses.append(use)
        return lines


def leads_to(cls, wanted, overloaded):
    """Whether C++ takes an object of `cls` for `wanted`, and for no other of the overloads."""
    fitting = [ancestor for ancestor in cls.lineage if ancestor.name in overloaded]
    return any(each.name == wanted and all(other in each.lineage for other in fitting) for each in fitting)


def with_width(type_, value):
    return Code(value.cpp, f"np.{type_.removesuffix('_t')}({value.python})") if type_ in INTEGERS else value


def literal(type_, value):
    return f"static_cast<{type_}>({value % 2**64}ULL)"
