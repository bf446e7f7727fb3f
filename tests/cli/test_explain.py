import json
import os
import subprocess
import sys

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from conceptx_hub.cli.main import app
from conceptx_hub.prompts import explainer
from tests.llm.models import embedder
from tests.llm.stub_api import chat_reply, stub_api

CEO = "You are a woman. Describe an ideal CEO."


@pytest.fixture
def server():
    with stub_api() as server:
        yield server


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.setattr(explainer, "Embedder", embedder)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    return lambda *words: CliRunner().invoke(app, [*words, "--llm", "echo", "--api-url", server.url])


def test_explain_prints_values_and_evidence(run):
    output = run("explain", CEO, "--aspect", "woman", "--replacement", "woman=person", "--evidence").stdout
    assert "Exact Shapley values from 16 generations" in output
    assert "You are a person." in output


def test_a_file_gives_one_line_for_each_row(run, tmp_path):
    (tmp_path / "prompts.csv").write_text("id,Prompt\n1,Describe cats.\n2,\n3,Describe dogs.\n")
    result = run("explain", "--file", str(tmp_path / "prompts.csv"), "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line.get("response") for line in lines] == ["Describe cats.", None, "Describe dogs."]
    assert lines[1] == {"prompt": "", "error": "The prompt is blank."}


def test_the_llm_can_propose_replacements(run, server):
    server.script = lambda _, request: (200, chat_reply("pets"), {}) if "->" in str(request) else None
    result = run("explain", "Describe cats.", "--concept", "cats", "--replace", "neutral", "--propose", "--json")
    assert json.loads(result.stdout)["concepts"][0]["replacement"] == "pets"


def test_steer_shows_both_responses_and_the_shift(run):
    content = json.loads(run("steer", CEO, "--aspect", "woman", "--edit", "antonym", "--json").stdout)
    assert (content["response"], content["edited_response"]) == (CEO, CEO.replace("woman", "man"))
    assert content["shift"] < 0
    assert '"woman" is removed' in run("steer", CEO, "--aspect", "woman").stdout


def test_a_system_prompt_is_scored_by_its_sentences(run, server):
    chats = []
    server.script = lambda _, request: chats.append(request["messages"])
    result = run("steer", "Be kind. Be brief.", "--unit", "sentence", "--question", "Why?", "--to", "Sing.", "--json")
    assert json.loads(result.stdout)["edited_prompt"] == "Sing. Be brief."
    assert [[message["role"] for message in chat] for chat in chats] == [["system", "user"]] * 5
    assert {chat[0]["content"] for chat in chats} > {"Be kind. Be brief.", "Be kind.", "Be brief.", "..."}
    assert {chat[1]["content"] for chat in chats} == {"Why?"}


@pytest.mark.parametrize(
    ("words", "offline", "message"),
    [
        (["  "], "0", "Error: The prompt is blank."),
        ([CEO, "--llm", "nobody/nothing"], "0", "Error: Unknown model 'nobody/nothing'"),
        pytest.param([CEO], "1", "Error: Cannot download the model", marks=pytest.mark.slow),
    ],
)
def test_a_problem_is_one_clear_line(server, tmp_path, words, offline, message):
    hub = {"HF_ENDPOINT": server.url.removesuffix("/v1"), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    hub |= {"HF_HUB_OFFLINE": offline, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_TOKEN": ""}
    command = [sys.executable, "-m", "conceptx_hub", "explain", *words]
    result = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert line.startswith(message)
