"""Photograph a first visit to a page that `conceptx serve` is serving.

python -m scripts.photograph_page http://127.0.0.1:7860 docs/images/page.png   # the README's picture
python -m scripts.photograph_page http://127.0.0.1:7860 shots                  # each tab, size and theme
"""

import argparse
from itertools import product
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from scripts.chromium import launch_chromium

SCREENS = {"desktop": (1200, 850), "phone": (390, 844)}


def photograph_tabs(page: Page, folder: Path) -> None:
    for tab, screen in product(page.get_by_role("tab").all(), SCREENS):
        width, height = SCREENS[screen]
        page.set_viewport_size({"width": width, "height": height})
        tab.click()
        page.mouse.move(0, 0)
        page.wait_for_timeout(500)
        for _ in range(2):  # Chromium leaves a frame blank where it is off the screen, and a frame grows with it.
            page.set_viewport_size({"width": width, "height": page.evaluate("document.documentElement.scrollHeight")})
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            page.wait_for_timeout(500)
            path = folder / f"{tab.get_attribute('data-tab-id')}-{screen}-{theme}.png"
            page.screenshot(path=path, animations="disabled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    width, height = SCREENS["desktop"]
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": width, "height": height})
        page.goto(options.address)
        page.locator("#comment-panel .cx-text:visible").wait_for()
        if options.output.suffix:
            page.screenshot(path=options.output, animations="disabled")
        else:
            photograph_tabs(page, options.output)


if __name__ == "__main__":
    main()
