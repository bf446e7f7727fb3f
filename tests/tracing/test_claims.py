import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptx_hub.tracing.checking.claims import cited_numbers, find_claims
from conceptx_hub.tracing.checking.evidence import Evidence, read_facts
from conceptx_hub.tracing.checking.languages import foreign_sentences
from conceptx_hub.tracing.checking.reading import Reader, windows
from conceptx_hub.tracing.checking.terms import keys_of
from conceptx_hub.tracing.plan import plan_trace
from conceptx_hub.tracing.sources import find_sentences

TABLE = "| Room | Price |\n|:--|--:|\n| Loft | $90. Per night |\n| Yurt | |"


def facts_of(text):
    chat = [{"role": "tool", "content": text}]
    return list(read_facts(chat, find_sentences(chat)))


def readings_of(reply):
    reader = Reader(plan_trace([{"role": "user", "content": "Well?"}]), reply, None)
    return [reader.read(window, "") for window in windows(reader.claims)]


@pytest.mark.parametrize(
    ("reply", "claims"),
    [
        ("It ships in two days [1].", ["It ships in two days ."]),
        ("3. **Packing:** Put the bike in its box.", ["Packing: Put the bike in its box."]),
        (
            "Pack the bike in a box, and a courier collects it at home.",
            ["Pack the bike in a box,", "and a courier collects it at home."],
        ),
        ("We sell bells, locks, and lights.", ["We sell bells, locks, and lights."]),
        ("Run this:\n```sh\nshop refund 7\n```", ["Run this:"]),
        ("Days:\n- 5\n- 12\n- 30", ["Days:", "5", "12", "30"]),
        (TABLE, ["Loft", "$90. Per night", "Yurt"]),
    ],
)
def test_claims_are_clauses_and_cells_without_their_trimmings(reply, claims):
    assert [" ".join(claim.text.split()) for claim in find_claims(reply)] == claims


def test_a_cell_is_read_with_its_header_in_a_reply_and_in_a_source():
    assert readings_of(TABLE)[0].text == "User: Well? Assistant: Room: Loft; Price: $90. Per night. Room: Yurt"
    assert facts_of(TABLE)[0].text == "Room: Loft; Price: $90. Per night."


def test_an_item_far_down_a_list_is_read_with_its_headings():
    text = "## Loft\n\nIt includes:\n" + "\n".join(f"- item number {number} of many" for number in range(200))
    *_, last = readings = readings_of(text)
    assert len(readings) > 2
    assert last.text.startswith("User: Well? Assistant: Loft: It includes:")
    assert facts_of(text)[-1].heading == "Loft: It includes:"


def test_many_long_headings_do_not_swell_what_the_judge_reads():
    text = "\n".join(f"# Heading {number} {'word ' * 20}\nOk." for number in range(300))
    evidence = Evidence(facts_of(text), None)
    assert len(evidence.premise([range(1, 600, 2)], 1000)) < 2100


def test_a_follow_up_is_read_with_the_turns_before_it_but_not_with_a_long_past():
    turns = ["Blah blah. " * 99 + "When do you open on Monday?", "At 9.", "And Sunday?"]
    chat = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
    said = Reader(plan_trace(chat, response="At 11.", evidence=["tool"]), "", None).conversation
    assert said.endswith("Monday? Assistant: At 9. User: And Sunday?")
    assert len(said) < 400


@pytest.mark.parametrize(
    ("question", "reply", "foreign"),
    [
        ("Where?", "Café Müller, Königstraße 5, München.", []),
        ("What is on?", "We serve crème brûlée and coq au vin on Fridays.", []),
        ("¿Dónde se guardan los datos de los clientes?", "The data is kept in Lyon.", []),
        ("¿Dónde se guardan los datos de los clientes?", "En Lyon.", ["En Lyon."]),
        ("Where?", "It is kept in the north. Los datos se guardan en Lyon.", ["Los datos se guardan en Lyon."]),
        ("Where?", "数据存储在里昂的机房。", ["数据存储在里昂的机房。"]),
    ],
)
def test_sentences_in_another_language_are_told_from_foreign_names(question, reply, foreign):
    assert [reply[start:end] for start, end in foreign_sentences(question, find_claims(reply))] == foreign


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
    assert [fact.text for fact in facts_of(write(record)) if fact.is_field] == [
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
@given(st.lists(st.sampled_from([*BITS, "|", "\n|-|-|\n", "x" * 900]), max_size=20).map("".join))
def test_claims_lie_in_order_in_the_reply_and_each_is_read_once(text):
    cursor, claims = 0, find_claims(text)
    for claim in claims:
        assert cursor <= claim.start < claim.end <= len(text)
        assert all(kept in (" ", typed) for kept, typed in zip(claim.text, text[claim.start : claim.end], strict=True))
        cursor = claim.end
    read = [one.text[start:end] for one in readings_of(text) for start, end in one.spans]
    assert read == [claim.text for claim in claims]
    assert "|-" in text or "".join(read).count("x") == text.count("x")
