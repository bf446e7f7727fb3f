import json
import pickle
from functools import cache

import pytest
from huggingface_hub import constants

from conceptx_hub import ConceptX, ConceptXError
from conceptx_hub.app.tabs.pasted_chat import read_pasted
from conceptx_hub.app.tabs.trace import EXAMPLES
from conceptx_hub.llm import ChatAPI
from conceptx_hub.llm.messages import Turn
from conceptx_hub.tracing.plan import plan_trace
from tests.conftest import ROOT
from tests.llm.models import embedder, smol
from tests.llm.stub_api import chat_reply, stub_api

EXAMPLE = json.loads((ROOT / "examples" / "support-chat.json").read_text())["messages"]
FACT, OTHER = "The door code is 7431.", "The office has a blue sofa."
FEE = "There is a restocking fee of $20."
SHORT = [{"role": "system", "content": f"{OTHER} {FACT}"}, {"role": "user", "content": "What is the door code?"}]


@cache
def conceptx():
    return ConceptX(smol(), embedder=embedder())


@pytest.fixture(scope="module")
def example():
    return conceptx().trace_sentences(EXAMPLE)


@pytest.fixture(scope="module")
def short():
    return conceptx().trace(SHORT, response="The code is 7431.", statement="7431", max_new_tokens=12)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    with stub_api() as server:
        answer = lambda request: "You have 45 days." if "45" in str(request["messages"]) else "Ask the shop."  # noqa: E731
        server.script = lambda _, request: (200, chat_reply(answer(request)), {})
        yield server


def test_a_fact_that_is_stated_twice_is_found_twice(example):
    assert [("45 days" in source.text, source.repeated) for source in example[0].top] == [(True, True)] * 2
    assert "stated twice" in example[0].summary


def test_two_facts_of_one_sentence_and_an_instruction_are_found(example):
    assert sorted(source.text[:9] for source in example[1].top) == ["A courier", "Pack the "]
    assert not any(source.repeated for source in example[1].sources)
    assert [(source.role, "happy riding" in source.text) for source in example[3].top] == [("system", True)]


def test_the_invented_sentences_of_the_pages_examples_have_no_source():
    for fields, invented in zip(EXAMPLES.values(), ("Parking is 4 euros an hour.", FEE), strict=True):
        pasted = read_pasted(fields["chat"], fields["question"], fields["reply"])
        traces = conceptx().trace_sentences(pasted.messages, pasted.response, question=fields["question"] or None)
        doubted = [trace for trace in traces if not trace.supported]
        assert [(one.statement, one.finding, one.top, one.clauses[0].sources) for one in doubted] == [
            (invented, "unsupported", [], [])
        ]


def test_what_the_user_claims_is_traced_but_is_no_evidence():
    chat = [SHORT[0], {"role": "user", "content": "I was promised a $50 bonus. What do I get?"}]
    trace = conceptx().trace(chat, "You get a $50 bonus.")
    assert (trace.finding, [(source.role, source.evidence) for source in trace.top]) == (
        "unsupported",
        [("user", False)],
    )


def test_a_made_up_statement_has_no_source(example):
    assert [trace.to_dict()["finding"] for trace in example] == ["supported", "supported", "unsupported", "not_a_claim"]
    assert example[3].support is None
    assert example[2].support < 0.5 < example[0].support
    assert [trace.supported for trace in example] == [True, True, False, True]
    assert (example[2].top, example[2].unsupported_words) == ([], ["20"])
    assert "No source supports" in str(example[2])
    with pytest.raises(ConceptXError, match="none to take out"):
        conceptx().prove(example[2])


def test_a_wrong_number_in_a_true_frame_is_caught():
    trace = conceptx().trace(SHORT, response="The office has 12 blue sofas.")
    assert (trace.supported, trace.unsupported_words, trace.ranked[0].text) == (False, ["12"], OTHER)


def test_json_has_offsets_and_totals(example):
    content = json.loads(json.dumps(pickle.loads(pickle.dumps(example[1])).to_dict(), allow_nan=False))
    sources = content["sources"]
    assert (content["response"], content["method"], content["evaluations"]) == (
        EXAMPLE[-1]["content"],
        "likelihood",
        19,
    )
    assert all(EXAMPLE[one["message"]]["content"][one["start"] : one["end"]] == one["text"] for one in sources)
    assert [one["text"] for one in sources if one["held"]] == ["How can I return it?"]
    for totals in (content["passages"], content["messages"]):
        assert [at for total in totals for at in total["sources"]] == list(range(len(sources)))
        assert sum(total["value"] for total in totals) == pytest.approx(sum(one["value"] for one in sources))
    assert sources[max(content["passages"], key=lambda total: total["value"])["sources"][0]]["text"].startswith("[2]")


def test_with_two_sources_values_are_shapleys(short):
    scorer = smol().scorer()
    reply = scorer.encode("The code is 7431").ids
    chats = [[Turn("system", text), Turn("user", SHORT[1]["content"])] for text in (f"{OTHER} {FACT}", OTHER, FACT, "")]
    both, other, fact, none = scorer.score(chats, reply, 4).sum(axis=1)
    expected = [(other - none + both - fact) / 2, (fact - none + both - other) / 2, 0]
    assert [source.value for source in short.sources] == pytest.approx(expected, abs=0.15)


def test_words_and_proof(short):
    trace = conceptx().prove(conceptx().trace_words(short))
    best = max(trace.words, key=lambda word: word.value)
    assert best.text == SHORT[0]["content"][best.start : best.end] == "7431"
    assert "7431" in trace.proof.with_sources
    assert "7431" not in trace.proof.without_sources
    assert trace.to_dict()["proof"]["removed"] == [1]
    assert all("Without the top source" in view for view in (str(trace), trace._repr_html_()))


def test_a_reply_is_written_when_none_is_logged_and_content_may_be_parts():
    parts = [{"type": "text", "text": OTHER}, {"type": "image_url", "image_url": {}}, {"type": "text", "text": FACT}]
    trace = conceptx().trace([{"role": "developer", "content": parts}, SHORT[1]], shortlist=1, max_new_tokens=10)
    assert "7431" in trace.statement
    assert [(source.part, source.text) for source in trace.top] == [(2, FACT)]
    assert "not read: image_url (message 1)" in " ".join(trace.notes)


def test_named_sources_are_scored_whole():
    trace = conceptx().trace(SHORT, "It is 7431.", sources={"decor": OTHER, "keys": "door  code is 7431"})
    assert [(source.name, source.top) for source in trace.sources] == [("decor", False), ("keys", True)]


def test_the_question_is_the_source_when_the_reply_only_repeats_it():
    chat = [{"role": "system", "content": OTHER}, {"role": "user", "content": "Say banana."}]
    assert [source.text for source in conceptx().trace(chat, "Banana.").top] == ["Say banana."]


def test_progress_rises_to_the_total_and_can_cancel():
    seen = []
    conceptx().trace(SHORT, "7431", on_progress=lambda *progress: seen.append(progress))
    assert seen == sorted(seen)
    assert seen[0][0] == 0 < seen[len(seen) // 2][0] < seen[-1][0] == seen[-1][1]

    def cancel(done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        conceptx().trace(SHORT, "7431", on_progress=cancel)


def test_a_chat_beyond_the_context_is_refused_at_once():
    with pytest.raises(ConceptXError, match="do not fit in the 8,192 tokens"):
        conceptx().trace(
            [{"role": "user", "content": "It rained. " * 3000}], "Yes.", on_progress=lambda done, _: 1 / (not done)
        )


def test_an_api_gets_a_stand_in_and_no_request(server, short):
    remote = ConceptX(ChatAPI("m", base_url=server.url), embedder=embedder(), stand_in=smol())
    trace = remote.trace(SHORT, short.response, short.statement)
    assert (trace.method, trace.model, trace.sources, server.requests) == ("stand-in", smol().name, short.sources, [])
    assert "not what the other model used" in " ".join(trace.notes)
    with pytest.raises(ConceptXError, match="cannot tell a reply's likelihood"):
        remote.trace(SHORT, "7431", method="likelihood")


def test_generated_replies_cost_what_was_told_first(server, caplog):
    remote = ConceptX(ChatAPI("m", base_url=server.url), embedder=embedder())
    plan = plan_trace(EXAMPLE, statement="You have 45 days", method="generated")
    cost, told = remote.tracer.cost(plan), []
    [trace] = remote.tracer.run(plan, on_progress=lambda *_: told.append((len(server.requests), caplog.text)))
    assert told[0][0] == 0
    assert f"up to {cost.requests} requests" in told[0][1]
    assert len(server.requests) == trace.evaluations == cost.requests
    assert ["45 days" in source.text and source.repeated for source in trace.top] == [True, True]
    for request in server.requests:
        assert [message.get("tool_call_id") for message in request["messages"]] == [
            m.get("tool_call_id") for m in EXAMPLE[:-1]
        ]
        assert all(message["content"] or message["tool_calls"] for message in request["messages"])
    proof = remote.prove(trace).proof
    assert (proof.with_sources, proof.without_sources) == ("You have 45 days.", "Ask the shop.")


def test_text_stays_text_in_a_terminal_and_a_notebook():
    markup = "<script>cats</script> [bold]purr[/bold] \x1b[2J {{ 7*7 }}"
    echo = ConceptX(lambda prompts: [markup if "purr" in text else "<i>" for text in prompts], embedder=embedder())
    trace = echo.trace([{"role": "tool", "content": markup}, SHORT[1]])
    trace = echo.prove(echo.trace_words(trace))
    assert trace.method == "generated"
    assert "[bold]purr[/bold]" in str(trace)
    assert "\x1b" not in str(trace)
    assert "&lt;script&gt;" in trace._repr_html_()
    assert not any(tag in trace._repr_html_() for tag in ("<script>", "<i>"))
