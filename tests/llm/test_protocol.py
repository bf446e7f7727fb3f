import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.llm import load_llm
from tests.llm.models import Echo


def test_a_function_gets_each_prompt_once_after_the_system_prompt():
    echo = Echo()
    assert load_llm(echo)(["a", "b", "a"], system="S") == ["S\n\na", "S\n\nb", "S\n\na"]
    assert len(echo.asked) == 2


@pytest.mark.parametrize(
    ("returned", "message"), [("ab", "list of strings"), ([None, "b"], "list of strings"), (["a"], "1 responses for 2")]
)
def test_a_function_that_breaks_the_protocol_is_named(returned, message):
    with pytest.raises(ConceptXError, match=message):
        load_llm(lambda _: returned)(["a", "b"])


def test_a_functions_reasoning_is_stripped_and_cannot_pass_for_an_answer():
    assert load_llm(lambda _: ["<think>Hm.</think> Yes", "Type <think> first."])(["a", "b"]) == [
        "Yes",
        "Type <think> first.",
    ]
    with pytest.raises(ConceptXError, match="reasoning and no answer"):
        load_llm(lambda _: ["<think>Hm"])(["a"])
