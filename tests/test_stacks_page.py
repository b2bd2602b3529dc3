"""The page of `stacks --html`, in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from tests.parking import parked
from tests.support import inquest

MARKUP = "</script><img/src=x/onerror=document.title='run'>"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1300,1100",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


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
    assert len(browser.find_elements(By.CSS_SELECTOR, "svg .cycle")) == 3
    browser.find_element(By.ID, "search").send_keys("transfer")
    assert browser.find_element(By.ID, "found").text == "found in 3 threads"
    frames()["3 transfer"].click()
    assert "4 audit" not in frames()
    browser.find_element(By.ID, "reset").click()
    assert "4 audit" in frames()
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
