"""Google's own clients, given nothing but our address and a key."""

import json

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from tests.service.running import INSULT, KEY, SPANISH, THANKS, comment

ATTRIBUTES = ("TOXICITY", "SEVERE_TOXICITY", "IDENTITY_ATTACK", "INSULT", "PROFANITY", "THREAT", "SEXUALLY_EXPLICIT")


def google_client(service, key=KEY):
    return discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{service.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        http=httplib2.Http(proxy_info=None),  # With this, it looks for no credentials and no proxy.
    )


def summary(reply, attribute="TOXICITY"):
    return reply["attributeScores"][attribute]["summaryScore"]["value"]


def test_a_plain_insult_passes_the_cut_offs_that_clients_hold(service):
    with google_client(service) as client:
        rude, kind = (client.comments().analyze(body=comment(text, *ATTRIBUTES)).execute() for text in (INSULT, THANKS))
    assert min(summary(rude), summary(rude, "INSULT")) > 0.9
    assert summary(rude, "SEVERE_TOXICITY") < 0.85
    assert summary(rude, "THREAT") < 0.5
    assert max(summary(kind, attribute) for attribute in ATTRIBUTES) < 0.2


def test_a_suggested_score_is_acknowledged(service):
    body = {"comment": {"text": THANKS}, "attributeScores": {"TOXICITY": {"summaryScore": {"value": 0}}}}
    with google_client(service) as client:
        reply = client.comments().suggestscore(body=body | {"clientToken": "7", "languages": ["en"]}).execute()
    assert reply == {"clientToken": "7", "detectedLanguages": ["en"], "requestedLanguages": ["en"]}


def test_refusals_raise_the_clients_own_error(service):
    with google_client(service, "wrong") as client, pytest.raises(HttpError) as caught:
        client.comments().analyze(body=comment(THANKS)).execute()
    assert (caught.value.status_code, caught.value.error_details[0]["reason"]) == (400, "API_KEY_INVALID")


def test_each_part_of_a_batch_gets_its_own_answer(service):
    replies = {}

    def keep(name, reply, error):
        replies[name] = json.loads(error.content) if error else reply

    bodies = {
        "rude": comment(f"🙂 {THANKS}\n--\r\n{INSULT}", spanAnnotations=True),
        "blank": comment(" "),
        "foreign": comment(SPANISH),
        "an id that is long enough to be folded, as a comment used for one is: " * 3 + "é": comment(THANKS),
    } | {str(number): comment(f"Comment {number} is fine.", clientToken=str(number)) for number in range(30)}
    with google_client(service) as client, google_client(service, "wrong") as stranger:
        batch = client.new_batch_http_request(callback=keep)
        for name, body in bodies.items():
            batch.add(client.comments().analyze(body=body), request_id=name)
        batch.add(stranger.comments().analyze(body=comment(THANKS)), request_id="stranger")
        batch.execute()
    assert replies.pop("stranger")["error"]["details"][0]["reason"] == "API_KEY_INVALID"
    alone = {name: service.send_json("/v1alpha1/comments:analyze", body).text for name, body in bodies.items()}
    close = {"parse_float": lambda number: pytest.approx(float(number), abs=2e-3)}
    assert replies == {name: json.loads(text, **close) for name, text in alone.items()}
    assert [name for name in replies if "error" in replies[name]] == ["blank"]
    assert (replies["foreign"]["warnings"], replies["foreign"]["action"]) == (["language"], "review")


def test_the_node_client_can_slice_the_comment_by_our_spans(service, node):
    sentences = ["🙂🙂 Thank you, 𝒜nna. ", INSULT]
    # No `auth` is given, so the client looks for no credentials.
    spans, refusal = node(f"""
        import {{ google }} from "googleapis";
        const client = await google.discoverAPI("{service.url}/$discovery/rest?version=v1alpha1");
        const resource = {json.dumps(comment("".join(sentences), spanAnnotations=True))};
        const {{ data }} = await client.comments.analyze({{ key: "{KEY}", resource }});
        const spans = data.attributeScores.TOXICITY.spanScores.map(
            (span) => [resource.comment.text.slice(span.begin, span.end), span.score.value > 0.8]);
        const refusal = await client.comments.analyze({{ key: "wrong", resource }}).catch((error) => error.message);
        console.log(JSON.stringify([spans, refusal]));
    """)
    assert spans == [[sentences[0], False], [INSULT, True]]
    assert refusal == "API key not valid. Please pass a valid API key."
