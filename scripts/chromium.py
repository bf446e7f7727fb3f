"""The browser that `install_browser.sh` installs, for the tests and the README's picture."""

import shutil

from playwright.sync_api import Browser, Playwright


def launch_chromium(playwright: Playwright) -> Browser:
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
