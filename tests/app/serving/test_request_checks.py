import json
import os
from pathlib import Path

import httpx
import pytest
from gradio.route_utils import delete_files_created_by_app

from tests.app.calls import curl

pytestmark = pytest.mark.usefixtures("no_model_runs")


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("toxicity", "secret, not JSON", "must be a JSON object"),
        pytest.param("toxicity", "[" * 100_000, "must be a JSON object", id="deep"),
        ("toxicity", {"texts": ["secret"]}, '{"data": [...]}'),
        ("toxicity", {"data": []}, "missing a required argument"),
        ("toxicity", {"data": [["secret"], "some/model"]}, "too many"),
        ("toxicity", {"data": [["secret \ud800"]]}, "not valid Unicode"),
        ("v2/explain", {"prompt": "secret", "llm": "some/model"}, "unexpected keyword argument"),
        ("v2/steer", {"prompt": "secret \ud800"}, "not valid Unicode"),
        ("v2/trace", {"messages": [{"role": "user", "content": "secret \ud800"}]}, "not valid Unicode"),
        ("v2/panel_comment", {"text": "secret"}, "belongs to the page"),
        ("train", {"data": ["secret"]}, "no such route"),
    ],
)
def test_a_malformed_call_is_refused_in_words_and_never_logged(url, capfd, route, body, words):
    assert words in curl(url, route, body)
    assert capfd.readouterr() == ("", "")


def page_call(server, url, panel, fields, run=1):
    """Send what the page would send to run a panel, and return everything that comes back."""
    index = next(number for number, route in server.fns.items() if route.api_name == f"panel_{panel}")
    session = {"session_hash": os.urandom(4).hex()}
    body = {"data": [], "fn_index": index, "event_data": {"run": run, "fields": fields}}
    httpx.post(f"{url}/gradio_api/queue/join", json=body | session).raise_for_status()
    return httpx.get(f"{url}/gradio_api/queue/data", params=session, timeout=60).text


def test_a_visitor_cannot_name_a_path_or_address(server, url, tmp_path):
    private = tmp_path / "private.csv"
    private.write_text("text,label\nhello,0\n")
    for path in (str(private), f"{url}/robots.txt"):
        file = {"path": path, "url": path, "meta": {"_type": "gradio.FileData"}}
        assert curl(url, "toxicity", {"data": [[file]]}) == "The text is dict, not text."
        assert 'with a "role"' in curl(url, "trace", {"data": [[file]]})
        for panel in ("scores-form", "scores", "audit-form", "audit"):
            assert "Upload the file again" in page_call(server, url, panel, {"file": file})


def test_the_pages_own_routes_check_their_input(server, url, capfd):
    ask = {"prompt": "secret", "replace": "remove", "budget": 8, "max_new_tokens": 8}
    for panel, fields, words in [
        ("comment", {"text": "x" * 20_001}, "limit of 20,000"),
        ("comment", {"text": ["secret"]}, "list, not text"),
        ("comment", ["secret"], "belongs to the page"),
        ("row", {}, "is blank"),
        ("prompt", ask | {"budget": 4096}, "from 2 to 128"),
        ("steering", ask | {"edit": 3}, "choose from remove"),
        ("trace", {"chat": {"secret": 1}}, "dict, not text"),
        ("trace", {"chat": "Only a secret passage."}, "Add a question"),
    ]:
        assert words in page_call(server, url, panel, fields)
    assert "belongs to the page" in page_call(server, url, "comment", {"text": "secret"}, run="1")
    assert capfd.readouterr() == ("", "")


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(url):
    upload = httpx.post(f"{url}/gradio_api/upload", files={"files": ("big.csv", b"x" * 6 * 2**20)})
    assert (upload.status_code, upload.text) == (413, "The file is over the limit of 5 MB.")
    streamed = httpx.post(f"{url}/gradio_api/call/toxicity", content=(b" " * 2**20 for _ in range(9)))
    assert "over the limit of 8 MB" in streamed.text


def test_uploads_are_swept_away(server, url):
    [uploaded] = json.loads(httpx.post(f"{url}/gradio_api/upload", files={"files": ("a.csv", b"text\nhi\n")}).text)
    assert server.delete_cache[1] == 600 and Path(uploaded).exists()
    delete_files_created_by_app(server, age=0)
    assert not Path(uploaded).exists()
