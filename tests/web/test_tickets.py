"""Markdown from `show` and `report`, as a CommonMark parser reads it; and long names in every kind of text."""

import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from demo.fleet import BAD_HOST
from tests.support.serving import LONG_NAME, case, lines, serving, two_causes
from tests.support import inquest, inquest_json

pytest_plugins = ["tests.support.browsing"]

MARKUP = "a|b <i>x</i> **c** __d__ ![e](f) ``` `g @all https://example.org &lt; \\"


def rendered(markdown):
    return MarkdownIt("commonmark").enable("table").render(markdown)


def test_the_demos_report_and_a_case(demo_store, tmp_path):
    assert inquest_json("report", "-o", tmp_path / "ticket.md", *demo_store)["clusters"] == 7
    page = rendered((tmp_path / "ticket.md").read_text())
    assert page.count("<tr>") == 8 and page.count("<pre>") == 7 and f"<li>{BAD_HOST} may have faulty hardware" in page
    cluster = inquest_json("search", "Quota::charge", *demo_store)["clusters"][0]
    assert "This is a selection" in inquest("report", cluster["id"], "--markdown", *demo_store).stdout
    ticket = rendered(inquest("show", cluster["newest_case"], "--markdown", "--registers", *demo_store).stdout)
    assert re.search(r"<pre>.*Quota::charge.*Registers at the fault.*</pre>", ticket, re.S)


def test_text_stays_text(db):
    cases = [{**crash, "stack": [MARKUP + crash["stack"][0]], "message": MARKUP, "summary": "# " + MARKUP,
              "labels": {**crash["labels"], "team": MARKUP}} for crash in two_causes()]
    with serving(db) as server:
        server.upload(cases)
        cluster = server.get("/api/v1/clusters")["clusters"][0]["id"]
        note = {"text": f"1. {MARKUP}\n\n---\n{MARKUP}", "author": MARKUP, "assignee": MARKUP}
        server.request("POST", f"/api/v1/clusters/{cluster}/notes", json.dumps(note))
    for command in (["report", "--title", MARKUP], ["show", cases[0]["id"]]):
        page = rendered(inquest(*command, "--markdown", *db).stdout)
        assert not re.search(r"<(i|em|a|img|ol|hr)\b|<strong>[cd]", page)
        assert "@all" not in re.sub(r"(?s)<code.*?</code>", "", page)
        assert f"Message: {MARKUP}" in html.unescape(re.sub(r"<[^>]*>", "", page))
        assert all(row.count("<td") in (0, 8) for row in page.split("<tr>"))


NAMES = {
    LONG_NAME: "store::Table<...>::erase_expired",
    LONG_NAME.replace("erase_expired", "operator<<"): "store::Table<...>::operator<<",
    "(anonymous namespace)::" + LONG_NAME: "(anonymous namespace)::store::Table<...>::erase_expired",
    "Pool<Shard<" + "Key, " * 20 + "int>, 4>::get": "Pool<Shard<...>, 4>::get",
    LONG_NAME[:100]: "store::Table<std::basic_string<...>, std::vector<...",
    "very::" * 40 + "deep": "..." + ("very::" * 40 + "deep")[-80:],
}


@pytest.mark.parametrize("command", [["clusters"], ["explain"], ["search", "main"], ["report", "--markdown"]], ids=str)
def test_a_long_name_keeps_its_function(db, command):
    inquest("import", "-", *db, input=lines({**case(n), "site": name} for n, name in enumerate(NAMES)))
    output = inquest(*command, *db).stdout
    assert all(short in output for short in NAMES.values()) and "char_traits" not in output


def test_so_does_one_in_a_sentence(page, db, tmp_path):
    inquest("import", "-", *db, input=lines([{**case(1), "summary": f"As 1 < 2, {LONG_NAME} used vector<int>."}]))
    inquest("report", "-o", tmp_path / "report.html", *db)
    page.get((tmp_path / "report.html").as_uri())
    short = "As 1 < 2, store::Table<...>::erase_expired used vector<int>."
    assert short in inquest("show", "c1", *db).stdout and short.replace("...", "…") in page.texts(".lead")


def test_a_page_shortens_names_in_the_same_way(page, db, tmp_path):
    inquest("import", "-", *db, input=lines({**case(n), "site": name} for n, name in enumerate(NAMES)))
    inquest("report", "-o", tmp_path / "report.html", *db)
    page.get((tmp_path / "report.html").as_uri())
    assert set(page.texts(".clusters .site")) == {short.replace("...", "…") for short in NAMES.values()}
