"""The report and the server's page, in a browser. They share their views."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from demo.cores import collect_core
from demo.fleet import BAD_HOST
from tests.support.browsing import MARKUP
from tests.support.serving import (READ_TOKEN, UPLOAD_TOKEN, case, hours_in, lines, mixture, report,
                                   serving, token_flags, two_causes)
from tests.support import inquest, inquest_json

pytest_plugins = ["tests.support.browsing"]


@pytest.fixture
def open_report(page, db, tmp_path):
    def run(cases, *flags):
        with serving(db) as server:
            server.upload(cases)
        inquest("report", "-o", tmp_path / "report.html", *db, *flags)
        page.get((tmp_path / "report.html").as_uri())

    return run


def hostile_cases():
    """The bad host's name, a label, a function, a module and a message all hold markup."""
    cases = two_causes()
    for crash in cases:
        crash.update(stack=[MARKUP + crash["stack"][0], "main"], message=MARKUP, program=MARKUP)
        crash["labels"].update({"team": MARKUP, MARKUP: "1", "<i>": "a&b=c#d"})
        crash["labels"]["host"] = crash["labels"]["host"].replace("h7", MARKUP)
        crash["modules"][-1]["name"] = crash["modules"][-1]["name"].replace("libunwind", MARKUP)
    return cases


def test_the_report_gives_the_demos_two_causes_with_their_evidence(page, demo_store, tmp_path):
    written = inquest_json("report", "-o", tmp_path / "report.html", *demo_store)
    html = (tmp_path / "report.html").read_text()
    assert written["clusters"] == 7 and "Permission is hereby granted" in html
    before_any_script = html[: html.index("<script")]
    assert BAD_HOST in before_any_script and "libunwind.so.8" in before_any_script

    page.get((tmp_path / "report.html").as_uri())
    first, second = page.texts(".conclusions li")[:2]
    assert "libunwind.so.8" in first and BAD_HOST in second
    assert [len(page.texts(f".chapter {part}")) for part in ("canvas", ".map", ".evidence")] == [7, 7, 7]
    page.one(".conclusions li:nth-child(2) a").click()
    page.wait_for(":target h2", "stack-pointer-skew")
    assert page.texts(":target .map .suspect > :first-child") == [BAD_HOST]
    assert "100% (8" in page.texts(":target .share.own")[0]
    assert any("ret took this word" in row for row in page.texts(":target .memory .damaged"))
    series = page.execute_script("return Chart.getChart(arguments[0]).config.data.datasets.map((set) => set.data)",
                                 page.one(":target canvas"))
    assert sum(map(sum, series)) == 25
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_report_can_leave_memory_out(demo_store):
    assert '"points_to": ' in inquest("report", "-o", "-", *demo_store).stdout
    without = inquest("report", "-o", "-", "--no-memory", *demo_store).stdout
    assert '"points_to": ' not in without and '"rax": ' not in without


def test_a_report_never_replaces_its_store(demo_store, tmp_path):
    assert "overwrite" in inquest("report", "-o", demo_store[1], *demo_store, status=2).stderr
    error = inquest("report", "-o", tmp_path / "nowhere" / "report.html", *demo_store, status=2).stderr
    assert error.count("nowhere") == 1


def test_markup_stays_text_in_the_report(page, open_report):
    open_report(hostile_cases(), "--title", "</title>" + MARKUP)
    assert page.title == "</title>" + MARKUP
    for selector in (".conclusions li", ".site", ".function", ".chip", ".map .suspect", ".finding h4"):
        assert any(MARKUP in text for text in page.texts(selector)), selector


def test_a_large_report_opens_only_what_is_asked_for(page, open_report):
    open_report(two_causes(hosts=5000, background=320, count=8000))
    assert len(page.shown(".clusters tbody tr")) == 25 and len(page.texts(".chapter canvas")) == 12
    assert any(re.match(r"[\d,]+ other hosts", text) for text in page.texts(".map .rest"))
    page.one("[name=find]").send_keys("find_100")
    page.until(lambda: len(page.texts(".clusters tbody tr")) == 1)
    page.press(".clusters a", "Index::find_100")
    page.wait_for(".chapter[open] .function", "Index::find_100")
    assert "find_100" in page.execute_script("return document.elementFromPoint(200, 30).closest('.chapter').innerText")
    page.execute_script("location.hash = document.querySelector('.chapter:last-child').id")
    page.wait_for(":target", "left out")


def test_a_host_with_many_rare_crashes_leads_to_each(page, open_report):
    rare = [{**case(f"r{n}", host="odd"), "time": hours_in(30 * n), "stack": [f"rare_{n}"]} for n in range(6)]
    open_report(two_causes(hosts=300) + rare)
    page.press(".conclusions a.chip", "rare_4")
    page.wait_for(":target .map .suspect", "odd")


@pytest.mark.parametrize(
    "cases, words",
    [
        ([], "no crashes"),
        ([{"id": "a", "mechanism": "abort", "stack": []}], "names a host"),
        ([{**crash, "time": None} for crash in two_causes()], "no curve"),
        ([case(1), {**case(2), "time": None}], "Not on the time axis: 1 case"),
    ],
    ids=["empty", "bare", "no times", "some times"],
)
def test_a_report_says_what_it_lacks(page, open_report, cases, words):
    open_report(cases)
    assert words in page.texts("main")[0]


def test_a_report_on_some_cases_counts_those(page, open_report):
    open_report(two_causes(), "--where", "host = 'h7'")
    count = sum(crash["labels"]["host"] == "h7" for crash in two_causes())
    assert page.texts(".lead")[0].startswith(f"{count} cases in 1 cluster")
    assert "the selected group" in page.texts(".chapter h2")[0]


def test_a_report_can_be_on_one_part_of_a_mixture(page, open_report, db):
    inquest("import", "-", *db, input=lines(mixture()))
    part = next(cluster for cluster in inquest_json("explain", *db)["clusters"] if cluster["parent"])
    open_report([], part["id"])
    assert page.texts(".lead")[0].startswith(f"{part['count']} cases in 1 cluster")
    assert len(page.texts(".clusters tbody tr")) == 1


def test_an_imported_case_is_shown_as_it_came(page, open_report):
    frames = [{"module": "service", "module_offset": offset} for offset in range(1, 6)]
    open_report([{**case(1), "stack": frames, "summary": "It fell over."}])
    assert page.texts(".function") == [f"service+0x{offset}" for offset in range(1, 6)]
    assert "It fell over." in page.texts("main")[0] and "confidence" not in page.texts("main")[0]


def test_the_page_gives_the_demos_two_causes(page, demo_store, db):
    with serving(db) as server:
        page.get(server.url)
        page.wait_for("main", "No crash has arrived")
        server.request("POST", "/api/v1/cases", inquest("export", *demo_store).stdout.encode())
        page.press("button", "Refresh")
        page.wait_for(".conclusions li", BAD_HOST)
        assert sorted(filter(None, page.texts(".cause"))) == [f"host {BAD_HOST}", "libunwind.so.8"]
        page.press(".clusters a", "context-clobbered")
        page.wait_for(".finding h4", "libunwind.so.8")
        page.one(".cases a").click()
        page.wait_for(".kicker", "Case")
        assert page.texts(".memory .damaged") and "rsp" in page.texts(".registers dt")


def test_from_the_overview_to_a_cluster_a_case_and_a_host(page, db, tmp_path):
    with serving(db, *token_flags(tmp_path)) as server:
        server.upload([*hostile_cases(), report(MARKUP, kernel=MARKUP)], token=UPLOAD_TOKEN)
        page.get(server.url.replace("//", f"//someone:{READ_TOKEN}@"))
        page.wait_for(".lead", "367 cases")

        page.one("[name=label]").send_keys("region=east", Keys.ENTER)
        east = server.get("/api/v1/cases?label=region=east", token=READ_TOKEN)["total"]
        page.wait_for(".lead", f"{east} cases")
        assert page.current_url.endswith("#/?label=region%3Deast")
        page.refresh()
        page.wait_for(".lead", f"{east} cases")

        page.press(".clusters a", "stack-pointer-skew")
        page.wait_for(".finding h4", MARKUP)
        page.one("[name=text]").send_keys(MARKUP)
        page.press("button", "Add note")
        page.wait_for(".note .text", MARKUP)
        page.one("[name=build]").send_keys("build=2")
        page.press("button", "Mark fixed")
        page.wait_for("h1", "fixed in build=2")
        again = {**case("again", build="2", region="east"), "mechanism": "stack-pointer-skew"}
        server.request("POST", "/api/v1/cases", lines([again]), token=UPLOAD_TOKEN)
        page.press("button", "Refresh")
        page.wait_for("h1", "back again")
        page.wait_for_charts()
        page.press("button", "Older")
        page.wait_for(".cases", "16 to 26 of 26")

        page.one(".cases a").click()
        page.wait_for(".kicker", "Case")
        assert MARKUP in page.texts(".function")[0] and f"team {MARKUP}" in page.texts(".chip")
        page.press("a.chip", f"host {MARKUP}")
        page.wait_for("h1", MARKUP)
        assert page.texts(".chip.on") == ["region=east ✕"] and f"kernel {MARKUP}" in page.texts("td .chip")
        page.press("a.chip", "a&b=c#d")
        page.wait_for(".chip.on", "a&b=c#d")
        assert page.texts(".lead")[0].startswith(f"{east} cases")
        requested = page.execute_script("return performance.getEntriesByType('resource').map((entry) => entry.name)")
        assert all(f"127.0.0.1:{server.address[1]}/" in url for url in requested)


def test_the_page_says_what_went_wrong(page, db):
    with serving(db) as server:
        server.upload([case(1)])
        wrong = {"?since=whenever": "since", "clusters/zz": "no cluster", "?label=a%3Db": "No case passes"}
        for fragment, words in wrong.items():
            page.get(f"{server.url}/#/{fragment}")
            page.wait_for("main", words)
        page.get(server.url)
        page.wait_for(".lead", "1 case")
        page.one("[name=q]").send_keys("h1", Keys.ENTER)
        page.wait_for(".hosts a", "h1")
        page.one(".hosts a").click()
        page.wait_for(".kicker", "Host")


def test_a_cases_page_gives_its_origin_and_its_variables_as_text(page, kernel_cores, programs, db, tmp_path):
    core = collect_core([programs.build("variables.cpp"), "types"], tmp_path / "core")
    inquest("ingest", core, *db)
    with serving(db) as server:
        page.get(f"{server.url}/#/cases/{inquest_json('show', core)['id']}")
        page.wait_for(".variables", "hunter2")
        assert "a constant, set in of_every_type" in page.one(".origin").text
        assert "<img src=x" in page.one(".variables").text and "sides = 4" in page.one(".variables").text
