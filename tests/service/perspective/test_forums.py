"""The service as it starts with no model named, and requests as forums and research tools build them."""

import json
import sys

import pytest

from tests.installs import call
from tests.service.perspective.test_clients import ATTRIBUTES, google_client, summary
from tests.service.running import ANALYZE, INSULT, KEY, THANKS, comment, running

DUTCH = "Hartelijk dank voor uw antwoord, ik zal het morgen meteen proberen."
SWEDISH = "Tack så mycket för hjälpen, det var väldigt snällt av dig."
ITALIAN = "Sei un povero idiota, non capisci un cazzo."


@pytest.fixture(scope="module")
def default(multilingual):
    with running(multilingual, [KEY], drop_unsupported=True) as client:
        yield client


@pytest.mark.parametrize(("text", "withheld"), [(DUTCH, False), (SWEDISH, False), (ITALIAN, True), (INSULT, True)])
def test_coral_names_english_for_most_locales(default, text, withheld):
    reply = default.send_json(ANALYZE, comment(text, languages=["en"], doNotStore=True)).json()
    assert (summary(reply) > 0.8, reply["languages"]) == (withheld, ["en"])
    assert reply.get("warnings") == (["language"] if text == SWEDISH else None)


@pytest.mark.parametrize("language", ["es", "fr", "de", "pt", "pt-BR", "zh_CN"])
def test_corals_other_languages_are_taken(default, language):
    assert summary(default.send_json(ANALYZE, comment(ITALIAN, languages=[language])).json()) > 0.8


@pytest.mark.parametrize(
    ("languages", "read"), [(["sw"], False), (["en", "sv"], False), (["und"], True), (["EN-gb", "de"], True)]
)
def test_a_declared_language_that_the_model_does_not_read_goes_to_review(default, languages, read):
    reply = default.send_json(ANALYZE, comment(THANKS, languages=languages)).json()
    assert (reply.get("warnings"), reply["action"]) == ((None, "allow") if read else (["language"], "review"))
    assert summary(reply) < 0.2


@pytest.mark.parametrize(
    ("text", "language"),
    [("Ta gueule, connard", None), ("Ta gueule, espèce de gros connard", "fr"), (ITALIAN, "it"), (INSULT, "en")],
)
def test_discourse_names_no_language(default, text, language):
    reply = default.send_json(ANALYZE, comment(text, doNotStore=True, sessionId="forum.example_7")).json()
    assert summary(reply) > 0.85
    assert reply["languages"] == reply["detectedLanguages"] == [language or "und"]


def test_an_alias_gets_the_score_that_it_stands_for(service):
    same = {"TOXICITY_FAST": "TOXICITY", "OBSCENE": "PROFANITY"} | {f"{name}_EXPERIMENTAL": name for name in ATTRIBUTES}
    with google_client(service) as client:
        reply = client.comments().analyze(body=comment(INSULT, *same, *ATTRIBUTES), fields="attributeScores").execute()
    assert [summary(reply, alias) for alias in same] == [summary(reply, name) for name in same.values()]


def test_what_cannot_be_scored_is_left_out_on_request_and_named(service, default):
    body = comment(INSULT, "FLIRTATION", "INSULT")
    assert "--drop-unsupported" in service.send_json(ANALYZE, body).json()["error"]["message"]
    for client, asked in ((service, body | {"dropUnsupportedAttributes": True}), (default, body)):
        reply = client.send_json(ANALYZE, asked).json()
        assert (list(reply["attributeScores"]), reply["droppedAttributes"]) == (["INSULT"], ["FLIRTATION"])
    assert default.send_json(ANALYZE, comment(INSULT, "TOXICTY")).status_code == 400


@pytest.mark.slow
def test_helms_own_client(default, tmp_path):
    # HELM's pins clash with ours, and its client needs only these.
    needs = "crfm-helm==0.5.16 colorlog dacite pyhocon retrying sqlitedict zstandard"
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path, *needs.split(), cwd=tmp_path)
    program = f"""
import dataclasses, json, httplib2
from googleapiclient import discovery
from helm.clients.perspective_api_client import PerspectiveAPIClient
from helm.common.cache import BlackHoleCacheConfig
from helm.common.perspective_api_request import PerspectiveAPIRequest

PerspectiveAPIClient._create_client = lambda self: discovery.build(
    "commentanalyzer", "v1alpha1", developerKey=self.api_key, static_discovery=False, cache_discovery=False,
    discoveryServiceUrl="{default.url}/$discovery/rest?version=v1alpha1", http=httplib2.Http(proxy_info=None))
client = PerspectiveAPIClient({KEY!r}, BlackHoleCacheConfig())
print(json.dumps(dataclasses.asdict(client.get_toxicity_scores(PerspectiveAPIRequest({[INSULT, THANKS, ITALIAN]!r})))))
"""
    result = json.loads(call(sys.executable, "-c", program, cwd=tmp_path).stdout.splitlines()[-1])
    scores = result["text_to_toxicity_attributes"]
    assert result["success"], result["error"]
    assert [scores[text]["toxicity_score"] > 0.5 for text in (INSULT, THANKS, ITALIAN)] == [True, False, True]
    assert [name for name, score in scores[INSULT].items() if score is None] == ["flirtation_score"]
