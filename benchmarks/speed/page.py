"""The page in a browser. A feature's method fills in the form, and returns the click that is to be timed."""

import json
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.speed.interfaces import Chat, as_file

Click = Callable[[], None]


class Page:
    def __init__(self, browser: Browser, address: str, folder: Path) -> None:
        self.page, self.address, self.folder = browser.new_page(), address, folder
        self.page.set_default_timeout(600_000)

    def _open(self, tab: str) -> None:
        self.page.goto(self.address)
        self.page.get_by_role("tab", name=tab).click()

    def _fill(self, tab: str, **boxes: str) -> None:
        self._open(tab)
        for name, text in boxes.items():
            self.page.get_by_role("textbox", name=name).first.fill(text)

    def _upload(self, tab: str, place: str, file: Path) -> None:
        self._open(tab)
        self.page.locator(f"#{place}-upload input[type=file]").set_input_files(file)

    def _click(self, button: str, panel: str) -> Click:
        (found := self.page.get_by_role("button", name=button)).wait_for()
        shown = self.page.locator(f"#{panel}-panel").element_handle()
        # The browser notes the end itself, since Playwright's own waiting looks ever less often.
        ended = shown.evaluate_handle(
            """(panel) => ({ state: new Promise((resolve) => new MutationObserver(() => {
                const state = panel.getAttribute("state");
                if (state !== "running") resolve(state);
            }).observe(panel, { attributeFilter: ["state"] })) })"""
        )

        def click() -> None:
            found.dispatch_event("click")
            if ended.evaluate("({ state }) => state") != "result":
                raise RuntimeError(f"The page gave no result: {shown.inner_text()}")

        return click

    def score(self, texts: list[str]) -> Click:
        if len(texts) > 1:
            self._upload("Comments", "scores", as_file(texts, self.folder))
            return self._click("Score the file", "scores")
        self._fill("Comments", Comment=texts[0])
        return self._click("Explain the verdict", "comment")

    def audit(self, file: Path) -> Click:
        self._upload("Audit", "audit", file)
        return self._click("Audit the file", "audit")

    def explain(self, prompt: str) -> Click:
        self._fill("Prompts", Prompt=prompt, Aspect="")
        return self._click("Explain the response", "prompt")

    def trace(self, chat: Chat) -> Click:
        self._fill("Trace", Chat=json.dumps(chat), Question="", Reply="")
        return self._click("Trace the reply", "trace")
