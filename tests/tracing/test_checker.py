import json

import pytest

from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.findings import CUT_OFF, finding_of, summary_of
from conceptx_hub.tracing.plan import plan_trace

RETURNS, HELMETS = "[1] You can return any bike within 45 days.", "Helmets cannot be returned."
SHOP = (
    f"{RETURNS} {HELMETS}\n\n[2] Frames are covered for five years. It ships in two days.\n\n"
    "[3] We have three shops. They sold 48000 bikes."
)
BONUS = "Every customer gets a $50 loyalty bonus."


def check(reply, *turns, source=SHOP, **options):
    chat = [{"role": "tool", "content": source}, *(turns or [{"role": "user", "content": "Tell me more."}])]
    [clauses] = check_claims(plan_trace(chat, response=reply, **options), reply)
    return clauses


@pytest.mark.parametrize(
    ("reply", "finding"),
    [
        ("It ships in two days [2].", "supported"),
        ("They sold 48,000 bikes.", "supported"),
        ("## Shops\n7. We have 3 shops.", "supported"),
        ("Sorry, we can't take helmets back.", "supported"),
        ("Tyres are covered too.", "unsupported"),
        ("There is a restocking fee of $20.", "unsupported"),
        ("Assembly is included.", "unsupported"),
        ("Sure! Let me know if that helps.", "not_a_claim"),
        ("```\nimport shop\n\nshop.refund(7)\n```\n| Item | Fee |\n|---|---|", "not_a_claim"),
    ],
)
def test_findings(reply, finding):
    clauses = check(reply)
    assert finding_of(clauses) == finding
    assert all((one.support >= CUT_OFF) == bool(one.sources) == (finding == "supported") for one in clauses)
    assert not any(one.wrong_citations for one in clauses)


@pytest.mark.parametrize(
    ("reply", "source"), [("Helmets can be returned.", HELMETS), ("You can return it within 90 days.", RETURNS)]
)
def test_a_plain_contradiction_names_its_source(reply, source):
    [clause] = check(reply)
    assert (clause.finding, [one.text for one in clause.sources]) == ("contradicted", [source])
    assert clause.support < CUT_OFF


@pytest.mark.parametrize(
    ("source", "reply"),
    [
        ("The shop opens at 9 am.", "The shop opens at 9 pm."),
        ("Shipping is free for orders over $50.", "Shipping is free for orders under $50."),
        ("The blood test result: 80 mg.", "The blood test result: 120 mg."),
        ("Bikes go back within 45 days. Helmets go back within 14 days.", "Helmets go back within 45 days."),
        (json.dumps([{"plan": "Pro", "price": 50}, {"plan": "Basic", "price": 10}]), "The Pro price is 10."),
        (HELMETS, "**Helmets can be returned**"),
    ],
    ids=range(6),
)
def test_one_changed_word_is_a_contradiction(source, reply):
    assert finding_of(check(reply, source=source)) == "contradicted"


def test_a_negation_lost_in_a_long_sentence_is_caught():
    source = "Phones that are off, set to airplane mode, or not within coverage might not get the alert."
    assert finding_of(check(source.replace("or not", "or"), source=source)) == "contradicted"
    assert finding_of(check(source, source=source)) == "supported"


def test_only_the_invented_clause_is_doubted():
    clauses = check("Frames are covered for five years, and tyres are free for life.")
    assert [(one.text, one.finding) for one in clauses] == [
        ("Frames are covered for five years,", "supported"),
        ("and tyres are free for life.", "unsupported"),
    ]


def test_a_record_supports_and_contradicts():
    order = json.dumps({"carrier": "DHL", "gift_wrap": False, "total": 129.5})
    clauses = check("It comes with DHL. The total is $129.50. It is gift wrapped.", source=order)
    assert [one.finding for one in clauses] == ["supported", "supported", "contradicted"]


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize("options", [{}, {"sources": [HELMETS]}])
def test_an_earlier_turn_is_named_but_is_evidence_only_on_request(role, options):
    turns = [{"role": role, "content": BONUS}, {"role": "user", "content": "What do I get?"}]
    [clause] = check("You get a $50 loyalty bonus.", *turns, **options)
    assert (clause.finding, clause.sources, [one.text for one in clause.repeats]) == ("unsupported", [], [BONUS])
    assert "(message 2), which is not evidence" in summary_of([clause], [], 0)
    assert finding_of(check("You get a $50 loyalty bonus.", *turns, evidence=[role], **options)) == "supported"


def test_a_cited_passage_that_is_not_the_source_is_reported():
    [clause] = check("It ships in two days [1].")
    assert (clause.finding, clause.wrong_citations) == ("supported", ["passage 1"])
    assert "It cites passage 1, which is not its source." in summary_of([clause], [], 0)


def test_a_bare_yes_or_no_is_checked_as_its_question():
    asked = {"role": "user", "content": "Can I return a helmet?"}
    found = [finding_of(check(reply, asked)) for reply in ("Yes.", "Yes, you can return it.", "No, you can't.")]
    assert found == ["contradicted", "contradicted", "supported"]


def test_with_no_evidence_nothing_is_supported():
    assert [one.support for one in check("It ships in two days.", evidence=["system"])] == [0]
