import shutil
from threading import Event

import pytest
from gradio_client import Client

from conceptx_hub import ConceptX
from conceptx_hub.app.engine import Engine
from conceptx_hub.app.page import build_page, launch
from conceptx_hub.llm import ChatModel, LocalLLM


class Puppet(ChatModel):
    """The real LLM, unless a test gives it a `script` to follow."""

    def __init__(self):
        self.real, self.script = LocalLLM(), None
        self.name = self.real.name

    def _respond(self, prompts, system, max_new_tokens, report):
        if self.script:
            return self.script(prompts, report)
        return self.real(prompts, max_new_tokens=max_new_tokens, on_progress=lambda done, _: report(done))


class Held:
    """A script that keeps the LLM busy until it is released or its work is cancelled."""

    def __init__(self):
        self.started, self.released, self.ended = Event(), Event(), Event()

    def __call__(self, prompts, report):
        self.started.set()
        try:
            while not self.released.wait(0.05):
                report(1)
            return prompts
        finally:
            self.ended.set()


@pytest.fixture(scope="session")
def conceptx():
    return ConceptX(Puppet())


@pytest.fixture
def held(conceptx, monkeypatch):
    script = Held()
    monkeypatch.setattr(conceptx.llm, "script", script)
    yield script
    script.released.set()


@pytest.fixture
def echoing(conceptx, monkeypatch):
    monkeypatch.setattr(conceptx.llm, "script", lambda prompts, _: prompts)


@pytest.fixture
def no_model_runs(explainer, conceptx, monkeypatch):
    runs = []
    monkeypatch.setattr(explainer.scorer.backend, "run", lambda *_: runs.append("classifier"))
    monkeypatch.setattr(conceptx.llm, "script", lambda *_: runs.append("LLM"))
    yield
    assert not runs


@pytest.fixture(scope="module")
def engine(explainer, conceptx):
    return Engine(explainer, conceptx, cpu_embedder=conceptx.embedder)


# By module, since an idle Gradio server polls its queue and would slow every later test.
@pytest.fixture(scope="module")
def server(engine, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        page = build_page(engine)
        launch(page, server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)
        yield page
        page.close(verbose=False)


@pytest.fixture(scope="module")
def url(server):
    return server.local_url.rstrip("/")


@pytest.fixture(scope="module")
def client(url):
    client = Client(url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, url):
    """The page in Chromium. It must raise no error and ask no other server for anything."""
    problems = []

    def refuse(route):
        problems.append(route.request.url)
        route.abort()

    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.route(lambda address: not address.startswith(f"{url}/"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(url)
        yield page
    assert not problems
