"""The page of `stacks --html`, in a browser."""

from itertools import combinations

import pytest

from tests.support.browsing import MARKUP
from tests.support.parking import parked
from tests.support import inquest

pytest_plugins = ["tests.support.browsing"]


def open_page(page, tmp_path, *arguments):
    inquest("stacks", *arguments, "--html", tmp_path / "page.html")
    page.get((tmp_path / "page.html").as_uri())


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


def test_page_zooms_searches_and_keeps_names_as_text(page, programs, tmp_path):
    (tmp_path / "log").write_text(f"Thread 1 (LWP 1):\n#0  0x1234 in {MARKUP} ()\n")
    with parked(programs.build("parked.cpp"), tmp_path / "cwd", "deadlock", 7) as process:
        open_page(page, tmp_path, "--pid", process.pid, tmp_path / "log")
    assert f"1 {MARKUP}" in page.texts("#tree span") and page.title == "inquest stacks"
    assert len(page.texts(".graph polyline.cycle")) == 3 and "Deadlock of 3 threads" in page.texts(".answers h4")[0]
    assert sum("waits for mutex" in sentence for sentence in page.texts(".answers li")) >= 3
    page.type_in("#search", "transfer")
    assert page.texts("#found") == ["found in 3 threads"] and "parked.cpp:" in page.texts("#tree .match small")[0]
    page.press("#tree button", "3 transfer")
    assert "4 audit" not in page.texts("#tree span")
    page.one("#reset").click()
    assert "4 audit" in page.texts("#tree span")
    page.type_in("#search", str(process.ids[0]))
    assert page.texts("#found") == ["found in 1 thread"] and "3 transfer" in page.texts("#tree .match span")


def test_no_name_covers_another_or_pushes_out_a_line(page, programs, tmp_path):
    with parked(programs.build("template_locks.cpp"), tmp_path / "cwd") as process:
        open_page(page, tmp_path, "--pid", process.pid)
    assert not any(overlap(a, b) for a, b in combinations(page.boxes(".graph rect"), 2))
    assert page.boxes(".graph g") == [pytest.approx(box, abs=2) for box in page.boxes(".graph rect")]
    assert [("::lock_both" in text, "template_locks.cpp:" in text) for text in page.texts(".graph .cause")] == [
        (True, True)
    ] * 2
    assert len({text for text in page.texts(".graph .label") if "::guard at 0x" in text and "traits" not in text}) == 2
    with page.as_a_phone():
        assert not page.overflows()


def test_a_comparison_gives_both_counts(page, tmp_path):
    for name, count in [("before", 20), ("after", 2)]:
        (tmp_path / name).write_text(
            "".join(f"Thread {n} (LWP {n}):\n#0  0x1234 in serve () at s.c:7\n" for n in range(1, count + 1))
        )
    open_page(page, tmp_path, "--diff", tmp_path / "before", tmp_path / "after")
    assert page.texts("#tree span") == ["20 → 2 all", "20 → 2 serve"] and page.texts("h1")[0].startswith(
        "20 → 2 threads"
    )
    assert "20 -> 2 serve" in inquest("stacks", "--tree", "--diff", tmp_path / "before", tmp_path / "after").stdout
    is_dark = page.execute_script("return matchMedia('(prefers-color-scheme: dark)').matches")
    assert (page.one("body").value_of_css_property("background-color").count("18, 22, 28") == 1) == is_dark
