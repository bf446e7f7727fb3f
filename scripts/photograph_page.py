"""Take the README's picture from a page that `conceptx serve` is serving.

python -m scripts.photograph_page http://127.0.0.1:7860 docs/images/page.png
"""

import argparse

from playwright.sync_api import sync_playwright

from scripts.chromium import launch_chromium


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("output")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1200, "height": 850})
        page.goto(options.address)
        page.get_by_role("button", name="An insult").click()
        page.locator("#comment-panel .cx-text:visible").wait_for()
        page.mouse.move(0, 0)
        page.screenshot(path=options.output, animations="disabled")


if __name__ == "__main__":
    main()
