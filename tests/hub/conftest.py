import time

import httpx2
import pytest
from huggingface_hub import close_session, constants, hf_api

from tests.commands import run
from tests.hub.stand_in import USER, WRITE_TOKEN, StandIn


@pytest.fixture
def stand_in(tmp_path_factory):
    with StandIn(tmp_path_factory.mktemp("hub")) as server:
        yield server


@pytest.fixture
def hub(stand_in, tmp_path_factory, monkeypatch):
    """The stand-in, with this process's Hub client pointed at it, signed in with a dummy token."""
    home = tmp_path_factory.mktemp("home")
    for name, value in stand_in.environment(home, WRITE_TOKEN).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CONCEPTX_SPACE_TOKEN", raising=False)
    # The client read its environment at import.
    for name, value in {
        "ENDPOINT": stand_in.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": stand_in.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_STORED_TOKENS_PATH": str(home / "stored_tokens"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(hf_api.api, "endpoint", stand_in.url)
    send = httpx2.Client.send

    def send_to_stand_in_only(client, request, **options):
        if not str(request.url).startswith(f"{stand_in.url}/"):
            pytest.fail(f"A request was about to leave the stand-in: {request.url}")
        return send(client, request, **options)

    monkeypatch.setattr(httpx2.Client, "send", send_to_stand_in_only)
    close_session()
    yield stand_in
    close_session()


@pytest.fixture
def publish(hub, tiny_pair):
    """Run `conceptx publish` on the tiny pair, against the stand-in."""
    return lambda *options, model=tiny_pair, namespace=USER: run(
        "publish", "--namespace", namespace, "--model", model, *options
    )


@pytest.fixture
def waits(monkeypatch):
    """The pauses between the client's retries, which are noted and skipped."""
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted
