import pytest
from huggingface_hub import constants

from tests.llm.stub_api import stub_api


@pytest.fixture
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.delenv("CONCEPTX_API_KEY", raising=False)
    return tmp_path / "assets"


@pytest.fixture
def server(assets):
    with stub_api() as server:
        yield server
