"""The report printed to A4, read back from the PDF; and the pages at a phone's width."""

import re
from xml.etree import ElementTree

import pytest

from tests.support.serving import LONG_NAME, case, hours_in, lines, serving, two_causes
from tests.support import inquest, inquest_json, run

pytest_plugins = ["tests.support.browsing"]

RESOLUTION = 144


def open_report(page, store, tmp_path, *flags):
    inquest("report", "-o", tmp_path / "report.html", *store, *flags)
    page.get((tmp_path / "report.html").as_uri())
    page.wait_for_charts()


def test_the_printed_table_has_its_numbers(page, demo_store, tmp_path):
    open_report(page, demo_store, tmp_path)
    text = run("pdftotext", "-layout", page.print_to_a4(tmp_path / "report.pdf"), "-")
    assert re.search(r"Cases +Episodes +Hosts", text)
    for cluster in inquest_json("explain", *demo_store)["clusters"]:
        assert re.search(rf" {cluster['count']} +{cluster['episodes']} +{cluster['hosts']}\b", text), cluster["title"]
        assert cluster["last_seen"][11:16] in text


def words_on_pages(pdf):
    """For each page, each word with its centre in pixels."""
    tree = ElementTree.fromstring(run("pdftotext", "-bbox", pdf, "-"))

    def centre(word, axis):
        return (float(word.get(f"{axis}Min")) + float(word.get(f"{axis}Max"))) / 2 * RESOLUTION / 72

    return [
        [(word.text, centre(word, "x"), centre(word, "y")) for word in sheet] for sheet in tree.findall(".//{*}page")
    ]


def blue_marks(pdf, number, rows):
    """The centres of the runs of columns that have a blue pixel in these rows."""
    run("pdftoppm", "-r", RESOLUTION, "-f", number, "-singlefile", pdf, pdf.with_name("sheet"))
    _, size, _, pixels = pdf.with_name("sheet.ppm").read_bytes().split(b"\n", 3)
    width = int(size.split()[0])
    columns = "".join(
        "x" if any(pixels[3 * (y * width + x) + 2] - pixels[3 * (y * width + x)] > 45 for y in rows) else " "
        for x in range(width)
    )
    return [(mark.start() + mark.end()) / 2 for mark in re.finditer("x{2,}", columns)]


def test_on_paper_the_maps_marks_stand_under_their_bars_and_over_their_dates(page, db, tmp_path):
    days = [0, 4, 16]
    inquest("import", "-", *db, input=lines({**case(day, host="lonely"), "time": hours_in(24 * day)} for day in days))
    open_report(page, db, tmp_path)
    pdf = page.print_to_a4(tmp_path / "report.pdf")
    number, words = next(
        (n, words) for n, words in enumerate(words_on_pages(pdf), 1) if "stronger" in [w[0] for w in words]
    )
    head = round(next(y for text, _, y in words if text == "stronger"))
    row = round(next(y for text, _, y in words if text == "lonely" and y > head))
    bars, marks = blue_marks(pdf, number, range(head - 150, head - 120)), blue_marks(pdf, number, [row])
    assert len(bars) == len(days) and marks == pytest.approx(bars, abs=3)
    dates = {text: x for text, x, y in words if row < y < row + 50}
    assert [dates[str(day + 1)] for day in days] == pytest.approx(marks, abs=25)


def test_every_conclusion_is_printed_and_a_selection_says_so(page, db, tmp_path):
    cases = two_causes(hosts=300, count=900)
    cases += [{**case(f"{bug}-{n}", host=f"h{(7 * n + bug) % 300}", team=f"team{bug}x"), "time": hours_in(8 * n + bug),
               "stack": [f"bug_{bug}"]} for bug in range(14) for n in range(40)]
    inquest("import", "-", *db, input=lines(cases))
    open_report(page, db, tmp_path)
    assert len(page.shown(".conclusions li")) == 8 < len(page.texts(".conclusions li"))
    printed = run("pdftotext", page.print_to_a4(tmp_path / "report.pdf"), "-").split("RATE RATIOS")[0]
    assert all(f"bug_{bug} " in printed for bug in range(14))
    cluster = inquest_json("search", "bug_3", *db)["clusters"][0]["id"]
    open_report(page, db, tmp_path, cluster)
    assert page.texts(".selection") == [
        f"This is a selection: only the cases of cluster {cluster}, of {len(cases):,} cases " "that were studied."
    ]


def test_on_a_phone_stacks_and_hosts_can_be_read(page, db, tmp_path):
    frames = [{"function": name, "file": "/src/a_rather_long_file_name_for_a_table.cpp", "line": 1204}
              for name in (LONG_NAME, "main")]
    cases = [{**case(n, host=f"prod-eu-west-1a-ingest-worker-{n % 4}.internal", build=str(n % 2)), "stack": frames}
             for n in range(30)]
    with serving(db) as server, page.as_a_phone():
        server.upload(cases)
        cluster = server.get("/api/v1/clusters")["clusters"][0]["id"]
        for number, view in enumerate(
            ["", "cases/c1", f"hosts/{cases[0]['labels']['host']}", "search?q=erase", "compare", f"clusters/{cluster}"]
        ):
            page.get("about:blank")
            page.get(f"{server.url}/#/{view}")
            page.wait_for("h1")
            page.save_screenshot(str(tmp_path / f"phone{number}.png"))
            cut = """return [...document.querySelectorAll(".scroll, .map a")]
                .filter((element) => element.scrollWidth > element.clientWidth + 1)"""
            assert not page.overflows() and page.execute_script(cut) == [], view
        assert all(box["height"] < 45 for box in page.boxes(".function")) and len(set(page.shown(".map a"))) == 4
