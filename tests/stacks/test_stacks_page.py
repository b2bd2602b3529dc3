"""The page of `stacks --html`, in Chromium."""

from selenium.webdriver.common.by import By

from tests.support.browsing import MARKUP
from tests.support.parking import parked
from tests.support import inquest

pytest_plugins = ["tests.support.browsing"]


def test_page_zooms_searches_and_keeps_names_as_text(browser, programs, tmp_path):
    (tmp_path / "log").write_text(f"Thread 1 (LWP 1):\n#0  0x1234 in {MARKUP} ()\n")
    with parked(programs.build("parked.cpp"), tmp_path / "cwd", "deadlock", 7) as process:
        inquest("stacks", "--pid", process.pid, tmp_path / "log", "--html", tmp_path / "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    browser.save_screenshot(str(tmp_path / "page.png"))

    def frames():
        return {
            button.get_attribute("textContent"): button
            for button in browser.find_elements(By.CSS_SELECTOR, "#tree button")
        }

    assert f"1 {MARKUP}" in frames() and browser.title == "inquest stacks"
    assert len(browser.find_elements(By.CSS_SELECTOR, "h2.alarm + svg .cycle")) == 3
    assert "the deadlock of" in browser.find_element(By.CSS_SELECTOR, "h2:not(.alarm) + svg .cycle").text
    browser.find_element(By.ID, "search").send_keys("transfer")
    assert browser.find_element(By.ID, "found").text == "found in 3 threads"
    frames()["3 transfer"].click()
    assert "4 audit" not in frames()
    browser.find_element(By.ID, "reset").click()
    assert "4 audit" in frames()
    assert browser.errors() == []
