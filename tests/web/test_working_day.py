"""The served page as a team uses it: signed in, under a proxy's path, and on either store."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest
from selenium.webdriver.common.keys import Keys

from tests.support.proxying import proxying
from tests.support.serving import (READ_TOKEN, UPLOAD_TOKEN, case, hours_in, mixture, serving, token_flags, two_causes)
from tests.support import INQUEST, inquest

pytest_plugins = ["tests.support.browsing", "tests.support.storing"]


class Site:
    def __init__(self, page, server, url):
        self.page, self.server, self.url = page, server, url

    def upload(self, records):
        self.server.upload(records, token=UPLOAD_TOKEN)
        # The page may show an older study than this one, but none older than the last.
        study = self.server.get("/api/v1/clusters", token=READ_TOKEN)
        return {cluster["site"] or cluster["mechanism"]: cluster["id"] for cluster in study["clusters"]}

    def sign_in(self, fragment=""):
        self.page.get(self.url + fragment)
        self.page.type_in("[name=token]", READ_TOKEN, Keys.ENTER)
        self.page.wait_for("nav", "Sign out")

    def search(self, text):
        self.page.type_in("[name=q]", text, Keys.ENTER)


@pytest.fixture
def site(page, either_db, tmp_path):
    (tmp_path / "fleet.csv").write_text("host,rack\n" + "".join(f"h{n},r{n % 2}\n" for n in range(40)))
    with ExitStack() as stack:
        server = stack.enter_context(serving(either_db, *token_flags(tmp_path), "--fleet", tmp_path / "fleet.csv"))
        port = stack.enter_context(proxying(server.address, "/tools/inquest"))
        yield Site(page, server, f"http://127.0.0.1:{port}/tools/inquest/")


def test_signing_in_and_out(site, page):
    cluster = site.upload([case(1)])["Tree::update"]
    page.get(f"{site.url}#/clusters/{cluster}")
    for token, words in [("not-a-token", "token is wrong"), (UPLOAD_TOKEN, "an upload token")]:
        page.type_in("[name=token]", token, Keys.ENTER)
        page.wait_for(".problem", words)
    page.type_in("[name=token]", READ_TOKEN, Keys.ENTER)
    page.wait_for("h1", "Tree::update")
    page.wait_for("nav", "Sign out")
    page.press("nav button", "Sign out")
    page.wait_for("h1", "Sign in")


def test_the_demos_crashes_are_found(site, page, demo_store):
    site.upload(map(json.loads, inquest("export", *demo_store).stdout.splitlines()))
    site.sign_in()
    for text, field in [("quota::CHARGE", "function"), ("Index::compact", "function"), ("unknown column", "message"),
                        ("libunwind", "")]:
        site.search(text)
        page.wait_for("h1", text)
        assert page.texts(".found")[0].startswith(field) and page.texts(".found mark")[0].lower() == text.lower()
    page.refresh()
    page.wait_for(".found", "libunwind")
    assert page.one("[name=q]").get_property("value") == "libunwind"
    page.one(".cases a").click()
    page.wait_for(".kicker", "Case")
    site.search(page.texts(".kicker a")[0][:8])
    page.wait_for(".kicker", "Cluster")
    site.search("h17")
    page.wait_for(".hosts", "h17")
    site.search("no such thing")
    page.wait_for(".lead", "No case has that text")


def test_an_ambiguous_id_and_a_server_that_is_down_are_named(site, page):
    ids = [f"2026-03-01T10-00-00-worker-{n}" for n in (1, 2)]
    site.upload([{**case(1), "id": name} for name in ids])
    site.sign_in("#/cases/2026")
    page.wait_for(".problem", "Several ids start with")
    site.search("2026-03")
    page.wait_for(".lead", "ambiguous")
    assert sorted(page.texts(".cases .id")) == ["2026-03-01T10…rker-1", "2026-03-01T10…rker-2"]
    site.server.process.terminate()
    site.server.process.wait()
    site.search("Tree")
    page.wait_for(".problem", "The server does not answer")


def test_back_returns_to_the_same_row_and_page(site, page):
    site.upload(two_causes(background=80, count=2000))
    site.sign_in()
    page.wait_for(".pager", "1 to 25 of")
    page.press("button.sort", "Hosts")
    page.wait_for("[aria-sort=descending]", "Hosts")
    page.one("[name=find]").send_keys("find")
    page.wait_for(".pager", "of 80")
    page.press("button", "Next")
    page.wait_for(".pager", "26 to 50")
    assert page.current_url.endswith("#/?sort=hosts&find=find&page=2")
    rows, row = page.texts(".clusters a"), ".clusters tr:nth-child(20) a"
    page.execute_script("document.querySelector(arguments[0]).scrollIntoView({block: 'center'})", row)
    top = page.boxes(row)[0]["top"]
    page.one(row).click()
    page.wait_for("h1", rows[19])
    assert page.execute_script("return scrollY") == 0
    page.back()
    page.wait_for(".pager", "26 to 50")
    assert page.texts(".clusters a") == rows and abs(page.boxes(row)[0]["top"] - top) < 2
    assert page.switch_to.active_element == page.one(row)
    page.refresh()
    page.wait_for(".pager", "26 to 50")
    page.back()
    page.wait_for(".pager", "1 to 25")


def test_a_parts_cases_and_a_label_of_the_fleet(site, page):
    cases = mixture()
    mixed = site.upload(cases)["f"].split(".")[0]
    site.sign_in(f"#/clusters/{mixed}.1")
    page.wait_for(".cases", "1 to 15 of 42")
    page.press("button", "Older")
    page.wait_for(".cases", "16 to 30 of 42")
    page.one(".cases a").click()
    page.wait_for(".function", "unwind")
    page.back()
    page.wait_for(".cases", "16 to 30 of 42")
    page.press("nav a", "Cases")
    page.wait_for(".cases", "of 367")
    page.one("[name=label]").send_keys("rack=r1", Keys.ENTER)
    page.wait_for(".cases", f"of {sum(int(crash['labels']['host'][1:]) % 2 for crash in cases)}")


def test_nothing_typed_is_lost(site, page):
    cluster = site.upload(two_causes())["Index::find_0"]
    site.sign_in(f"#/clusters/{cluster}")
    page.wait_for("h1", "find_0")

    def typed():
        return [page.one(f"[name={name}]").get_property("value") for name in ("text", "build", "since")]

    page.one("[name=text]").send_keys("Half a thought")
    page.one("[name=build]").send_keys("1.4")
    page.one("[name=since]").send_keys("2026-03-02")
    page.press("button", "Refresh")
    page.wait_for("h1", "find_0")
    page.one("[name=label]").send_keys("region=east", Keys.ENTER)
    page.wait_for(".chip.on", "region=east")
    page.press("nav a", "Cases")
    page.wait_for("h1", "Latest cases")
    page.back()
    page.wait_for("h1", "find_0")
    assert typed() == ["Half a thought", "1.4", "2026-03-02"]
    page.execute_script("arguments[0].value = 'x'.repeat(17000)", page.one("[name=text]"))
    page.press("button", "Add note")
    page.wait_for(".problem", "longer than 16,384 bytes")
    assert len(typed()[0]) == 17000 and not page.texts("[maxlength]")
    page.type_in("[name=text]", "A whole thought")
    page.press("button", "Add note")
    page.wait_for(".note .text", "A whole thought")
    assert typed()[:2] == ["", "1.4"]


def test_ignoring_fixing_assigning_and_merging(site, page):
    ids = site.upload(two_causes())
    site.sign_in(f"#/clusters/{ids['context-clobbered']}")
    page.wait_for("h1", "context-clobbered")
    page.press("button", "Ignore")
    page.wait_for("h1", "ignored")
    page.get(f"{site.url}#/clusters/{ids['Index::find_3']}")
    page.wait_for("h1", "find_3")
    page.one("[name=into]").send_keys(ids["Index::find_4"][:6], Keys.ENTER)
    page.wait_for(".merge a", "find_4")
    page.press("button", "Yes, merge")
    page.wait_for(".note .text", "Merged cluster")
    page.one("[name=assignee]").send_keys("Storage team")
    page.press("button", "Assign")
    page.wait_for("h1", "assigned to Storage team")
    page.one("[name=build]").send_keys("build=2")
    page.press("button", "Mark fixed")
    page.wait_for(".caveats", "build=2, the fix of")
    page.press("nav a", "Clusters")
    page.wait_for(".conclusions", "2 conclusions are left out")
    assert "libunwind" not in page.texts(".conclusions")[0] and not page.texts(".caveats")
    site.upload([{**case("again", build="2"), "stack": ["Index::find_3", "main"]}])
    page.press("button", "Refresh")
    page.wait_for(".conclusions li:first-child", "Back again: null-dereference in Index::find_4")


def test_releases_are_compared_and_a_cluster_is_copied(site, page):
    cases = [case(n, build="1.9" if n < 30 else "1.10") for n in range(60)]
    site.upload(
        cases + [{**case(f"n{n}", build="1.10"), "time": hours_in(30 + n), "stack": ["fresh"]} for n in range(20)]
    )
    site.sign_in("#/compare")
    page.wait_for("h3", "New: never seen")
    page.type_in("[name=new]", "build=7", Keys.ENTER)
    page.wait_for(".problem", "check its spelling")
    page.back()
    page.wait_for("h3", "New: never seen")
    page.press("td a", "fresh")
    page.wait_for("h1", "fresh")
    page.press("button", "Copy as Markdown")
    page.wait_for(".ticket", "Copied.")
    page.one("[name=text]").send_keys(Keys.CONTROL, "v")
    pasted = page.until(lambda: page.one("[name=text]").get_property("value"))
    assert "## null-dereference in `fresh`" in pasted and pasted.endswith(f"<{page.current_url}>\n")


def test_the_empty_stores_commands_work_as_printed(site, page, crash, tmp_path):
    site.sign_in()
    page.wait_for("main", "No crash has arrived")
    (tmp_path / "upload.token").write_text(UPLOAD_TOKEN)
    commands = [command for command in page.texts(".command") if "journal" not in command]
    for count, command in enumerate(commands, 1):
        crash("null_read", name="core")
        path = f"{INQUEST.parent}:{os.environ['PATH']}"
        subprocess.run(command, shell=True, check=True, cwd=tmp_path, env={**os.environ, "PATH": path})
        page.press("button", "Refresh")
        page.wait_for(".lead", f"{count} case")
    assert commands
