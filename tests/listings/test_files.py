import zipfile

import pytest

from tfraw_codegen.errors import UserError
from tfraw_codegen.listings import files, read_listings
from tfraw_codegen.listings.syntax import MAX_NESTING

PAGE = '<html><h1 class="title">Class A</h1><pre>public class A</pre>\n<h4>b</h4><pre>public int b()</pre></html>'
INDEX = '<html><h1 class="title">Index</h1><h4>c</h4><pre>public int A.c()</pre></html>'


@pytest.fixture
def jar(tmp_path):
    path = tmp_path / "demo-javadoc.jar"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("index.html", INDEX)
        archive.writestr("org/A.html", PAGE)
        archive.writestr("element-list", "org")
    return path


def test_jar(jar):
    (member,) = read_listings([jar]).members
    assert (member.signature(), str(member.location)) == ("int A.b()", f"{jar}!/org/A.html:2")


def test_damaged_jar(jar):
    jar.write_bytes(jar.read_bytes()[:100])
    with pytest.raises(UserError, match=r"demo-javadoc\.jar is not a readable jar"):
        read_listings([jar])


def test_jar_past_the_limit(jar, monkeypatch):
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", len(PAGE))
    with pytest.raises(UserError, match="limit for a jar"):
        read_listings([jar])


def test_folder(tmp_path):
    (tmp_path / "org").mkdir()
    (tmp_path / "org/A.html").write_text(PAGE)
    (tmp_path / "index.html").write_text(INDEX)
    (tmp_path / "more.txt").write_text("A.typed()")
    (tmp_path / "notes.txt").write_text("Remember to buy milk.")
    listing = read_listings([tmp_path])
    assert [member.name for member in listing.members] == ["typed", "b"]
    assert [problem.text for problem in listing.problems] == ["notes.txt"]


def test_missing_file(tmp_path):
    with pytest.raises(UserError, match=r"absent\.txt: No such file"):
        read_listings([tmp_path / "absent.txt"])


@pytest.mark.parametrize(
    "content",
    [
        "",
        "hello",
        "# only a comment",
        "Shopping\nTwo pints of milk.\nA loaf of bread.\n",
        '{"members": []}',
        "name,size\nfoo,3\n",
        "import os\n\ndef main():\n    x = 1\n    return x\n\nmain()\n",
        INDEX,
        "<html><![bad]></html>",
        "Tensor.dims()".encode("utf-16"),
        bytes(range(256)),
    ],
)
def test_a_file_that_is_no_listing(read, content):
    with pytest.raises(UserError, match=r"listing\.txt is not a listing"):
        read(content)


def test_page_past_the_limit(tmp_path):
    path = tmp_path / "huge.txt"
    with path.open("wb") as stream:
        stream.truncate(files.MAX_PAGE_BYTES + 1)
    with pytest.raises(UserError, match=r"huge\.txt is larger than 64 MiB"):
        read_listings([path])


@pytest.mark.parametrize(
    "nest",
    [
        lambda n: "A.b(" + "L<" * n + "X" + ">" * n + " x)",
        lambda n: "public class A\npublic " + "@A(" * n + "1" + ")" * n + " int b()",
        lambda n: PAGE.replace("int", "L&lt;" * n + "X" + "&gt;" * n),
    ],
)
def test_nesting_limit(read, nest):
    assert [member.name for member in read(nest(MAX_NESTING)).members] == ["b"]
    with pytest.raises(UserError, match=r"listing\.txt:\d: brackets nest more than 32"):
        read(nest(MAX_NESTING + 1))
