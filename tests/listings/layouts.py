"""Prints a class's members in each layout that the reader accepts. Shares no code with the reader."""

import html
import json

PROSE = "Calls helper(), unlike Other.method(int)."
INHERITED = "address, asBuffer, close"


def annotated(annotations, text, gap=" "):
    printed = [f"@{a.name}" + ("" if a.value is None else f"(value={json.dumps(a.value)})") for a in annotations]
    return gap.join([*printed, text])


def call(member, *, full=False, gap=" ", qualified=False):
    name = f"{member.owner}.{member.name}" if qualified and member.kind != "constructor" else member.name
    if qualified and member.kind == "constructor":
        name = member.owner
    if member.kind == "field":
        return name
    params = [annotated(p.annotations if full else (), f"{p.type}\xa0{p.name}", gap) for p in member.params]
    return f"{name}({f',{gap}'.join(params)})"


def type_cell(member):
    return ("static " if member.static else "") + (member.returns or "")


def declaration(member, gap=" "):
    words = ["public", type_cell(member), call(member, full=True, gap=gap)]
    return annotated(member.annotations, " ".join(filter(None, words)), gap)


def by_kind(members):
    groups = {kind: [m for m in members if m.kind == kind.lower()] for kind in ("Field", "Constructor", "Method")}
    return [(kind, group) for kind, group in groups.items() if group]


def text_table(style, kind, members, qualified):
    typed = kind != "Constructor"
    header = {
        "pipes": ("Modifier and Type | " * typed + f"{kind} and Description |\n---|---|"),
        "markdown": ("| Modifier and Type " * typed + f"| {kind} | Description |\n| --- | --- |"),
        "tabs": ("Modifier and Type\t" * typed + f"{kind} and Description"),
        "lines": ("Modifier and Type\n" * typed + f"{kind}\nDescription"),
    }[style]
    rows = []
    for member in members:
        first = type_cell(member)
        name = call(member, gap=" " if style == "markdown" else "\n", qualified=qualified)
        rows.append(
            {
                "pipes": f"{first} |\n" * typed + f"{name}\n{PROSE}\n|",
                "markdown": f"| `{first}` " * typed + f"| `{name}` | {PROSE} |",
                "tabs": f"{first}\t" * typed + f"{name}\n{PROSE}",
                "lines": f"{first}\n" * typed + f"{name}\n{PROSE}",
            }[style]
        )
    return "\n".join([header, *rows])


def text_page(style, owner, members, details=True):
    parts = [f"Class {owner}", f"public class {owner}\nextends Pointer"]
    for kind, group in by_kind(members):
        parts += [f"{kind} Summary", text_table(style, kind, group, False)]
    parts += ["Methods inherited from class org.bytedeco.javacpp.Pointer", INHERITED]
    for kind, group in by_kind(members) if details else ():
        parts.append(f"{kind} Detail")
        parts += ["\n".join([member.name, declaration(member, "\n    "), PROSE]) for member in group]
    return "\n\n".join(parts)


def text_uses_page(style, members):
    return "\n".join(text_table(style, kind, group * 2, True) for kind, group in by_kind(members))


def html_table(jdk, kind, members, qualified):
    def cell(css, content, header=False):
        if jdk >= 17:
            return f'<div class="{"table-header " * header}col-{css}">{content}</div>'
        tag = "th" if header or (jdk == 11 and css == "second") else "td"
        return f'<{tag} class="col{css.title()}" scope="{"col" if header else "row"}">{content}</{tag}>'

    def row(first, name, description, header=False):
        cells = [] if kind == "Constructor" else [cell("first", first, header)]
        if jdk == 8:
            cells.append(cell("last", f"{name} and {description}" if header else name + description, header))
        else:
            cells += [cell("second", name, header), cell("last", description, header)]
        return "\n".join(cells) if jdk >= 17 else f"<tr>{''.join(cells)}</tr>"

    rows = [row("Modifier and Type", kind, "Description", header=True)]
    for member in members:
        name = html.escape(call(member, gap="\n", qualified=qualified)).replace("(", "&#8203;(")
        rows.append(row(html.escape(type_cell(member)), f"<code>{name}</code>", f'<div class="block">{PROSE}</div>'))
    return "\n".join(rows if jdk >= 17 else ["<table>", *rows, "</table>"])


def html_page(jdk, owner, members):
    def signature(css, text):
        return f'<div class="{css}">{html.escape(text)}</div>' if jdk >= 17 else f"<pre>{html.escape(text)}</pre>"

    parts = [f'<h2 class="title">Class {owner}</h2>', signature("type-signature", f"public class {owner}")]
    parts += [html_table(jdk, kind, group, False) for kind, group in by_kind(members)]
    for member in members:
        parts += [f"<h4>{member.name}</h4>", signature("member-signature", declaration(member, "\n "))]
        parts.append('<div class="block"><h4>Example</h4><pre>public void sample(int x)</pre></div>')
    return "\n".join(["<!DOCTYPE html><html>", *parts, "</html>"])


def html_uses_page(jdk, members):
    tables = [html_table(jdk, kind, group * 2, True) for kind, group in by_kind(members)]
    return "\n".join(['<html><h1 class="title">Uses of Class<br>org.demo.Thing</h1>', *tables, "</html>"])
