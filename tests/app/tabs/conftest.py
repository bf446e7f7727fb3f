from contextlib import ExitStack
from threading import Event

import pytest
from playwright.sync_api import expect, sync_playwright

from conceptx_hub import ToxicityExplainer
from scripts.chromium import launch_chromium


@pytest.fixture(scope="session")
def explainer():
    """The page does the same with any classifier, and this one is quick."""
    return ToxicityExplainer.from_pretrained("small")


@pytest.fixture
def scoring_allowed(explainer, multilingual, monkeypatch):
    """The classifiers wait while this event is clear, as it is at first."""
    allowed = Event()
    for backend in (explainer.scorer.backend, multilingual.scorer.backend):
        monkeypatch.setattr(backend, "run", lambda *batch, run=backend.run: allowed.wait(60) and run(*batch))
    yield allowed
    allowed.set()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser):
    """Open an address in Chromium. The page must raise no error, and ask for nothing outside `within`."""
    problems = []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    def open_page(address, within=(), **options):
        context = contexts.enter_context(browser.new_context(**options))
        context.set_default_timeout(60_000)
        context.route(lambda asked: not asked.startswith((address.partition("#")[0], *within)), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(address)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert not problems


@pytest.fixture
def page(visit, url):
    return visit(f"{url}/")
