import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.tracing.checking.claims import find_claims
from conceptx_hub.tracing.checking.evidence import read_facts
from conceptx_hub.tracing.checking.stock_phrases import cited_numbers
from conceptx_hub.tracing.checking.terms import keys_of
from conceptx_hub.tracing.sources import find_sentences


def claims_of(sentence):
    return [claim.plain for claim in find_claims(f"{sentence}\nMore.", (0, len(sentence)))]


@pytest.mark.parametrize(
    "sentence",
    [
        "Sure!",
        "Let me know if that helps.",
        "Thanks for getting in touch, and have a great day!",
        "Sure, I can help with that.",
        "I'm sorry to hear that.",
        "Would you like me to book a courier?",
        "Here is a summary of the article in 80 words:",
        "## Return policy",
        "2. **Packing the bike**",
        "To send it back, follow these steps:",
        "The passages do not mention the price.",
        "(Passage 2)",
        "If you have any other questions, feel free to ask.",
    ],
)
def test_courtesies_headings_and_questions_claim_nothing(sentence):
    assert claims_of(sentence) == []


@pytest.mark.parametrize(
    ("sentence", "claims"),
    [
        ("It ships in two days [1].", ["It ships in two days."]),
        ("3. **Packing:** Put the bike in its box.", ["Put the bike in its box."]),
        ("Based on the given passages, dogs are welcome (passage 2).", ["dogs are welcome."]),
        ("I'm sorry, but helmets are final sale.", ["but helmets are final sale."]),
        ("Let me know if you want the $20 bonus.", ["Let me know if you want the $20 bonus."]),
        (
            "Pack the bike in a box, and a courier collects it at home.",
            ["Pack the bike in a box", "and a courier collects it at home."],
        ),
        ("We sell bells, locks, and lights.", ["We sell bells, locks, and lights."]),
    ],
)
def test_claims_are_clauses_without_their_trimmings(sentence, claims):
    assert claims_of(sentence) == claims


@pytest.mark.parametrize(
    "sentence",
    [
        "Thanks to our warranty, tyres are covered.",
        "I'm happy to confirm that returns are free.",
        "If you have any damage, repairs are free.",
        "We are happy to offer you a full refund.",
        "If you have any damaged items we will replace them for free.",
        "Let me explain: helmets are refundable for life.",
        "Here is your refund of $500, to spend at these shops:",
        "Feel free to return it without a receipt.",
    ],
)
def test_a_polite_opening_hides_no_claim(sentence):
    assert claims_of(sentence) == [sentence]


def test_citations_are_read():
    assert cited_numbers("As stated in passages 1 and 3, it costs 40 [doc2].") == ["1", "3", "2"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("48,000", "48000"),
        ("3", "three"),
        ("twenty-five", "25"),
        ("1.5 million", "1,500,000"),
        ("17:00", "5 p.m."),
        ("129.50", "129.5"),
        ("2025-03-14", "March 14th, 2025"),
        ("ships", "shipped"),
    ],
)
def test_the_same_thing_written_two_ways_is_the_same_term(one, other):
    assert keys_of(one) == keys_of(other) != set()


def test_a_minus_counts_and_a_range_has_none():
    assert (keys_of("It is -3."), keys_of("3-5"), keys_of("3 -5")) == ({"-3"}, {"3", "5"}, {"3", "5"})


@pytest.mark.parametrize("write", [json.dumps, str, lambda record: f"Data:\n{json.dumps(record, indent=1)}"])
def test_a_record_is_read_as_words(write):
    record = {
        "parking": {"onStreet": False, "lot": True},
        "hours": "7:0-17:30",
        "note": "It's new.\nCome by",
        "x": None,
    }
    chat = [{"role": "tool", "content": write(record)}]
    assert [fact.text for fact in read_facts(chat, find_sentences(chat)) if fact.is_field] == [
        "Parking on street: no.",
        "Parking lot: yes.",
        "Hours: 7:00 AM-5:30 PM.",
        "Note: It's new.",
        "Come by.",
        "X: unknown.",
    ]


def test_a_ratio_is_no_time_and_prose_after_a_cut_record_is_prose():
    chat = [{"role": "tool", "content": '{"ratio": "16:9", "answer":\nThe shop is shut.'}]
    texts = [fact.text for fact in read_facts(chat, find_sentences(chat))]
    assert (texts[0], texts[-1]) == ("Ratio: 16:9.", "The shop is shut.")


BITS = [
    "Sure,",
    " ",
    "bikes cost",
    "1.",
    "[2]",
    "**",
    ", and ",
    ";",
    "?",
    ":",
    "猫",
    "-4",
    "thanks",
    "\n",
    "İ",
    "ſix",
    "٣",
]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(BITS), max_size=20).map("".join))
def test_claims_lie_in_order_in_the_reply(text):
    cursor = 0
    for claim in find_claims(text, (0, len(text))):
        assert cursor <= claim.start < claim.end <= len(text)
        assert all(kept in (" ", typed) for kept, typed in zip(claim.text, text[claim.start : claim.end], strict=True))
        cursor = claim.end
