import json
import os
from pathlib import Path

import gradio as gr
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
        ("train", {"data": ["secret"]}, "no such route"),
    ],
)
def test_a_malformed_call_is_refused_in_words_and_never_logged(url, capfd, route, body, words):
    assert words in curl(url, route, body)
    assert capfd.readouterr() == ("", "")


def page_call(server, url, name, data):
    """Send what the page would send for one of its own events, and return everything that comes back."""
    index = next(route._id for route in server.fns.values() if route.name == name)
    session = {"session_hash": os.urandom(4).hex()}
    joined = httpx.post(f"{url}/gradio_api/queue/join", json={"data": data, "fn_index": index} | session)
    return (
        httpx.get(f"{url}/gradio_api/queue/data", params=session, timeout=60).text if joined.is_success else joined.text
    )


def test_a_visitor_cannot_name_a_path_or_address(server, url, tmp_path):
    private = tmp_path / "private.csv"
    private.write_text("text,label\nhello,0\n")
    for path in (str(private), f"{url}/robots.txt"):
        file = {"path": path, "url": path, "meta": {"_type": "gradio.FileData"}}
        assert curl(url, "toxicity", {"data": [[file]]}) == "The text is dict, not text."
        assert "Upload a file first" in page_call(server, url, "score_file", [file, ""])
        assert "Upload a file first" in page_call(server, url, "audit_file", [file, "", "", ""])


def test_the_pages_own_routes_check_their_input(server, url, capfd):
    assert "limit of 20,000" in page_call(server, url, "explain_comment", ["x" * 20_001])
    assert "list, not text" in page_call(server, url, "explain_comment", [["secret"]])
    assert "from 2 to 128" in page_call(server, url, "explain_prompt", ["secret", "", "", "remove", 4096, 8])
    assert "takes 6 arguments" in page_call(server, url, "explain_prompt", ["secret"])
    assert "one of remove" in page_call(server, url, "steer_prompt", ["secret", "", "", 3, 8, 8])
    assert "Pick a row" in page_call(server, url, "explain_row", [])
    assert capfd.readouterr() == ("", "")


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(url):
    upload = httpx.post(f"{url}/gradio_api/upload", files={"files": ("big.csv", b"x" * 6 * 2**20)})
    assert (upload.status_code, upload.text) == (413, "The file is over the limit of 5 MB.")
    streamed = httpx.post(f"{url}/gradio_api/call/toxicity", content=(b" " * 2**20 for _ in range(9)))
    assert "over the limit of 8 MB" in streamed.text


def test_uploads_and_downloads_are_swept_away(server, url):
    from conceptx_hub.app.serving.files import download

    [uploaded] = json.loads(httpx.post(f"{url}/gradio_api/upload", files={"files": ("a.csv", b"text\nhi\n")}).text)
    button = next(block for block in server.blocks.values() if isinstance(block, gr.DownloadButton))
    files = [Path(uploaded), Path(download(button, "b.csv", lambda path: path.write_text("hi"))["value"])]
    assert server.delete_cache[1] == 600 and all(file.exists() for file in files)
    delete_files_created_by_app(server, age=0)
    assert not any(file.exists() for file in files)
    assert "deleted after 10 minutes" in page_call(server, url, "score_file", [{"path": uploaded}, ""])
