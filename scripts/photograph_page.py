"""Take the README's picture from a page that `conceptx serve` is serving.

python scripts/photograph_page.py http://127.0.0.1:7860 docs/images/page.png
"""

import argparse
import shutil

from playwright.sync_api import sync_playwright


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("output")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1200, "height": 850})
        page.goto(options.address)
        page.get_by_role("button", name="An insult").click()
        page.locator("#comment-panel .cx-text:visible").wait_for()
        page.mouse.move(0, 0)
        page.screenshot(path=options.output, animations="disabled")


if __name__ == "__main__":
    main()
