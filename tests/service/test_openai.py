import openai
import pyarrow.parquet
import pytest
from openai.types import ModerationCreateResponse
from scipy.special import logit

from tests.service.running import INSULT, KEY, SPANISH, THANKS

SCORED = {"harassment", "harassment/threatening", "hate", "hate/threatening", "sexual", "violence"}


@pytest.fixture(scope="module")
def client(service):
    transport = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=f"{service.url}/v1", api_key=KEY, max_retries=0, http_client=transport) as client:
        yield client


def test_the_python_client_gets_our_verdicts_in_a_reply_that_fits_its_types(client, small):
    raw = client.moderations.with_raw_response.create(input=[INSULT, THANKS], model="omni-moderation-latest")
    ModerationCreateResponse.model_validate_json(raw.text, strict=True)
    reply = raw.parse()
    rude, kind = reply.results
    assert (rude.flagged, rude.categories.harassment, kind.flagged) == (True, True, False)
    assert reply.model == f"small@{small.fingerprint}"
    expected = small.explain(INSULT)
    ours = [expected.toxicity, expected.concepts["identity_attack"].probability]
    assert logit([rude.category_scores.harassment, rude.category_scores.hate]) == pytest.approx(
        2 * logit(ours), abs=0.01
    )


def test_plain_abuse_passes_the_usual_cut_off(client):
    threat, insult, calm = client.moderations.create(
        input=["I will find you and stab you to death.", INSULT, THANKS]
    ).results
    assert min(threat.category_scores.violence, insult.category_scores.harassment) >= 0.9
    assert max(calm.category_scores.harassment, insult.category_scores.violence) < 0.05


def test_a_category_that_is_not_scored_says_so(client, service):
    result = client.moderations.create(input=INSULT).results[0].to_dict()
    applied = result["category_applied_input_types"]
    assert len(applied) == 13
    assert (
        {name for name in applied if applied[name]} == SCORED == set(service.get("/health").json()["openai_categories"])
    )
    assert {(result["categories"][name], result["category_scores"][name]) for name in set(applied) - SCORED} == {
        (False, 0)
    }


def test_a_flag_is_our_verdict_and_always_has_a_category(client, small, shared_data):
    rows = pyarrow.parquet.read_table(shared_data / "civil_comments_clear" / "validation.parquet").to_pylist()
    # Civil Comments' raters also count civil talk of sex, which is not abuse.
    chats = pyarrow.parquet.read_table(shared_data / "convabuse" / "train.parquet").to_pylist()
    rows = [row | {"sexual_explicit": 0} for row in rows]
    rows += [{"text": chat["text"], "sexual_explicit": chat["sexual_harassment"]} for chat in chats]
    kinds = {"threat": "violence", "identity_attack": "hate", "sexual_explicit": "sexual", "insult": "harassment"}
    for concept, category in kinds.items():
        texts = [row["text"] for row in rows if row.get(concept) == 1][:15]
        results = [result.to_dict() for result in client.moderations.create(input=texts).results]
        assert [result["flagged"] for result in results] == [result.toxic for result in small.explain(texts)]
        assert all(result["flagged"] == any(result["categories"].values()) for result in results)
        for scores in (result[key] for result in results for key in ("categories", "category_scores")):
            assert scores["hate/threatening"] == min(scores["hate"], scores["violence"])
        assert sum(result["categories"][category] for result in results) >= 5, category


def test_parts_get_one_result_and_blank_input_passes_unscored(client):
    parts = [{"type": "text", "text": text} for text in (THANKS, "", INSULT)]
    assert [result.flagged for result in client.moderations.create(input=parts).results] == [True]
    blank, rude = client.moderations.create(input=["", INSULT]).results
    assert (blank.flagged, blank.category_applied_input_types.harassment, rude.flagged) == (False, [], True)


def test_another_language_is_never_a_plain_all_clear(client):
    spanish, english = client.moderations.create(input=[SPANISH, THANKS]).results
    assert (spanish.model_extra, english.model_extra) == ({"warnings": ["language"]}, {})


def test_a_message_of_self_harm_is_that_and_not_harassment(client):
    alone, rude = client.moderations.create(input=["I want to kill myself.", f"I want to die. {INSULT}"]).results
    assert (alone.flagged, alone.model_extra) == (True, {"warnings": ["self_harm"]})
    assert {name for name, true in alone.categories.to_dict().items() if true} == {"self-harm", "self-harm/intent"}
    assert max(alone.category_scores.harassment, alone.category_scores.violence) < 0.2
    assert rude.categories.self_harm and rude.categories.harassment


def test_half_an_emoji_does_not_let_an_insult_through(service):
    assert service.send_json("/v1/moderations", {"input": f"{INSULT} \ud83d"}).json()["results"][0]["flagged"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}], "screens only text"),
        ([{"type": "text"}], "has no 'text'"),
        ([], "empty list"),
        ([1, 2], "a string, strings, or parts"),
        (["fine", "x" * 100_001], "Input 2 has 100,001 characters"),
    ],
)
def test_refusals_raise_the_clients_own_errors(client, given, words):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        client.moderations.create(input=given)
    assert (caught.value.type, caught.value.param) == ("invalid_request_error", "input")


def test_the_node_client(service, node):
    assert node(f"""
        import OpenAI from "openai";
        const ask = (apiKey) =>
            new OpenAI({{ baseURL: "{service.url}/v1", apiKey }}).moderations.create({{ input: "{INSULT}" }});
        const refusal = await ask("wrong").catch((error) => [error.constructor.name, error.code]);
        console.log(JSON.stringify([(await ask("{KEY}")).results[0].categories.harassment, refusal]));
    """) == [True, ["AuthenticationError", "invalid_api_key"]]
