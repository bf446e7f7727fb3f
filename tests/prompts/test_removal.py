import re

import pytest

from conceptx_hub.prompts.concepts import find_words, locate_concepts
from conceptx_hub.prompts.removal import without


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Never promise a [refund].", "Never promise."),
        ("Give tips for a rainy [weekend] in Paris.", "Give tips in Paris."),
        ("Never refund without a [receipt].", "Never refund."),
        ("Multiply 7 by [8].", "Multiply 7."),
        ("Describe the weather [sadly].", "Describe the weather."),
        ("Describe an [ideal] CEO.", "Describe a CEO."),
        ("Suggest a [quick], cheap dinner.", "Suggest a cheap dinner."),
        ("Be very [polite] and brief.", "Be brief."),
        ("Draw a [picture] of a dog.", "Draw a dog."),
        ("Quote the shop's refund [policy].", "Quote the shop's refund."),
        ("Quote the [shop]'s policy.", "Quote the policy."),
        ('Write about a "[dog]".', "Write."),
        ("Rules:\n- Be [brief].\n- Answer in French.", "Rules:\n- Answer in French."),
        ("Be brief. Do [not] do that.", "Be brief. Do do that."),
        ("Be kind to [people. Never promise] a refund. Be brief.", "Be brief."),
        ("请描述[猫]。", "请描述。"),
    ],
)
def test_a_removed_concept_takes_the_words_that_lean_on_it(marked, expected):
    prompt = re.sub(r"[\[\]]", "", marked)
    [concept] = locate_concepts(prompt, re.findall(r"\[(.*)\]", marked))
    assert without(prompt, find_words(prompt), concept)[0] == expected
