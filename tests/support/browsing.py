"""Chromium and Firefox, for the tests of pages.

PYTEST_DONT_REWRITE: it is imported before it is loaded as a plugin.
"""

import base64
import os
import re
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.wait import WebDriverWait

from tests.support import PATIENCE, PEERS, inquest

GECKODRIVER = PEERS / "geckodriver" / "bin" / "geckodriver"
MARKUP = "</script><img/src=x/onerror=document.title='run'>"


class Browser:
    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Reads in one script call, so that a redraw cannot happen partway."""
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.execute_script(script, selector)

    def wait_for(self, selector, text=""):
        script = """return !document.querySelector("[aria-busy=true]") &&
            [...document.querySelectorAll(arguments[0])].some((one) => one.textContent.includes(arguments[1]))"""
        self.until(lambda: self.execute_script(script, selector, text), f"no {selector} holds {text!r}")

    def press(self, selector, text):
        index = next(index for index, found in enumerate(self.texts(selector)) if text in found)
        self.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def until(self, condition, message=""):
        """A call fails if the page is being loaded again."""
        return WebDriverWait(self, PATIENCE, 0.05, [WebDriverException]).until(lambda _: condition(), message)

    def type_in(self, selector, *keys):
        self.one(selector).clear()
        self.one(selector).send_keys(*keys)

    def shown(self, selector):
        """The texts of those that are laid out."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((element) => element.getClientRects().length).map((element) => element.textContent)"""
        return self.execute_script(script, selector)

    def boxes(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.getBoundingClientRect().toJSON())"
        return self.execute_script(script, selector)

    def print_to_a4(self, path):
        options = PrintOptions()
        options.page_width, options.page_height, options.background = 21.0, 29.7, True
        path.write_bytes(base64.b64decode(self.print_page(options)))
        return path

    def wait_for_charts(self):
        """Waits until every chart has drawn its bars, which are its only opaque pixels that are not grey."""
        script = """
            const coloured = (byte, at, all) => at % 4 == 3 && byte == 255 && Math.abs(all[at - 1] - all[at - 3]) > 60;
            return [...document.querySelectorAll("canvas")].every((c) =>
                c.width > 0 && c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(coloured))"""
        WebDriverWait(self, PATIENCE, 0.05).until(lambda _: self.execute_script(script), "a chart is blank")

    def overflows(self):
        return self.execute_script("return document.documentElement.scrollWidth > innerWidth")


class Chromium(Browser, webdriver.Chrome):
    def __init__(self, _folder):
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
        super().__init__(service=Service(shutil.which("chromedriver")), options=options)

    def errors(self):
        """The errors logged since the last call, including requests that the Content-Security-Policy blocked."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]

    @contextmanager
    def as_a_phone(self):
        screen = {"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        try:
            yield
        finally:
            self.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


class Firefox(Browser, webdriver.Firefox):
    def __init__(self, folder):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("--headless")
        options.set_preference("network.proxy.type", 0)
        options.set_preference("network.dns.forceResolve", "127.0.0.1")
        # Chromium's tests see the light colours, and these the dark ones.
        options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
        self.log, self.logged = folder / "firefox.log", 0
        super().__init__(service=FirefoxService(str(GECKODRIVER), log_path=str(self.log)), options=options)
        self.set_window_size(1300, 1100)

    def errors(self):
        text, start = self.log.read_text(errors="replace"), self.logged
        self.logged = len(text)
        return re.findall(r"JavaScript error: (?:http|file).*", text[start:])

    @contextmanager
    def as_a_phone(self):
        """As narrow as Firefox's window gets, which may be somewhat wider."""
        self.set_window_size(390, 844)
        try:
            yield
        finally:
            self.set_window_size(1300, 1100)


@pytest.fixture(scope="module", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param is Firefox and not GECKODRIVER.exists():
        pytest.skip("geckodriver is not installed; run scripts/setup-peers geckodriver")
    with request.param(tmp_path_factory.mktemp("browser")) as driver:
        yield driver


@pytest.fixture
def page(browser, tmp_path):
    """Whatever a test did, no text became an element and no script failed. It leaves a screenshot."""
    browser.get("about:blank")
    browser.errors()
    yield browser
    if browser.current_url == "about:blank":
        return  # The test was skipped.
    browser.wait_for_charts()
    browser.save_screenshot(str(tmp_path / "page.png"))
    assert browser.texts("img") == [] and browser.title != "run" and not browser.overflows()
    assert not re.search(r"\b(undefined|NaN|\[object)", browser.texts("main")[0])
    assert [error for error in browser.errors() if "Failed to load resource" not in error] == []


@pytest.fixture(scope="session")
def demo_store(fleet, tmp_path_factory):
    """Tests only read it."""
    folder, _ = fleet
    store = ["--db", tmp_path_factory.mktemp("store") / "demo.db"]
    labels = ["--path-pattern", "{region}/{host}/*", "--labels", folder / "labels.csv"]
    inquest("ingest", folder / "cores", *labels, *store)
    return store
