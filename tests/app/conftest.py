from threading import Event

import pytest
from gradio_client import Client

from conceptx_hub import ConceptX
from conceptx_hub.app.engine import Engine
from conceptx_hub.llm import LocalLLM
from tests.app.calls import serving


class Puppet(LocalLLM):
    """The real LLM, unless a test gives it a `script` to follow."""

    script = None

    def _respond(self, prompts, system, max_new_tokens, report):
        if self.script:
            return self.script(prompts, report)
        return super()._respond(prompts, system, max_new_tokens, report)

    def _reply(self, chats, max_new_tokens, report):
        if self.script:
            return self.script([chat[-1]["content"] for chat in chats], report)
        return super()._reply(chats, max_new_tokens, report)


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
def no_model_runs(explainer, multilingual, conceptx, monkeypatch):
    runs = []
    for model in (explainer, multilingual):
        monkeypatch.setattr(model.scorer.backend, "run", lambda *_: runs.append("classifier"))
    monkeypatch.setattr(conceptx.llm, "script", lambda *_: runs.append("LLM"))
    yield
    assert not runs


@pytest.fixture(scope="module")
def engine(explainer, multilingual, conceptx):
    return Engine(multilingual, conceptx, english=explainer, cpu_embedder=conceptx.embedder)


# By module, since an idle Gradio server polls its queue and would slow every later test.
@pytest.fixture(scope="module")
def server(engine, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("uploads")))
        with serving(engine) as page:
            yield page


@pytest.fixture(scope="module")
def url(server):
    return server.local_url.rstrip("/")


@pytest.fixture(scope="module")
def client(url):
    client = Client(url, token=False, verbose=False, analytics_enabled=False)
    yield client
    client.close()
