"""Keys, limits, the policy and the routes for operators."""

import json

import pytest

from conceptx_hub import ConceptXError, ToxicityExplainer
from conceptx_hub.service.keys import KEYS_VARIABLE, keys_in_environment
from conceptx_hub.toxicity.policy import Policy
from tests.service.running import ANALYZE, INSULT, KEY, SPANISH, THANKS, comment, in_each_protocol, running


@pytest.mark.parametrize(
    ("key", "statuses"),
    [(KEY, [200] * 3), ("second-secret", [200] * 3), (None, [401, 403, 401]), ("first-secré", [401, 400, 401])],
)
def test_keys_guard_every_protocol(service, key, statuses):
    replies = [service.send_json(path, body, key) for path, body in in_each_protocol(THANKS).items()]
    assert [reply.status_code for reply in replies] == statuses
    assert not any("secr" in reply.text for reply in replies)


def test_keys_that_are_set_but_empty_are_taken_for_a_mistake(monkeypatch):
    monkeypatch.setenv(KEYS_VARIABLE, " one, two\n")
    assert keys_in_environment() == ["one", "two"]
    monkeypatch.setenv(KEYS_VARIABLE, " ,")
    with pytest.raises(ConceptXError, match="empty"):
        keys_in_environment()


def test_a_body_is_refused_as_soon_as_it_is_known_to_be_too_large_or_too_slow(small, monkeypatch):
    def status_line(rest):
        with service.connect() as connection:
            connection.sendall(b"POST /v1/toxicity HTTP/1.1\r\nHost: x\r\n" + rest)
            return connection.recv(12)

    monkeypatch.setattr("conceptx_hub.service.bodies._BODY_SECONDS", 1)
    with running(small, max_body=100, max_batch=2) as service:
        assert status_line(b"Content-Length: 101\r\n\r\n") == b"HTTP/1.1 413"
        assert status_line(b"Transfer-Encoding: chunked\r\n\r\n65\r\n" + b" " * 101 + b"\r\n") == b"HTTP/1.1 413"
        assert status_line(b"Content-Length: 100\r\n\r\n{") == b"HTTP/1.1 408"
        assert service.post(ANALYZE, content=b" " * 5_000_000).json()["error"]["code"] == 413
        for path, field in (("/v1/toxicity", "texts"), ("/v1/moderations", "input")):
            assert service.send_json(path, {field: ["a"] * 3}).json()["error"]["code"] == "batch_too_large"
            assert service.send_json(path, {field: ["a"] * 2}).status_code == 200


def test_a_client_that_offers_http_2_is_answered_in_http_1(service):
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}  # Java's does.
    reply = service.post("/v1/toxicity", params={"key": KEY}, json={"texts": [INSULT]}, headers=headers)
    assert reply.json()["results"][0]["toxic"]


def test_metrics_count_requests_and_hold_nothing_that_a_client_wrote(small):
    with running(small) as service:
        service.send_json("/v1/toxicity", {"texts": [INSULT, THANKS, ""]})
        assert [service.get(path).status_code for path in ("/my-secret", "/v1/toxicity")] == [404, 405]
        assert service.metric("conceptx_requests_total", route="/v1/toxicity", status="200") == 1
        assert service.metric("conceptx_requests_total", route="other", status="404") == 1
        assert [service.metric(f"conceptx_texts_{kind}_total") for kind in ("scored", "flagged")] == [2, 1]
        assert "secret" not in service.get("/metrics").text


def test_metrics_count_each_comment_once_by_action_kind_and_language(small):
    policy = Policy(remove_threshold=0.6, block=["marmalade"])
    with running(ToxicityExplainer(small.scorer, policy)) as service:
        for path, body in in_each_protocol(INSULT).items():
            service.send_json(path, body)
        service.send_json(ANALYZE, comment(f"{THANKS} See you at the meeting tomorrow.", spanAnnotations=True))
        service.send_json(ANALYZE, comment(INSULT, languages=["xx-secret"]))
        service.send_json("/v1/toxicity", {"texts": [SPANISH, "I want to kill myself.", "Who wants the marmalade?"]})
        expected = {
            ("remove", "insult", "en"): 3,
            ("allow", "none", "en"): 1,
            ("review", "insult", "en"): 1,
            ("review", "none", "es"): 1,
            ("review", "self_harm", "en"): 1,
        }
        for (action, kind, language), count in expected.items():
            assert service.metric("conceptx_comments_total", action=action, kind=kind, language=language) == count
        assert service.metric("conceptx_comments_total", kind="blocked_term") == 1
        assert service.metric("conceptx_comments_total") == 8
        assert "secret" not in service.get("/metrics").text


def test_discovery_points_to_the_address_that_clients_use(service, small):
    assert service.get("/$discovery/rest", headers={"Host": "forum:81"}).json()["rootUrl"] == "http://forum:81/"
    assert service.get("/$discovery/rest?version=v2").json()["error"]["status"] == "NOT_FOUND"
    with running(small, public_url="https://forum.example/moderation") as proxied:
        assert proxied.get("/$discovery/rest").json()["rootUrl"] == "https://forum.example/moderation/"


def verdicts(service, text):
    ours, perspective, openai = (service.send_json(path, body).json() for path, body in in_each_protocol(text).items())
    held = perspective["attributeScores"]["TOXICITY"]["summaryScore"]["value"] > 0.8
    return ours["results"][0]["toxic"], held, openai["results"][0]["flagged"]


def test_every_protocol_honours_a_policys_terms(small):
    with running(ToxicityExplainer(small.scorer, Policy(allow=["stupid idiot"], block=["marmalade"]))) as service:
        assert verdicts(service, "I love the song Stupid Idiot.") == (False, False, False)
        for text in ("Who wants some marmalade?", f"{SPANISH} Marmalade.", "You are a moron."):
            assert verdicts(service, text) == (True, True, True)


def test_a_blocked_term_scores_1_even_where_the_model_flags_the_text_anyway(small):
    with running(ToxicityExplainer(small.scorer, Policy(threshold=0, block=["marmalade"]))) as service:
        assert verdicts(service, "Who wants some marmalade?") == (True, True, True)


def test_a_threshold_moves_verdicts_and_leaves_perspectives_scale_alone(small, service):
    with running(ToxicityExplainer(small.scorer, Policy(threshold=1, flagging_concepts=[]))) as lenient:
        assert verdicts(lenient, INSULT) == (False, True, False)
        assert "true" not in json.dumps(lenient.send_json("/v1/moderations", {"input": INSULT}).json())
    assert verdicts(service, INSULT) == (True, True, True)
