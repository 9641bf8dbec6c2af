import pytest

PIPES = """\
@Namespace(value="demo") public class Queue extends Pointer
Modifier and Type | Method and Description |
---|---|
static Queue |
open(String name,
long size)
{description}
|
int |
depth() |
address, asBuffer, close
public static Queue open(@StdString String name, long size)
Pointer.position(long)
.public int depth()
Copyright \xa9 2024.
"""
BROWSER = """\
public class Queue
Method Summary
Modifier and Type\tMethod and Description
static Queue\topen(String name, long size)
{description}
int\tdepth()
Methods inherited from class org.demo.Base
Modifier and Type\tMethod and Description
void\tclose(int how)
Method Detail
open
public static Queue open(@StdString
    String name,
    long size)
{description}
depth
public int depth()
"""
MEMBERS = ["static Queue Queue.open(@StdString String name, long size)", "int Queue.depth()"]


def signatures(listing):
    return [member.signature() for member in listing.members]


@pytest.mark.parametrize("page", [PIPES, BROWSER], ids=["pipes", "browser"])
@pytest.mark.parametrize(
    "description",
    [
        "Returns size()",
        "See\nQueue.depth()",
        "Computes f(x) for (a, b",
        "Queue(Pointer)",
        "public access is not needed",
        "public void sample(int x) {",
        "public class Sample {",
        "Class Sample",
        "@param name (optional)",
        "int sample(int x)",
        "public void sample(int x)",
    ],
)
def test_descriptions_are_not_members(read, page, description):
    listing = read(page.format(description=description))
    assert signatures(listing) == MEMBERS
    assert [listed.name for listed in listing.classes] == ["Queue"]
    assert {problem.text for problem in listing.problems} <= {"int sample(int x)", "public void sample(int x)"}


@pytest.mark.parametrize("page", [PIPES, BROWSER], ids=["pipes", "browser"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n\n"),
        lambda text: "\ufeff" + text,
        lambda text: "Notes on the queue (draft)\n" + text,
        lambda text: text.replace(" ", "\xa0").replace("(", "\u200b("),
        lambda text: text.replace(" ", "  "),
        lambda text: text.expandtabs(),
        lambda text: "\n".join("    " + line for line in text.split("\n")),
        lambda text: text + text,
    ],
)
def test_the_way_a_page_is_saved_does_not_matter(read, page, save):
    listing = read(save(page.format(description="Opens it.")))
    assert (signatures(listing), listing.problems) == (MEMBERS, ())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("public class A\npublic int broken(int x,\npublic int last()", 2),
        ("public class A\npublic int broken(int x\n\npublic int last()", 2),
        ("public class A\npublic broken(int x)\npublic int last()", 2),
        ("public class A\npublic int bro-ken(int x)\npublic int last()", 2),
        ('public class A\n@Cast("x) public int broken()\npublic int last()', 2),
        ("public class A\npublic int last()\nB.appended(int x)", 3),
        ("Modifier and Type | Method and Description |\nint |\nA.broken(int x,\nint |\nA.last() |", 3),
        ("Modifier and Type | Method and Description |\nint |\nownerless() |\nint |\nA.last() |", 3),
        ("Modifier and Type | Method and Description |\nA.typeless() |\nint |\nA.last() |", 2),
        ("Modifier and Type\tMethod and Description\nint\tA.broken(int x y)\nint\tA.last()", 2),
    ],
)
def test_an_unreadable_signature_is_reported_with_its_line(read, text, line):
    listing = read(text)
    assert signatures(listing) == ["int A.last()"]
    assert [problem.location.line for problem in listing.problems] == [line]


def test_markdown_links(read):
    listing = read(
        "| Modifier and Type | Method | Description |\n|:--|:--|:--|\n"
        '| static [Queue](Queue.html "class in demo") | Queue.[**open\\_all**](Queue.html#open(int))(int\\[\\] n) | x |'
    )
    assert signatures(listing) == ["static Queue Queue.open_all(int[] n)"]


def test_pages_pasted_into_one_file(read):
    uses = "Constructor and Description |\n---|\nWorker(Queue q) |\n"
    listing = read(BROWSER.format(description="") + uses + "public class Other\npublic void run()")
    assert signatures(listing) == [*MEMBERS, "new Worker(Queue q)", "void Other.run()"]


def test_a_fragment_of_details_asks_for_the_class(read):
    listing = read("A.b()\npublic int depth()")
    assert signatures(listing) == ["A.b()"]
    assert "which class" in listing.problems[0].message


@pytest.mark.parametrize(
    "text",
    [
        "Modifier and Type\nMethod\nDescription\nstatic Queue\nPool. take(int n)",
        "Modifier and Type\nMethod\nDescription\nstatic Queue\nPool.\ntake(int n)",
        "Methods in org.demo that return Queue  Modifier and Type | Method and Description\n---|---\n"
        "`static Queue` | Pool.`take(int n)` Takes one.",
        'Modifier and Type\nMethod\nDescription\n`static [Queue](Queue.html "class in\norg.demo")`\nPool.take(int n)',
    ],
)
def test_class_use_rows_as_converters_print_them(read, text):
    listing = read(text)
    assert (signatures(listing), listing.problems) == (["static Queue Pool.take(int n)"], ())


def test_a_sample_in_the_class_description_is_not_the_class(read):
    listing = read("Class Queue\npublic class Queue\nFor example:\npublic class Sample\npublic int depth()")
    assert signatures(listing) == ["int Queue.depth()"]
