import shutil
import subprocess

import pytest

from tfraw_codegen.listings import read_listings

SOURCE = """
package org.demo;
import java.lang.annotation.*;
import java.util.*;

/** A queue. <pre>public class Sample</pre> */
@Queue.Namespace("demo")
public class Queue implements java.io.Serializable {
    @Documented public @interface Namespace { String value(); }
    /** The limit. */
    public static final int kLimit = 3;
    protected Queue() {}
    /** Opens. <pre>public void sample(int x)</pre> <div>Left open. */
    public static <T extends Queue> T open(@Namespace("f<void(int)>\\"") Map<String, ? extends T> m, int... n)
        throws Exception { return null; }
    /** @deprecated Use other(int x). */
    @Deprecated public long[] sizes() { return null; }
    public static class Attrs { public Attrs(Queue q) {} public Queue owner; }
    public interface Visitor { void visit(Queue q); }
}
"""
EXPECTED = {
    "static int Queue.kLimit",
    "new Queue()",
    'static T Queue.open(@Namespace("f<void(int)>\\"") Map<String,? extends T> m, int... n)',
    "@Deprecated long[] Queue.sizes()",
    "new Queue.Attrs(Queue q)",
    "Queue Queue.Attrs.owner",
    "void Queue.Visitor.visit(Queue q)",
}
PAGE = """<html><h2 class="title">Class A</h2><pre>public class A</pre>
<li class="blockList"><h4>first</h4><pre>public int first()</pre><div class="block"><div>open</div></li>
<li class="blockList"><h4>broken</h4><pre>public int broken(int x,</pre></li>
<li class="blockList"><h4>last</h4><pre>public int last()</pre></li>
</html>"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not shutil.which("javadoc"):
        pytest.skip("javadoc is not installed")
    folder = tmp_path_factory.mktemp("javadoc")
    (folder / "Queue.java").write_text(SOURCE)
    command = ["javadoc", "-quiet", "-use", "-linksource", "-Xdoclint:none", "-d", "site", "Queue.java"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "site"


def signatures(listing):
    return {member.signature() for member in listing.members if member.owner != "Queue.Namespace"}


def test_a_site_from_real_javadoc(site):
    listing = read_listings([site])
    assert (signatures(listing), listing.problems) == (EXPECTED, ())
    assert {listed.name: listed.namespace for listed in listing.classes} == {
        "Queue": "demo",
        "Queue.Attrs": None,
        "Queue.Namespace": None,
        "Queue.Visitor": None,
    }


def test_a_class_use_page_from_real_javadoc(site):
    assert signatures(read_listings([site / "org/demo/class-use/Queue.html"])) == {
        "static T Queue.open(Map<String,? extends T> m, int... n)",
        "new Queue.Attrs(Queue q)",
        "Queue Queue.Attrs.owner",
        "void Queue.Visitor.visit(Queue q)",
    }


def test_a_broken_signature_and_an_unclosed_tag_spare_the_rest(read):
    listing = read(PAGE)
    assert signatures(listing) == {"int A.first()", "int A.last()"}
    assert [(p.location.line, p.text) for p in listing.problems] == [(3, "public int broken(int x,")]


def test_a_page_cut_short_is_reported(read):
    listing = read(PAGE[: PAGE.index("broken")])
    assert signatures(listing) == {"int A.first()"}
    assert "cut short" in listing.problems[0].message
