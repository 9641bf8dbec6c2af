"""Parses a document, edits it, saves it, and reads it back."""

import sys

import tfraw
from tfraw import tinyxml2

document = tinyxml2.XMLDocument()
assert document.Parse('<shelf><book pages="120">Ulm</book><book pages="80">Aue</book></shelf>') is tinyxml2.XML_SUCCESS
added = document.RootElement().InsertNewChildElement("book")
added.SetAttribute("pages", 2**40)
added.SetAttribute("lent", True)
added.SetText("Größe & Co")
assert document.SaveFile(f"{sys.argv[1]}.xml") is tinyxml2.XML_SUCCESS

again = tinyxml2.XMLDocument()
assert again.LoadFile(f"{sys.argv[1]}.xml") is tinyxml2.XML_SUCCESS
pages, book = tfraw.LongPointer(1), again.RootElement().FirstChildElement("book")
while book is not None:
    assert book.QueryInt64Attribute("pages", pages) is tinyxml2.XML_SUCCESS
    print(book.GetText(), pages.get(), book.BoolAttribute("lent"), end="; ")
    book = book.NextSiblingElement()
assert again.Parse("<a>") is not tinyxml2.XML_SUCCESS and tfraw.TINYXML2_MAJOR_VERSION >= 9
