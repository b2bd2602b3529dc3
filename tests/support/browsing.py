"""Chromium, for the tests of pages. PYTEST_DONT_REWRITE: it is imported before it is loaded as a plugin."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support import PATIENCE

MARKUP = "</script><img/src=x/onerror=document.title='run'>"


class Browser(webdriver.Chrome):
    def __init__(self):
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

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Reads in one script call, so that a redraw cannot happen partway."""
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.execute_script(script, selector)

    def wait_for(self, selector, text=""):
        WebDriverWait(self, PATIENCE, 0.05).until(
            lambda _: not self.texts("[aria-busy=true]") and any(text in found for found in self.texts(selector)),
            f"no {selector} holds {text!r}",
        )

    def press(self, selector, text):
        index = next(index for index, found in enumerate(self.texts(selector)) if text in found)
        self.find_elements(By.CSS_SELECTOR, selector)[index].click()

    def errors(self):
        """The errors logged since the last call, including requests that the Content-Security-Policy blocked."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]

    def wait_for_charts(self):
        """Waits until every chart has drawn its bars, which are its only opaque pixels that are not grey."""
        script = """
            const coloured = (byte, at, all) => at % 4 == 3 && byte == 255 && Math.abs(all[at - 1] - all[at - 3]) > 60;
            return [...document.querySelectorAll("canvas")].every((c) =>
                c.width > 0 && c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(coloured))"""
        WebDriverWait(self, PATIENCE, 0.05).until(lambda _: self.execute_script(script), "a chart is blank")

    def overflows(self):
        return self.execute_script("return document.documentElement.scrollWidth > innerWidth")


@pytest.fixture(scope="module")
def browser():
    with Browser() as driver:
        yield driver
