import pytest

from tests.service.running import ANALYZE, INSULT, KEY, SPANISH, THANKS, comment


def test_a_reply_has_perspectives_shape(service, small):
    reply = service.send_json(ANALYZE, comment(f"🙂 {INSULT}", "TOXICITY@6", clientToken="a", doNotStore=True)).json()
    score = {"value": pytest.approx(0.9, abs=0.1), "type": "PROBABILITY"}
    spans = [{"begin": 0, "end": 3 + len(INSULT), "score": score}]
    assert reply == {
        "attributeScores": {"TOXICITY@6": {"spanScores": spans, "summaryScore": score}},
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "action": small.explain(f"🙂 {INSULT}").action,
        "model": f"small@{small.fingerprint}",
        "clientToken": "a",
    }


@pytest.mark.parametrize(
    "body",
    [
        '{comment: {text: "TEXT"}, languages: ["en"], requestedAttributes: {TOXICITY:{}}, spanAnnotations: true }',
        '{"comment": {"text": "TEXT"}, "requested_attributes": {"TOXICITY": {}}, "span_annotations": "true"}',
        '\ufeff{"comment": {"text": "TEXT", "type": null}, "requestedAttributes": {"TOXICITY": null}, '
        '"spanAnnotations": true, "languages": "en", "context": {"entries": []}, "clientToken": null}',
    ],
)
def test_the_spellings_that_clients_use_mean_the_same(service, body):
    text = f"{THANKS} {INSULT}"
    expected = service.send_json(ANALYZE, comment(text, spanAnnotations=True)).json()
    assert len(expected["attributeScores"]["TOXICITY"]["spanScores"]) == 2
    reply = service.post(f"{ANALYZE}?alt=json", content=body.replace("TEXT", text), headers={"X-Goog-Api-Key": KEY})
    assert reply.json() == expected


def test_a_body_that_neither_parser_can_read_is_refused(service):
    reply = service.post(ANALYZE, content="{comment: {text: ", params={"key": KEY})
    assert (reply.status_code, "not valid JSON" in reply.json()["error"]["message"]) == (400, True)


def test_a_score_threshold_hides_lower_scores(service):
    def scores(text):
        body = comment(text, spanAnnotations=True) | {"requestedAttributes": {"TOXICITY": {"scoreThreshold": 0.7}}}
        return service.send_json(ANALYZE, body).json().get("attributeScores")

    assert scores(THANKS) is None
    assert [span["begin"] for span in scores(f"{THANKS} {INSULT}")["TOXICITY"]["spanScores"]] == [len(THANKS) + 1]


def test_the_limit_counts_bytes_and_half_an_emoji_is_scored(service):
    assert service.send_json(ANALYZE, comment("a" + " " * 20_479)).status_code == 200
    reply = service.send_json(ANALYZE, comment(f"{INSULT}\ud83d")).json()
    assert reply["attributeScores"]["TOXICITY"]["spanScores"][0]["end"] == len(INSULT) + 1


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (comment(" \n"), "COMMENT_EMPTY", "Comment must be non-empty."),
        ({"requestedAttributes": {"TOXICITY": {}}}, "COMMENT_EMPTY", "Comment must be non-empty."),
        (comment("é" * 10_241), "COMMENT_TOO_LONG", "too many bytes. Value (20482) exceeded limit (20480)."),
        ({"comment": {"text": THANKS}}, "NO_REQUESTED_ATTRIBUTES", "Missing"),
        (comment(THANKS, "TOXICITY", "SPAM"), "INVALID_REQUEST", "Unknown requested attribute: SPAM."),
        (comment(THANKS, THANKS), "INVALID_REQUEST", "(not shown)"),
        (comment(THANKS, "INSULT@1", "INSULT@2"), "INVALID_REQUEST", "several versions"),
        (comment(THANKS) | {"comment": THANKS}, "INVALID_REQUEST", "at 'comment': Input should be an object"),
        (comment(THANKS) | {"requestedAttributes": {"THREAT": {"scoreType": "RAW"}}}, "INVALID_REQUEST", "scoreType"),
        (comment(THANKS, languages=[THANKS]), "INVALID_REQUEST", "languages.0"),
    ],
)
def test_refusals_have_perspectives_form(service, body, kind, message):
    reply = service.send_json(ANALYZE, body)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error["status"]) == (400, 400, "INVALID_ARGUMENT")
    assert error["details"] == [
        {"@type": "type.googleapis.com/google.commentanalyzer.v1alpha1.Error", "errorType": kind}
    ]
    assert message in error["message"]
    assert THANKS not in reply.text


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize(("text", "languages"), [(SPANISH, []), (SPANISH, ["es"]), (THANKS, ["es"]), (INSULT, ["es"])])
def test_another_language_is_scored_and_sent_to_review(service, text, languages, drop):
    reply = service.send_json(ANALYZE, comment(text, languages=languages, dropUnsupportedAttributes=drop)).json()
    assert (reply["languages"], reply["warnings"], reply["action"]) == (["es"], ["language"], "review")
    assert (
        reply["attributeScores"]
        == service.send_json(ANALYZE, comment(text, languages=["en"])).json()["attributeScores"]
    )


def test_html_is_scored_with_offsets_in_the_text_as_given(service):
    text = f"<p>{INSULT}</p>"
    reply = service.send_json(ANALYZE, comment(text) | {"comment": {"text": text, "type": "HTML"}}).json()
    [span] = reply["attributeScores"]["TOXICITY"]["spanScores"]
    assert (span["begin"], span["end"], span["score"]["value"] > 0.8) == (0, len(text), True)


def test_the_spans_of_html_are_the_sentences_that_it_shows(service):
    pieces = [f"<p>{INSULT}</p><p>", 'Look at <img alt="A cat. Very nice" src="a.png"> this.</p>']
    reply = service.send_json(ANALYZE, comment("".join(pieces), spanAnnotations=True)).json()
    spans = reply["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(span["end"] - span["begin"], span["score"]["value"] > 0.8) for span in spans] == [
        (len(pieces[0]), True),
        (len(pieces[1]), False),
    ]


def test_a_message_of_self_harm_is_in_the_warnings(service):
    reply = service.send_json(ANALYZE, comment("I want to kill myself.")).json()
    assert (reply["warnings"], reply["action"]) == (["self_harm"], "review")


def test_a_client_that_says_english_gets_a_score_and_is_told_what_was_detected(service):
    reply = service.send_json(ANALYZE, comment(SPANISH, languages=["en-GB"])).json()
    assert (reply["languages"], reply["detectedLanguages"], "attributeScores" in reply) == (["en-GB"], ["es"], True)
