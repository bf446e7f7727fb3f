"""Verdicts in both protocols, and what an operator sees when the file cannot take them."""

import fcntl
import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from googleapiclient.errors import HttpError

from conceptx_hub.data.labels import load_corpus
from tests.service.perspective.test_clients import google_client
from tests.service.running import INSULT, KEY, THANKS, comment, in_each_protocol, running, wait_until

PATH = "/v1/feedback"
LIMIT = 4000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("feedback")


@pytest.fixture(scope="module")
def keeping(small, folder):
    with running(small, [KEY], feedback=folder / "feedback.jsonl", max_feedback=LIMIT, max_batch=5) as client:
        yield client


@pytest.fixture
def path(folder):
    yield (path := folder / "feedback.jsonl")
    path.unlink(missing_ok=True)


def send(service, *texts, toxic=True, key=KEY):
    return service.send_json(PATH, {"verdicts": [{"text": text, "toxic": toxic} for text in texts]}, key)


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


def state(service):
    return service.get("/health").json()["feedback"]


def suggest(client, text, attribute="TOXICITY", value=1, **more):
    scores = {attribute: {"summaryScore": {"value": value}}}
    return client.comments().suggestscore(body={"comment": {"text": text}, "attributeScores": scores, **more})


def in_a_batch(client, *requests):
    statuses = []
    batch = client.new_batch_http_request(
        lambda name, reply, error: statuses.append(error.status_code if error else 200)
    )
    for request in requests:
        batch.add(request)
    batch.execute()
    return statuses


def labelled(path):
    corpus = load_corpus(path, "train", concepts=None)
    assert not corpus.concepts
    return list(zip(corpus.texts, corpus.toxicity, strict=True))


def test_nothing_is_stored_by_default(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("conceptx_hub.service.feedback.append_verdicts", None)  # A call would get a 500.
    assert (refusal(send(service, INSULT)), state(service)) == ((404, "feedback_off"), "off")
    with google_client(service) as client:
        assert list(suggest(client, INSULT, value=80).execute()) == ["detectedLanguages"]
        assert in_a_batch(client, suggest(client, INSULT)) == [200]
    assert not any(tmp_path.iterdir())


def test_verdicts_become_labelled_rows_and_a_bad_text_spares_the_rest(keeping, path):
    results = send(keeping, INSULT, " ", None, "cut \ud83d\0", "x" * 100_001).json()["results"]
    assert [result["status"].removeprefix("not stored: the text ") for result in results] == [
        *("stored", "is blank", "is blank", "stored", "has 100,001 characters, over the limit of 100,000")
    ]
    send(keeping, INSULT, toxic=False)
    assert labelled(path) == [(INSULT, 1), ("cut \ufffd\0", 1), (INSULT, 0)]


def test_an_id_is_stored_as_given_and_a_bad_one_stores_nothing(keeping, path):
    def send_with(*ids):
        return keeping.send_json(PATH, {"verdicts": [{"text": INSULT, "toxic": True, "id": one} for one in ids]})

    for bad in (True, 1.0, [7], "x" * 257, 10**256, "cut \ud83d"):
        assert "a string or an integer, of at most 256" in send_with("fine", bad).json()["error"]["message"]
    assert not path.exists()
    assert send_with(*(ids := [0, "007", 2**63 + 1, " é\n" + "x" * 253]), None).is_success
    assert [json.loads(line).get("id", "none") for line in path.read_text().splitlines()] == [*ids, "none"]


def test_scoring_and_refused_requests_store_nothing(keeping, path):
    assert all(keeping.send_json(route, body).is_success for route, body in in_each_protocol(INSULT).items())
    assert refusal(send(keeping, INSULT, key="wrong")) == (401, "invalid_api_key")
    assert refusal(send(keeping, *[INSULT] * 6)) == (413, "batch_too_large")
    assert {refusal(send(keeping, INSULT, toxic=toxic)) for toxic in (None, "no", 0.3)} == {(400, "invalid_request")}
    assert not path.exists()


def test_googles_client_suggests_alone_and_in_a_batch(keeping, path):
    private = {"clientToken": "comment:7", "sessionId": "secret-8", "context": {"entries": [{"text": "secret"}]}}
    with google_client(keeping) as client, google_client(keeping, "wrong") as stranger:
        assert "warnings" not in suggest(client, THANKS, value=0.1, **private).execute()
        for unkept in (suggest(client, INSULT, "THREAT", 0), suggest(client, INSULT, doNotStore=True)):
            assert unkept.execute()["warnings"] == ["not_stored"]
        parts = [suggest(client, INSULT, "INSULT"), suggest(stranger, "Stranger"), suggest(client, "Bad", value=80)]
        parts += [client.comments().analyze(body=comment("Scored")), suggest(client, "Kept", "SEVERE_TOXICITY", 0)]
        assert in_a_batch(client, *parts) == [200, 400, 400, 200, 200]
    assert labelled(path) == [(THANKS, 0.1), (INSULT, 1), ("Kept", 0)]
    row = json.loads(path.read_text().splitlines()[0])
    stamp = {"format": "conceptx-feedback", "format_version": 1, "time": row["time"]}
    assert row == stamp | {"id": "comment:7", "source": "suggestscore:TOXICITY", "label": 0.1, "text": THANKS}


def test_a_full_file_refuses_and_warns_once_until_it_is_moved(keeping, path, caplog):
    long, refused = "word " * 500, keeping.metric("conceptx_feedback_total", outcome="refused")
    assert (refusal(send(keeping, long * 2)), state(keeping)) == ((413, "batch_too_large"), "ok")
    for week in (1, 2):
        assert send(keeping, long).is_success
        assert refusal(send(keeping, THANKS, long)) == (507, "feedback_full")
        assert send(keeping, INSULT).is_success
        with google_client(keeping) as client:
            with pytest.raises(HttpError, match=r"507.*is full"):
                suggest(client, long).execute()
            analysis = client.comments().analyze(body=comment(THANKS))
            assert in_a_batch(client, suggest(client, long), analysis) == [507, 200]
        assert (state(keeping), caplog.text.count("is full")) == ("full", week)
        assert labelled(path.rename(path.with_name(f"week-{week}.jsonl"))) == [(long, 1), (INSULT, 1)]
        assert state(keeping) == "ok"
    assert keeping.metric("conceptx_feedback_total", outcome="refused") == refused + 1 + 2 * 4


def test_a_file_that_cannot_be_written_refuses_and_warns_once_until_it_can(keeping, path, caplog, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        assert [refusal(send(keeping, INSULT)) for _ in range(2)] == [(507, "feedback_failing")] * 2
    assert (state(keeping), caplog.text.count("No space left"), "idiot" in caplog.text) == ("failing", 1, False)
    assert send(keeping, THANKS).is_success
    assert (state(keeping), labelled(path)) == ("ok", [(THANKS, 1)])


def test_a_stalled_file_holds_up_no_scoring_and_loses_no_verdict(keeping, path):
    texts = [f"Comment {number}" for number in range(8)]
    ignored = keeping.metric("conceptx_feedback_total", outcome="ignored")
    with ThreadPoolExecutor(len(texts)) as pool, path.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        replies = [pool.submit(send, keeping, text, "") for text in texts]  # The blank shows that each has arrived.
        wait_until(lambda: keeping.metric("conceptx_feedback_total", outcome="ignored") == ignored + len(texts))
        assert keeping.send_json("/v1/toxicity", {"texts": [INSULT]}).is_success
        assert not any(reply.done() for reply in replies)
    assert all(reply.result().is_success for reply in replies)
    assert sorted(labelled(path)) == [(text, 1) for text in texts]


@pytest.mark.parametrize("compress", [False, True])
def test_moving_the_file_while_16_clients_write_loses_and_refuses_nothing(small, tmp_path, compress):
    path, done = tmp_path / "feedback.jsonl", Event()

    def write(client):
        statuses = {}
        while not done.is_set():
            text = f"Verdict {len(statuses)} of client {client}"
            statuses[text] = send(service, text).status_code
        return statuses

    with running(small, feedback=path) as service, ThreadPoolExecutor(16) as pool:
        clients = [pool.submit(write, client) for client in range(16)]
        try:
            for week in range(150):
                wait_until(path.exists)
                moved = path.rename(tmp_path / f"week-{week}.jsonl")
                if compress:  # It exits with 2 if it only warns that the file changed.
                    assert subprocess.run(["gzip", moved]).returncode in (0, 2)
        finally:
            done.set()
        statuses = {text: status for client in clients for text, status in client.result().items()}
    files = (
        gzip.decompress(one.read_bytes()) if one.suffix == ".gz" else one.read_bytes() for one in tmp_path.iterdir()
    )
    stored = [json.loads(line)["text"] for content in files for line in content.splitlines()]
    assert set(statuses.values()) == {200}
    assert set(stored) == set(statuses)
    assert compress or len(stored) == len(statuses)
