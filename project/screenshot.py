"""Write assets/example.png, the viewer on the example PDF: `python -m project.screenshot`.

It needs Chromium on the PATH.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

import spacy_tpp

from .make_example import EXAMPLE_PATH

_EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _EXECUTABLE_NAMES)), None)


@contextmanager
def open_browser(chromium: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        # Playwright's own flags turn off updates, sync and other background networking.
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


def require_chromium() -> str:
    if (chromium := find_chromium()) is None:
        raise SystemExit(
            f"None of {', '.join(_EXECUTABLE_NAMES)} is on the PATH. Install Chromium."
        )
    return chromium


def main() -> None:
    chromium = require_chromium()
    nlp = spacy_tpp.load("invoices")
    html = spacy_tpp.render(nlp(spacy_tpp.read(EXAMPLE_PATH, nlp.vocab)))
    with open_browser(chromium) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 600}, device_scale_factor=1.5)
        page.set_content(html)
        page.locator(".invoice td").first.hover()
        page.screenshot(path=EXAMPLE_PATH.with_suffix(".png"))


if __name__ == "__main__":
    main()
