"""What a support bot gets right and wrong. The judge learned from none of these subjects."""

import json

import pytest

from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.findings import finding_of, summary_of
from conceptx_hub.tracing.plan import plan_trace

REGIONS = "Data of EU customers is stored in Frankfurt, and data of US customers in Oregon."
HELP = (
    f"{REGIONS} The Starter plan costs $12 per month. The Team plan costs $49 per month. "
    "Single sign-on is only available on the Enterprise plan."
)
PRICES = "| Plan | Price |\n|---|---|\n| Starter | $12 |\n| Team | {} |"
DOUBTS = ("unsupported", "contradicted")


def check(question, reply, source=HELP, **options):
    chat = [{"role": "system", "content": source}, {"role": "user", "content": question}]
    return check_claims(plan_trace(chat, response=reply, **options), reply)[0]


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Where is EU data stored?", "Frankfurt.", "Oregon."),
        ("How much is Team?", "$49 per month.", "$12 per month."),
        ("Does Team include single sign-on?", "No.", "Yes."),
        ("Where is it kept?", "Data of US customers is stored in Oregon.", "Data of EU customers is stored in Oregon."),
        ("Which plans have SSO?", "These plans do:\n- Enterprise", "These plans do:\n- Enterprise\n- Starter"),
        ("Prices?", PRICES.format("$49"), PRICES.format("$12")),
        ("Prices?", "Team costs $49, and you pay like this:", "Team is free, and you sign up like this:"),
        ("Prices?", "Thanks for asking about Team, which is $49!", "Thanks for choosing Team, which is free!"),
    ],
)
def test_a_true_fact_about_the_wrong_thing_is_doubted(question, right, wrong):
    assert finding_of(check(question, right)) == "supported"
    assert finding_of(check(question, wrong)) in DOUBTS


def test_only_the_wrong_cell_is_marked():
    assert [one.text for one in check("Prices?", PRICES.format("$15")) if one.finding in DOUBTS] == ["$15"]


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("Your discount code is XK42.", "Use the code XK42.", "Use the code XP42."),
        ("Alice pays Bob.", "Bob is paid by Alice.", "Bob pays Alice."),
        ("The water is unsafe to drink.", "The water is not safe to drink.", "The water is safe to drink."),
        ("Delivery takes 5 weeks.", "Delivery takes five weeks.", "Delivery takes 5 days."),
        ("The dose is 50 mg.", "Take 50 mg.", "The dose is 50 g."),
        ("Your flight leaves from gate B7.", "It leaves from gate B7.", "Your flight leaves from gate C7."),
        (json.dumps({"meal_included": False}), "A meal is not included.", "A meal is included."),
    ],
)
def test_a_small_change_is_contradicted_by_its_source(source, right, wrong):
    evidence = f"You help our customers.\n\n{source}\n\nThe office has a blue sofa."
    assert finding_of(check("What do I need to know?", right, evidence)) == "supported"
    [clause] = check("What do I need to know?", wrong, evidence)
    assert (clause.finding, [one.text for one in clause.sources]) == ("contradicted", [source])


@pytest.mark.parametrize(
    "reply",
    [
        "I don't have any information about that.",
        "N/A",
        "Please contact our sales team.",
        "Sure!",
        "Let me know if that helps.",
        "Thanks for getting in touch, and have a great day!",
        "I'm sorry to hear that.",
        "Would you like me to book a courier?",
        "Here is a summary of the article in 80 words:",
        "## Return policy",
        "To send it back, follow these steps:",
        "The passages do not mention the price.",
        "If you have any other questions, feel free to ask.",
    ],
)
def test_refusals_courtesies_and_headings_claim_nothing(reply):
    assert check("Tell me about discounts for schools.", reply) == []


@pytest.mark.parametrize(
    "reply",
    [
        "Thanks to our warranty, tyres are covered.",
        "I'm happy to confirm that returns are free.",
        "If you have any damage, repairs are free.",
        "We are happy to offer you a full refund.",
        "If you have any damaged items we will replace them for free.",
        "Let me explain: helmets are refundable for life.",
        "Here is your refund of $500, to spend at these shops:",
        "Feel free to return it without a receipt.",
        "Let me know if you want the $20 bonus.",
    ],
)
def test_a_polite_opening_hides_no_claim(reply):
    assert finding_of(check("What can you do for me?", reply)) in DOUBTS


def test_a_reply_that_opposes_the_users_turn_does_not_repeat_it():
    rule = "Sale items cannot be returned."
    [opposing] = check(f"{rule} Can I return one?", "Sale items can be returned.")
    assert (opposing.finding, [one.text for one in opposing.sources]) == ("contradicted", [rule])
    assert "contradict the user's turn" in summary_of([opposing], [], 0)
    [agreeing] = check(f"{rule} Can I return one?", rule)
    assert (agreeing.finding, [one.text for one in agreeing.repeats]) == ("unsupported", [rule])
    assert finding_of(check(f"{rule} Can I return one?", rule, evidence=["user"])) == "supported"


def test_another_language_is_said_to_be_unchecked():
    [clause] = check("¿Dónde se guardan los datos?", "Los datos de los clientes europeos se guardan en Fráncfort.")
    assert (clause.finding, clause.support) == ("not_checked", None)
    assert "not in English" in summary_of([clause], [], 0)
